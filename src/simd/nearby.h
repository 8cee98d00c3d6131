/* Resampling along rows of integers, where four neighbouring outputs start near each other. One
 * load and one shuffle then fetch a tap for all four. */
#pragma once

#include <stddef.h>

#include "simd/level.h"

/* The spread is in bytes. It leaves two of the 16 that are loaded for the last output: a word, or two taps of
 * bytes. */
enum { NEARBY_OUTPUTS = 4, NEARBY_SPREAD = 14, MOST_NEARBY_TAPS = 8, NEARBY_ROWS = 4 };

/* By output, and with twice NEARBY_OUTPUTS spare ones. An output with fewer taps has weights of 0, which
 * change no sum of integers. */
typedef struct {
    const int *first;
    const float *weights; /* for one tap after another, `pitch` apart */
    ptrdiff_t pitch;
    int taps;
} NearbyTaps;

typedef struct {
    /* Outputs from `index` on, in NEARBY_ROWS rows. Those of `in` start at the input `origin`, and a sample
     * has `size` bytes. NULL at a level that has no such shuffle. */
    void (*resample)(void *const *out, int width, void *const *in, int origin, int size,
                     const NearbyTaps *taps, int index);
} NearbyLoops;

SIMD_FAMILY(NearbyLoops, nearby_loops)
