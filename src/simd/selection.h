/* Rank filters for small windows: a vector of outputs at a time, from one input row a cell. */
#pragma once

#include <stdint.h>

#include "base/image.h"
#include "simd/level.h"

#define EACH_NETWORK(X) X(3) X(5) X(9) X(13) X(17) X(21) X(25) X(29) X(37) X(49)

enum { LARGEST_NETWORK = 49, MOST_BISECTED = 2047, WIDEST_VECTOR = 64 };

/* Floats are ranked by keys: signed integers in the same order, with every NaN above infinity. Apart from
 * NaN, the mapping is its own inverse. */
static inline uint32_t float_of_key(uint32_t key) {
    return key >> 31 ? key ^ INT32_MAX : key;
}

typedef struct {
    void (*float_keys)(void *keys, const float *in, int width);
    /* out[x] = the median of in[0][x] to in[count - 1][x], for a count in EACH_NETWORK. Floats come as keys.
     */
    void (*network)(void *out, const void *const *in, int count, int width, SampleType type);
    /* The same for any rank of up to MOST_BISECTED integers. `scratch` holds `count` vectors. */
    void (*bisect)(void *out, const void *const *in, int count, int rank, int width, SampleType type,
                   void *scratch);
} SelectionLoops;

SIMD_FAMILY(SelectionLoops, selection_loops)
