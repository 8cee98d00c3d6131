/* Loops over rows of floats, sample by sample. */
#pragma once

#include "simd/level.h"

enum { MAX_POINT_INPUTS = 5 };

typedef struct {
    float k[4];
} PointConstants;

typedef void PointLoop(float *out, const float *const *in, int count, const float *k);

/* a, b, c, ... are in[0], in[1], in[2], ... */
typedef struct {
    PointLoop *affine;              /* a * k0 + k1 */
    PointLoop *mix;                 /* a * k0 + b * k1 */
    PointLoop *product;             /* a * b * k0 */
    PointLoop *quotient;            /* a * k0 / b + k1, where x / 0 is 0 */
    PointLoop *minimum, *maximum;   /* of a and b, skipping NaN */
    PointLoop *hypotenuse;          /* of a and b */
    PointLoop *replace;             /* a == k0 ? k1 : a */
    PointLoop *over;                /* a over the level k1, with alpha b * k0 */
    PointLoop *from_srgb, *to_srgb; /* for white at k0 */
} PointLoops;

SIMD_FAMILY(PointLoops, point_loops)
