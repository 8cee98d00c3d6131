/* The magnitudes of an image's responses to many separable complex kernels, combined into one plane. */
#pragma once

#include "base/image.h"
#include "base/sizes.h"
#include "simd/level.h"

enum { WAVE_PATCH_WIDTH = 512 };

/* The product of cos + i sin down the columns and cos + i sin along the rows. Each is given from the centre
 * to the last tap, and a sine is NULL if it is zero throughout. */
typedef struct {
    const float *down[2], *along[2];
    float share_of_level; /* that is taken from the real part */
    bool has_mirror;      /* the kernel with its sine along the rows negated is in the bank too */
} Wave;

typedef struct {
    const Wave *waves;
    int count, radius;
    bool adds;   /* the magnitudes, sooner than keep the largest */
    float scale; /* a power of two, by which a response's square neither overflows nor vanishes */
} WaveBank;

typedef struct {
    /* `levels` is NULL, or has a row of floats for each output row. */
    void (*magnitudes)(void *const *out, int width, int height, void *const *in, SampleType type,
                       void *const *levels, const WaveBank *bank, void *scratch);
} WaveLoops;

static inline int wave_patch_length(int radius) {
    return round_up(WAVE_PATCH_WIDTH + 2 * radius, 16);
}

/* Four planes of 16 rows, and the input's rows. */
static inline size_t waves_scratch_size(int radius) {
    return (size_t)wave_patch_length(radius) * (5 * 16 + 2 * (size_t)radius) * sizeof(float);
}

SIMD_FAMILY(WaveLoops, wave_loops)
