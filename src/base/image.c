#include "base/image.h"

#include <math.h>

#include "base/sizes.h"

static const struct {
    size_t size;
    double white;
    const char *name;
} samples[] = {
    [SAMPLE_U8] = {1, 255, "u8"},
    [SAMPLE_U16] = {2, 65535, "u16"},
    [SAMPLE_F32] = {4, 1, "float"},
    [SAMPLE_S16] = {2, 32767, "s16"},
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

const char *axis_units(Axis axis) {
    static const char *const units[] = {"columns", "rows", "slices"};
    return units[axis];
}

int shape_pages(Shape shape) {
    return shape.slices * shape.stack_channels * shape.frames;
}

int shape_length(Shape shape, Axis axis) {
    return axis == AXIS_X ? shape.width : axis == AXIS_Y ? shape.height : shape.slices;
}

Shape shape_with_length(Shape shape, Axis axis, int length) {
    *(axis == AXIS_X ? &shape.width : axis == AXIS_Y ? &shape.height : &shape.slices) = length;
    return shape;
}

size_t shape_row_bytes(Shape shape) {
    return size_mul(size_mul((size_t)shape.width, (size_t)shape.channels), sample_size(shape.type));
}

ImageInfo image_info(int width, int height, int channels, SampleType type, Colour colour, bool has_alpha) {
    return (ImageInfo){
        .shape = {width, height, channels, .slices = 1, .stack_channels = 1, .frames = 1, .type = type},
        .traits = {.colour = colour,
                   .has_alpha = has_alpha,
                   .file_type = type,
                   .white = sample_white(type),
                   .orientation = 1,
                   .placement = {.across = {1, 0}, .down = {0, 1}, .density = {1, 1, 1}}},
    };
}

void placement_move(Placement *placement, Axis axis, double offset, double step) {
    placement->density[axis] /= fabs(step);
    if (axis == AXIS_Z)
        return;
    double *direction = axis == AXIS_X ? placement->across : placement->down;
    for (int i = 0; i < 2; i++) {
        placement->origin[i] += offset * direction[i];
        direction[i] *= step;
    }
}

void placement_transpose(Placement *placement) {
    Placement old = *placement;
    for (int i = 0; i < 2; i++) {
        placement->across[i] = old.down[i];
        placement->down[i] = old.across[i];
        placement->density[i] = old.density[1 - i];
    }
}

bool placement_is_transposed(const Placement *placement) {
    return placement->across[0] == 0;
}

bool placement_is_identity(const Placement *placement) {
    return placement->origin[0] == 0 && placement->origin[1] == 0 && placement->across[0] == 1 &&
           placement->down[1] == 1;
}
