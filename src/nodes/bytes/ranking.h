/* Rounding keeps samples in order, so it may come before a median or rank as well as after it. Bytes are
 * ranked several times as quickly as floats. */
#pragma once

#include "engine/graph.h"

/* If `rounded` is the rounding of a rank of gray that was made from bytes, a node with the same samples that
 * rounds first. Otherwise NULL. */
Node *ranking_of_bytes(Graph *graph, const Node *rounded);
