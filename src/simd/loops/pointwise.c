#include "simd/pointwise.h"

#include <float.h>
#include <math.h>

#include "simd/loops/elementary.h"

/* From an expression in the vectors `a`, `b`, `c`, `d`, `e` and the constants `k`. */
#define POINT_LOOP(name, inputs, expression)                                                                 \
    static void name##_f32(float *out, const float *const *in, int count, const float *constants) {          \
        const float *rows[MAX_POINT_INPUTS];                                                                 \
        Floats k[4];                                                                                         \
        for (int i = 0; i < MAX_POINT_INPUTS; i++)                                                           \
            rows[i] = in[i < (inputs) ? i : 0];                                                              \
        for (int i = 0; i < 4; i++)                                                                          \
            k[i] = splat(constants[i]);                                                                      \
        for (ptrdiff_t x = 0; x < count; x += LANES) {                                                       \
            Floats a = load(rows[0] + x), b = load(rows[1] + x), c = load(rows[2] + x);                      \
            Floats d = load(rows[3] + x), e = load(rows[4] + x);                                             \
            (void)b, (void)c, (void)d, (void)e, (void)k;                                                     \
            store(out + x, expression);                                                                      \
        }                                                                                                    \
    }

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

POINT_LOOP(AFFINE, 1, k[0] * a + k[1])
POINT_LOOP(MIX, 2, k[0] * a + k[1] * b)
POINT_LOOP(PRODUCT, 2, k[0] * a * b)
POINT_LOOP(QUOTIENT, 2, choose(absolute(b) <= k[2], splat(0), k[0] * a / b) + k[1])
POINT_LOOP(MINIMUM, 2, choose(is_nan(b), a, smaller(a, b)))
POINT_LOOP(MAXIMUM, 2, choose(is_nan(b), a, larger(a, b)))
POINT_LOOP(HYPOTENUSE, 2, vector_hypot(a, b))
POINT_LOOP(MIXED_HYPOTENUSE, 4, vector_hypot(a + k[0] * b, c + k[1] * d))
POINT_LOOP(REPLACE, 1, choose(a == k[0], k[1], a))
POINT_LOOP(OVER, 2, k[1] + (a - k[1]) * (k[0] * b))
POINT_LOOP(FROM_SRGB, 1, decoded(a / k[0]) * k[0])
POINT_LOOP(TO_SRGB, 1, encoded(a / k[0]) * k[0])
POINT_LOOP(MODERATE_PART, 1, choose(absolute(a) <= k[0], a, splat(0)))
POINT_LOOP(HUGE_PART, 1, choose((absolute(a) > k[0]) & (absolute(a) <= FLT_MAX), a *k[1], splat(0)))
POINT_LOOP(GRADE, 1, choose(k[0] * a <= FLT_MAX, choose(k[0] * a > k[1], splat(1), splat(0)), splat(2)))
POINT_LOOP(ADD_EXTREMES, 4,
           a + choose(c + d > 0, within_floats(b *k[0]), splat(0)) + infinity_of(c) - infinity_of(d))
POINT_LOOP(NAN_WITHIN, 1, choose((a >= k[0]) & (a <= k[1]), splat(NAN), a))
POINT_LOOP(ZERO_FOR_NAN, 1, choose(is_nan(a), splat(0), a))
POINT_LOOP(IS_NUMBER, 1, choose(is_nan(a), splat(0), splat(1)))
POINT_LOOP(MEAN_OF_PRESENT, 3, choose(is_nan(c) | (absolute(b) < 1e-12F), splat(NAN), a / b))
POINT_LOOP(WHERE_POSITIVE, 2, choose(b > 0, a, splat(NAN)))

#define INTEGER_LOOP(name, Vector, Sample, expression)                                                       \
    static void name(void *out, const void *in, int count, int first, int second) {                          \
        Vector k0 = (Vector){0} + (Sample)first, k1 = (Vector){0} + (Sample)second;                          \
        (void)k1;                                                                                            \
        for (size_t at = 0; at < count * sizeof(Sample); at += VECTOR_BYTES) {                               \
            Vector a = (Vector)load_bytes((const char *)in + at);                                            \
            store_bytes((char *)out + at, (Bytes)(expression));                                              \
        }                                                                                                    \
    }

