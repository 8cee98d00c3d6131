/* The C library's functions on vectors: within a few units in the last place, and with its results for NaN,
 * infinities and signed zeros. The polynomials are Taylor series on ranges short enough for that. */
#pragma once

#include <float.h>
#include <math.h>

#include "simd/loops/vector.h"

/* Two registers wide, so never compared, passed or returned: compilers do those lane by lane. */
typedef double Doubles __attribute__((vector_size(2 * VECTOR_BYTES)));

#define WIDEN(floats) __builtin_convertvector(floats, Doubles)
#define NARROW(doubles) __builtin_convertvector(doubles, Floats)

#define ALL_WHOLE 0x1p23f /* floats from here up have no fraction */

/* Redoes the rare lanes that a vector formula cannot reach. */
static __attribute__((noinline, cold, unused)) Floats redo_lanes(Floats result, Ints mask, Floats a, Floats b,
                                                                 float (*exact)(float, float)) {
    for (int i = 0; i < LANES; i++)
        if (mask[i])
            result[i] = exact(a[i], b[i]);
    return result;
}

/* `magnitude`, negated where `source` has its sign bit set. */
INLINE Floats signed_as(Floats magnitude, Floats source) {
    return (Floats)((Ints)magnitude ^ ((Ints)source & INT32_MIN));
}

/* To the nearest whole number, for |x| below 2^22. The sum lies where floats have no fraction, so the
 * addition itself rounds. */
INLINE Floats nearest_small(Floats x) {
    return x + 1.5f * ALL_WHOLE - 1.5f * ALL_WHOLE;
}

INLINE Floats vector_floor(Floats x) {
#if VECTOR_BYTES == 64
    return _mm512_floor_ps(x);
#elif VECTOR_BYTES == 32
    return _mm256_floor_ps(x);
#else
    Floats nearest = signed_as(absolute(x) + ALL_WHOLE - ALL_WHOLE, x);
    return choose(absolute(x) < ALL_WHOLE, choose(nearest > x, nearest - 1, nearest), x);
#endif
}

/* Halves go away from zero. */
INLINE Floats vector_round(Floats x) {
    Floats whole = vector_floor(absolute(x));
    return signed_as(choose(absolute(x) - whole >= 0.5f, whole + 1, whole), x);
}

INLINE Floats vector_fmod(Floats a, Floats b) {
    Floats dividend = absolute(a), divisor = absolute(b), times = vector_floor(dividend / divisor);
    Floats rest = NARROW(WIDEN(dividend) - WIDEN(times) * WIDEN(divisor));
    rest = signed_as(choose(rest < 0, rest + divisor, rest), a); /* the quotient may have been rounded up */
    Ints far = (times >= ALL_WHOLE) | (divisor == INFINITY);
    return any_lane(far) ? redo_lanes(rest, far, a, b, fmodf) : rest;
}

INLINE Floats vector_hypot(Floats a, Floats b) {
    /* Squares can overflow or vanish where the result would not. Those lanes are redone. */
    Floats squares = a * a + b * b, result = square_root(squares);
    Ints vanished = (squares < 0x1p-100f) & ((((Ints)a | (Ints)b) & INT32_MAX) != 0);
    if (!any_lane(vanished | ~(squares < INFINITY)))
        return result;
    Ints far = vanished | (absolute(a) > 0x1p62f) | (absolute(b) > 0x1p62f);
    return any_lane(far) ? redo_lanes(result, far, a, b, hypotf) : result;
}

/* x * 2^n for whole n within 250 of 0. One factor alone could not reach the ends of the range. */
INLINE Floats scaled(Floats x, Floats n) {
#if VECTOR_BYTES == 64
    return _mm512_scalef_ps(x, n);
#else
    Ints whole = __builtin_convertvector(n, Ints), half = whole >> 1;
    return x * (Floats)((half + 127) << 23) * (Floats)((whole - half + 127) << 23);
#endif
}

/* Results too small to be normal floats become 0, since arithmetic on them is a hundred times slower. */
INLINE Floats exponential(Floats x) {
    /* e^x is 2^n e^r, with r within half of ln 2. That constant is in two parts, as Cody and Waite (1980) do
     * it: the first is so short that its product with n is exact. */
    const float lowest = -87.33f, ln2_high = 0x1.62e4p-1f, ln2_low = (float)(M_LN2 - 0x1.62e4p-1);
    Floats bounded = smaller(splat(89), larger(splat(lowest), x));
    Floats n = nearest_small(larger(bounded, splat(lowest)) * (float)M_LOG2E);
    Floats r = bounded - n * ln2_high - n * ln2_low;
    Floats series = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    series = 1 + r * (1 + r * (1.0f / 2 + r * (1.0f / 6 + r * series)));
    return choose(x < lowest, splat(0), scaled(series, n));
}

