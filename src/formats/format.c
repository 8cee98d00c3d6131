#include "formats/format.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/sizes.h"
#include "formats/heif/boxes.h"

#define LIST_FORMAT(name) &name##_format,
static const Format *const formats[] = {EACH_FORMAT(LIST_FORMAT)};

enum { LIST_SIZE = 256 };
static char written_extensions[LIST_SIZE], read_titles[LIST_SIZE];

/* Joins the first word of each, as "a, b or c". */
static void join_words(char list[LIST_SIZE], const char *prefix, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *separator = i + 1 < count ? ", " : " or ";
        size_t length = strlen(list);
        snprintf(list + length, LIST_SIZE - length, "%s%s%.*s", i > 0 ? separator : "", prefix,
                 (int)strcspn(words[i], " "), words[i]);
    }
}

static void make_lists(void) {
    const char *extensions[COUNT_OF(formats)], *titles[COUNT_OF(formats)];
    size_t written = 0, read = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->encoder)
            extensions[written++] = formats[i]->extensions;
        if (formats[i]->decoder)
            titles[read++] = formats[i]->title;
    }
    join_words(written_extensions, ".", extensions, written);
    join_words(read_titles, "", titles, read);
}

static const char *completed(const char *list) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_lists);
    return list;
}

const char *format_extensions_text(void) {
    return completed(written_extensions);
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

/* People type `-t jpg` as well as `-t jpeg`. */
const Format *format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->encoder &&
            (lists(formats[i]->extensions, name) || strcasecmp(formats[i]->name, name) == 0))
            return formats[i];
    return NULL;
}

/* An extension may have two parts, as .nii.gz has. */
const Format *format_of_extension(const char *path) {
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        if (format_named(dot + 1))
            return format_named(dot + 1);
    return NULL;
}

const char *format_unwritable(const char *path) {
    static const struct {
        const char *extensions, *title;
    } known[] = {
        {"gif", "GIF"},
        {"webp", "WebP"},
        {"avif", "AVIF"},
        {"heic heif hif", "HEIC"},
        {"jxl", "JPEG XL"},
        {"jp2 j2k", "JPEG 2000"},
        {"pdf", "PDF"},
        {"svg", "SVG"},
        {"ps eps", "PostScript"},
        {"psd", "Photoshop (PSD)"},
        {"exr", "OpenEXR"},
        {"hdr", "Radiance HDR"},
        {"tga", "TGA"},
        {"qoi", "QOI"},
        {"dng", "DNG"},
        {"dcm", "DICOM"},
        {"fits fit fts", "FITS"},
        {"h5 hdf5", "HDF5"},
        {"nii", "NIfTI"},
        {"zarr", "Zarr"},
        {"pfm", "PFM"},
        {"apng", "animated PNG"},
        {"mp4 mov webm mkv avi", "video"},
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && !format_named(dot + 1) && i < COUNT_OF(known); i++)
        if (lists(known[i].extensions, dot + 1))
            return known[i].title;
    return NULL;
}

/* Some are only missing from this build. */
static const struct {
    Signature signature;
    const char *title;
} unsupported[] = {
    {SIGNATURE(0, "II*\0\x10\0\0\0CR"), "Canon raw (CR2)"},
    {SIGNATURE(4, "ftypcrx"), "Canon raw (CR3)"},
    {SIGNATURE(0, "FUJIFILM"), "Fujifilm raw (RAF)"},
    {SIGNATURE(0, "IIRO"), "Olympus raw (ORF)"},
    {SIGNATURE(0, "IIU\0"), "Panasonic raw (RW2)"},
    {SIGNATURE(0, "GIF8"), "GIF"},
    {SIGNATURE(8, "WEBPVP8"), "WebP"},
    {SIGNATURE(4, "ftyp"), "MP4 or QuickTime video"},
    {SIGNATURE(0, "\xff\x0a"), "JPEG XL"},
    {SIGNATURE(4, "JXL \r\n"), "JPEG XL"},
    {SIGNATURE(4, "jP  \r\n"), "JPEG 2000"},
    {SIGNATURE(0, "\xff\x4f\xff\x51"), "JPEG 2000"},
    {SIGNATURE(0, "\xff\xd8\xff\xf7"), "JPEG-LS"},
    {SIGNATURE(0, "PF\n"), "PFM"},
    {SIGNATURE(0, "Pf\n"), "PFM"},
    {SIGNATURE(0, "%PDF"), "PDF"},
    {SIGNATURE(0, "8BPS"), "Photoshop (PSD)"},
    {SIGNATURE(0, "v/1\x01"), "OpenEXR"},
    {SIGNATURE(0, "#?RADIANCE"), "Radiance HDR"},
    {SIGNATURE(0, "qoif"), "QOI"},
    {SIGNATURE(0, "SIMPLE  ="), "FITS"},
    {SIGNATURE(344, "n+1\0"), "NIfTI"},
    {SIGNATURE(4, "n+2\0"), "NIfTI"},
    {SIGNATURE(0, "\x89HDF"), "HDF5"},
    {SIGNATURE(0, "<svg"), "SVG"},
    {SIGNATURE(0, "<?xml"), "SVG or other XML"},
    {SIGNATURE(0, "\x1f\x8b"), "gzip"},
    {SIGNATURE(0, "PK\x03\x04"), "ZIP"},
};

