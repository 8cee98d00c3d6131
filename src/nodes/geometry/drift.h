/* The shift between two images. */
#pragma once

#include "engine/graph.h"

/* For each page of `node`, a row of two floats: how far right and down it lies from `reference`, which is
 * read beside it. Both have one channel. Pages with nothing to go by give 0. */
Node *drift_of(Graph *graph, Node *node, Input reference);
