/* The least or greatest value in a window, skipping NaN. */
#pragma once

#include "nodes/footprint.h"

/* `cells`, in [z][y][x] order, tells which belong to the window; NULL is the full box. The result has the
 * type that loop_type() gives. */
Node *extreme_in_window(Graph *graph, Node *node, const Footprint *footprint, const bool *cells, bool least);
