/* Running sums of unsigned samples, in whole numbers, so that they never drift. */
#pragma once

#include <stdint.h>

#include "base/image.h"
#include "simd/level.h"

typedef struct {
    /* Adds each column of `row_count` rows. Floats must be whole numbers. */
    void (*add_rows)(int32_t *columns, int count, void *const *rows, int row_count, SampleType type);
    void (*slide)(int32_t *columns, int count, const void *entering, const void *leaving, SampleType type);
    /* out[x] is `weight` times the sum of `size` columns from x on. */
    void (*sum_along)(float *out, int count, const int32_t *columns, int size, float weight);
} RunningLoops;

SIMD_FAMILY(RunningLoops, running_loops)