#define TYPED_LOOP(name, on_integers, on_floats)                                                             \
    INTEGER_LOOP(name##_u8, Bytes, uint8_t, on_integers)                                                     \
    INTEGER_LOOP(name##_u16, Words, uint16_t, on_integers)                                                   \
    POINT_LOOP(name, 1, on_floats)

#define WHERE(condition, value) ((Bytes)(condition) & (Bytes)(value))

TYPED_LOOP(INVERT, k0 - a, k[0] - a)
TYPED_LOOP(CLIP, WHERE(a < k0, k0) | WHERE(a > k1, k1) | WHERE((a >= k0) & (a <= k1), a),
           smaller(k[1], larger(k[0], a)))
TYPED_LOOP(ABOVE, WHERE(a > k0, k1), choose(a > k[0], k[1], splat(0)))

/* Halved, so that the widest range does not overflow; divided, so that both ends are exact. */
INLINE Floats stretched(Floats v, Floats low, Floats high, Floats white) {
    return choose(low < high, (0.5F * v - 0.5F * low) / (0.5F * high - 0.5F * low) * white, v);
}

INLINE Floats sauvola_level(Floats mean, Floats mean_square, Floats k, Floats range) {
    Floats deviation = square_root(larger(splat(0), mean_square - mean * mean));
    return mean * (1 + k * (deviation / range - 1));
}

/* Two values that are both lost in the noise count as equal. Any other quotient by noise is x/0. */
INLINE Floats ratio_above(Floats a, Floats b, Floats noise) {
    Ints faint = (a != 0) & (absolute(a) <= 4 * noise);
    return choose(absolute(b) <= noise, choose(faint, splat(1), splat(0)), a / b);
}

/* A NaN in either spreads. */
INLINE Floats at_least(Floats value, Floats least) {
    return choose(is_nan(least), least, larger(least, value));
}

/* Where only one shows, it is exactly that one. */
INLINE Floats composite(Floats top, Floats cover, Floats bottom, Floats bottom_cover) {
    Floats shown = bottom_cover * (1 - cover);
    return choose(cover > 0, choose(shown > 0, bottom + (top - bottom) * (cover / (cover + shown)), top),
                  bottom);
}

POINT_LOOP(COMPOSITE, 4, composite(a, k[0] * b, c, k[1] * d))
POINT_LOOP(JOINT_ALPHA, 2, k[2] * (k[0] * a + k[1] * b * (1 - k[0] * a)))
POINT_LOOP(MIX_IF_APART, 2, choose(absolute(a - b) < k[2], a, k[0] * a + k[1] * b))
POINT_LOOP(RIDGE, 4,
           at_least((vector_hypot(0.5F * (a - c), b) - k[0] * (0.5F * (a + c))) * k[1],
                    choose(k[2] == 0, splat(0), d)))
POINT_LOOP(ABSOLUTE, 1, absolute(a))
POINT_LOOP(DIVIDE, 1, choose(k[0] == 0, splat(0), a / k[0]))
POINT_LOOP(MASK, 2, (b / k[0]) * a)
POINT_LOOP(GAMMA, 1, signed_as(positive_power(absolute(a) / k[0], k[1]) * k[0], a))
POINT_LOOP(STRETCH, 3, stretched(a, b, c, k[0]))
POINT_LOOP(SAUVOLA_MARGIN, 3, a - sauvola_level(b, c, k[0], k[1]))
POINT_LOOP(GUARDED_RATIO, 4, ratio_above(a, b, larger(absolute(c), absolute(d)) * k[0]))

#define FLOAT_LOOP(name, cost) name##_f32,
#define INTEGER_LOOPS(name) [POINT_##name] = {name##_u8, name##_u16}

const PointLoops SIMD_TABLE(point_loops) = {
    {EACH_POINT_STEP(FLOAT_LOOP)}, {INTEGER_LOOPS(INVERT), INTEGER_LOOPS(CLIP), INTEGER_LOOPS(ABOVE)}};
