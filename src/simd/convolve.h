/* Loops for weighted sums. Each sample's terms are added in one order, whatever the tile. */
#pragma once

#include <stddef.h>

#include "base/image.h"
#include "simd/level.h"

/* A float sum of more terms drifts enough to move a flat 16-bit image, so it is taken in parts. */
enum { LONGEST_PLAIN_SUM = 160 };

/* out[y][x] = the sum of weights[slice][column][tap] *
 *             in[slice * slice_step + y * row_step + tap * tap_step][x + column_offsets[column]] */
typedef struct {
    const float *weights;
    int slices, columns, taps;
    ptrdiff_t slice_step, row_step, tap_step;
    const int *column_offsets;
} Taps;

/* Output i is the sum, over inputs first[i] to last[i], of the input times weights[i * pitch + its place]. */
typedef struct {
    const int *first, *last;
    const float *weights;
    int pitch;
} Resampling;

typedef struct {
    void (*window)(void *const *out, int width, int height, void *const *in, SampleType type,
                   const Taps *taps);
    /* out[x] = the sum of weights[tap] * in[x + tap], on each of `height` rows. */
    void (*along_rows)(void *const *out, int width, int height, void *const *in, const float *weights,
                       int taps);
    /* out[x] = the sum of weights[tap] * in[tap * step][x] */
    void (*across_rows)(float *out, int width, void *const *in, ptrdiff_t step, SampleType type,
                        const float *weights, int taps);
    /* Given out[0], makes each later row the sum of `taps` rows of `in` from its own on. */
    void (*slide_down)(void *const *out, int width, int height, void *const *in, SampleType type, int taps);
    /* Makes outputs `start` to `start + width` of each row. The rows of `in` start at first[start]. */
    void (*resample_rows)(void *const *out, int start, int width, int height, void *const *in,
                          SampleType type, const Resampling *table, void *scratch);
    /* Makes outputs `index` and `index + 1` from the rows that start at first[index], reading each once.
     * The second's inputs must start within the first's, and end no earlier. */
    void (*resample_pair)(void *const *out, int index, int width, void *const *in, SampleType type,
                          const Resampling *table);
} ConvolveLoops;

/* For loops that transpose their rows. */
static inline size_t columns_scratch_size(int in_width) {
    return ((size_t)in_width + 32) * 16 * sizeof(float);
}

SIMD_FAMILY(ConvolveLoops, convolve_loops)
