/* Weighted sums through the Fourier transform, tile by tile. */
#pragma once

#include "nodes/footprint.h"

/* In Node.cost's units; infinite if the transform does not suit the footprint. */
double fourier_cost(const Footprint *footprint);
Node *fourier_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights);
