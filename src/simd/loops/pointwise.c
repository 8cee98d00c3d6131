#include "simd/pointwise.h"

#include <float.h>
#include <math.h>

#include "simd/loops/elementary.h"

/* From an expression in the vectors `a`, `b`, `c`, `d`, `e` and the constants `k`. */
#define POINT_STEP(name, inputs, expression)                                                                 \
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

#include "simd/steps.h"

#define INTEGER_LOOP(name, Vector, Sample, expression)                                                       \
    static void name(void *out, const void *in, int count, int first, int second) {                          \
        Vector k0 = (Vector){0} + (Sample)first, k1 = (Vector){0} + (Sample)second;                          \
        (void)k1;                                                                                            \
        for (size_t at = 0; at < count * sizeof(Sample); at += VECTOR_BYTES) {                               \
            Vector a = (Vector)load_bytes((const char *)in + at);                                            \
            store_bytes((char *)out + at, (Bytes)(expression));                                              \
        }                                                                                                    \
    }

#define UNSIGNED_LOOPS(name, expression)                                                                     \
    INTEGER_LOOP(name##_u8, Bytes, uint8_t, expression)                                                      \
    INTEGER_LOOP(name##_u16, Words, uint16_t, expression)

#define WHERE(condition, value) ((Bytes)(condition) & (Bytes)(value))

UNSIGNED_LOOPS(INVERT, k0 - a)
UNSIGNED_LOOPS(CLIP, WHERE(a < k0, k0) | WHERE(a > k1, k1) | WHERE((a >= k0) & (a <= k1), a))
UNSIGNED_LOOPS(ABOVE, WHERE(a > k0, k1))

#define FLOAT_LOOP(name, cost) name##_f32,
#define INTEGER_LOOPS(name) [POINT_##name] = {name##_u8, name##_u16}

const PointLoops SIMD_TABLE(point_loops) = {
    {EACH_POINT_STEP(FLOAT_LOOP)}, {INTEGER_LOOPS(INVERT), INTEGER_LOOPS(CLIP), INTEGER_LOOPS(ABOVE)}};
