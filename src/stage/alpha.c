#include "stage/alpha.h"

#include "nodes/move.h"
#include "nodes/pointwise.h"

/* Of white: below half a 16-bit step, and above the Fourier transform's rounding. */
static const double fourier_noise = 4e-6;
/* Less than this is as good as clear, which keeps the quotient by alpha within bounds. */
static const double least_alpha = 1e-12;

AlphaMode alpha_mode(const Stage *stage, Image in, AlphaMode usual) {
    const Arg *chosen = stage ? stage_arg(stage, "alpha") : NULL;
    if (!in.traits.has_alpha || !chosen || !chosen->given)
        return in.traits.has_alpha ? usual : ALPHA_CHANNEL;
    return arg_is(chosen, "weighted") ? ALPHA_WEIGHTED : arg_is(chosen, "keep") ? ALPHA_KEEP : ALPHA_CHANNEL;
}

AlphaSplit alpha_split(Build *build, const Stage *stage, Image in, AlphaMode usual) {
    Graph *graph = &build->graph;
    AlphaSplit split = {
        .data = in.node, .mode = alpha_mode(stage, in, usual), .white = in.traits.white, .gain = 1};
    int colours = in.node->shape.channels - 1;
    if (split.mode == ALPHA_KEEP) {
        split.data = move_channel_range(graph, in.node, 0, colours);
        split.alpha = move_channel_range(graph, in.node, colours, 1);
    } else if (split.mode == ALPHA_WEIGHTED) {
        split.data = pointwise_by_alpha(graph, "weight by alpha", POINT_PRODUCT, in.node,
                                        (PointConstants){{(float)(1 / split.white)}});
    }
    return split;
}

AlphaSplit alpha_split_samples(Build *build, const Stage *stage, Image image) {
    return alpha_split(build, NULL, image,
                       arg_is(stage_arg(stage, "alpha"), "keep") ? ALPHA_KEEP : ALPHA_CHANNEL);
}

AlphaSplit alpha_split_window(Build *build, const Stage *stage, Image in, AlphaMode usual,
                              Footprint *footprint) {
    /* A constant edge is a colour and an alpha like any other, so it must be weighted too. */
    if (alpha_mode(stage, in, usual) == ALPHA_WEIGHTED && footprint->edge.value != 0)
        in.node = footprint_pad(&build->graph, footprint, in.node);
    return alpha_split(build, stage, in, usual);
}

Node *alpha_join(Build *build, const AlphaSplit *split, Node *result, const Footprint *footprint) {
    Graph *graph = &build->graph;
    if (split->mode == ALPHA_CHANNEL)
        return result;
    if (split->mode == ALPHA_KEEP)
        return move_join_channels(
            graph, result, footprint ? footprint_anchors(graph, footprint, split->alpha) : split->alpha);
    double clear =
        (graph_has_kind(graph, split->data->index + 1, NODE_FOURIER_SUM) ? fourier_noise : least_alpha) *
        split->white;
    PointConstants constants = {{(float)(split->white * split->gain), (float)split->bias, (float)clear}};
    return pointwise_by_alpha(graph, "divide by alpha", POINT_QUOTIENT, result, constants);
}
