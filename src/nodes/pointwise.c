#include "nodes/pointwise.h"

#include <math.h>
#include <string.h>

#include "nodes/costs.h"
#include "nodes/point_bounds.h"
#include "simd/missing.h"
#include "simd/samples.h"

#define POINT_STEP_COST(name, cost) cost,
static const float costs[] = {EACH_POINT_STEP(POINT_STEP_COST)};

static void compute_floats(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Pointwise *pointwise = node->params;
    PointLoop *loop = point_loops()->floats[pointwise->step];
    for (int channel = 0; channel < out->channels; channel++) {
        for (int y = 0; y < out->height; y++) {
            const float *rows[MAX_POINT_INPUTS];
            for (int k = 0; k < node->input_count; k++)
                rows[k] = tile_rows(&in[k], 0, in[k].channels > 1 ? channel : 0)[in[k].height > 1 ? y : 0];
            loop(tile_rows(out, 0, channel)[y], rows, out->width, pointwise->constants.k);
        }
    }
}

static Node *step_node(Graph *graph, const char *name, Shape shape, TileFunction *compute,
                       Pointwise pointwise, const Input *inputs, int count) {
    Node *node = graph_node(graph, name, shape, compute, graph_copy(graph, &pointwise, sizeof pointwise),
                            count, inputs);
    node->kind = NODE_POINTWISE;
    node->takes_views = true;
    node->cost = costs[pointwise.step] * (float)sample_size(shape.type) / sizeof(float);
    node_set_bounds(node, point_bounds(pointwise.step, pointwise.constants, inputs, count));
    return node;
}

Node *pointwise_inputs(Graph *graph, const char *name, PointStep step, Shape shape, const Input *inputs,
                       int count, PointConstants constants) {
    shape.type = SAMPLE_F32;
    shape.channels = inputs->node->shape.channels;
    for (int k = 1; k < count; k++)
        shape.channels = int_max(shape.channels, inputs[k].node->shape.channels);
    return step_node(graph, name, shape, compute_floats, (Pointwise){step, constants}, inputs, count);
}

typedef struct {
    Pointwise pointwise; /* first, for whoever reads the parameters of a NODE_POINTWISE */
    float *values;
} Tabulated;

static void compute_tabulated(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const float *values = ((const Tabulated *)node->params)->values;
    for (int i = 0, width = out->width; i < tile_row_count(out); i++) {
        const uint8_t *bytes = in->rows[i];
        const uint16_t *words = in->rows[i];
        float *to = out->rows[i];
        for (int x = 0; in->type == SAMPLE_U8 && x < width; x++)
            to[x] = values[bytes[x]];
        for (int x = 0; in->type == SAMPLE_U16 && x < width; x++)
            to[x] = values[words[x]];
    }
}

/* The step's own loop fills the table, so the results are the same. */
static Node *tabulated(Graph *graph, const char *name, Pointwise pointwise, Node *node) {
    int length = (int)sample_white(node->shape.type) + 1;
    Tabulated table = {pointwise, graph_alloc(graph, (size_t)length, sizeof(float))};
    for (int i = 0; i < length; i++)
        table.values[i] = (float)i;
    point_loops()->floats[pointwise.step](table.values, (const float *[]){table.values}, length,
                                          pointwise.constants.k);
    Shape shape = node->shape;
    shape.type = SAMPLE_F32;
    Input input = input_of(node, node->shape.type);
    Node *result = step_node(graph, name, shape, compute_tabulated, pointwise, &input, 1);
    result->params = graph_copy(graph, &table, sizeof table);
    result->cost = COST_OF_A_PICKED_SAMPLE;
    return result;
}

Node *pointwise_nodes(Graph *graph, const char *name, PointStep step, Node *const *nodes, int count,
                      PointConstants constants) {
    if (count == 1 && is_unsigned(nodes[0]) && costs[step] > 1.5F * COST_OF_A_PICKED_SAMPLE)
        return tabulated(graph, name, (Pointwise){step, constants}, nodes[0]);
    Input inputs[MAX_POINT_INPUTS];
    inputs[0] = input_of(nodes[0], SAMPLE_F32);
    for (int k = 1; k < count; k++)
        inputs[k] = input_of(nodes[k], SAMPLE_F32);
    return pointwise_inputs(graph, name, step, nodes[0]->shape, inputs, count, constants);
}

Node *pointwise(Graph *graph, const char *name, PointStep step, Node *a, Node *b, PointConstants constants) {
    return pointwise_nodes(graph, name, step, (Node *[]){a, b}, b ? 2 : 1, constants);
}

static void compute_by_alpha(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Pointwise *pointwise = node->params;
    PointLoop *loop = point_loops()->floats[pointwise->step];
    int alpha = out->channels - 1;
    for (int y = 0; y < out->height; y++) {
        const float *alphas = tile_rows(in, 0, alpha)[y];
        for (int channel = 0; channel < alpha; channel++)
            loop(tile_rows(out, 0, channel)[y], (const float *[]){tile_rows(in, 0, channel)[y], alphas},
                 out->width, pointwise->constants.k);
        memcpy(tile_rows(out, 0, alpha)[y], alphas, (size_t)out->width * sizeof *alphas);
    }
}

