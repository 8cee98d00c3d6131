#include "simd/steps.h"

#include "simd/loops/elementary.h"
#include "simd/loops/point_loop.h"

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
    POINT_LOOP(name##_f32, 1, on_floats)

#define WHERE(condition, value) ((Bytes)(condition) & (Bytes)(value))

TYPED_LOOP(invert, k0 - a, k[0] - a)
TYPED_LOOP(clip, WHERE(a < k0, k0) | WHERE(a > k1, k1) | WHERE((a >= k0) & (a <= k1), a),
           smaller(k[1], larger(k[0], a)))
TYPED_LOOP(above, WHERE(a > k0, k1), choose(a > k[0], k[1], splat(0)))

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

POINT_LOOP(magnitude, 1, absolute(a))
POINT_LOOP(divide, 1, choose(k[0] == 0, splat(0), a / k[0]))
POINT_LOOP(mask, 2, (b / k[0]) * a)
POINT_LOOP(apply_gamma, 1, signed_as(positive_power(absolute(a) / k[0], k[1]) * k[0], a))
POINT_LOOP(stretch, 3, stretched(a, b, c, k[0]))
POINT_LOOP(sauvola_margin, 3, a - sauvola_level(b, c, k[0], k[1]))
POINT_LOOP(guarded_ratio, 4, ratio_above(a, b, larger(absolute(c), absolute(d)) * k[0]))

INLINE Floats between(Floats from, Floats to, Floats share) {
    return from + (to - from) * share;
}

static void thin(uint8_t *out, void *const *lengths, const float *across, const float *down, int count,
                 float low, float high) {
    typedef uint8_t Grades __attribute__((vector_size(LANES)));
    const float *top = lengths[0], *middle = lengths[1], *bottom = lengths[2];
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        Floats dx = load(across + x), dy = load(down + x), own = load(middle + x + 1);
        Ints steep = absolute(dy) > absolute(dx), falls = ((Ints)dx ^ (Ints)dy) >= 0;
        Floats share = absolute(choose(steep, dx, dy) / choose(steep, dy, dx));
        Ints from_top_left = falls, from_top_right = ~falls & steep;
        Floats corner_before =
            choose(from_top_left, load(top + x), choose(from_top_right, load(top + x + 2), load(bottom + x)));
        Floats corner_after = choose(from_top_left, load(bottom + x + 2),
                                     choose(from_top_right, load(bottom + x), load(top + x + 2)));
        Floats before = between(choose(steep, load(top + x + 1), load(middle + x)), corner_before, share);
        Floats after =
            between(choose(steep, load(bottom + x + 1), load(middle + x + 2)), corner_after, share);
        /* Of two equal neighbours only the first wins, so that a clean step gives a line one pixel wide. */
        Ints crest = (own > before) & (own >= after) & (own >= low);
        Grades grades = __builtin_convertvector(crest & (WEAK_EDGE - (own >= high)), Grades);
        memcpy(out + x, &grades, sizeof grades);
    }
}

INLINE void range_of(float range[2], const void *in, int count, SampleType type) {
    Floats low = splat(range[0]), high = splat(range[1]);
    for (int x = 0; x < count; x += LANES) {
        Floats v = load_samples(in, x, type);
        v = choose((lane_numbers() < count - x) & (absolute(v) < INFINITY), v, splat(NAN));
        low = smaller(v, low);
        high = larger(v, high);
    }
    for (int i = 0; i < LANES; i++) {
        range[0] = low[i] < range[0] ? low[i] : range[0];
        range[1] = high[i] > range[1] ? high[i] : range[1];
    }
}

static void widen_range(float range[2], const void *in, int count, SampleType type) {
    if (type == SAMPLE_S16)
        range_of(range, in, count, SAMPLE_S16);
    else
        WITH_TYPE(type, range_of, range, in, count);
}

const StepLoops SIMD_TABLE(step_loops) = {
    .invert = {{invert_u8, invert_u16}, invert_f32},
    .clip = {{clip_u8, clip_u16}, clip_f32},
    .above = {{above_u8, above_u16}, above_f32},
    .absolute = magnitude,
    .divide = divide,
    .mask = mask,
    .gamma = apply_gamma,
    .stretch = stretch,
    .sauvola_margin = sauvola_margin,
    .guarded_ratio = guarded_ratio,
    .thin = thin,
    .widen_range = widen_range,
};
