#include "nodes/pointwise.h"

#include <math.h>

#include "base/sizes.h"

typedef struct {
    PointLoop *loop;
    PointConstants constants;
} Pointwise;

static void run_pointwise(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Pointwise *pointwise = node->params;
    for (int channel = 0; channel < out->channels; channel++) {
        for (int y = 0; y < out->height; y++) {
            const float *rows[MAX_POINT_INPUTS];
            for (int k = 0; k < node->input_count; k++)
                rows[k] = tile_rows(&in[k], 0, in[k].channels > 1 ? channel : 0)[y];
            pointwise->loop(tile_rows(out, 0, channel)[y], rows, out->width, pointwise->constants.k);
        }
    }
}

Node *pointwise_inputs(Graph *graph, const char *name, PointLoop *loop, const Input *inputs, int count,
                       PointConstants constants) {
    Shape shape = inputs[0].node->shape;
    shape.type = SAMPLE_F32;
    for (int k = 1; k < count; k++)
        shape.channels = int_max(shape.channels, inputs[k].node->shape.channels);
    Pointwise pointwise = {loop, constants};
    Node *node = graph_node(graph, name, shape, run_pointwise,
                            graph_copy(graph, &pointwise, sizeof pointwise), count, inputs);
    node->cost = (float)count + 1;
    return node;
}

Node *pointwise_nodes(Graph *graph, const char *name, PointLoop *loop, Node *const *nodes, int count,
                      PointConstants constants) {
    Input inputs[MAX_POINT_INPUTS];
    inputs[0] = input_of(nodes[0], SAMPLE_F32);
    for (int k = 1; k < count; k++)
        inputs[k] = input_of(nodes[k], SAMPLE_F32);
    return pointwise_inputs(graph, name, loop, inputs, count, constants);
}

Node *pointwise(Graph *graph, const char *name, PointLoop *loop, Node *a, Node *b, PointConstants constants) {
    return pointwise_nodes(graph, name, loop, (Node *[]){a, b}, b ? 2 : 1, constants);
}

Node *pointwise_affine(Graph *graph, Node *node, double scale, double bias) {
    if (scale == 1 && bias == 0)
        return node;
    Node *result = pointwise(graph, "scale", point_loops()->affine, node, NULL,
                             (PointConstants){{(float)scale, (float)bias}});
    result->finite = node->finite && stays_finite(fabs(scale) + fabs(bias));
    return result;
}

Node *pointwise_retyped(Graph *graph, const char *name, Node *node, SampleType type, TileFunction *run,
                        void *params) {
    Input input = input_of(node, SAMPLE_F32);
    Shape shape = node->shape;
    shape.type = type;
    Node *result = graph_node(graph, name, shape, run, params, 1, &input);
    result->cost = 3;
    return result;
}

Node *pointwise_moderate(Graph *graph, Node *node) {
    if (node->finite)
        return node;
    node = pointwise(graph, "hide NaN", point_loops()->moderate_part, node, NULL,
                     (PointConstants){{LARGEST_MODERATE}});
    node->finite = true;
    return node;
}
