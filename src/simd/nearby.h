/* Resampling along rows of integers, where four neighbouring outputs start within 16 bytes of each other. One
 * load and one shuffle then fetch a tap for all four. */
#pragma once

#include <stdint.h>

#include "simd/level.h"

enum { NEARBY_OUTPUTS = 4, NEARBY_BYTES = 16, MOST_NEARBY_TAPS = 8 };

/* For twice NEARBY_OUTPUTS outputs. */
typedef struct {
    /* For each output, where its first tap's bytes lie among its four's; 0x80 fills up to 32 bits. */
    uint8_t picks[2 * NEARBY_OUTPUTS][4];
    float weights[MOST_NEARBY_TAPS][2 * NEARBY_OUTPUTS];
    int starts[8]; /* in bytes, of the two fours; the rest keeps the next bundle aligned */
} NearbyBundle;

typedef struct {
    /* A sample has `size` bytes. NULL at a level that has no such shuffle. */
    void (*resample)(float *out, const void *in, int size, const NearbyBundle *bundles, int count, int taps);
} NearbyLoops;

SIMD_FAMILY(NearbyLoops, nearby_loops)