/* The power of 2 that e^x is, for quick_power_of_two(). */
INLINE Floats twos_in_exponential(Floats x) {
    Floats twos = x * (float)M_LOG2E;
    return VECTOR_BYTES == 64 ? twos : smaller(splat(128), larger(splat(-127), twos));
}

/* The polynomial is the best of its degree for 2^r from 0 to 1. */
INLINE Floats quick_power_of_two(Floats twos) {
#if VECTOR_BYTES == 64
    Floats r = _mm512_reduce_ps(twos, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#else
    Floats whole = vector_floor(twos), r = twos - whole;
#endif
    Floats series =
        1 + r * (0.693151312f +
                 r * (0.24016445f + r * (0.0557999134f + r * (0.00901702996f + r * 0.00186713021f))));
#if VECTOR_BYTES == 64
    return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(twos, splat(-126), _CMP_NLT_UQ), series, twos);
#else
    /* The sum lies where floats have no fraction, so its low bits are the biased exponent. */
    return series * (Floats)((Unsigneds)(whole + (ALL_WHOLE + 127)) << 23);
#endif
}

/* For an x that is itself a rounded result, whose error is as large as this one's: a unit in the last place
 * for each unit of x. */
INLINE Floats quick_exponential(Floats x) {
    return quick_power_of_two(twos_in_exponential(x));
}

/* Splits x >= 0 into a factor within √2 of 1 and a power of 2, which for 0, infinity and NaN is log(x). */
INLINE Floats split_exponent(Floats x, Floats *exponent) {
    Ints tiny = x < FLT_MIN;
    Ints bits = (Ints)absolute(choose(tiny, x * ALL_WHOLE, x));
    /* Subtracting the bits of √½ makes the exponent step up at √2 and not at 2. Subnormals were scaled up
     * first. */
    Ints twos = (bits - (Ints)splat((float)M_SQRT1_2)) >> 23;
    Floats whole = __builtin_convertvector(twos - (tiny & 23), Floats);
    *exponent = choose(x == 0, splat(-INFINITY), choose(x < INFINITY, whole, x));
    return (Floats)(((bits - (Ints)splat((float)M_SQRT1_2)) & 0x7fffff) + (Ints)splat((float)M_SQRT1_2));
}

/* log f is 2 atanh s, with s = (f - 1) / (f + 1). That series has only odd powers, and |s| is below 0.18. */
INLINE Floats logarithm(Floats x) {
    Floats exponent, factor = split_exponent(x, &exponent);
    Floats s = (factor - 1) / (factor + 1), q = s * s;
    Floats series = s * (2 + q * (2.0f / 3 + q * (2.0f / 5 + q * (2.0f / 7 + q * (2.0f / 9)))));
    return choose(x < 0, splat(NAN), exponent * (float)M_LN2 + series);
}

/* In doubles, so that a result that a float holds exactly, such as 10^3, comes out exact. */
INLINE void binary_logarithm(Floats x, Doubles *twos) {
    Floats exponent;
    Doubles factor = WIDEN(split_exponent(x, &exponent));
    Doubles s = (factor - 1) / (factor + 1), q = s * s;
    Doubles series = 2.0 / 7 + q * (2.0 / 9 + q * (2.0 / 11 + q * (2.0 / 13)));
    series = s * (2 + q * (2.0 / 3 + q * (2.0 / 5 + q * series)));
    *twos = WIDEN(exponent) + series * M_LOG2E;
}

INLINE Floats logarithm_in_base(Floats x, double logarithm_of_two) {
    Doubles twos;
    binary_logarithm(x, &twos);
    return choose(x < 0, splat(NAN), NARROW(twos * logarithm_of_two));
}

INLINE Floats vector_log2(Floats x) {
    return logarithm_in_base(x, 1);
}

INLINE Floats vector_log10(Floats x) {
    return logarithm_in_base(x, M_LN2 / M_LN10);
}

/* 2^(y log2 x). The exponent is in doubles, since its absolute error becomes the relative error of the
 * result. */
