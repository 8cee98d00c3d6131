/* All samples along an axis into one. Least and greatest always skip NaN. */
#pragma once

#include "base/choices.h"
#include "engine/graph.h"

// clang-format off
#define EACH_PROJECTION(X) \
    X(PROJECT_MAX, "max") X(PROJECT_MIN, "min") X(PROJECT_MEAN, "mean") \
    X(PROJECT_SUM, "sum") X(PROJECT_MEDIAN, "median") X(PROJECT_STD, "std")
// clang-format on
typedef enum { EACH_PROJECTION(CHOICE_CONSTANT) } Projection;

/* Along z. `skips_nan` is only for the median and the deviation. */
Node *projected(Graph *graph, Node *node, Projection projection, bool skips_nan);
/* Along x, and with `last` the axes up to that one. */
Node *projected_from_rows(Graph *graph, Node *node, Projection projection, Axis last, bool skips_nan);
