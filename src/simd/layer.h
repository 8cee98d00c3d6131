/* The inner loop of a layer that mixes channels. */
#pragma once

#include <stddef.h>

#include "simd/level.h"

/* Weights lie in blocks of this many output channels, or of what is left of a group:
 * [block][cell][input][output]. */
enum { LAYER_BLOCK = 6 };

typedef struct {
    int groups, inputs, outputs; /* the last two in each group */
    int cells;                   /* of the kernel */
    const float *weights;
    const float *bias; /* by output channel */
} LayerWeights;

/* A cell of the kernel that meets real samples: output x reads samples[channel * pitch + x]. */
typedef struct {
    const float *samples;
    ptrdiff_t cell;
} LayerTap;

typedef struct {
    /* One row of every output channel; that of channel c is out[c * out_step]. */
    void (*mix_row)(void *const *out, ptrdiff_t out_step, int width, const LayerTap *taps, int tap_count,
                    ptrdiff_t pitch, const LayerWeights *layer);
    /* out[x * count + k] = in[k * pitch + x], for `width` outputs. */
    void (*interleave)(float *out, int width, const float *in, ptrdiff_t pitch, int count);
} LayerLoops;

SIMD_FAMILY(LayerLoops, layer_loops)
