#include "nodes/move.h"
#include "nodes/projection.h"
#include "stage/material.h"

static Node *summed(void *graph, Node *node, bool of_presence) {
    (void)of_presence;
    return projected(graph, node, PROJECT_SUM, false);
}

static Node *through_slices(Graph *graph, Node *node, Projection projection, bool skips_nan) {
    if (skips_nan && projection == PROJECT_MEAN)
        return missing_mean(graph, node, false, summed, graph);
    if (skips_nan && projection == PROJECT_SUM)
        return missing_sum(graph, node, summed, graph);
    return projected(graph, node, projection, skips_nan);
}

static Node *through_time(Graph *graph, Node *node, Projection projection, bool skips_nan) {
    Node *result = through_slices(graph, move_third_axis(graph, node, true), projection, skips_nan);
    return move_third_axis(graph, result, node->shape.along_time);
}

/* Each page's channels become the slices of a volume of its own. */
static Node *through_channels(Graph *graph, Node *node, Projection projection, bool skips_nan) {
    Shape one = node->shape;
    one.channels = 1;
    Shape volumes = shape_as_plain_stack(one, node->shape.channels);
    volumes.frames = shape_pages(one);
    Node *slices = move_channels_to_pages(
        graph, move_pages(graph, node, 0, 1, shape_as_plain_stack(node->shape, shape_pages(one))), 1);
    Node *result = through_slices(graph, move_pages(graph, slices, 0, 1, volumes), projection, skips_nan);
    one.type = result->shape.type;
    return move_pages(graph, result, 0, 1, one);
}

/* `axes` is one of the parameter's choices. */
static Node *along(Graph *graph, Node *node, Projection projection, const Arg *axes, bool skips_nan) {
    if (arg_is(axes, "z"))
        return through_slices(graph, node, projection, skips_nan);
    if (arg_is(axes, "t"))
        return through_time(graph, node, projection, skips_nan);
    if (arg_is(axes, "y"))
        return move_transposed(
            graph, projected_from_rows(graph, move_transposed(graph, node), projection, AXIS_X, skips_nan));
    if (arg_is(axes, "x"))
        return projected_from_rows(graph, node, projection, AXIS_X, skips_nan);
    return projected_from_rows(graph, node, projection, arg_is(axes, "xy") ? AXIS_Y : AXIS_Z, skips_nan);
}

static const struct {
    AlphaMode alpha;
    Effect effect;
} methods[] = {
    [PROJECT_MAX] = {ALPHA_CHANNEL, EFFECT_SELECTS},     [PROJECT_MIN] = {ALPHA_CHANNEL, EFFECT_SELECTS},
    [PROJECT_MEAN] = {ALPHA_WEIGHTED, EFFECT_AVERAGES},  [PROJECT_SUM] = {ALPHA_KEEP, EFFECT_MEASURES},
    [PROJECT_MEDIAN] = {ALPHA_CHANNEL, EFFECT_AVERAGES}, [PROJECT_STD] = {ALPHA_KEEP, EFFECT_MEASURES},
};

static Conduct project_conduct(Build *build, const Stage *stage, Image image) {
    (void)build, (void)image;
    bool mixes_channels = arg_is(stage_arg(stage, "axis"), "c");
    return (Conduct){methods[stage_arg(stage, "method")->choice].effect, MISSING_SKIPPED,
                     mixes_channels ? CHANNELS_REMADE : CHANNELS_APART};
}

static Image with_channels_combined(Graph *graph, Image image, Projection projection) {
    if (image_colours(image) > 1) /* no one band's scale or name holds for the result */
        image.traits.values.fidelity = VALUES_COMPUTED;
    image = image_with_colours(
        graph, image,
        through_channels(graph, image_colour_channels(graph, image), projection, image_has_gaps(image)));
    traits_recolour(&image.traits, COLOUR_GRAY, image_has_alpha(image));
    return image;
}

static Image build_project(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    Projection projection = (Projection)stage_arg(stage, "method")->choice;
    const Arg *axes = stage_arg(stage, "axis");
    if (arg_is(axes, "c"))
        return with_channels_combined(graph, image, projection);
    if (arg_is(axes, "z") || arg_is(axes, "xyz"))
        build_gather_slices(build, &image);
    Shape before = image.node->shape;
    if (arg_is(axes, "t"))
        build_need_equal_pages(build, image.node);
    if (arg_is(axes, "t") && before.frames == 1 && before.slices > 1)
        graph_fail(graph,
                   "the image has %d slices and no time axis; leave out axis=t, or call its pages time "
                   "points with --along t",
                   before.slices);
    Material material = material_of(build, stage, image, methods[projection].alpha, NULL);
    if (material.alpha)
        material.alpha = along(graph, material.alpha, PROJECT_MAX, axes, false);
    Node *result =
        along(graph, material_with_gaps(build, &material), projection, axes, material_leaves_out(&material));
    image.node = material_finish(build, &material, result, NULL);
    Shape after = image.node->shape;
    Placement *placement = &image.traits.geometry.placement;
    placement_move(placement, AXIS_X, 0, (double)before.width / after.width);
    placement_move(placement, AXIS_Y, 0, (double)before.height / after.height);
    return image;
}

const Filter project_filter = {
    .name = "project",
    .summary = "Combine all slices, times, channels, rows or columns into one",
    .details =
        "Each axis that it works along is left with a length of 1, so as an operand the result is used all "
        "along it. The other axes stay apart. The median is the mean of the middle two, and holds "
        "all that it sorts; the others hold a few slices at a time. std is the population's. max and "
        "min always skip NaN. sum and std measure, so their output is float where the format allows. "
        "With alpha, mean weights by it, and sum and std keep the greatest.",
    .example = "divide (project mean axis=xy) | multiply 50%",
    .params = (const Param[]){{"method", PARAM_CHOICE, .positional = true, .required = true,
                               .choices = CHOICES_OF(EACH_PROJECTION), .help = "What to take."},
                              {"axis", PARAM_CHOICE, .fallback = "z", .choices = "z|x|y|xy|xyz|t|c",
                               .help = "What to take it along; t is time, and c the channels."},
                              {0}},
    .conduct = {EFFECT_SELECTS, MISSING_SKIPPED},
    .conduct_on = project_conduct,
    .build = build_project,
};
