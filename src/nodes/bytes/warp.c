/* Bilinear warps of packed pixels, and nearest ones of RGB. For RGB the four weights have 14 bits, and are
 * off by 0.03 of a level at most. RGBA is summed in floats. */
#include "nodes/geometry/warp.h"

#include <math.h>

#include "nodes/bytes/sums.h"

typedef struct {
    ByteSum sum; /* first, so that build() can find the rest */
    Warp warp;
} ByteWarp;

static Node *build_warp(Graph *graph, const ByteSum *sum, Node *bytes) {
    return warp_node(graph, bytes, ((const ByteWarp *)sum)->warp);
}

/* `input` has the bytes that `node` interpolates. */
static const ByteSum *packed_warp(Graph *graph, const Node *node, Node *input) {
    const Warp *warp = node->params;
    if (warp->taps != 2 && !(warp->taps == 1 && input->shape.channels == 3))
        return NULL;
    float most = input->shape.channels == 4 ? warp->levels[3] : UINT8_MAX;
    for (int channel = 0; channel < input->shape.channels; channel++)
        if (!(warp->levels[channel] >= 0 && warp->levels[channel] <= fminf(most, UINT8_MAX)))
            return NULL;
    ByteWarp found = {{input, .needs_packing = true, .build = build_warp}, *warp};
    return graph_copy(graph, &found, sizeof found);
}

const ByteSum *byte_warp_of(Graph *graph, const Node *last) {
    Node *input = last->inputs->node;
    return input->shape.type == SAMPLE_U8 && input->shape.channels == 3 ? packed_warp(graph, last, input)
                                                                        : NULL;
}

const ByteSum *rgba_warp_of(Graph *graph, const Node *quotient) {
    const Node *warp = quotient->inputs->node;
    Node *input = rgba_weighted_by(quotient, warp->inputs->node);
    return input ? packed_warp(graph, warp, input) : NULL;
}
