/* Work along rows, done down columns. LANES rows are transposed, so that a vector holds one column of them
 * and a step along the row is a step to the next vector, with no unaligned load. */
#pragma once

#include "base/sizes.h"
#include "simd/loops/transpose.h"

INLINE void store_vectors(float *out, const Floats *vectors, int count) {
    UNROLLED
    for (int v = 0; v < count; v++)
        store(out + v * LANES, vectors[v]);
}

/* Fills whole squares. With fewer than LANES rows, the last one is repeated. */
INLINE void columns_of(Floats *columns, void *const *in, int rows, int width, SampleType type) {
    const void *from[LANES];
    for (int i = 0; i < LANES; i++)
        from[i] = in[int_min(i, rows - 1)];
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        Floats square[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++)
            square[i] = load_samples(from[i], x, type);
        transpose_square(square);
        store_vectors((float *)(columns + x), square, LANES);
    }
}

INLINE void store_columns(void *const *out, int rows, ptrdiff_t x, Floats square[LANES]) {
    transpose_square(square);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        if (i < rows)
            store((float *)out[i] + x, square[i]);
}
