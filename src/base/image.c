#include "base/image.h"

#include <math.h>

#include "base/limits.h"

ImageInfo image_info(int width, int height, int channels, SampleType type, Colour colour, bool has_alpha) {
    return (ImageInfo){
        .shape = {width, height, channels, .slices = 1, .stack_channels = 1, .frames = 1, .type = type},
        .traits = {values_new(type), {colour, has_alpha}, geometry_new(width, height)},
    };
}

void image_keep_wide(ImageInfo *info, WideType wide) {
    if (wide == WIDE_NONE || info->shape.channels * wide_parts(wide) > MAX_CHANNELS)
        return;
    info->traits.values.wide = wide;
    info->shape.type = SAMPLE_U16;
    info->shape.channels *= wide_parts(wide);
}

int image_stored_channels(const ImageInfo *info) {
    return info->shape.channels / wide_parts(info->traits.values.wide);
}

int image_all_channels(const ImageInfo *info) {
    return image_stored_channels(info) * info->shape.stack_channels;
}

const char *image_channel_name(const ImageInfo *info, int channel) {
    const Provenance *source = &info->traits.source;
    return source->named_channels == image_all_channels(info) ? source->channel_names[channel] : "";
}

bool image_is_unmoved(const ImageInfo *info) {
    const Placement *placement = &info->traits.geometry.placement;
    return !placement_is_scattered(placement) && placement->across[1] == 0 && placement->down[0] == 0 &&
           placement->origin[0] == 0 && placement->origin[1] == 0 && placement->across[0] == 1 &&
           placement->down[1] == 1 && placement->stored_size[0] == info->shape.width &&
           placement->stored_size[1] == info->shape.height;
}

Colour colour_of_count(int colours) {
    if (colours == 1)
        return COLOUR_GRAY;
    return colours == 3 ? COLOUR_RGB : COLOUR_BANDS;
}

void traits_recolour(Traits *traits, Colour model, bool has_alpha) {
    traits->colour.model = model;
    traits->colour.has_alpha = has_alpha;
    traits->colour.palette = NULL;
    traits->colour.palette_use = PALETTE_APPLIED;
}

void traits_renew(Traits *traits, SampleType type, Colour model) {
    values_renew(&traits->values, type);
    traits_recolour(traits, model, traits->colour.has_alpha);
    traits->colour.gamma = 1;
}

void traits_admit(Traits *traits, double value) {
    Values *values = &traits->values;
    values->bilevel &= value == 0 || value == values->white;
    if (value < 0 || value > values->white)
        values->overshoot = -1;
    const Palette *palette = traits->colour.palette;
    if (!palette || traits->colour.palette_use == PALETTE_VIEW)
        return;
    if (!(value >= 0 && value < palette->count && value == floor(value)))
        traits->colour.palette = NULL;
}
