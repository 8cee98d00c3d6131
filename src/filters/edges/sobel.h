/* The Sobel gradient, which canny builds on. */
#pragma once

#include "stage/window.h"

/* The rise along x or y. `footprint` is 3x3. */
Node *sobel_along(Graph *graph, Node *node, const Footprint *footprint, Axis axis);
Node *sobel_length(Graph *graph, Node *across, Node *down);
