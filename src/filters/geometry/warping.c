#include "filters/geometry/warping.h"

#include <math.h>
#include <string.h>

#include "stage/material.h"

static void follow_map(Placement *placement, const Warp *warp) {
    const double(*m)[3] = warp->maps->m;
    placement->is_lost |= warp->map_count > 1 || m[2][0] != 0 || m[2][1] != 0;
    double corners[2][3];
    for (int i = 0; i < 2; i++)
        memcpy(corners[i], (double[]){m[i][0], m[i][1], m[i][2] + (1 - m[i][0] - m[i][1]) / 2},
               sizeof *corners);
    if (m[2][0] == 0 && m[2][1] == 0)
        placement_transform(placement, (const double(*)[3])corners);
}

static int taps_of(const Stage *stage, Image image) {
    const Arg *method = stage_arg(stage, "method");
    if (!method || !method->given)
        return values_name_classes(&image.traits.values) ? 1 : 2;
    if (arg_is(method, "nearest"))
        return 1;
    return arg_is(method, "bicubic") ? 4 : 2;
}

Conduct warp_conduct(Build *build, const Stage *stage, Image image) {
    (void)build;
    return taps_of(stage, image) == 1 ? (Conduct){EFFECT_MOVES, MISSING_STAYS} : stage->filter->conduct;
}

typedef struct {
    Graph *graph;
    Warp warp;
    const Material *material;
} Interpolation;

/* The level outside goes the way of the samples: it is weighted by alpha, or left out if it is missing. */
static Node *interpolated(void *context, Node *node, bool of_presence) {
    const Interpolation *interpolation = context;
    const Material *material = interpolation->material;
    Warp warp = interpolation->warp;
    int channels = node->shape.channels;
    float *levels = graph_copy(interpolation->graph, warp.levels, channels * sizeof *levels);
    for (int i = 0; material->holes && i < channels; i++) {
        if (of_presence)
            levels[i] = isnan(levels[i]) ? 0 : 1;
        else if (isnan(levels[i]))
            levels[i] = 0;
    }
    for (int i = 0; material->mode == ALPHA_WEIGHTED && i < channels - 1; i++)
        levels[i] *= (float)(levels[channels - 1] / material->white);
    warp.levels = levels;
    return warp_node(interpolation->graph, node, warp);
}

Image warped(Build *build, const Stage *stage, Image image, Warp warp) {
    Graph *graph = &build->graph;
    warp.taps = taps_of(stage, image);
    Fill fill = fill_of(build, stage, &image);
    warp.edge = fill.mode;
    warp.levels = fill.levels;
    Material material =
        material_of(build, stage, image, warp.taps == 1 ? ALPHA_CHANNEL : ALPHA_WEIGHTED, NULL);
    Node *result = material_mean(build, &material, interpolated, &(Interpolation){graph, warp, &material});
    if (material.holes) {
        Warp nearest = warp;
        nearest.taps = 1;
        material.holes = warp_node(graph, material.holes, nearest);
    }
    image.node = material_finish(build, &material, result, NULL);
    follow_map(&image.traits.geometry.placement, &warp);
    values_overshoot(&image.traits.values, warp.taps == 4 ? 0.3 : 0);
    return image;
}
