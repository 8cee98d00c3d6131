/* Weighted sums computed term by term. */
#pragma once

#include "stage/window.h"

/* In Node.cost's units. */
double direct_cost(const Footprint *footprint);
/* `weights` has footprint->size cells in [z][y][x] order. */
Node *direct_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights);

double weights_magnitude(const double *weights, size_t count);
double weights_sum(const double *weights, size_t count);
