#include "nodes/per_sample.h"

#include <math.h>

#include "nodes/pointwise.h"
#include "simd/samples.h"

typedef struct {
    IntegerLoop *loop;
    int k0, k1;
} IntegerStep;

AlphaSplit per_sample_split(Build *build, const Stage *stage, Image image) {
    return alpha_split(build, NULL, image,
                       stage_arg(stage, "alpha")->choice == 0 ? ALPHA_KEEP : ALPHA_CHANNEL);
}

static void run_integers(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const IntegerStep *step = node->params;
    for (int i = 0; i < tile_row_count(out); i++)
        step->loop(out->rows[i], in->rows[i], out->width, step->k0, step->k1);
}

static bool holds(const Node *node, double value) {
    return value >= 0 && value <= sample_white(node->shape.type) && value == floor(value);
}

Node *per_sample(Graph *graph, const char *name, const TypedLoop *loop, Node *node, double k0, double k1,
                 bool stays_whole) {
    Node *result;
    if (stays_whole && is_unsigned(node) && holds(node, k0) && holds(node, k1)) {
        IntegerStep step = {loop->integers[node->shape.type], (int)k0, (int)k1};
        Input input = input_of(node, node->shape.type);
        result = graph_node(graph, name, node->shape, run_integers, graph_copy(graph, &step, sizeof step), 1,
                            &input);
        result->cost = (float)sample_size(node->shape.type) / 2;
    } else {
        result = pointwise(graph, name, loop->floats, node, NULL, (PointConstants){{(float)k0, (float)k1}});
        result->finite = node->finite && stays_finite(fabs(k0));
    }
    return result;
}

static void run_to_bytes(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    float least_above = nextafterf(*(const float *)node->params, INFINITY);
    for (int i = 0; i < tile_row_count(out); i++)
        sample_loops()->binarise(out->rows[i], in->rows[i], out->width, least_above);
}

Node *per_sample_above(Graph *graph, Node *node, double level, Traits traits) {
    if (node->shape.type == SAMPLE_F32 && traits.file_type == SAMPLE_U8 && traits.white == UINT8_MAX) {
        Input input = input_of(node, SAMPLE_F32);
        Shape shape = node->shape;
        shape.type = SAMPLE_U8;
        float *kept = graph_copy(graph, &(float){(float)level}, sizeof *kept);
        return graph_node(graph, "threshold", shape, run_to_bytes, kept, 1, &input);
    }
    Node *result =
        per_sample(graph, "threshold", &step_loops()->above, node, is_unsigned(node) ? floor(level) : level,
                   traits.white, traits.file_type == node->shape.type);
    result->finite = true;
    return result;
}
