/* The inner loop of a layer that mixes channels. */
#pragma once

#include <stdbool.h>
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

/* Winograd's method turns the 4x4 inputs of a square of 2x2 outputs into as many points. */
enum { POINTS_A_SIDE = 4, POINTS = POINTS_A_SIDE * POINTS_A_SIDE };

typedef struct {
    /* One row of every output channel; that of channel c is out[c * out_step]. */
    void (*mix_row)(void *const *out, ptrdiff_t out_step, int width, const LayerTap *taps, int tap_count,
                    ptrdiff_t pitch, const LayerWeights *layer);
    /* out[x * count + k] = in[k * pitch + x], for `width` outputs. */
    void (*interleave)(float *out, int width, const float *in, ptrdiff_t pitch, int count);
    /* For the squares of `width` outputs from column `x` on. A row of squares for each point, `pitch` apart,
     * comes from four rows of `in`, and gives two of `out`. Gathering returns whether all its outputs are
     * finite. */
    void (*spread_squares)(float *points, ptrdiff_t pitch, void *const *in, int x, int width);
    bool (*gather_squares)(void *const *out, int x, int width, const float *points, ptrdiff_t pitch);
} LayerLoops;

SIMD_FAMILY(LayerLoops, layer_loops)
