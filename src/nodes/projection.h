/* All slices into one. */
#pragma once

#include "base/choices.h"
#include "engine/graph.h"

// clang-format off
#define EACH_PROJECTION(X) \
    X(PROJECT_MAX, "max") X(PROJECT_MIN, "min") X(PROJECT_MEAN, "mean") \
    X(PROJECT_SUM, "sum")
// clang-format on
typedef enum { EACH_PROJECTION(CHOICE_CONSTANT) } Projection;

Node *projected(Graph *graph, Node *node, Projection projection);
