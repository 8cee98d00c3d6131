/* The measurements of nodes/statistics.h that count samples. Strips count apart, and add to one ledger. */
#pragma once

#include "engine/graph.h"

enum { RANGE_LOW, RANGE_HIGH };

Node *histogram_range(Graph *graph, Node *node, double tails, bool all_slices);
/* Floats need their `range`; for other types it is NULL. */
Node *histogram_otsu(Graph *graph, Node *node, Node *range, double if_flat, bool all_slices);
