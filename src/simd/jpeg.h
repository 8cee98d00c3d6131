/* JPEG's YCbCr on planes. Conversion and resampling round exactly as libjpeg does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "simd/level.h"

enum { BASIS_SHIFT = 9, MOST_BLOCK_SAMPLES = 64 };

/* How the first coefficients of a block, in zigzag order, become `width` by `height` samples. */
typedef struct {
    int width, height;
    int pairs;      /* of coefficients */
    int32_t offset; /* this and the weights are in units of 2^-BASIS_SHIFT */
    int16_t weights[18][MOST_BLOCK_SAMPLES][2];
} BlockBasis;

typedef struct {
    void (*to_rgb)(uint8_t *const rgb[3], const uint8_t *const ycc[3], int count);
    /* Doubles `count` samples across, weighing the rows 3 to 1. Both have their edges repeated at -1 and at
     * `count`. `bias` rounds the even outputs, and `odd_bias` the others, in sixteenths. */
    void (*upsample)(uint8_t *out, const uint8_t *near, const uint8_t *far, int count, int bias,
                     int odd_bias);
    void (*from_rgb)(uint8_t *const ycc[3], const uint8_t *const rgb[3], int count);
    /* Two rows to two of luma, and one of chroma that is half as wide. */
    void (*from_rgb_halved)(uint8_t *const luma[2], uint8_t *const chroma[2], const uint8_t *const rgb[6],
                            int count);
    /* Exactly `count` blocks, `step` coefficients apart, to samples that lie `out_step` apart. */
    void (*expand_blocks)(uint8_t *out, size_t stride, int out_step, const int16_t *blocks, int step,
                          int count, const BlockBasis *basis);
} JpegLoops;

SIMD_FAMILY(JpegLoops, jpeg_loops)
