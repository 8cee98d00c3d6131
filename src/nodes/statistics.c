#include "nodes/statistics.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/histogram.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"

enum { STRIP_ROWS = 16 };

static Input all_of(Node *node, bool all_slices) {
    Input input = input_of(node, node->shape.type);
    for (Axis axis = AXIS_X; axis <= (all_slices ? AXIS_Z : AXIS_Y); axis++)
        input.reach[axis] = reach_all(shape_length(node->shape, axis));
    return input;
}

static Shape shape_of_values(const Node *node, int count, bool all_slices) {
    Shape shape = all_slices ? shape_with_length(node->shape, AXIS_Z, 1) : node->shape;
    shape.width = count;
    shape.height = shape.channels = 1;
    shape.type = SAMPLE_F32;
    return shape;
}

/* Output row `y` is the range of an equal share of the input's rows. */
static void measure_share(float range[2], const Tile *in, const Tile *out, int y) {
    int share = in->height / out->height;
    range[RANGE_LOW] = INFINITY;
    range[RANGE_HIGH] = -INFINITY;
    for (size_t plane = 0; plane < (size_t)in->depth * in->channels; plane++)
        for (int row = y * share; row < (y + 1) * share; row++)
            sample_loops()->widen_range(range, in->rows[plane * in->height + row], in->width, in->type);
}

static void compute_range(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    for (int y = 0; y < out->height; y++) {
        float range[2];
        measure_share(range, in, out, y);
        memcpy(out->rows[y], range + out->x, out->width * sizeof *range);
    }
}

typedef struct {
    atomic_bool has_black, has_white;
} EndsSeen;

/* Photographs often hold both 0 and 255. Once a page has shown them, no other strip can widen its range, so
 * the rest are not looked at. Which strips those are depends on the threads, but the page's range does not.
 */
static void compute_byte_range(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    EndsSeen *seen = (EndsSeen *)node->params + out->page;
    for (int y = 0; y < out->height; y++) {
        float range[] = {0, UINT8_MAX};
        if (!seen->has_black || !seen->has_white)
            measure_share(range, in, out, y);
        if (range[RANGE_LOW] == 0 && !seen->has_black)
            seen->has_black = true;
        if (range[RANGE_HIGH] == UINT8_MAX && !seen->has_white)
            seen->has_white = true;
        memcpy(out->rows[y], range + out->x, out->width * sizeof *range);
    }
}

/* Strips first, which threads can share. The last one reflects, which adds no new value. */
static Node *full_range(Graph *graph, Node *node, bool all_slices) {
    Input input = all_of(node, false);
    input.reach[AXIS_Y] = (Reach){STRIP_ROWS, 0, STRIP_ROWS};
    Shape shape = shape_of_values(node, 2, false);
    shape.height = ceil_div(node->shape.height, STRIP_ROWS);
    Node *strips = graph_node(graph, "range of strips", shape, compute_range, NULL, 1, &input);
    strips->cost = COST_OF_MEASURING_A_RANGE * STRIP_ROWS / ROW_BLOCK * (float)node->shape.width *
                   (float)node->shape.channels;
    strips->takes_views = true;
    if (node->shape.type == SAMPLE_U8) {
        strips->compute = compute_byte_range;
        strips->params = graph_alloc(graph, (size_t)shape_pages(shape), sizeof(EndsSeen));
    }
    input = all_of(strips, all_slices);
    Node *range =
        graph_node(graph, "range", shape_of_values(node, 2, all_slices), compute_range, NULL, 1, &input);
    range->whole = true;
    return range;
}

static void compute_flattening(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    const float rounding = 2e-6F, *range = in->rows[0];
    float low = range[RANGE_LOW], high = range[RANGE_HIGH];
    bool is_flat = low <= high && high - low < rounding * fmaxf(fabsf(low), fabsf(high));
    memcpy(out->rows[0], (float[]){low, is_flat ? low : high}, 2 * sizeof low);
}

static Node *without_rounding(Graph *graph, Node *range) {
    Input input = input_of(range, SAMPLE_F32);
    Node *node = graph_node(graph, "range", range->shape, compute_flattening, NULL, 1, &input);
    node->whole = true;
    return node;
}

Node *statistics_range(Graph *graph, Node *node, double tails, bool all_slices, bool computed) {
    if (computed)
        return without_rounding(graph, statistics_range(graph, node, tails, all_slices, false));
    if (tails == 0)
        return full_range(graph, node, all_slices);
    return histogram_range(graph, node, tails, all_slices);
}

Node *statistics_level(Graph *graph, Node *node, LevelMethod method, double if_flat, bool all_slices,
                       bool computed) {
    Node *range =
        node->shape.type == SAMPLE_F32 ? statistics_range(graph, node, 0, all_slices, computed) : NULL;
    return histogram_level(graph, node, range, method, if_flat, all_slices);
}

Input statistics_spread(Graph *graph, Node *measured, int index, const Node *node) {
    Node *row = move_along(graph, measured, AXIS_X, index, 0, node->shape.width, (Edge){0});
    Input input = input_of(row, SAMPLE_F32);
    input.reach[AXIS_Y] = reach_all(1);
    if (shape_depth(row->shape) != shape_depth(node->shape))
        input.reach[AXIS_Z] = reach_all(1);
    return input;
}

static void compute_above(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    int white = (int)sample_white(out->type);
    int level = (int)fminf(*(const float *)*in[1].rows, (float)white);
    for (int i = 0; i < tile_row_count(out); i++)
        point_loops()->integers[POINT_ABOVE][out->type](out->rows[i], in->rows[i], out->width, level, white);
}

static void compute_floats_above(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    above_to_bytes(in, out, *(const float *)*in[1].rows);
}

Node *statistics_above(Graph *graph, Node *node, Node *level, Traits traits) {
    node = graph_second_pass(graph, node);
    Input inputs[] = {input_of(node, SAMPLE_F32), statistics_spread(graph, level, 0, node)};
    if (above_gives_bytes(node, traits)) {
        Shape shape = node->shape;
        shape.type = SAMPLE_U8;
        return graph_node(graph, "threshold", shape, compute_floats_above, NULL, 2, inputs);
    }
    if (!is_unsigned(node) || traits.values.type != node->shape.type ||
        traits.values.white != sample_white(node->shape.type)) {
        Node *margin =
            pointwise_inputs(graph, "subtract", POINT_MIX, node->shape, inputs, 2, (PointConstants){{1, -1}});
        return pointwise_above(graph, margin, 0, traits);
    }
    inputs[0].type = node->shape.type;
    Node *above = graph_node(graph, "threshold", node->shape, compute_above, NULL, 2, inputs);
    above->takes_views = true;
    return above;
}

Node *statistics_stretch(Graph *graph, Node *node, Node *range, double white, bool has_tails) {
    Input inputs[] = {input_of(graph_second_pass(graph, node), SAMPLE_F32),
                      statistics_spread(graph, range, RANGE_LOW, node),
                      statistics_spread(graph, range, RANGE_HIGH, node)};
    Node *stretched = pointwise_inputs(graph, "stretch", POINT_STRETCH, node->shape, inputs, 3,
                                       (PointConstants){{(float)white}});
    /* Whole numbers that differ do so by at least 1. A flat image stays as it is. */
    double most = white;
    if (has_tails)
        most = node->shape.type == SAMPLE_F32 ? INFINITY : 2 * white * node->bounds.magnitude;
    node_set_bounds(stretched, (Bounds){fmax(most, node->bounds.magnitude), node->bounds.may_be_nan});
    return stretched;
}
