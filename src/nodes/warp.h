/* Images through a projective map. */
#pragma once

#include "engine/graph.h"

/* Takes an output pixel's (x, y, 1) to the input's, with centres at whole numbers. */
typedef struct {
    double m[3][3];
} WarpMap;

typedef struct {
    int width, height;
    const WarpMap *maps;
    int map_count; /* 1, or one for each page */
    int taps;      /* each way: 1 is nearest, 2 bilinear and 4 bicubic */
    EdgeMode edge;
    const float *levels; /* for each channel, of a constant edge */
} Warp;

/* Gives floats. */
Node *warp_node(Graph *graph, Node *node, Warp warp);

/* The clockwise angle, in degrees and within `limit`, that levels the lines of a page of one float channel.
 */
double warp_levelling_angle(Graph *graph, const float *samples, int width, int height, double limit);
