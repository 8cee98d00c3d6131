#include "stage/objects.h"

static Image build_distance(Build *build, const Stage *stage, Image image) {
    const Arg *spacing = stage_arg(stage, "spacing");
    need_one_channel(build, image);
    if (spacing->count == AXIS_COUNT)
        build_use_slices(build, &image);
    image.node = region_distance(&build->graph, image.node, spacing->axes);
    image.traits.gamma = 1;
    return image;
}

const Filter distance_filter = {
    .name = "distance",
    .summary = "Distance to the nearest 0",
    .details = "Exact and Euclidean; infinite if no pixel is 0. Fractions need -d float.",
    .example = "threshold otsu | distance | normalize",
    .params = (const Param[]){{"spacing", PARAM_NUMBERS, .fallback = "1", .min = 1e-12, .max = 1e12,
                               .help = "The size of a pixel, or one for each axis; three make it 3-D."},
                              {0}},
    .build = build_distance,
};
