/* Loops over rows of floats, sample by sample. */
#pragma once

#include "simd/level.h"

enum { MAX_POINT_INPUTS = 5 };

typedef struct {
    float k[4];
} PointConstants;

typedef void PointLoop(float *out, const float *const *in, int count, const float *constants);

/* a, b, c, ... are in[0], in[1], in[2], ..., and k0, k1, ... the constants. */
typedef struct {
    PointLoop *affine;              /* a * k0 + k1 */
    PointLoop *mix;                 /* a * k0 + b * k1 */
    PointLoop *product;             /* a * b * k0 */
    PointLoop *quotient;            /* a * k0 / b + k1, where x / b is 0 if |b| <= k2 */
    PointLoop *minimum, *maximum;   /* of a and b, skipping NaN */
    PointLoop *hypotenuse;          /* of a and b */
    PointLoop *mixed_hypotenuse;    /* of a + b * k0 and c + d * k1 */
    PointLoop *replace;             /* a == k0 ? k1 : a */
    PointLoop *over;                /* a over the level k1, with alpha b * k0 */
    PointLoop *from_srgb, *to_srgb; /* for white at k0 */
    PointLoop *finite_part;         /* a, or 0 for NaN and infinity */
    PointLoop *is_infinite;         /* 1 where a is NaN or infinity times k0, else 0 */
    PointLoop *add_infinities;      /* a, plus infinity where b > 0, minus infinity where c > 0 */
} PointLoops;

SIMD_FAMILY(PointLoops, point_loops)
