/* Colours from a table. */
#pragma once

#include "engine/graph.h"

/* `node` has one channel of 8 or 16 bits. Gives the first `channels` of its colours, at 8 bits. */
Node *lookup_colours(Graph *graph, Node *node, const Palette *palette, int channels);
/* The same from a table for each channel, with a byte for every value of the node's type. */
Node *lookup_tables(Graph *graph, Node *node, uint8_t *tables, int channels);
/* RGB: black for 0 and NaN, and a colour of its own for each label. */
Node *lookup_label_colours(Graph *graph, Node *node);
