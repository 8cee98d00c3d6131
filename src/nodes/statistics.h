/* Measurements of a whole page or volume. All skip NaN and infinities. With `all_slices` they take in every
 * slice; a hyperstack's channels and time points always stay apart. Each is a node of a few floats in a row.
 */
#pragma once

#include "stage/build.h"

#define PAGES_PARAM                                                                                          \
    {                                                                                                        \
        "pages", PARAM_CHOICE, .choices = "all|each",                                                        \
                               .help = "Measure all slices together, or each page alone; all is the "        \
                                       "default on ImageJ stacks and after a 3-D stage."                     \
    }

/* What the stage's PAGES_PARAM comes to for `image`. */
bool statistics_span_slices(Build *build, const Stage *stage, Image image);

enum { RANGE_LOW, RANGE_HIGH };

/* The least and greatest sample, leaving out the share `tails` at each end. With no sample, low is above
 * high. If the samples were `computed`, a range that rounding explains is none. */
Node *statistics_range(Graph *graph, Node *node, double tails, bool all_slices, bool computed);
/* The level that parts the samples into the two classes of least variance; `if_flat` when they are all alike.
 */
Node *statistics_otsu(Graph *graph, Node *node, double if_flat, bool all_slices, bool computed);
/* A one-channel image of `node`'s size, filled with value `index` of `measured`. */
Node *statistics_spread(Graph *graph, Node *measured, int index, const Node *node);
