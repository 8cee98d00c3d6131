/* Loops that leave samples out. */
#pragma once

#include "base/shape.h"
#include "simd/level.h"

typedef struct {
    /* `level` where `cover` is 0, and else `in`. All three have `type`, which is unsigned. */
    void (*uncover)(void *out, const void *in, const void *cover, int count, int level, SampleType type);
    /* The same for the colours of packed RGBA, whose own alpha is the cover. */
    void (*uncover_packed)(void *out, const void *in, int count, int level);
    /* Where `affected` is not 0, replaces out[x] by the value at index min(n - 1, floor(n * share)) among the
     * n numbers of cells[0][x], cells[1][x], ..., or by NaN if there is none. */
    void (*rank_present)(float *out, const float *const *cells, int cell_count, const float *affected,
                         double share, int count);
    /* out = colours * alphas * scale, from unsigned samples. */
    void (*weigh)(float *out, const void *colours, const void *alphas, int count, float scale,
                  SampleType type);
} MissingLoops;

SIMD_FAMILY(MissingLoops, missing_loops)
