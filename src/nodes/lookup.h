/* Colours from a table. */
#pragma once

#include "engine/graph.h"

/* `node` has one channel of 8 or 16 bits. Gives the first `channels` of its colours, at 8 bits. */
Node *lookup_colours(Graph *graph, Node *node, const Palette *palette, int channels);
