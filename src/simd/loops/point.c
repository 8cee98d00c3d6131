#include <float.h>
#include <math.h>

#include "simd/loops/elementary.h"
#include "simd/loops/point_loop.h"

INLINE Floats decoded(Floats v) {
    return choose(v <= 0.04045F, v * (1 / 12.92F),
                  exponential(2.4F * logarithm((v + 0.055F) * (1 / 1.055F))));
}

INLINE Floats encoded(Floats v) {
    return choose(v <= 0.0031308F, v * 12.92F, 1.055F * exponential(logarithm(v) * (1 / 2.4F)) - 0.055F);
}

INLINE Floats within_floats(Floats v) {
    return smaller(splat(FLT_MAX), larger(splat(-FLT_MAX), v));
}

INLINE Floats infinity_of(Floats grade) {
    return choose(grade > 1, splat(INFINITY), splat(0));
}

POINT_LOOP(affine, 1, k[0] * a + k[1])
POINT_LOOP(mix, 2, k[0] * a + k[1] * b)
POINT_LOOP(product, 2, k[0] * a * b)
POINT_LOOP(quotient, 2, choose(absolute(b) <= k[2], splat(0), k[0] * a / b) + k[1])
POINT_LOOP(minimum, 2, choose(is_nan(b), a, smaller(a, b)))
POINT_LOOP(maximum, 2, choose(is_nan(b), a, larger(a, b)))
POINT_LOOP(magnitude, 2, vector_hypot(a, b))
POINT_LOOP(mixed_magnitude, 4, vector_hypot(a + k[0] * b, c + k[1] * d))
POINT_LOOP(replace, 1, choose(a == k[0], k[1], a))
POINT_LOOP(over, 2, k[1] + (a - k[1]) * (k[0] * b))
POINT_LOOP(from_srgb, 1, decoded(a / k[0]) * k[0])
POINT_LOOP(to_srgb, 1, encoded(a / k[0]) * k[0])
POINT_LOOP(moderate_part, 1, choose(absolute(a) <= k[0], a, splat(0)))
POINT_LOOP(huge_part, 1, choose((absolute(a) > k[0]) & (absolute(a) <= FLT_MAX), a *k[1], splat(0)))
POINT_LOOP(grade, 1, choose(k[0] * a <= FLT_MAX, choose(k[0] * a > k[1], splat(1), splat(0)), splat(2)))
POINT_LOOP(add_extremes, 4,
           a + choose(c + d > 0, within_floats(b *k[0]), splat(0)) + infinity_of(c) - infinity_of(d))
POINT_LOOP(nan_within, 1, choose((a >= k[0]) & (a <= k[1]), splat(NAN), a))
POINT_LOOP(zero_for_nan, 1, choose(is_nan(a), splat(0), a))
POINT_LOOP(is_number, 1, choose(is_nan(a), splat(0), splat(1)))
POINT_LOOP(mean_of_present, 3, choose(is_nan(c) | (absolute(b) < 1e-12F), splat(NAN), a / b))
POINT_LOOP(where_positive, 2, choose(b > 0, a, splat(NAN)))

const PointLoops SIMD_TABLE(point_loops) = {
    affine,          mix,          product,    quotient,     minimum,   maximum,         magnitude,
    mixed_magnitude, replace,      over,       from_srgb,    to_srgb,   moderate_part,   huge_part,
    grade,           add_extremes, nan_within, zero_for_nan, is_number, mean_of_present, where_positive,
};
