/* Symmetric sums, which add each two mirrored samples before they multiply. */
#pragma once

#include "simd/loops/vector.h"

enum { BLOCK = VECTOR_REGISTERS / 4 };

/* Inputs are either rows, at column `x`, or consecutive vectors. */
typedef struct {
    void *const *rows;
    ptrdiff_t x;
    const Floats *vectors;
    bool is_odd; /* each weight before the centre is the negative of its mirror image */
} Line;

INLINE Floats line_at(Line line, ptrdiff_t i, bool in_rows, SampleType type) {
    return in_register(in_rows ? load_samples(line.rows[i], line.x, type) : line.vectors[i]);
}

/* The sums centred on inputs 0 to count - 1. Two windows of `count` inputs slide apart from there, one load
 * each a tap; unrolling makes their sliding a mere change of names. */
INLINE void sum_block(Floats *sums, int count, Line line, const float *weights, ptrdiff_t radius,
                      bool in_rows, SampleType type) {
    Floats before[BLOCK], after[BLOCK];
    UNROLLED
    for (int i = 0; i < count; i++) {
        before[i] = after[i] = line_at(line, i, in_rows, type);
        sums[i] = in_register(weights[0] * before[i]);
    }
    for (ptrdiff_t done = 0;; done += count) {
        UNROLLED
        for (int k = 1; k <= count; k++) {
            if (done + k > radius)
                return;
            before[count - k] = line_at(line, -done - k, in_rows, type);
            after[k - 1] = line_at(line, count - 1 + done + k, in_rows, type);
            UNROLLED
            for (int i = 0; i < count; i++) {
                Floats near = before[(i - k + count) % count], far = after[(i + k) % count];
                sums[i] += weights[done + k] * (line.is_odd ? far - near : near + far);
            }
        }
    }
}