/* The product again, from whole numbers, which are never stored as floats. */
static void compute_weighted(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    int alpha = out->channels - 1;
    for (int y = 0; y < out->height; y++) {
        const void *alphas = tile_rows(in, 0, alpha)[y];
        for (int channel = 0; channel < alpha; channel++)
            missing_loops()->weigh(tile_rows(out, 0, channel)[y], tile_rows(in, 0, channel)[y], alphas,
                                   out->width, ((const Pointwise *)node->params)->constants.k[0], in->type);
        sample_loops()->widen(tile_rows(out, 0, alpha)[y], alphas, out->width, in->type);
    }
}

Node *pointwise_by_alpha(Graph *graph, const char *name, PointStep step, Node *node,
                         PointConstants constants) {
    Pointwise *pointwise = graph_copy(graph, &(Pointwise){step, constants}, sizeof *pointwise);
    Node *result = pointwise_retyped(graph, name, node, SAMPLE_F32, compute_by_alpha, pointwise);
    Bounds colours =
        point_bounds(pointwise->step, pointwise->constants, (Input[]){*result->inputs, *result->inputs}, 2);
    node_set_bounds(
        result,
        (Bounds){isnan(colours.magnitude) ? INFINITY : fmax(colours.magnitude, node->bounds.magnitude),
                 colours.may_be_nan});
    result->kind = NODE_BY_ALPHA;
    result->cost = costs[step];
    if (step == POINT_PRODUCT && is_unsigned(node)) {
        result->inputs->type = node->shape.type;
        result->compute = compute_weighted;
    }
    return result;
}

static void compute_integers(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Pointwise *pointwise = node->params;
    IntegerLoop *loop = point_loops()->integers[pointwise->step][sample_unpacked(out->type)];
    for (int i = 0; i < tile_row_count(out); i++)
        loop(out->rows[i], in->rows[i], samples_unpacked(out->type, out->width),
             (int)pointwise->constants.k[0], (int)pointwise->constants.k[1]);
}

Node *pointwise_typed(Graph *graph, const char *name, PointStep step, Node *node, double k0, double k1,
                      bool stays_whole) {
    PointConstants constants = {{(float)k0, (float)k1}};
    SampleType type = node->shape.type;
    if (!stays_whole || !is_unsigned(node) || !sample_holds(type, k0) || !sample_holds(type, k1))
        return pointwise(graph, name, step, node, NULL, constants);
    Input input = input_of(node, type);
    Node *result =
        step_node(graph, name, node->shape, compute_integers, (Pointwise){step, constants}, &input, 1);
    result->takes_packed = true;
    return result;
}

Node *pointwise_affine(Graph *graph, Node *node, double scale, double bias) {
    if (scale == 1 && bias == 0)
        return node;
    return pointwise(graph, "scale", POINT_AFFINE, node, NULL, (PointConstants){{(float)scale, (float)bias}});
}

Node *pointwise_moderate(Graph *graph, Node *node) {
    if (node_is_finite(node))
        return node;
    return pointwise(graph, "hide NaN", POINT_MODERATE_PART, node, NULL,
                     (PointConstants){{LARGEST_MODERATE}});
}

bool above_gives_bytes(const Node *node, Traits traits) {
    return node->shape.type == SAMPLE_F32 && traits.values.type == SAMPLE_U8 &&
           traits.values.white == UINT8_MAX;
}

void above_to_bytes(const Tile *in, const Tile *out, float level) {
    float least_above = nextafterf(level, INFINITY);
    for (int i = 0; i < tile_row_count(out); i++)
        sample_loops()->binarise(out->rows[i], in->rows[i], out->width, least_above);
}

static void compute_to_bytes(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    above_to_bytes(in, out, ((const Pointwise *)node->params)->constants.k[0]);
}

Node *pointwise_above(Graph *graph, Node *node, double level, Traits traits) {
    if (!above_gives_bytes(node, traits))
        return pointwise_typed(graph, "threshold", POINT_ABOVE, node,
                               is_unsigned(node) ? floor(level) : level, traits.values.white,
                               traits.values.type == node->shape.type);
    Pointwise above = {POINT_ABOVE, {{(float)level, UINT8_MAX}}};
    Node *bytes = pointwise_retyped(graph, "threshold", node, SAMPLE_U8, compute_to_bytes,
                                    graph_copy(graph, &above, sizeof above));
    bytes->kind = NODE_POINTWISE;
    return bytes;
}

Node *pointwise_retyped(Graph *graph, const char *name, Node *node, SampleType type, TileFunction *compute,
                        void *params) {
    Input input = input_of(node, SAMPLE_F32);
    Shape shape = node->shape;
    shape.type = type;
    Node *result = graph_node(graph, name, shape, compute, params, 1, &input);
    result->cost = COST_OF_ROUNDING;
    return result;
}
