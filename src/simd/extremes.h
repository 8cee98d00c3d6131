/* The one loop behind all morphology. */
#pragma once

#include "base/image.h"
#include "simd/level.h"

/* out[x] = the least, or greatest, of in[0][x] to in[count - 1][x], skipping NaN. `out` may be one of them.
 */
typedef void ExtremeLoop(void *out, const void *const *in, int count, int width);

typedef struct {
    ExtremeLoop *least[SAMPLE_F32 + 1], *greatest[SAMPLE_F32 + 1];
} ExtremeLoops;

SIMD_FAMILY(ExtremeLoops, extreme_loops)
