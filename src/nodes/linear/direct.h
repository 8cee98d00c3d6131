/* Weighted sums computed term by term. */
#pragma once

#include "nodes/footprint.h"
#include "simd/convolve.h"
#include "simd/fixed.h"

/* The parameters of NODE_DIRECT_SUM. */
typedef struct {
    Taps taps;
    int stride, dilation, slice_dilation; /* the first two along x */
    FixedTaps fixed;                      /* the same weights, if the CPU sums whole numbers */
} Direct;

/* In Node.cost's units. */
double direct_cost(const Footprint *footprint);
/* `weights` has footprint->size cells in [z][y][x] order. */
Node *direct_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights);
/* The same, but free to round the weights, by `tolerance` of their magnitude: see fixed_taps(). */
Node *direct_sum_within(Graph *graph, Node *node, const Footprint *footprint, const double *weights,
                        double tolerance);
/* Whether a column of ones would be a running sum, which is exact for so few whole numbers. */
bool direct_can_slide(const Node *node, const Footprint *footprint);
/* One channel from all, by a weight each, which are the parameters of NODE_CHANNEL_SUM. */
Node *direct_channel_sum(Graph *graph, Node *node, const float *weights);
bool direct_weighs_alike(const Node *sum, const Node *other); /* of two direct sums */
