#include "simd/symmetric.h"

#include "simd/loops/columns.h"
#include "simd/loops/mirrored.h"

#if VECTOR_BYTES >= 32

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
