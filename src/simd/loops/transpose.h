/* Transposes a square of LANES vectors in registers. */
#pragma once

#include "simd/loops/vector.h"

/* One pattern for each group of four floats, which is what x86 shuffles cheaply. */
#define IN_QUARTER(q, a, b, c, d) 4 * (q) + (a), 4 * (q) + (b), 4 * (q) + (c), 4 * (q) + (d)
#define QUARTER(q) IN_QUARTER(q, 0, 1, 2, 3)
#if VECTOR_BYTES == 64
#define EACH_QUARTER(...)                                                                                    \
    IN_QUARTER(0, __VA_ARGS__), IN_QUARTER(1, __VA_ARGS__), IN_QUARTER(2, __VA_ARGS__),                      \
        IN_QUARTER(3, __VA_ARGS__)
#define EVEN_QUARTERS QUARTER(0), QUARTER(2), QUARTER(4), QUARTER(6)
#define ODD_QUARTERS QUARTER(1), QUARTER(3), QUARTER(5), QUARTER(7)
#elif VECTOR_BYTES == 32
#define EACH_QUARTER(...) IN_QUARTER(0, __VA_ARGS__), IN_QUARTER(1, __VA_ARGS__)
#define EVEN_QUARTERS QUARTER(0), QUARTER(2)
#define ODD_QUARTERS QUARTER(1), QUARTER(3)
#else
#define EACH_QUARTER(...) IN_QUARTER(0, __VA_ARGS__)
#endif

/* Transposes each square of four floats by four. */
INLINE void transpose_quarters(Floats four[4]) {
    Floats a = SHUFFLE(four[0], four[1], EACH_QUARTER(0, LANES, 1, LANES + 1));
    Floats b = SHUFFLE(four[0], four[1], EACH_QUARTER(2, LANES + 2, 3, LANES + 3));
    Floats c = SHUFFLE(four[2], four[3], EACH_QUARTER(0, LANES, 1, LANES + 1));
    Floats d = SHUFFLE(four[2], four[3], EACH_QUARTER(2, LANES + 2, 3, LANES + 3));
    four[0] = SHUFFLE(a, c, EACH_QUARTER(0, 1, LANES, LANES + 1));
    four[1] = SHUFFLE(a, c, EACH_QUARTER(2, 3, LANES + 2, LANES + 3));
    four[2] = SHUFFLE(b, d, EACH_QUARTER(0, 1, LANES, LANES + 1));
    four[3] = SHUFFLE(b, d, EACH_QUARTER(2, 3, LANES + 2, LANES + 3));
}

INLINE void transpose_square(Floats square[LANES]) {
    UNROLLED
    for (int i = 0; i < LANES; i += 4)
        transpose_quarters(square + i);
#ifdef EVEN_QUARTERS
    UNROLLED
    for (int distance = 4; distance <= LANES / 2; distance += 4) {
        UNROLLED
        for (int pair = 0; pair < LANES / 2; pair++) {
            int i = pair / distance * 2 * distance + pair % distance;
            Floats a = square[i], b = square[i + distance];
            square[i] = SHUFFLE(a, b, EVEN_QUARTERS);
            square[i + distance] = SHUFFLE(a, b, ODD_QUARTERS);
        }
    }
#endif
}
