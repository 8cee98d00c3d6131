/* How many samples an image has along each axis, and of what type. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    SAMPLE_U8,
    SAMPLE_U16,
    SAMPLE_F32,
    SAMPLE_S16,
    /* A whole pixel of three or four bytes, taken as one sample. Only the engine and nodes/bytes know these.
     */
    SAMPLE_PACKED_3,
    SAMPLE_PACKED_4,
} SampleType;

static inline bool sample_is_packed(SampleType type) {
    return type == SAMPLE_PACKED_3 || type == SAMPLE_PACKED_4;
}

/* To a loop that treats channels alike, a packed pixel is several bytes in a row. */
static inline SampleType sample_unpacked(SampleType type) {
    return sample_is_packed(type) ? SAMPLE_U8 : type;
}

static inline int samples_unpacked(SampleType type, int count) {
    if (!sample_is_packed(type))
        return count;
    return count * (type == SAMPLE_PACKED_3 ? 3 : 4);
}

/* An image has four axes, and a node works along three: x, y and a third, which is z or time. So that one
 * algorithm serves both, nodes and windows call their third axis AXIS_Z whichever it is, and AXIS_COUNT
 * counts their axes. AXIS_T is for code that describes whole images. */
typedef enum { AXIS_X, AXIS_Y, AXIS_Z, AXIS_T } Axis;
#define AXIS_COUNT (AXIS_Z + 1)
#define IMAGE_AXIS_COUNT (AXIS_T + 1)

/* Pages are in ImageJ's order: stack channels fastest, then slices, then frames. A plain file has `slices`
 * pages, and 1 of the other two. */
typedef struct {
    int width, height, channels;
    int slices, stack_channels, frames;
    SampleType type;
    bool along_time; /* the third axis is time, and slices stay apart; otherwise the reverse */
} Shape;

size_t sample_size(SampleType type);
double sample_white(SampleType type);     /* the largest integer, or 1 */
const char *sample_name(SampleType type); /* "u8", "u16", "float", "s16" */
/* Of an integer type. */
static inline int sample_lowest(SampleType type) {
    return type == SAMPLE_S16 ? INT16_MIN : 0;
}

/* Whether a sample of `type` can be exactly `value`. */
bool sample_holds(SampleType type, double value);

const char *axis_name(Axis axis);  /* "x", "y", "z", "t" */
const char *axis_units(Axis axis); /* "columns", "rows", "slices", "time points" */

int shape_pages(Shape shape);
size_t shape_row_bytes(Shape shape); /* of interleaved pixels */

/* Which of the image's axes a node's `axis` is. */
static inline Axis shape_image_axis(Shape shape, Axis axis) {
    return axis == AXIS_Z && shape.along_time ? AXIS_T : axis;
}

/* These take a node's axes. They are inline, since the engine calls them several times for every tile. */
static inline int *shape_length_at(Shape *shape, Axis axis) {
    switch (shape_image_axis(*shape, axis)) {
    case AXIS_X:
        return &shape->width;
    case AXIS_Y:
        return &shape->height;
    case AXIS_Z:
        return &shape->slices;
    default:
        return &shape->frames;
    }
}

static inline int shape_length(Shape shape, Axis axis) {
    return *shape_length_at(&shape, axis);
}

Shape shape_with_length(Shape shape, Axis axis, int length);

static inline int shape_depth(Shape shape) {
    return shape_length(shape, AXIS_Z);
}

/* How many pages apart two neighbours along the third axis lie. */
static inline int shape_depth_step(Shape shape) {
    return shape.along_time ? shape.stack_channels * shape.slices : shape.stack_channels;
}

/* Where a page lies in a file that has one channel after another, each with all its slices and time points.
 */
int shape_plane_of_page(Shape shape, int page);
/* `count` pages like those of `shape`, which are all slices. */
Shape shape_as_plain_stack(Shape shape, int count);
