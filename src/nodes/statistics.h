/* Measurements of a whole page or volume. All skip NaN and infinities. With `all_slices` they take in every
 * slice; a hyperstack's channels and time points always stay apart. Each is a node of a few floats in a row.
 */
#pragma once

#include "nodes/histogram.h"

/* The least and greatest sample, leaving out the share `tails` at each end. With no sample, low is above
 * high. If the samples were `computed`, a range that rounding explains is none. */
Node *statistics_range(Graph *graph, Node *node, double tails, bool all_slices, bool computed);
/* The level that parts the samples into the two classes of least variance; `if_flat` when they are all alike.
 */
Node *statistics_otsu(Graph *graph, Node *node, double if_flat, bool all_slices, bool computed);
/* A one-channel image of `node`'s size, filled with value `index` of `measured`. */
Node *statistics_spread(Graph *graph, Node *measured, int index, const Node *node);
/* Takes the ends of `range` to 0 and white. */
Node *statistics_stretch(Graph *graph, Node *node, Node *range, double white, bool has_tails);
