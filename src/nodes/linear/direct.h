/* Weighted sums computed term by term. */
#pragma once

#include "nodes/footprint.h"
#include "simd/convolve.h"

/* The parameters of NODE_DIRECT_SUM. */
typedef struct {
    Taps taps;
    int stride, dilation, slice_dilation; /* the first two along x */
} Direct;

/* In Node.cost's units. */
double direct_cost(const Footprint *footprint);
/* `weights` has footprint->size cells in [z][y][x] order. */
Node *direct_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights);
/* One channel from all, by a weight each, which are the parameters of NODE_CHANNEL_SUM. */
Node *direct_channel_sum(Graph *graph, Node *node, const float *weights);
bool direct_weighs_alike(const Node *sum, const Node *other); /* of two direct sums */
