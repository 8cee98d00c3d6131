/* Loops over rows, sample by sample. */
#pragma once

#include "base/image.h"
#include "simd/level.h"

/* X(NAME, cost in the units of nodes/costs.h). a, b, c, ... are the inputs, and k0, k1, ... the constants. */
// clang-format off
#define EACH_POINT_STEP(X) \
    X(AFFINE, 2)            /* a * k0 + k1 */ \
    X(MIX, 3)               /* a * k0 + b * k1 */ \
    X(PRODUCT, 3)           /* a * b * k0 */ \
    X(QUOTIENT, 6)          /* a * k0 / b + k1, where x / b is 0 if |b| <= k2 */ \
    X(MINIMUM, 3)           /* of a and b, skipping NaN */ \
    X(MAXIMUM, 3) \
    X(HYPOTENUSE, 12)       /* of a and b */ \
    X(MIXED_HYPOTENUSE, 12) /* of a + b * k0 and c + d * k1 */ \
    X(REPLACE, 2)           /* a == k0 ? k1 : a */ \
    X(OVER, 3)              /* a over the level k1, with alpha b * k0 */ \
    X(FROM_SRGB, 40)        /* for white at k0 */ \
    X(TO_SRGB, 40) \
    X(INVERT, 2)            /* k0 - a */ \
    X(CLIP, 2)              /* a within k0 to k1; NaN stays */ \
    X(ABOVE, 2)             /* a > k0 ? k1 : 0 */ \
    X(ABSOLUTE, 2) \
    X(DIVIDE, 5)            /* a / k0, or 0 if k0 is */ \
    X(MASK, 6)              /* a * (b / k0) */ \
    X(GAMMA, 40)            /* k0 * (|a| / k0)^k1, with the sign of a */ \
    X(CONTRAST, 30)         /* the logistic curve, for white at k0, a gain of 4 * k1, and k2 = tanh(k1) */ \
    X(UNDO_CONTRAST, 30)    /* its inverse */ \
    X(POSTERIZE, 12)        /* the nearest of k1 + 1 levels from 0 to k0 */ \
    X(STRETCH, 8)           /* takes b to 0 and c to k0; a itself unless b < c */ \
    X(SAUVOLA_MARGIN, 14)   /* a above the level for mean b, mean square c, k = k0, R = k1 */ \
    X(GUARDED_RATIO, 12)    /* a / b, where magnitudes up to k0 * max(|c|, |d|) are noise */ \
    X(MODERATE_PART, 2)     /* a up to a magnitude of k0, else 0 */ \
    X(HUGE_PART, 3)         /* a * k1 where it is finite and beyond k0, else 0 */ \
    X(GRADE, 3)             /* of a * k0: 2 for NaN and infinity, 1 above k1, else 0 */ \
    X(ADD_EXTREMES, 8)      /* a, and by the grades c and d, b * k0 or an infinity */ \
    X(NAN_WITHIN, 2)        /* NaN where a is from k0 to k1, else a */ \
    X(ZERO_FOR_NAN, 2) \
    X(IS_NUMBER, 2) \
    X(MIX_IF_APART, 5)      /* a * k0 + b * k1, but a where they are less than k2 apart */ \
    X(RIDGE, 16)            /* k1 times minus the least eigenvalue of k0 [a b; b c], at least d, or 0 if k2 is */ \
    X(COMPOSITE, 10)        /* a, with alpha b * k0, over c, with alpha d * k1 */ \
    X(JOINT_ALPHA, 4)       /* the alpha of a * k0 over b * k1, times k2 */ \
    X(MEAN_OF_PRESENT, 8)   /* a / b; NaN where b is next to 0 */ \
    X(WHERE_POSITIVE, 3)    /* a where b > 0, else k0 */ \
    X(NAN_LIKE, 3)          /* NaN where b is, else a */ \
    X(FROM_PQ, 80)          /* the luminance that a * k0 stands for, as a share of 10,000 cd/m2 */ \
    X(FROM_HLG, 30)         /* the scene's light that a * k0 stands for, from 0 to 1 */ \
    X(ROLL_OFF, 12)         /* a, scaled so that b stays as it is up to k0, and beyond that only nears 1 */
// clang-format on

#define POINT_STEP_NAME(name, cost) POINT_##name,
typedef enum { EACH_POINT_STEP(POINT_STEP_NAME) POINT_STEP_COUNT } PointStep;

enum { MAX_POINT_INPUTS = 5 };

typedef struct {
    float k[4];
} PointConstants;

typedef void PointLoop(float *out, const float *const *in, int count, const float *constants);
/* On 8- or 16-bit samples; both constants fit the type. */
typedef void IntegerLoop(void *out, const void *in, int count, int k0, int k1);

typedef struct {
    PointLoop *floats[POINT_STEP_COUNT];
    IntegerLoop *integers[POINT_STEP_COUNT][SAMPLE_U16 + 1]; /* for INVERT, CLIP and ABOVE */
} PointLoops;

SIMD_FAMILY(PointLoops, point_loops)
