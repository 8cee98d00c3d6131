#include "simd/symmetric.h"

#include "simd/loops/columns.h"
#include "simd/loops/mirrored.h"

#if VECTOR_BYTES >= 32

INLINE void down_block(void *const *out, int width, int count, void *const *centre, const float *weights,
                       int radius, bool is_odd, SampleType type) {
    const ptrdiff_t size = bytes_of(type);
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        Floats sums[BLOCK];
        /* The newest rows come from memory, and are more than the CPU follows by itself. */
        if (x * size % CACHE_LINE == 0) {
            UNROLLED
            for (int i = 0; i < count; i++)
                __builtin_prefetch((const char *)centre[radius + i] + x * size + 3 * CACHE_LINE);
        }
        sum_block(sums, count, (Line){centre, x, .is_odd = is_odd}, weights, radius, true, type);
        UNROLLED
        for (int i = 0; i < count; i++)
            store((float *)out[i] + x, sums[i]);
    }
}

INLINE void down_columns_as(void *const *out, int width, int height, void *const *in, const float *weights,
                            int radius, bool is_odd, SampleType type) {
    /* The last block steps back over rows that are done already, sooner than run short. */
    for (int y = 0; y < height && height >= BLOCK; y += BLOCK) {
        int top = int_min(y, height - BLOCK);
        down_block(out + top, width, BLOCK, in + top + radius, weights, radius, is_odd, type);
    }
    for (int y = 0; y < height && height < BLOCK; y++)
        down_block(out + y, width, 1, in + y + radius, weights, radius, is_odd, type);
}

static void down_columns(void *const *out, int width, int height, void *const *in, SampleType type,
                         Mirrored kernel, void *scratch) {
    (void)scratch;
    if (kernel.is_odd)
        WITH_TYPE(type, down_columns_as, out, width, height, in, kernel.weights, kernel.radius, true);
    else
        WITH_TYPE(type, down_columns_as, out, width, height, in, kernel.weights, kernel.radius, false);
}

INLINE void along_columns(void *const *out, int width, int rows, const Floats *columns, Mirrored kernel,
                          bool is_odd) {
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        Floats square[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i += BLOCK)
            sum_block(square + i, BLOCK, (Line){.vectors = columns + x + i + kernel.radius, .is_odd = is_odd},
                      kernel.weights, kernel.radius, false, SAMPLE_F32);
        store_columns(out, rows, x, square);
    }
}

static void along_rows(void *const *out, int width, int height, void *const *in, SampleType type,
                       Mirrored kernel, void *scratch) {
    Floats *columns = scratch;
    for (int y = 0; y < height; y += LANES) {
        int rows = int_min(LANES, height - y);
        WITH_TYPE(type, columns_of, columns, in + y, rows, width + 2 * kernel.radius);
        if (kernel.is_odd)
            along_columns(out + y, width, rows, columns, kernel, true);
        else
            along_columns(out + y, width, rows, columns, kernel, false);
    }
}

const SymmetricLoops SIMD_TABLE(symmetric_loops) = {down_columns, along_rows};

#else
const SymmetricLoops SIMD_TABLE(symmetric_loops) = {0};
#endif