INLINE Floats positive_power(Floats x, Floats y) {
    const float farthest = 160;
    Doubles twos, series;
    binary_logarithm(x, &twos);
    twos *= WIDEN(y);
    Floats rough = NARROW(twos);
    Floats n = nearest_small(smaller(larger(rough, splat(-farthest)), splat(farthest)));
    Doubles r = (twos - WIDEN(n)) * M_LN2;
    series = 1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040 + r * (1.0 / 40320 + r * (1.0 / 362880))));
    series = 1 + r * (1 + r * (1.0 / 2 + r * (1.0 / 6 + r * (1.0 / 24 + r * series))));
    Floats result = choose(rough < -farthest, splat(0), scaled(NARROW(series), n));
    return choose((x == 1) | (y == 0), splat(1), choose(rough > farthest, splat(INFINITY), result));
}

INLINE Floats power(Floats x, Floats y) {
    Floats result = positive_power(absolute(x), y);
    if (!any_lane((Ints)x < 0))
        return result;
    Ints whole = vector_floor(y) == y, odd = whole & (vector_floor(y * 0.5f) != y * 0.5f);
    result = choose(odd, signed_as(result, x), result);
    return choose((x < 0) & (x > -INFINITY) & ~whole, splat(NAN), result);
}

static inline float turned_sine(float x, float quarters) {
    return quarters == 0 ? sinf(x) : cosf(x);
}

/* sin(x + quarters * π/2), for 0 or 1 quarters. */
INLINE Floats vector_sine(Floats x, int quarters) {
    Ints far = absolute(x) > ALL_WHOLE / 2;
    Floats near = choose(far, splat(0), x);
    /* x is n quarter turns and a rest within an eighth of a turn. Doubles keep that rest accurate. */
    Floats n = nearest_small(NARROW(WIDEN(larger(near, splat(-ALL_WHOLE / 2))) * M_2_PI));
    Floats r = NARROW(WIDEN(near) - WIDEN(n) * M_PI_2), q = r * r;
    Ints quadrant = __builtin_convertvector(n, Ints) + quarters;
    Floats sine = 1 + q * (-1.0f / 6 + q * (1.0f / 120 + q * (-1.0f / 5040 + q * (1.0f / 362880))));
    Floats cosine = -1.0f / 720 + q * (1.0f / 40320 + q * (-1.0f / 3628800));
    cosine = 1 + q * (-1.0f / 2 + q * (1.0f / 24 + q * cosine));
    Floats result = choose((quadrant & 1) != 0, cosine, r * sine);
    result = choose((quadrant & 2) != 0, -result, result);
    return any_lane(far) ? redo_lanes(result, far, x, splat((float)quarters), turned_sine) : result;
}

/* Symmetry brings the slope within 0 to 1, and turning back by π/4 brings it within tan(π/8) of 0. */
INLINE Floats vector_atan2(Floats y, Floats x) {
    Floats across = absolute(x), up = absolute(y);
    Ints steep = up > across;
    Floats slope = choose(steep, across, up) / choose(steep, up, across);
    slope = choose(up == across, choose(up == 0, splat(0), splat(1)), slope);
    Ints past_eighth = slope > (float)(M_SQRT2 - 1); /* tan(π/8) */
    Floats t = choose(past_eighth, (slope - 1) / (slope + 1), slope), q = t * t;
    Floats series = 1.0f / 9 + q * (-1.0f / 11 + q * (1.0f / 13 + q * (-1.0f / 15)));
    Floats angle = t * (1 + q * (-1.0f / 3 + q * (1.0f / 5 + q * (-1.0f / 7 + q * series))));
    angle = choose(past_eighth, angle + (float)M_PI_4, angle);
    angle = choose(steep, (float)M_PI_2 - angle, angle);
    return signed_as(choose((Ints)x < 0, (float)M_PI - angle, angle), y);
}

/* Near 0 the exponentials would cancel. */
INLINE Floats vector_tanh(Floats x) {
    Floats q = x * x, falling = exponential(-2 * absolute(x));
    Floats series = 1 + q * (-1.0f / 3 + q * (2.0f / 15 + q * (-17.0f / 315 + q * (62.0f / 2835))));
    return choose(absolute(x) < 0.25f, x * series, signed_as((1 - falling) / (1 + falling), x));
}

INLINE Floats vector_asinh(Floats x) {
    Floats size = absolute(x), q = x * x;
    Floats series = 1 + q * (-1.0f / 6 + q * (3.0f / 40 + q * (-15.0f / 336 + q * (105.0f / 3456))));
    Ints huge = size > ALL_WHOLE;
    Floats far = logarithm(choose(huge, size, size + square_root(q + 1))) +
                 choose(huge, splat((float)M_LN2), splat(0));
    return choose(size < 0.25f, x * series, signed_as(far, x));
}
