/* The thinning of Canny's edges. */
#pragma once

#include <stdint.h>

#include "simd/level.h"

enum { NO_EDGE, WEAK_EDGE, STRONG_EDGE };

typedef struct {
    /* Grades the pixels whose gradient is longer than its neighbours' along its own direction. The three rows
     * of `lengths` start one column to the left. */
    void (*thin)(uint8_t *out, void *const *lengths, const float *across, const float *down, int count,
                 float low, float high);
} CrestLoops;

SIMD_FAMILY(CrestLoops, crest_loops)
