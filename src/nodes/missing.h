/* Samples that take no part. While stages compute, they are NaN. */
#pragma once

#include "engine/graph.h"

/* Floats, with NaN where `node` has `marker`. */
Node *missing_from_marker(Graph *graph, Node *node, float marker);
/* `node`, with NaN wherever `holes` has one. `holes` has the same channels, or one for all. */
Node *missing_like(Graph *graph, Node *node, Node *holes);
Node *missing_as_zero(Graph *graph, Node *node);
/* 1 where `node` has a number, and else 0. */
Node *missing_presence(Graph *graph, Node *node);
/* `node`, with `level` wherever the one channel of `cover` is not above 0. It keeps an integer type that the
 * two share, if that holds `level`. */
Node *missing_where_uncovered(Graph *graph, Node *node, Node *cover, float level);
/* Whether `node` is the result of that in whole numbers, and if so with which level. */
bool missing_fills_uncovered(const Node *node, int *level);

/* Adds the nodes of a weighted sum of `node`. With `of_presence`, `node` says which samples count, and a
 * constant edge must then be 1 unless it is missing too. */
typedef Node *WeightedSum(void *context, Node *node, bool of_presence);

/* The sum without the NaNs, over that of the weights that are left: normalised convolution (Knutsson and
 * Westin, 1993). NaN where no weight is left. With `whole_pixels`, channels are only ever missing together.
 */
Node *missing_mean(Graph *graph, Node *node, bool whole_pixels, WeightedSum *sum, void *context);
/* The sum without the NaNs; NaN where there is nothing else. */
Node *missing_sum(Graph *graph, Node *node, WeightedSum *sum, void *context);
