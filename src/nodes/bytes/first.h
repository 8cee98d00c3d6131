/* First steps that leave few samples, done on a file's packed RGB bytes so that those are never split into
 * planes. */
#pragma once

#include "engine/graph.h"

/* Whether `node` turns RGB bytes to gray, or shrinks them steeply down the columns. */
bool first_step_suits_packing(const Node *node);
/* The same floats as `step` gives, from its input's packed pixels. */
Node *first_step_on_packed(Graph *graph, const Node *step, Node *packed);
