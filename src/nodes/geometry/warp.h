/* Images through a projective map. */
#pragma once

#include "base/matrix.h"
#include "engine/graph.h"

/* Takes an output pixel's (x, y, 1) to the input's, with centres at whole numbers. */
typedef Matrix WarpMap;

typedef struct {
    int width, height;
    const WarpMap *maps;
    int map_count; /* 1, or one for each page */
    int taps;      /* each way: 1 is nearest, 2 bilinear and 4 bicubic */
    EdgeMode edge;
    const float *levels; /* for each channel, of a constant edge */
    /* If set, a row of two floats for each page, which are added to the x and y that it reads. Since they are
     * not known beforehand, whole pages are held. */
    Node *shifts;
} Warp;

/* A NODE_WARP, whose parameters begin with `warp`. It gives floats; but packed pixels, which take two taps,
 * stay so. Packed RGBA is weighted by alpha, and its `levels` must be so already. */
Node *warp_node(Graph *graph, Node *node, Warp warp);

typedef struct {
    bool has_lines; /* otherwise the angle means nothing */
    double degrees; /* the clockwise turn that levels them, up to 45 each way */
} Skew;

/* Of a page of one float channel. */
Skew warp_find_skew(Graph *graph, const float *samples, int width, int height, double limit);
