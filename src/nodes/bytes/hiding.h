/* The steps that replace the colour of clear pixels, on packed RGBA. */
#pragma once

#include "engine/graph.h"

/* If `last` has the RGBA bytes of another node, but one level for the colour of its clear pixels: that node.
 * Otherwise NULL. */
Node *hiding_source(Node *last, int *level);
Node *hiding_on_packed(Graph *graph, Node *packed, int level);
