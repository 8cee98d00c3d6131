#include "nodes/linear/waves.h"

#include <math.h>

#include "nodes/costs.h"

static void compute_waves(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    for (int channel = 0; channel < out->channels; channel++) {
        void *const *levels = node->input_count > 1 ? tile_rows(in + 1, 0, channel) : NULL;
        wave_loops()->magnitudes(tile_rows(out, 0, channel), out->width, out->height,
                                 tile_rows(in, 0, channel), in->type, levels, node->params, scratch);
    }
}

static size_t waves_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return waves_scratch_size(((const WaveBank *)node->params)->radius);
}

/* Mirrored samples are added before they are weighted, which huge ones would not survive. */
bool waves_suit(const Graph *graph, Node *node, const Footprint *footprint) {
    Input input = footprint_input(footprint, node, SAMPLE_F32);
    Bounds bounds = input_bounds(&input);
    return !graph->back_end.is_device && !bounds.may_be_nan && bounds.magnitude <= LARGEST_MODERATE;
}

Node *waves_magnitudes(Graph *graph, Node *node, const Footprint *footprint, Node *levels, WaveBank bank) {
    int passes = 0, kernels = 0;
    for (const Wave *wave = bank.waves; wave < bank.waves + bank.count; wave++) {
        passes += (wave->down[1] ? 2 : 1) * (wave->along[1] ? 3 : 2);
        kernels += wave->has_mirror ? 2 : 1;
    }
    Input inputs[2] = {footprint_input(footprint, node, loop_type(node, footprint->edge))};
    if (levels)
        inputs[1] = input_of(levels, SAMPLE_F32);
    /* Responses stay below 2^62, and those down to 2^-120 of the largest sample keep their squares. */
    bank.scale = (float)exp2(fmin(60 - ceil(log2(input_bounds(inputs).magnitude)), 100));
    const char *name = graph_text(graph, "bank of %d separable waves", kernels);
    Node *result = graph_node(graph, name, footprint_shape(footprint, node, SAMPLE_F32), compute_waves,
                              graph_copy(graph, &bank, sizeof bank), levels ? 2 : 1, inputs);
    result->takes_views = true;
    result->scratch_size = waves_scratch;
    result->cost = (float)(passes * footprint->size[AXIS_X]) * SHARE_LEFT_BY_SYMMETRY;
    result->rows_at_once = 16 * node->shape.channels;
    node_set_gain(result, (levels ? 2 : 1) * (bank.adds ? kernels : 1));
    return result;
}
