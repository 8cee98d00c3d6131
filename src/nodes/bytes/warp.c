/* Bilinear warps of packed RGB. The four weights have 14 bits, and are off by 0.03 of a level at most. */
#include "nodes/geometry/warp.h"
#include "nodes/bytes/sums.h"

typedef struct {
    ByteSum sum; /* first, so that build() can find the rest */
    Warp warp;
} ByteWarp;

static Node *build_warp(Graph *graph, const ByteSum *sum, Node *bytes) {
    return warp_node(graph, bytes, ((const ByteWarp *)sum)->warp);
}

const ByteSum *byte_warp_of(Graph *graph, const Node *last) {
    const Warp *warp = last->params;
    Node *input = last->inputs->node;
    if (warp->taps != 2 || input->shape.type != SAMPLE_U8 || input->shape.channels != 3)
        return NULL;
    for (int channel = 0; channel < 3; channel++)
        if (!(warp->levels[channel] >= 0 && warp->levels[channel] <= UINT8_MAX))
            return NULL;
    ByteWarp found = {{input, .needs_packing = true, .build = build_warp}, *warp};
    return graph_copy(graph, &found, sizeof found);
}
