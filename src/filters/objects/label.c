/* label, fill and skeleton. */
#include <math.h>

#include "nodes/pointwise.h"
#include "stage/objects.h"

static bool prepare_label(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *min = stage_arg(stage, "min"), *max = stage_arg(stage, "max");
    return !max->given || min->number <= max->number ||
           fail_at(error, max->excerpt, "label: max must not be below min");
}

static Image build_label(Build *build, const Stage *stage, Image image) {
    need_one_channel(build, image);
    const Arg *max = stage_arg(stage, "max");
    Labelling labelling = {connectivity_of(build, stage, true, &image), stage_arg(stage, "min")->number,
                           max->given ? max->number : INFINITY, arg_is(stage_arg(stage, "border"), "drop")};
    return image_of_labels(image, region_labels(&build->graph, image.node, labelling),
                           labelling.connectivity.is_3d);
}

static Image build_fill(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    need_one_channel(build, image);
    Labelling inner = {connectivity_of(build, stage, false, &image), 0, INFINITY, .drops_border = true,
                       .only_marks = true};
    Node *holes = region_labels(graph, region_mask(graph, image.node, true), inner);
    image.node = pointwise(graph, "fill", POINT_MIX, image.node, holes,
                           (PointConstants){{1, (float)image_white(image)}});
    return image;
}

static Image build_skeleton(Build *build, const Stage *stage, Image image) {
    (void)stage;
    Graph *graph = &build->graph;
    need_one_channel(build, image);
    Node *lines = region_skeleton(graph, region_mask(graph, image.node, false));
    image.node = pointwise_above(graph, lines, 0, image.traits);
    return image;
}

const Filter label_filter = {
    .name = "label",
    .summary = "Number the connected regions",
    .details = "Regions of equal value, other than 0 and NaN, are numbered from 1 in the reading order of "
               "their first "
               "pixels. Those that are left out become 0 and take no number. Labels are written with 16 bits "
               "and never "
               "rescaled; more than 65,535 need -d float, and the limit is 16,777,216.",
    .example = "threshold otsu | label min=20 | colormap labels",
    .params =
        (const Param[]){CONNECT_PARAM("8", "26"),
                        {"min", PARAM_INTEGER, .max = 1e15, .help = "The least area of a region, in pixels."},
                        {"max", PARAM_INTEGER, .max = 1e15, .help = "The greatest area."},
                        {"border", PARAM_CHOICE, .fallback = "keep", .choices = "keep|drop",
                         .help = "What becomes of regions on the image's edge."},
                        {0}},
    .conduct = {EFFECT_LABELS, MISSING_BACKGROUND},
    .prepare = prepare_label,
    .build = build_label,
};

const Filter fill_filter = {
    .name = "fill",
    .summary = "Fill the holes in a mask",
    .details = "Regions of 0 that do not reach the image's edge become white.",
    .example = "threshold otsu | fill",
    .params = (const Param[]){CONNECT_PARAM("4", "6"), {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_BACKGROUND, .keeps_bilevel = true},
    .build = build_fill,
};

const Filter skeleton_filter = {
    .name = "skeleton",
    .summary = "Thin a mask to lines one pixel wide",
    .details = "All that is not 0 is thinned, page by page, by Guo and Hall's method. Each 8-connected "
               "region stays one, and keeps its holes.",
    .example = "threshold otsu | skeleton",
    .conduct = {EFFECT_MASKS, MISSING_BACKGROUND, .keeps_bilevel = true},
    .build = build_skeleton,
};
