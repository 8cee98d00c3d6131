/* A second, naive engine, which holds every node to the contract in engine/graph.h. */
#pragma once

#include "engine/graph.h"
#include "support/pictures.h"

/* Computes `node` from `source`, the picture that the graph's one source reads. Every node runs on tiles of
 * random sizes, and is given exactly the samples that it declared, with noise all round them, and must keep
 * to its bounds. */
Picture contract_compute(const Graph *graph, const Node *node, Picture source);
