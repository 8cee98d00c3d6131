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
    PointLoop *moderate_part;       /* a up to a magnitude of k0, else 0 */
    PointLoop *huge_part;           /* a * k1 where it is finite and beyond k0, else 0 */
    PointLoop *grade;               /* of a * k0: 2 for NaN and infinity, 1 above k1, else 0 */
    /* a; plus b * k0 where the grade c or d is 1; plus infinity where c is 2, and minus that where d is */
    PointLoop *add_extremes;
    PointLoop *nan_within; /* NaN where a is from k0 to k1, else a */
    PointLoop *zero_for_nan, *is_number;
    PointLoop *mean_of_present; /* a / b; NaN where c is, or where b is next to 0 */
    PointLoop *where_positive;  /* a where b > 0, else NaN */
} PointLoops;

SIMD_FAMILY(PointLoops, point_loops)
