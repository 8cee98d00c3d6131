/* Samples that are missing. Between reading and writing they are NaN. */
#pragma once

#include "engine/graph.h"

/* Floats, with NaN where `node` has `value`. */
Node *no_data_as_nan(Graph *graph, Node *node, float value);

/* Adds the nodes of a weighted sum of `node`. */
typedef Node *WeightedSum(void *context, Node *node);

/* The sum without the NaNs, over that of the weights left. It is NaN where no weight is left, and where
 * `anchors` is, which may be NULL. The sum must not read a constant edge. */
Node *no_data_mean(Graph *graph, Node *node, WeightedSum *sum, void *context, Node *anchors);
/* The sum without the NaNs; NaN where there is nothing else. */
Node *no_data_sum(Graph *graph, Node *node, WeightedSum *sum, void *context);
