/* What an image is, apart from its pixels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/palette.h"

typedef enum { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32, SAMPLE_S16 } SampleType;

typedef enum { AXIS_X, AXIS_Y, AXIS_Z, AXIS_COUNT } Axis;

/* Pages are in ImageJ's order: stack channels fastest, then slices, then frames. Only slices are an axis
 * that filters work along. A plain file has `slices` pages, and 1 of the other two. */
typedef struct {
    int width, height, channels;
    int slices, stack_channels, frames;
    SampleType type;
} Shape;

/* COLOUR_BANDS: channels with no colour meaning, such as a filter bank's. */
typedef enum { COLOUR_GRAY, COLOUR_RGB, COLOUR_CMYK, COLOUR_BANDS } Colour;

/* Where an image lies on the pixels stored in the input, so that resolution and georeference can follow. */
typedef struct {
    /* The corner (x, y) of a pixel is at origin + x * across + y * down; each is an (x, y) pair. */
    double origin[2], across[2], down[2];
    /* The factor on pixels (or slices) per unit of length, along this image's own axes. */
    double density[AXIS_COUNT];
    bool is_lost;       /* no such map holds any longer */
    int stored_size[2]; /* the input's width and height */
} Placement;

/* How closely samples still follow the input's. It only ever falls. */
typedef enum {
    VALUES_COMPUTED,
    VALUES_AVERAGED, /* weighted means of them, so a scale and an offset still apply */
    VALUES_SELECTED, /* each is one of them, chosen by its value, so a class is still a class */
    VALUES_MOVED,    /* each is one of them, chosen by its place */
} Fidelity;

/* A value that marks samples as missing. */
typedef struct {
    bool exists;
    float value;
} NoData;

/* How pages play as frames. */
typedef struct {
    const int *delays; /* in milliseconds, one for each of `count` pages */
    int count;         /* 0 for pages that are no animation */
    int plays;         /* 0 is for ever */
} Animation;

/* What the samples mean. */
typedef struct {
    Colour colour;
    bool has_alpha;       /* the last channel; straight, and opaque at white */
    bool bilevel;         /* every sample is 0 or white, and the file had one bit a sample */
    bool is_volume;       /* an ImageJ stack, or the result of a 3-D stage */
    bool is_labels;       /* numbers of regions, which are never rescaled */
    bool is_complete;     /* made anew, with no missing samples whatever --nodata says */
    SampleType file_type; /* the input's type, which the output takes by default */
    double white;
    double file_white; /* the input's own, whatever --white says */
    double gamma;      /* samples are light to this power; 0 for the sRGB curve */
    Fidelity fidelity;
    /* The share of white by which samples may lie out of range on purpose, as sharpening leaves them.
     * Negative once a stage may have put them there by mistake. */
    double overshoot;
    const Palette *palette; /* or NULL */
    PaletteUse palette_use;
    NoData no_data;             /* as a file's tag gives it */
    const int *source_channels; /* the input's channel behind each; NULL if they are in their places */
    /* If not 0, time is the third axis of stages and placement, and this many slices count among the stack's
     * channels until the image is written. */
    int folded_slices;
    int orientation; /* EXIF's 1..8, still to be applied: 1 once the image is upright */
    Placement placement;
    const struct Metadata *metadata; /* of the file that it came from, once that is read into a graph */
    bool is_srgb;                    /* whatever that says */
    Animation animation;
} Traits;

typedef struct {
    Shape shape;
    Traits traits;
} ImageInfo;

size_t sample_size(SampleType type);
double sample_white(SampleType type);     /* the largest integer, or 1 */
const char *sample_name(SampleType type); /* "u8", "u16", "float", "s16" */

const char *axis_name(Axis axis);  /* "x", "y", "z" */
const char *axis_units(Axis axis); /* "columns", "rows", "slices" */

static inline bool orientation_transposes(int orientation) {
    return orientation >= 5;
}

int shape_pages(Shape shape);
int shape_length(Shape shape, Axis axis);
Shape shape_with_length(Shape shape, Axis axis, int length);
size_t shape_row_bytes(Shape shape); /* of interleaved pixels */

/* One upright page with its type's own white. Readers start from this. */
ImageInfo image_info(int width, int height, int channels, SampleType type, Colour colour, bool has_alpha);

/* Whether its pixels lie exactly on those of the input. */
bool image_is_unmoved(const ImageInfo *info);
/* Whether the input is 16-bit, with a white of its own below 65535. */
bool traits_declare_white(const Traits *traits);
void traits_lower(Traits *traits, Fidelity most);
/* For a stage whose results may be anything. */
void traits_compute(Traits *traits);
/* For a stage whose samples, of `type`, owe nothing to the input's scale or colours. */
void traits_renew(Traits *traits, SampleType type, Colour colour);
/* For a stage that overshoots on purpose, by up to this share of the range. */
void traits_overshoot(Traits *traits, double share);
/* For a stage that brings in a constant, such as a margin's. */
void traits_admit(Traits *traits, double value);
bool no_data_equal(NoData a, NoData b);
/* Whether a sample of `type` can be exactly `value`. */
bool sample_holds(SampleType type, double value);

/* The new image's pixel edge i is at offset + i * step along `axis` of the old one. */
void placement_move(Placement *placement, Axis axis, double offset, double step);
/* The corner (x, y) of the new image is at `map` times (x, y, 1) in the old one. */
void placement_transform(Placement *placement, const double map[2][3]);
void placement_transpose(Placement *placement);
/* Where a point among the stored pixels lies in this image. */
void placement_find(const Placement *placement, const double stored[2], double point[2]);
bool placement_is_transposed(const Placement *placement);

/* Rows of 8-bit samples. With several planes, they have the slack that simd/level.h promises. */
typedef struct {
    uint8_t *first;
    size_t row_stride;
    size_t plane_stride; /* 0 for one channel, or for interleaved ones */
} Planes;
