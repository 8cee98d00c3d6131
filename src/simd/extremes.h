/* The loops behind all morphology. */
#pragma once

#include <stddef.h>

#include "base/image.h"
#include "simd/level.h"

/* out[x] = the least, or greatest, of in[0][x] to in[count - 1][x], skipping NaN. `out` may be one of them.
 */
typedef void ExtremeLoop(void *out, const void *const *in, int count, int width);

enum { NESTED_ROWS = 4 };

/* The extremes down the columns, within each of `count` rising `radii` of NESTED_ROWS neighbouring rows.
 * `centres` points at the first of those. The lines of `out` are `stride` bytes apart, by radius and then by
 * row. */
typedef void NestLoop(char *out, size_t stride, void *const *centres, const int *radii, int count, int width);

typedef struct {
    ExtremeLoop *least[SAMPLE_F32 + 1], *greatest[SAMPLE_F32 + 1];
    NestLoop *nest_least[SAMPLE_F32 + 1], *nest_greatest[SAMPLE_F32 + 1];
} ExtremeLoops;

SIMD_FAMILY(ExtremeLoops, extreme_loops)
