/* Weights as 16-bit whole numbers, for sums of bytes. */
#pragma once

#include "nodes/footprint.h"
#include "simd/fixed.h"

/* Fails where floats suit better, or where some image would be off by more than `tolerance` times its largest
 * sample times the sum of |weights|. A flat image stays flat. */
bool fixed_taps(Graph *graph, const Node *node, const Footprint *footprint, const double *weights,
                double tolerance, FixedTaps *taps);
