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

const char *axis_name(Axis axis) {
    static const char *const names[] = {"x", "y", "z"};
    return names[axis];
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
                   .file_white = sample_white(type),
                   .fidelity = VALUES_MOVED,
                   .orientation = 1,
                   .placement = {{0, 0}, {1, 0}, {0, 1}, {1, 1, 1}, .stored_size = {width, height}}},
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

void placement_transform(Placement *placement, const double map[2][3]) {
    Placement old = *placement;
    for (int i = 0; i < 2; i++) {
        placement->across[i] = map[0][0] * old.across[i] + map[1][0] * old.down[i];
        placement->down[i] = map[0][1] * old.across[i] + map[1][1] * old.down[i];
        placement->origin[i] += map[0][2] * old.across[i] + map[1][2] * old.down[i];
        double scale = hypot(map[0][i], map[1][i]);
        placement->density[i] /= fabs(scale - 1) < 1e-12 ? 1 : scale;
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

void placement_find(const Placement *placement, const double stored[2], double point[2]) {
    const double *across = placement->across, *down = placement->down;
    double x = stored[0] - placement->origin[0], y = stored[1] - placement->origin[1];
    double determinant = across[0] * down[1] - across[1] * down[0];
    point[0] = (x * down[1] - y * down[0]) / determinant;
    point[1] = (y * across[0] - x * across[1]) / determinant;
}

bool placement_is_transposed(const Placement *placement) {
    return placement->across[0] == 0;
}

bool image_is_unmoved(const ImageInfo *info) {
    const Placement *placement = &info->traits.placement;
    return !placement->is_lost && placement->across[1] == 0 && placement->down[0] == 0 &&
           placement->origin[0] == 0 && placement->origin[1] == 0 && placement->across[0] == 1 &&
           placement->down[1] == 1 && placement->stored_size[0] == info->shape.width &&
           placement->stored_size[1] == info->shape.height;
}

bool traits_declare_white(const Traits *traits) {
    return traits->file_type == SAMPLE_U16 && traits->file_white < UINT16_MAX && traits->white > UINT8_MAX &&
           traits->white < UINT16_MAX;
}

void traits_lower(Traits *traits, Fidelity most) {
    if (traits->fidelity > most)
        traits->fidelity = most;
    traits->is_labels &= most >= VALUES_SELECTED;
}

void traits_compute(Traits *traits) {
    traits_lower(traits, VALUES_COMPUTED);
    traits->overshoot = -1;
}

void traits_renew(Traits *traits, SampleType type, Colour colour) {
    traits_compute(traits);
    traits->colour = colour;
    traits->file_type = type;
    traits->white = traits->file_white = sample_white(type);
    traits->gamma = 1;
    traits->is_complete = true;
    traits->palette = NULL;
}

void traits_overshoot(Traits *traits, double share) {
    if (traits->overshoot >= 0 && share > 0)
        traits->overshoot += share * (1 + 2 * traits->overshoot);
}

void traits_admit(Traits *traits, double value) {
    traits->bilevel &= value == 0 || value == traits->white;
    if (value < 0 || value > traits->white)
        traits->overshoot = -1;
    if (!traits->palette || traits->palette_use == PALETTE_VIEW)
        return;
    bool is_index = value >= 0 && value < traits->palette->count && value == floor(value);
    if (traits->palette_use != PALETTE_INDEXED || !is_index)
        traits->palette = NULL;
}

bool no_data_equal(NoData a, NoData b) {
    return a.exists == b.exists && (!a.exists || a.value == b.value || (isnan(a.value) && isnan(b.value)));
}

bool sample_holds(SampleType type, double value) {
    double lowest = type == SAMPLE_S16 ? INT16_MIN : 0;
    return type == SAMPLE_F32 || (value >= lowest && value <= sample_white(type) && value == floor(value));
}
