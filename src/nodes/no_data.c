#include "nodes/no_data.h"

#include <math.h>

#include "nodes/pointwise.h"

Node *no_data_as_nan(Graph *graph, Node *node, float value) {
    /* Programs print the largest float with too few digits, in tags and on command lines. */
    const float near_largest = 3.4028e38F;
    float low = value <= -near_largest ? -INFINITY : value >= near_largest ? near_largest : value;
    float high = value >= near_largest ? INFINITY : value <= -near_largest ? -near_largest : value;
    return pointwise(graph, "no-data to NaN", POINT_NAN_WITHIN, node, NULL, (PointConstants){{low, high}});
}

static Node *sum_of_present(Graph *graph, Node *node, WeightedSum *sum, void *context) {
    return sum(context,
               pointwise(graph, "hide no-data", POINT_ZERO_FOR_NAN, node, NULL, (PointConstants){0}));
}

static Node *weight_of_present(Graph *graph, Node *node, WeightedSum *sum, void *context) {
    Node *present = pointwise(graph, "find no-data", POINT_IS_NUMBER, node, NULL, (PointConstants){0});
    return sum(context, present);
}

Node *no_data_mean(Graph *graph, Node *node, WeightedSum *sum, void *context, Node *anchors) {
    Node *values = sum_of_present(graph, node, sum, context),
         *weights = weight_of_present(graph, node, sum, context);
    Node *inputs[] = {values, weights, anchors ? anchors : weights};
    return pointwise_nodes(graph, "mean without no-data", POINT_MEAN_OF_PRESENT, inputs, 3,
                           (PointConstants){0});
}

Node *no_data_sum(Graph *graph, Node *node, WeightedSum *sum, void *context) {
    Node *values = sum_of_present(graph, node, sum, context);
    return pointwise(graph, "sum without no-data", POINT_WHERE_POSITIVE, values,
                     weight_of_present(graph, node, sum, context), (PointConstants){0});
}
