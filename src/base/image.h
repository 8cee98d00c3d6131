/* What an image is, apart from its pixels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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
} Placement;

/* What the samples mean. */
typedef struct {
    Colour colour;
    bool has_alpha;       /* the last channel; straight, and opaque at white */
    bool bilevel;         /* every sample is 0 or white, and the file had one bit a sample */
    bool is_volume;       /* an ImageJ stack, or the result of a 3-D stage */
    SampleType file_type; /* the input's type, which the output takes by default */
    double white;
    int orientation; /* EXIF's 1..8, still to be applied: 1 once the image is upright */
    Placement placement;
} Traits;

typedef struct {
    Shape shape;
    Traits traits;
} ImageInfo;

size_t sample_size(SampleType type);
double sample_white(SampleType type);     /* the largest integer, or 1 */
const char *sample_name(SampleType type); /* "u8", "u16", "float", "s16" */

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

/* The new image's pixel edge i is at offset + i * step along `axis` of the old one. */
void placement_move(Placement *placement, Axis axis, double offset, double step);
void placement_transpose(Placement *placement);
bool placement_is_transposed(const Placement *placement);
bool placement_is_identity(const Placement *placement);
