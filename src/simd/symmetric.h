/* Weighted sums for a kernel that equals its mirror image. Mirrored samples are added before they are
 * multiplied, which halves the work on a CPU that adds and multiplies in separate units. */
#pragma once

#include "base/image.h"
#include "simd/level.h"

/* `weights` runs from the centre outwards, and has radius + 1 values. */
typedef void SymmetricLoop(void *const *out, int width, int height, void *const *in, SampleType type,
                           const float *weights, int radius, void *scratch);

/* Both are NULL at a level with too few registers to gain by it. */
typedef struct {
    SymmetricLoop *down_columns; /* takes no scratch */
    SymmetricLoop *along_rows;   /* takes columns_scratch_size() for the input's width */
} SymmetricLoops;

SIMD_FAMILY(SymmetricLoops, symmetric_loops)
