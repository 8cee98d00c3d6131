#include "nodes/bytes/gray.h"

#include "simd/tones.h"

bool gray_suits_packing(const Node *node) {
    if (node->kind != NODE_CHANNEL_SUM || !tone_loops()->weigh_channels)
        return false;
    Shape shape = node->inputs->node->shape;
    return shape.type == SAMPLE_U8 && shape.channels == 3;
}

static void compute_gray(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int y = 0; y < out->height; y++)
        tone_loops()->weigh_channels(out->rows[y], in->rows[y], out->width, node->params);
}

Node *gray_on_packed(Graph *graph, const Node *sum, Node *packed) {
    Node *node = graph_node_again(graph, sum);
    *node->inputs = input_of(packed, SAMPLE_PACKED_3);
    node->name = "gray of packed pixels";
    node->kind = NODE_OTHER;
    node->compute = compute_gray;
    node->takes_views = true;
    return node;
}
