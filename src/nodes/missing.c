#include "nodes/missing.h"

#include <math.h>

#include "nodes/costs.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "simd/missing.h"

Node *missing_from_marker(Graph *graph, Node *node, float marker) {
    /* Programs print the largest float with too few digits, in tags and on command lines. */
    const float near_largest = 3.4028e38F;
    if (isnan(marker) && node->shape.type == SAMPLE_F32)
        return node;
    PointConstants range = {{marker, marker}};
    if (marker <= -near_largest)
        range = (PointConstants){{-INFINITY, -near_largest}};
    else if (marker >= near_largest)
        range = (PointConstants){{near_largest, INFINITY}};
    return pointwise(graph, "no-data to NaN", POINT_NAN_WITHIN, node, NULL, range);
}

Node *missing_like(Graph *graph, Node *node, Node *holes) {
    return pointwise(graph, "keep the holes", POINT_NAN_LIKE, node, holes, (PointConstants){0});
}

Node *missing_as_zero(Graph *graph, Node *node) {
    return pointwise(graph, "missing to 0", POINT_ZERO_FOR_NAN, node, NULL, (PointConstants){0});
}

Node *missing_presence(Graph *graph, Node *node) {
    return pointwise(graph, "find what is present", POINT_IS_NUMBER, node, NULL, (PointConstants){0});
}

static void compute_uncovering(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    int level = *(const int *)node->params;
    for (int i = 0; i < tile_row_count(out); i++)
        missing_loops()->uncover(out->rows[i], in[0].rows[i], in[1].rows[i % out->height], out->width, level,
                                 out->type);
}

Node *missing_where_uncovered(Graph *graph, Node *node, Node *cover, float level) {
    const char *name = "hide what is clear";
    SampleType type = node->shape.type;
    if (!is_unsigned(node) || cover->shape.type != type || !sample_holds(type, level))
        return pointwise(graph, name, POINT_WHERE_POSITIVE, node, cover, (PointConstants){{level}});
    Input inputs[] = {input_of(node, type), input_of(cover, type)};
    Node *result = graph_node(graph, name, node->shape, compute_uncovering,
                              graph_copy(graph, &(int){(int)level}, sizeof(int)), 2, inputs);
    result->cost = COST_OF_A_COPIED_BYTE * (float)sample_size(type);
    return result;
}

bool missing_fills_uncovered(const Node *node, int *level) {
    if (node->compute != compute_uncovering)
        return false;
    *level = *(const int *)node->params;
    return true;
}

Node *missing_mean(Graph *graph, Node *node, bool whole_pixels, WeightedSum *sum, void *context) {
    Node *values = sum(context, missing_as_zero(graph, node), false);
    Node *telling = whole_pixels ? move_channel_range(graph, node, 0, 1) : node;
    Node *weights = sum(context, missing_presence(graph, telling), true);
    return pointwise(graph, "mean of what is present", POINT_MEAN_OF_PRESENT, values, weights,
                     (PointConstants){0});
}

Node *missing_sum(Graph *graph, Node *node, WeightedSum *sum, void *context) {
    Node *values = sum(context, missing_as_zero(graph, node), false);
    Node *counts = sum(context, missing_presence(graph, node), true);
    return pointwise(graph, "sum of what is present", POINT_WHERE_POSITIVE, values, counts,
                     (PointConstants){{NAN}});
}
