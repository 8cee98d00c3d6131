#include "nodes/no_data.h"
#include "nodes/projection.h"
#include "stage/alpha.h"

static Node *summed(void *graph, Node *node) {
    return projected(graph, node, PROJECT_SUM);
}

static Image build_project(Build *build, const Stage *stage, Image image) {
    static const AlphaMode alpha_modes[] = {ALPHA_CHANNEL, ALPHA_CHANNEL, ALPHA_WEIGHTED, ALPHA_KEEP};
    Projection projection = (Projection)stage_arg(stage, "method")->choice;
    build_use_slices(build, &image);
    AlphaSplit split = alpha_split(build, NULL, image, alpha_modes[projection]);
    if (split.alpha)
        split.alpha = projected(&build->graph, split.alpha, PROJECT_MAX);
    Graph *graph = &build->graph;
    Node *result = !build->no_data.exists || projection < PROJECT_MEAN
                       ? projected(graph, split.data, projection)
                   : projection == PROJECT_MEAN ? no_data_mean(graph, split.data, summed, graph, NULL)
                                                : no_data_sum(graph, split.data, summed, graph);
    image.node = alpha_join(build, &split, result, NULL);
    if (projection == PROJECT_MEAN)
        traits_lower(&image.traits, VALUES_AVERAGED);
    if (projection == PROJECT_SUM)
        traits_compute(&image.traits);
    image.traits.bilevel &= projection < PROJECT_MEAN;
    return image;
}

const Filter project_filter = {
    .name = "project",
    .summary = "Combine all slices into one",
    .details = "Holds only a few slices at a time. A hyperstack gives one page for each channel and time "
               "point. max and min skip NaN, and with --nodata all do. With alpha, mean weights by it, and "
               "sum keeps the greatest. A "
               "sum usually needs -d float.",
    .example = "project max",
    .params = (const Param[]){{"method", PARAM_CHOICE, .positional = true, .required = true,
                               .choices = CHOICES_OF(EACH_PROJECTION), .help = "What to take along z."},
                              {0}},
    .fidelity = VALUES_SELECTED,
    .build = build_project,
};
