#include "base/shape.h"

#include <math.h>

#include "base/sizes.h"

static const struct {
    size_t size;
    double white;
    const char *name;
} samples[] = {
    [SAMPLE_U8] = {1, 255, "u8"},           [SAMPLE_U16] = {2, 65535, "u16"},
    [SAMPLE_F32] = {4, 1, "float"},         [SAMPLE_S16] = {2, 32767, "s16"},
    [SAMPLE_PACKED_3] = {3, 255, "3 x u8"}, [SAMPLE_PACKED_4] = {4, 255, "4 x u8"},
};

size_t sample_size(SampleType type) {
    return samples[type].size;
}

double sample_white(SampleType type) {
    return samples[type].white;
}

const char *sample_name(SampleType type) {
    return samples[type].name;
}

bool sample_holds(SampleType type, double value) {
    double lowest = type == SAMPLE_S16 ? INT16_MIN : 0;
    return type == SAMPLE_F32 || (value >= lowest && value <= sample_white(type) && value == floor(value));
}

const char *axis_name(Axis axis) {
    static const char *const names[] = {"x", "y", "z", "t"};
    return names[axis];
}

const char *axis_units(Axis axis) {
    static const char *const units[] = {"columns", "rows", "slices", "time points"};
    return units[axis];
}

int shape_pages(Shape shape) {
    return shape.slices * shape.stack_channels * shape.frames;
}

size_t shape_row_bytes(Shape shape) {
    return size_mul(size_mul((size_t)shape.width, (size_t)shape.channels), sample_size(shape.type));
}

Shape shape_with_length(Shape shape, Axis axis, int length) {
    *shape_length_at(&shape, axis) = length;
    return shape;
}

int shape_plane_of_page(Shape shape, int page) {
    return page % shape.stack_channels * shape.slices * shape.frames + page / shape.stack_channels;
}

Shape shape_as_plain_stack(Shape shape, int count) {
    shape.slices = count;
    shape.stack_channels = shape.frames = 1;
    shape.along_time = false;
    return shape;
}
