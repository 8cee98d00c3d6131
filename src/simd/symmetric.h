/* Weighted sums for a kernel that equals its mirror image, or the negative of that. Mirrored samples are
 * combined before they are multiplied, which halves the work on a CPU that adds and multiplies in separate
 * units. */
#pragma once

#include "base/image.h"
#include "simd/level.h"

typedef struct {
    const float *weights; /* from the centre to the last; there are radius + 1 */
    int radius;
    bool is_odd; /* those before the centre are their negatives */
} Mirrored;

typedef void SymmetricLoop(void *const *out, int width, int height, void *const *in, SampleType type,
                           Mirrored kernel, void *scratch);

/* Both are NULL at a level with too few registers to gain by it. */
typedef struct {
    SymmetricLoop *down_columns; /* takes no scratch */
    SymmetricLoop *along_rows;   /* takes columns_scratch_size() for the input's width */
} SymmetricLoops;

SIMD_FAMILY(SymmetricLoops, symmetric_loops)
