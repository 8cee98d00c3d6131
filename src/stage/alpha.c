#include "stage/alpha.h"

#include "nodes/move.h"
#include "nodes/pointwise.h"

/* Of white: below half a 16-bit step, and above the Fourier transform's rounding. */
static const double fourier_noise = 4e-6;

typedef struct {
    PointLoop *loop;
    PointConstants constants;
} Weighting;

/* Applies a loop to each colour channel and alpha; alpha itself passes. */
static void run_weighting(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Weighting *weighting = node->params;
    PointLoop *copy = point_loops()->affine;
    int alpha = out->channels - 1;
    for (int y = 0; y < out->height; y++) {
        for (int channel = 0; channel <= alpha; channel++) {
            const float *rows[] = {tile_rows(in, 0, channel)[y], tile_rows(in, 0, alpha)[y]};
            if (channel < alpha)
                weighting->loop(tile_rows(out, 0, channel)[y], rows, out->width, weighting->constants.k);
            else
                copy(tile_rows(out, 0, channel)[y], rows, out->width, (float[4]){1});
        }
    }
}

static Node *weighted(Graph *graph, const char *name, Node *node, Weighting weighting) {
    Node *result = pointwise_retyped(graph, name, node, SAMPLE_F32, run_weighting,
                                     graph_copy(graph, &weighting, sizeof weighting));
    result->finite = node->finite;
    return result;
}

AlphaMode alpha_mode(const Stage *stage, Image in, AlphaMode usual) {
    const Arg *chosen = stage ? stage_arg(stage, "alpha") : NULL;
    return !in.traits.has_alpha ? ALPHA_CHANNEL : chosen && chosen->given ? (AlphaMode)chosen->choice : usual;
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
        split.data = weighted(graph, "weight by alpha", in.node,
                              (Weighting){point_loops()->product, {{(float)(1 / split.white)}}});
    }
    return split;
}

AlphaSplit alpha_split_window(Build *build, const Stage *stage, Image in, AlphaMode usual,
                              Footprint *footprint) {
    /* A constant edge is a colour and an alpha like any other, so it must be weighted too. */
    if (alpha_mode(stage, in, usual) == ALPHA_WEIGHTED && footprint->edge.value != 0)
        in.node = footprint_pad(&build->graph, footprint, in.node);
    return alpha_split(build, stage, in, usual);
}

static bool went_through_fourier(const Graph *graph, const Node *first, const Node *last) {
    for (int i = first->index + 1; i <= last->index; i++)
        if (graph->nodes[i]->block_width)
            return true;
    return false;
}

Node *alpha_join(Build *build, const AlphaSplit *split, Node *result, const Footprint *footprint) {
    Graph *graph = &build->graph;
    if (split->mode == ALPHA_CHANNEL)
        return result;
    if (split->mode == ALPHA_KEEP)
        return move_join_channels(
            graph, result, footprint ? footprint_anchors(graph, footprint, split->alpha) : split->alpha);
    double clear = went_through_fourier(graph, split->data, result) ? fourier_noise * split->white : 0;
    PointConstants constants = {{(float)(split->white * split->gain), (float)split->bias, (float)clear}};
    return weighted(graph, "divide by alpha", result, (Weighting){point_loops()->quotient, constants});
}
