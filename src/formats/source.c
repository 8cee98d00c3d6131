/* Telling formats apart by their content, and what all decoders share. */
#include <string.h>

#include "base/paths.h"
#include "base/sizes.h"
#include "formats/codec.h"
#include "formats/losses.h"
#include "metadata/colour_label.h"

enum { SNIFFED_BYTES = 256 };

typedef struct {
    size_t offset, size;
    const char *bytes;
} Signature;

#define AT(offset, bytes)                                                                                    \
    { offset, sizeof(bytes) - 1, bytes }

static const struct {
    Signature signature;
    Format format;
    const Decoder *decoder;
} readable[] = {
    {AT(1, "PNG"), FORMAT_PNG, &png_decoder}, /* loosely, so that a damaged signature is called that */
    {AT(0, "\xff\xd8\xff"), FORMAT_JPEG, &jpeg_decoder},
    {AT(0, "II*\0"), FORMAT_TIFF, &tiff_decoder},
    {AT(0, "MM\0*"), FORMAT_TIFF, &tiff_decoder},
    {AT(0, "II+\0"), FORMAT_TIFF, &tiff_decoder},
    {AT(0, "MM\0+"), FORMAT_TIFF, &tiff_decoder},
    {AT(0, "P5"), FORMAT_PNM, &pnm_decoder},
    {AT(0, "P6"), FORMAT_PNM, &pnm_decoder},
};

/* Tried first: the raw formats among them pass for TIFF, and would yield their preview. */
static const struct {
    Signature signature;
    const char *title;
} unsupported[] = {
    {AT(0, "II*\0\x10\0\0\0CR"), "Canon raw (CR2)"},
    {AT(4, "ftypcrx"), "Canon raw (CR3)"},
    {AT(0, "FUJIFILM"), "Fujifilm raw (RAF)"},
    {AT(0, "IIRO"), "Olympus raw (ORF)"},
    {AT(0, "IIU\0"), "Panasonic raw (RW2)"},
    {AT(0, "GIF8"), "GIF"},
    {AT(8, "WEBPVP8"), "WebP"},
    {AT(0, "BM"), "BMP"},
    {AT(4, "ftypavi"), "AVIF"},
    {AT(4, "ftyphe"), "HEIC"},
    {AT(4, "ftypmif1"), "HEIC"},
    {AT(4, "ftyp"), "MP4 or QuickTime video"},
    {AT(0, "\xff\x0a"), "JPEG XL"},
    {AT(4, "JXL \r\n"), "JPEG XL"},
    {AT(4, "jP  \r\n"), "JPEG 2000"},
    {AT(0, "\xff\x4f\xff\x51"), "JPEG 2000"},
    {AT(0, "\xff\xd8\xff\xf7"), "JPEG-LS"},
    {AT(0, "P1"), "ASCII PBM"},
    {AT(0, "P2"), "ASCII PGM"},
    {AT(0, "P3"), "ASCII PPM"},
    {AT(0, "P4"), "PBM"},
    {AT(0, "P7"), "PAM"},
    {AT(0, "PF\n"), "PFM"},
    {AT(0, "Pf\n"), "PFM"},
    {AT(0, "%PDF"), "PDF"},
    {AT(0, "8BPS"), "Photoshop (PSD)"},
    {AT(0, "v/1\x01"), "OpenEXR"},
    {AT(0, "#?RADIANCE"), "Radiance HDR"},
    {AT(0, "qoif"), "QOI"},
    {AT(0, "SIMPLE  ="), "FITS"},
    {AT(0, "\x89HDF"), "HDF5"},
    {AT(0, "\x93NUMPY"), "NumPy (.npy)"},
    {AT(0, "<svg"), "SVG"},
    {AT(0, "<?xml"), "SVG or other XML"},
    {AT(0, "\x1f\x8b"), "gzip"},
    {AT(0, "PK\x03\x04"), "ZIP"},
};

/* Tried last: a DICOM file may be a valid TIFF too. */
static const Signature dicom = AT(128, "DICM");

static bool matches(const InputFile *input, Signature signature) {
    return input->available >= signature.offset + signature.size &&
           memcmp(input->next + signature.offset, signature.bytes, signature.size) == 0;
}

static bool refuse(const InputFile *input, const char *title, Error *error) {
    return fail(error, "%s: %s is not supported; convert it to PNG, JPEG, TIFF or binary PGM/PPM",
                input->name, title);
}

static bool choose_decoder(Source *source, Error *error) {
    InputFile *input = &source->input;
    if (!input_fill(input, SNIFFED_BYTES, error))
        return false;
    if (input->available == 0)
        return fail(error, "%s: the file is empty", input->name);
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (matches(input, unsupported[i].signature))
            return refuse(input, unsupported[i].title, error);
    for (size_t i = 0; i < COUNT_OF(readable); i++) {
        if (matches(input, readable[i].signature)) {
            source->format = readable[i].format;
            source->decoder = readable[i].decoder;
            return true;
        }
    }
    if (matches(input, dicom))
        return refuse(input, "DICOM", error);
    return fail(error, "%s: not a PNG, JPEG, TIFF or binary PGM/PPM image", input->name);
}

bool source_open(Source *source, const char *path, const ReadOptions *options, Error *error) {
    *source = (Source){.options = *options};
    if (!input_open(&source->input, path, error))
        return false;
    source->can_reopen = source->input.seekable && !is_standard_stream(path);
    if (!choose_decoder(source, error) || !source->decoder->open(source, error))
        return false;
    for (int i = 0; i < source->run_count; i++) {
        ImageInfo *info = &source->runs[i].info;
        const Metadata *metadata = source->runs[i].metadata;
        if (!limits_allow_page(&options->limits, source->input.name, info->shape.width, info->shape.height,
                               error) ||
            !loss_tell_from_metadata(options, source->input.name, metadata, error))
            return false;
        info->traits.file_white = info->traits.white;
        info->traits.gamma = colour_label_gamma(metadata);
        if (!info->traits.palette)
            info->traits.palette_use = PALETTE_APPLIED;
        if (options->along_time && !info->traits.is_volume) {
            info->shape.frames = info->shape.slices;
            info->shape.slices = 1;
        }
    }
    return true;
}

void source_close(Source *source) {
    if (source->decoder && source->decoder->close)
        source->decoder->close(source);
    source->decoder = NULL;
    input_close(&source->input);
}

int source_page_count(const Source *source) {
    const PageRun *last = &source->runs[source->run_count - 1];
    return last->first_page + shape_pages(last->info.shape);
}

PageRun *source_single_page(Source *source, ImageInfo info, const Metadata *metadata, Error *error) {
    PageRun *run = arena_alloc(&source->arena, 1, sizeof *run);
    if (!run) {
        fail_memory(error);
        return NULL;
    }
    info.traits.orientation = metadata_orientation(metadata);
    *run = (PageRun){info, .sequential = true, .piece_rows = 1, .metadata = metadata};
    source->runs = run;
    source->run_count = 1;
    return run;
}

bool source_salvage(const Source *source, const char *cause, Error *error) {
    if (!source->options.salvage)
        return fail(error, "%s: %s; --salvage reads what is left", source->input.name, cause);
    warning(&source->options.warnings, "%s: %s; part of the image may be missing", source->input.name, cause);
    return true;
}
