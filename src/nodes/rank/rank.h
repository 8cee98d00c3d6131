/* The ways to find the value of a given rank in each window. All give the same bits. */
#pragma once

#include "nodes/footprint.h"

typedef struct RankWindow {
    Footprint footprint;
    const bool *cells; /* in [z][y][x] order; NULL for a full box */
    int count, rank;   /* of the cells that belong; from 0 */
    SampleType type;
    double share; /* of a window's values that lie below the result */
} RankWindow;

Node *ranked(Graph *graph, Node *node, const RankWindow *window); /* by the cheapest method */
/* Floats: the same share among the values that are not NaN. `usual` is the answer for windows that hold no
 * NaN. With `whole_pixels`, channels are only ever NaN together. */
Node *ranked_among_present(Graph *graph, Node *node, bool whole_pixels, Node *usual,
                           const RankWindow *window);
/* The same for unsigned samples of the window's type, among the pixels whose `cover` is not 0. A window with
 * none gives 0. */
Node *ranked_among_covered(Graph *graph, Node *node, Node *cover, Node *usual, const RankWindow *window);

typedef struct {
    /* Roughly, cycles for each output sample; infinite where the method does not apply. */
    double (*cost)(const RankWindow *window);
    /* Sets the node's name, functions, parameters and blocks. */
    void (*set_up)(Graph *graph, Node *node, const RankWindow *window);
} RankMethod;

extern const RankMethod rank_by_network, rank_by_bisection;                               /* small.c */
extern const RankMethod rank_by_histograms, rank_by_buckets, rank_by_pivots, rank_by_set; /* large.c */

/* For tests and calibration, before any thread starts: `method` is used wherever it applies. NULL undoes it.
 */
void rank_prefer(const RankMethod *method);

/* False outside the window's box too. */
static inline bool rank_has_cell(const RankWindow *window, int x, int y, int z) {
    const int *size = window->footprint.size;
    return x >= 0 && x < size[AXIS_X] && y >= 0 && y < size[AXIS_Y] &&
           (!window->cells || window->cells[((size_t)z * size[AXIS_Y] + y) * size[AXIS_X] + x]);
}

/* Of n sorted samples, a percentile is the one at floor(n * share). The nudge keeps a product that is whole
 * in decimals, such as 375 * 18.4%, from falling just short. */
static inline double rank_share(double percent) {
    return percent / 100 * (1 + 1e-15);
}