/* These are tried first, since a DICOM file may start as a TIFF, or as anything else. */
static const struct {
    Signature signature;
    const char *title, *way_out;
} convertible[] = {
    {SIGNATURE(128, "DICM"), "DICOM", "NIfTI with dcm2niix"},
    {SIGNATURE(0, "ZISRAWFILE"), "Zeiss's CZI", "OME-TIFF with bfconvert, or to Zarr with bioformats2raw"},
    {SIGNATURE(0, "\xda\xce\xbe\x0a"), "Nikon's ND2",
     "OME-TIFF with bfconvert, or to Zarr with bioformats2raw"},
    {SIGNATURE(0, "\x70\0\0\0"), "Leica's LIF", "OME-TIFF with bfconvert, or to Zarr with bioformats2raw"},
    {SIGNATURE(344, "ni1\0"), "NIfTI as a pair of .hdr and .img", "one .nii file with nib-convert"},
    {SIGNATURE(4, "ni2\0"), "NIfTI as a pair of .hdr and .img", "one .nii file with nib-convert"},
};

static bool matches(const InputFile *input, Signature signature) {
    return signature.size > 0 && input->available >= signature.offset + signature.size &&
           memcmp(input->next + signature.offset, signature.bytes, signature.size) == 0;
}

static const Format *refuse(const InputFile *input, const char *title, Error *error) {
    fail(error, "%s: %s is not supported; convert it to PNG, JPEG or TIFF", input->name, title);
    return NULL;
}

/* HEIC and AVIF share a container, which starts with a list of brands. The first that names a codec decides.
 * NULL for other files. */
static const char *title_by_brands(const InputFile *input) {
    BoxReader from = {{input->next, input->available}};
    Box list;
    if (!box_take(&from, &list) || !box_is(&list, "ftyp"))
        return NULL;
    const char *title = NULL;
    for (from = (BoxReader){list.content}; from.rest.size;) {
        char brand[5];
        box_take_type(&from, brand);
        if (box_type_is_among(brand, "avif avis"))
            return "AVIF";
        if (box_type_is_among(brand, "heic heix heim heis hevc hevx hevm hevs"))
            return "HEIC";
        if (box_type_is_among(brand, "mif1 msf1"))
            title = "HEIC";
    }
    return title;
}

static const Format *format_titled(const InputFile *input, const char *title, Error *error) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i]->title, title) == 0)
            return formats[i];
    return refuse(input, title, error);
}

bool folder_is_zarr(const char *path) {
    static const char *const marks[] = {"zarr.json", ".zgroup", ".zarray"};
    char mark[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (snprintf(mark, sizeof mark, "%s/%s", path, marks[i]) < PATH_MAX && access(mark, F_OK) == 0)
            return true;
    return false;
}

static const Format *format_of_folder(const InputFile *input, Error *error) {
    if (folder_is_zarr(input->name))
        return format_titled(input, "Zarr", error);
    fail(error, "%s: Is a directory, and no Zarr store; name the files in it", input->name);
    return NULL;
}

const Format *format_of_content(InputFile *input, Error *error) {
    enum { SNIFFED_BYTES = 352 };
    if (input->is_folder)
        return format_of_folder(input, error);
    if (!input_fill(input, SNIFFED_BYTES, error))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(convertible); i++) {
        if (matches(input, convertible[i].signature)) {
            fail(error, "%s: %s is not supported; convert it to %s", input->name, convertible[i].title,
                 convertible[i].way_out);
            return NULL;
        }
    }
    const char *branded = title_by_brands(input);
    if (branded)
        return format_titled(input, branded, error);
    const Format *found = NULL;
    for (size_t i = 0; i < COUNT_OF(formats) * MAX_SIGNATURES && !found; i++)
        if (matches(input, formats[i / MAX_SIGNATURES]->signatures[i % MAX_SIGNATURES]))
            found = formats[i / MAX_SIGNATURES];
    /* Raw files pass for TIFF and would yield their preview, and JPEG-LS passes for JPEG. */
    for (size_t i = 0;
         (!found || found == &tiff_format || found == &jpeg_format) && i < COUNT_OF(unsupported); i++)
        if (matches(input, unsupported[i].signature))
            return refuse(input, unsupported[i].title, error);
    if (found)
        return found;

    if (input->available)
        fail(error, "%s: not a %s image", input->name, completed(read_titles));
    else
        fail(error, "%s: the file is empty", input->name);
    return NULL;
}
