/* Gray straight from a file's packed RGB bytes. */
#pragma once

#include "engine/graph.h"

/* Whether `node` weighs the three channels of bytes, on a CPU that can do so while they are packed. */
bool gray_suits_packing(const Node *node);
/* The same floats as `sum` gives, from its input's packed pixels. */
Node *gray_on_packed(Graph *graph, const Node *sum, Node *packed);
