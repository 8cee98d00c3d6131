/* A bank of separable complex kernels in one node, which stores no sum of its own: see simd/waves.h. */
#pragma once

#include "nodes/footprint.h"
#include "simd/waves.h"

/* The footprint is a square, without a stride. */
bool waves_suit(const Graph *graph, Node *node, const Footprint *footprint);
/* `levels` may be NULL. The graph must own the bank's waves, and each kernel's magnitudes must sum to 1. */
Node *waves_magnitudes(Graph *graph, Node *node, const Footprint *footprint, Node *levels, WaveBank bank);
