/* Loops for masks, streaks of equal samples, and distances. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/image.h"
#include "simd/level.h"

enum { WORD_BITS = 64, COLUMN_BITS = 16 };

/* Where the zeros lie in each column of a strip of COLUMN_BITS rows. */
typedef struct {
    int32_t *within;      /* a bit for each row */
    float *above, *below; /* the nearest rows beyond the strip, or infinities */
} ColumnZeros;

typedef struct {
    int row, column; /* in a table of rows */
    bool is_earlier; /* in reading order */
} Neighbour;

typedef struct {
    /* 1 where a sample is 0, or with `zeros` false where it is neither 0 nor NaN; else 0. */
    void (*mask)(uint8_t *out, const void *in, int count, bool zeros, SampleType type);
    /* A bit for each of exactly `count` samples that is the last of its streak. */
    void (*find_ends)(uint64_t *ends, const void *in, int count, size_t size);
    /* Gives the streaks their values, which lie `step` apart. */
    void (*paint)(float *out, const uint64_t *ends, const uint32_t *values, int step, int count);

    /* Sets `bit` where a sample is 0. */
    void (*note_zeros)(int32_t *within, const void *in, int bit, int count, SampleType type);
    /* The nearest row of zeros on one side of a strip: its neighbour's own, else that beyond the neighbour.
     */
    void (*carry_zeros)(float *out, const int32_t *within, const float *beyond, int top, bool upwards,
                        int count);
    /* The square of the way along the column to the nearest zero, from row `y` of the strip at `top`. */
    void (*column_squares)(float *out, ColumnZeros zeros, int top, int y, float spacing, int count);
    /* The least in[x + k] + (k * spacing)², by trying each k until none can win. `in` has `margin` infinities
     * on each side. False if that was too far, or took more steps than a linear method would. */
    bool (*nearest_by_search)(float *out, const float *in, int margin, float spacing, int count);
    void (*roots)(float *out, const float *in, int count);

    /* The sample where it is above `floor`, over the earlier neighbours and not under the others; else NaN.
     * The first neighbour is the sample itself. With `classes`, in like rows, only those of its class count.
     */
    void (*peaks)(float *out, void *const *rows, void *const *classes, const Neighbour *neighbours,
                  size_t neighbour_count, float floor, int count);
} RegionLoops;

SIMD_FAMILY(RegionLoops, region_loops)

/* Writes where each streak ends, one past its last sample. Returns how many there are. */
static inline int list_ends(int *list, const uint64_t *ends, int count) {
    int found = 0;
    for (int x = 0; x < count; x += WORD_BITS)
        for (uint64_t bits = ends[x / WORD_BITS]; bits; bits &= bits - 1)
            list[found++] = x + __builtin_ctzll(bits) + 1;
    return found;
}
