#include "nodes/move.h"
#include "nodes/no_data.h"
#include "nodes/projection.h"
#include "stage/alpha.h"

static Node *summed(void *graph, Node *node) {
    return projected(graph, node, PROJECT_SUM, false);
}

/* `axes` is one of the parameter's choices. */
static Node *along(Build *build, Node *node, Projection projection, const Arg *axes) {
    Graph *graph = &build->graph;
    bool skips_nan = build->no_data.exists;
    if (arg_is(axes, "y"))
        return move_transposed(
            graph, projected_from_rows(graph, move_transposed(graph, node), projection, AXIS_X, skips_nan));
    if (!arg_is(axes, "z"))
        return projected_from_rows(graph, node, projection,
                                   arg_is(axes, "x")    ? AXIS_X
                                   : arg_is(axes, "xy") ? AXIS_Y
                                                        : AXIS_Z,
                                   skips_nan);
    if (skips_nan && projection == PROJECT_MEAN)
        return no_data_mean(graph, node, summed, graph, NULL);
    return skips_nan && projection == PROJECT_SUM ? no_data_sum(graph, node, summed, graph)
                                                  : projected(graph, node, projection, skips_nan);
}

static Image build_project(Build *build, const Stage *stage, Image image) {
    static const struct {
        AlphaMode alpha;
        Fidelity fidelity;
    } effects[] = {
        [PROJECT_MAX] = {ALPHA_CHANNEL, VALUES_SELECTED},    [PROJECT_MIN] = {ALPHA_CHANNEL, VALUES_SELECTED},
        [PROJECT_MEAN] = {ALPHA_WEIGHTED, VALUES_AVERAGED},  [PROJECT_SUM] = {ALPHA_KEEP, VALUES_COMPUTED},
        [PROJECT_MEDIAN] = {ALPHA_CHANNEL, VALUES_AVERAGED}, [PROJECT_STD] = {ALPHA_KEEP, VALUES_COMPUTED},
    };
    Projection projection = (Projection)stage_arg(stage, "method")->choice;
    const Arg *axes = stage_arg(stage, "axis");
    Shape before = image.node->shape;
    if (arg_is(axes, "z") || arg_is(axes, "xyz"))
        build_gather_slices(build, &image);
    AlphaSplit split = alpha_split(build, NULL, image, effects[projection].alpha);
    if (split.alpha)
        split.alpha = along(build, split.alpha, PROJECT_MAX, axes);
    image.node = alpha_join(build, &split, along(build, split.data, projection, axes), NULL);
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        placement_move(&image.traits.placement, axis, 0,
                       (double)shape_length(before, axis) / shape_length(image.node->shape, axis));
    traits_lower(&image.traits, effects[projection].fidelity);
    if (effects[projection].fidelity == VALUES_COMPUTED)
        traits_compute(&image.traits);
    image.traits.bilevel &= projection < PROJECT_MEAN;
    return image;
}

const Filter project_filter = {
    .name = "project",
    .summary = "Combine all slices, rows or columns into one",
    .details = "Each axis that it works along is left with a size of 1, which as an operand serves that "
               "whole axis. A "
               "hyperstack's channels and time points stay apart. The median is the mean of the middle two, "
               "and holds all "
               "that it sorts; the others hold a few slices at a time. std is the population's. max and min "
               "skip NaN, and "
               "with --nodata all do. With alpha, mean weights by it, and sum and std keep the greatest. A "
               "sum usually needs "
               "-d float.",
    .example = "divide (project mean axis=xy) | multiply 50%",
    .params = (const Param[]){{"method", PARAM_CHOICE, .positional = true, .required = true,
                               .choices = CHOICES_OF(EACH_PROJECTION), .help = "What to take."},
                              {"axis", PARAM_CHOICE, .fallback = "z", .choices = "z|x|y|xy|xyz",
                               .help = "What to take it along."},
                              {0}},
    .fidelity = VALUES_SELECTED,
    .build = build_project,
};
