#include "simd/symmetric.h"

#include "simd/loops/columns.h"

#if VECTOR_BYTES >= 32

enum { BLOCK = VECTOR_REGISTERS / 4 };

/* Inputs are either rows, at column `x`, or consecutive vectors. */
typedef struct {
    void *const *rows;
    ptrdiff_t x;
    const Floats *vectors;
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
            for (int i = 0; i < count; i++)
                sums[i] += weights[done + k] * (before[(i - k + count) % count] + after[(i + k) % count]);
        }
    }
}

INLINE void down_block(void *const *out, int width, int count, void *const *centre, const float *weights,
                       int radius, SampleType type) {
    const ptrdiff_t size = bytes_of(type);
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        Floats sums[BLOCK];
        /* The newest rows come from memory, and are more than the CPU follows by itself. */
        if (x * size % CACHE_LINE == 0) {
            UNROLLED
            for (int i = 0; i < count; i++)
                __builtin_prefetch((const char *)centre[radius + i] + x * size + 3 * CACHE_LINE);
        }
        sum_block(sums, count, (Line){centre, x}, weights, radius, true, type);
        UNROLLED
        for (int i = 0; i < count; i++)
            store((float *)out[i] + x, sums[i]);
    }
}

INLINE void down_columns_as(void *const *out, int width, int height, void *const *in, const float *weights,
                            int radius, SampleType type) {
    /* The last block steps back over rows that are done already, sooner than run short. */
    for (int y = 0; y < height && height >= BLOCK; y += BLOCK) {
        int top = int_min(y, height - BLOCK);
        down_block(out + top, width, BLOCK, in + top + radius, weights, radius, type);
    }
    for (int y = 0; y < height && height < BLOCK; y++)
        down_block(out + y, width, 1, in + y + radius, weights, radius, type);
}

static void down_columns(void *const *out, int width, int height, void *const *in, SampleType type,
                         const float *weights, int radius, void *scratch) {
    (void)scratch;
    WITH_TYPE(type, down_columns_as, out, width, height, in, weights, radius);
}

static void along_rows(void *const *out, int width, int height, void *const *in, SampleType type,
                       const float *weights, int radius, void *scratch) {
    Floats *columns = scratch;
    for (int y = 0; y < height; y += LANES) {
        int rows = int_min(LANES, height - y);
        WITH_TYPE(type, columns_of, columns, in + y, rows, width + 2 * radius);
        for (ptrdiff_t x = 0; x < width; x += LANES) {
            Floats square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i += BLOCK)
                sum_block(square + i, BLOCK, (Line){.vectors = columns + x + i + radius}, weights, radius,
                          false, SAMPLE_F32);
            store_columns(out + y, rows, x, square);
        }
    }
}

const SymmetricLoops SIMD_TABLE(symmetric_loops) = {down_columns, along_rows};

#else
const SymmetricLoops SIMD_TABLE(symmetric_loops) = {0};
#endif
