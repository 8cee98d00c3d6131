/* A small kernel that only averages, by the loop that sums bytes in whole numbers. */
#include "nodes/bytes/sums.h"
#include "nodes/linear/direct.h"
#include "nodes/linear/fixed.h"

typedef struct {
    ByteSum sum; /* first, so that build() can find the rest */
    const Node *last;
    FixedTaps taps;
} ByteKernel;

static void compute_kernel(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    int step = (int)sample_size(out->type);
    for (int channel = 0; channel < out->channels; channel++)
        fixed_loops()->window_to_bytes(tile_rows(out, 0, channel), out->width * step, out->height,
                                       tile_rows(in, 0, channel), step, node->params);
}

static Node *build_kernel(Graph *graph, const ByteSum *sum, Node *bytes) {
    const ByteKernel *kernel = (const ByteKernel *)sum;
    Input input = *kernel->last->inputs;
    input.node = bytes;
    input.type = bytes->shape.type;
    Node *node = graph_node(graph, graph_text(graph, "%s in whole numbers", kernel->last->name),
                            shape_in_bytes(kernel->last->shape, bytes), compute_kernel, (void *)&kernel->taps,
                            1, &input);
    node->takes_views = true;
    node->cost = kernel->last->cost * (float)sample_size(node->shape.type);
    return node;
}

const ByteSum *byte_kernel_of(Graph *graph, const Node *last) {
    const Taps *taps = &((const Direct *)last->params)->taps;
    const Input *input = last->inputs;
    const Reach *across = &input->reach[AXIS_X], *down = &input->reach[AXIS_Y];
    if (input->node->shape.type != SAMPLE_U8 || !reach_is_identity(&input->reach[AXIS_Z]) ||
        across->extent != taps->columns || down->extent != taps->taps ||
        taps->columns * taps->taps > MOST_FIXED_CELLS)
        return NULL;
    double weights[MOST_FIXED_CELLS], sum = 0;
    for (int i = 0; i < taps->columns * taps->taps; i++) {
        if (!(taps->weights[i] >= 0))
            return NULL;
        sum += weights[i % taps->taps * taps->columns + i / taps->taps] = taps->weights[i];
    }
    Footprint footprint = {{taps->columns, taps->taps, 1},
                           .stride = {across->step, down->step, 1},
                           .dilation = {1, 1, 1},
                           .edge = input->edge};
    ByteKernel kernel = {{input->node, .build = build_kernel}, last};
    /* Half of the tolerance is plenty, and leaves room for the floats that scale the sums. */
    if (sum > 1 + 1e-6 ||
        !fixed_taps(graph, input->node, &footprint, weights, byte_tolerance / 2 / UINT8_MAX, &kernel.taps))
        return NULL;
    return graph_copy(graph, &kernel, sizeof kernel);
}
