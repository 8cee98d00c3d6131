/* Defines a PointLoop from an expression in the vectors `a`, `b`, `c`, `d`, `e` and the constants `k`. */
#pragma once

#include "simd/loops/vector.h"
#include "simd/point.h"

#define POINT_LOOP(name, inputs, expression)                                                                 \
    static void name(float *out, const float *const *in, int count, const float *constants) {                \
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
