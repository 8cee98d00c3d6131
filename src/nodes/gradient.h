/* The Sobel gradient, and Canny's edges in it. */
#pragma once

#include "nodes/footprint.h"

/* The rise along x or y. `footprint` is 3x3. */
Node *sobel_along(Graph *graph, Node *node, const Footprint *footprint, Axis axis);
Node *sobel_length(Graph *graph, Node *across, Node *down);
/* White on crests that reach levels[1], and on those that reach levels[0] and are joined to one. */
Node *canny_edges(Graph *graph, Node *across, Node *down, const float levels[2], Traits traits);
