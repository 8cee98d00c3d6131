/* Measurements of a whole page or volume. All skip NaN and infinities. With `all_slices` they take in every
 * slice; a hyperstack's channels and time points always stay apart. Each is a node of a few floats in a row.
 */
#pragma once

#include "nodes/histogram.h"
#include "nodes/levels.h"

/* The least and greatest sample, leaving out the share `tails` at each end. With no sample, low is above
 * high. If the samples were `computed`, a range that rounding explains is none. */
Node *statistics_range(Graph *graph, Node *node, double tails, bool all_slices, bool computed);
/* The level that parts the samples into two classes; `if_flat` when they are all alike. */
Node *statistics_level(Graph *graph, Node *node, LevelMethod method, double if_flat, bool all_slices,
                       bool computed);
/* Gives every sample of `node` its own page's or volume's value `index`, as an input of a step on single
 * samples. */
Input statistics_spread(Graph *graph, Node *measured, int index, const Node *node);
/* As pointwise_above(), with a measured level. For unsigned samples that is not negative. */
Node *statistics_above(Graph *graph, Node *node, Node *level, Traits traits);
/* Takes the ends of `range` to 0 and white. */
Node *statistics_stretch(Graph *graph, Node *node, Node *range, double white, bool has_tails);
