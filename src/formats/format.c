#include "formats/format.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"

static const FormatFacts facts[FORMAT_COUNT] = {
    [FORMAT_PNG] = {"png", "png", .title = "PNG", .holds_alpha = true, .holds_16_bits = true,
                    .holds_profile = true, .most_palette_colours = 256, .holds_palette_alpha = true},
    [FORMAT_JPEG] = {"jpeg", "jpg jpeg jpe jfif", .title = "JPEG", .holds_cmyk = true, .holds_profile = true},
    [FORMAT_TIFF] = {"tiff", "tif tiff btf", .title = "TIFF", .holds_alpha = true, .holds_16_bits = true,
                     .holds_pages = true, .holds_real_numbers = true, .holds_cmyk = true,
                     .holds_profile = true, .holds_white = true, .most_palette_colours = 65536},
    [FORMAT_PNM] = {"pnm", "pnm pgm ppm", .title = "PNM", .holds_16_bits = true, .holds_white = true},
    [FORMAT_CSV] = {"csv", "csv", .title = "CSV", .holds_16_bits = true, .holds_real_numbers = true},
};

const FormatFacts *format_facts(Format format) {
    return &facts[format];
}

static bool lists(const char *extensions, const char *name) {
    for (const char *at = extensions; *at; at += strspn(at, " ")) {
        size_t span = strcspn(at, " ");
        if (span == strlen(name) && strncasecmp(at, name, span) == 0)
            return true;
        at += span;
    }
    return false;
}

/* Every name is an extension too, and people type `-t jpg`. */
bool format_from_name(const char *name, Format *format) {
    for (Format candidate = 0; candidate < FORMAT_COUNT; candidate++) {
        if (lists(facts[candidate].extensions, name)) {
            *format = candidate;
            return true;
        }
    }
    return false;
}

bool format_from_extension(const char *path, Format *format) {
    const char *dot = strrchr(path, '.');
    return dot && format_from_name(dot + 1, format);
}

const char *format_unwritable(const char *path) {
    static const struct {
        const char *extensions, *title;
    } known[] = {
        {"gif", "GIF"},           {"webp", "WebP"},         {"avif", "AVIF"},
        {"heic heif", "HEIC"},    {"bmp", "BMP"},           {"jxl", "JPEG XL"},
        {"jp2 j2k", "JPEG 2000"}, {"pdf", "PDF"},           {"svg", "SVG"},
        {"ps eps", "PostScript"}, {"ico", "ICO"},           {"psd", "Photoshop (PSD)"},
        {"exr", "OpenEXR"},       {"hdr", "Radiance HDR"},  {"tga", "TGA"},
        {"qoi", "QOI"},           {"dng", "DNG"},           {"dcm", "DICOM"},
        {"fits fit", "FITS"},     {"h5 hdf5", "HDF5"},      {"nii", "NIfTI"},
        {"pbm", "PBM"},           {"pam", "PAM"},           {"pfm", "PFM"},
        {"npy", "NumPy (.npy)"},  {"apng", "animated PNG"}, {"mp4 mov webm mkv avi", "video"},
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(known); i++)
        if (lists(known[i].extensions, dot + 1))
            return known[i].title;
    return NULL;
}
