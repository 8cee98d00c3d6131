/* Interpolation along a straight line through an image. */
#pragma once

#include <stdint.h>

#include "base/image.h"
#include "simd/level.h"

enum { MOST_TAPS = 4 };

/* Output x lies at (u, v) / w in the input, where each is its first value plus x times its second. */
typedef struct {
    double u[2], v[2], w[2];
} WarpLine;

/* The rows of a rectangle, plane by plane. */
typedef struct {
    void *const *rows;
    int width, height, channels;
    SampleType type;
} WarpSource;

typedef struct {
    /* From output `x` on, with 1, 2 or 4 taps each way. Stops before the first vector whose taps leave the
     * source, or lie too far apart, and returns where that is; `*stride` becomes a vector's length. */
    int (*interpolate)(void *const *out, const WarpSource *source, const WarpLine *line, int taps, int x,
                       int count, int *stride);
} WarpLoops;

SIMD_FAMILY(WarpLoops, warp_loops)

typedef struct {
    /* The same with one or two taps, which also takes packed pixels to packed pixels. Four packed channels
     * need two taps; their last is alpha, and weights the others. NULL at a level that gains nothing by it.
     */
    int (*interpolate)(void *const *out, const WarpSource *source, const WarpLine *line, int taps, int x,
                       int pixels, int *stride);
    bool suits_planes; /* better than the general loop does */
} BilinearLoops;

SIMD_FAMILY(BilinearLoops, bilinear_loops)

/* Of tap `i` of four, for a position `t` past the second: Catmull and Rom's cubic. For numbers or vectors. */
#define CUBIC_WEIGHT(i, t)                                                                                   \
    ((i) == 0   ? ((1 - 0.5F * (t)) * (t)-0.5F) * (t)                                                        \
     : (i) == 1 ? (1.5F * (t)-2.5F) * (t) * (t) + 1                                                          \
     : (i) == 2 ? ((2 - 1.5F * (t)) * (t) + 0.5F) * (t)                                                      \
                : (0.5F * (t)-0.5F) * (t) * (t))
