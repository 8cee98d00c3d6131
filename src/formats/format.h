/* A file format, described once for reading, writing, options and messages. */
#pragma once

#include "metadata/metadata.h"
#include "os/input_file.h"

typedef struct {
    size_t offset, size;
    const char *bytes;
} Signature;

#define SIGNATURE(offset, bytes)                                                                             \
    { offset, sizeof(bytes) - 1, bytes }

enum { MAX_SIGNATURES = 8 };

typedef struct {
    const char *name;                     /* as -t spells it */
    const char *title;                    /* as messages spell it */
    const char *extensions;               /* lower case, split by spaces */
    Signature signatures[MAX_SIGNATURES]; /* none for HEIC and AVIF, which their brands tell apart */
    bool holds_alpha, holds_16_bits, holds_pages;
    bool holds_real_numbers;  /* float and signed samples, in any number of channels */
    bool holds_wide_samples;  /* those of WideType, bit for bit */
    bool holds_no_data;       /* a tag that names the marker of missing samples */
    bool marks_floats_by_nan; /* so that tag is only for integers */
    bool stores_planes;       /* one channel after another, each with all its slices and time points */
    bool holds_rgb_pixels;    /* but for colour of 8 bits */
    bool is_store;            /* a folder of chunks */
    bool holds_cmyk;          /* otherwise the writer turns it into RGB */
    bool holds_white;         /* below 65535, at 16 bits */
    bool clips_to_white;
    bool is_bilevel;
    bool is_text; /* unrounded values, which are not a picture */
    int most_palette_colours;
    bool holds_palette_alpha;        /* in its entries */
    bool holds_alpha_beside_palette; /* as a channel of its own */
    bool holds_lookup_table;         /* ImageJ's, which only colours the display */
    MetadataRoom metadata;
    unsigned compressions; /* a bit for each Compression that it takes, besides the default */
    int usual_quality;     /* 0 if it takes none */
    bool holds_resolution;
    bool is_always_lossy;          /* so a pipeline may shrink its pixels before converting their colours */
    bool holds_only_rgb;           /* so a gray image's profile does not fit */
    const struct Decoder *decoder; /* NULL if it is only written */
    const struct Encoder *encoder; /* NULL if it is only read */
} Format;

/* Each is the `const Format NAME_format` of a file in this folder. */
// clang-format off
#define EACH_FORMAT(X) \
    X(png) X(jpeg) X(tiff) X(pnm) X(pbm) X(pam) X(csv) X(npy) WITH_WEBP(X) WITH_AVIF(X) WITH_GIF(X) \
    WITH_HEIF(X) X(bmp) X(ico) WITH_NIFTI(X) WITH_FITS(X) WITH_ZARR(X)
// clang-format on

#ifdef HAVE_WEBP
#define WITH_WEBP(X) X(webp)
#else
#define WITH_WEBP(X)
#endif
#ifdef HAVE_AVIF
#define WITH_AVIF(X) X(avif)
#else
#define WITH_AVIF(X)
#endif
#ifdef HAVE_GIF
#define WITH_GIF(X) X(gif)
#else
#define WITH_GIF(X)
#endif
#ifdef HAVE_HEIF
#define WITH_HEIF(X) X(heic)
#else
#define WITH_HEIF(X)
#endif

#ifdef HAVE_NIFTI
#define WITH_NIFTI(X) X(nifti)
#else
#define WITH_NIFTI(X)
#endif
#ifdef HAVE_FITS
#define WITH_FITS(X) X(fits)
#else
#define WITH_FITS(X)
#endif
#ifdef HAVE_ZARR
#define WITH_ZARR(X) X(zarr)
#else
#define WITH_ZARR(X)
#endif

#define DECLARE_FORMAT(name) extern const Format name##_format;
EACH_FORMAT(DECLARE_FORMAT)

#define FORMAT_NAME(name) " " #name
#define FORMAT_NAMES EACH_FORMAT(FORMAT_NAME)

static inline bool format_marks_missing(const Format *format, SampleType type) {
    return format->holds_no_data && !(format->marks_floats_by_nan && type == SAMPLE_F32);
}

/* Each is NULL if there is none. Letter case is free. */
const Format *format_named(const char *name);
const Format *format_of_extension(const char *path);
/* Consumes nothing. Refuses by name what it knows but does not read. */
const Format *format_of_content(InputFile *input, Error *error);
bool folder_is_zarr(const char *path);
/* The title of a well-known format that the path's extension names, but that is not written. */
const char *format_unwritable(const char *path);
/* For messages: an extension of each format that this build writes, as in ".png, .jpg or .gif". */
const char *format_extensions_text(void);
