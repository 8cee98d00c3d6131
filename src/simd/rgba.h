/* Means of packed RGBA bytes, in which colour is weighted by alpha. Faint pixels need more than 16 bits, so
 * a pixel's sums are four floats or whole numbers: of each colour times alpha, and of alpha. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "simd/convolve.h"

enum { RGBA_ROWS = 4 }; /* that are summed at once */

/* Symmetric along each axis. The weights run outwards from the centre. */
typedef struct {
    const float *down, *along;
    int down_radius, along_radius;
    /* Unless it is 0, the result is an unsharp mask of this amount. All pixels that are not clear then weigh
     * alike, and alpha stays. */
    float sharpening;
} RgbaBlur;

/* Numbers in a row of sums for that many pixels. It is an odd count of cache lines, against set conflicts. */
static inline size_t rgba_pitch(int pixels) {
    return 4 * (((size_t)pixels + 15) / 8 * 8 + 4);
}

/* The sums down the columns of a tile, and four columns of its input. */
static inline size_t rgba_blur_scratch(const RgbaBlur *blur, int width, int height) {
    size_t rows = (size_t)height + RGBA_ROWS, columns = 16 * (rows + 2 * (size_t)blur->down_radius);
    return (rows * rgba_pitch(width + 2 * blur->along_radius) + columns) * sizeof(float);
}

/* All are NULL at a level that gains nothing by them. */
typedef struct {
    void (*blur)(void *const *out, int width, int height, void *const *in, const RgbaBlur *blur,
                 void *scratch);
    /* Each colour times alpha, and then alpha. */
    void (*weigh)(uint16_t *out, const uint8_t *in, int pixels);
    /* Outputs from `index` on, in RGBA_ROWS rows. `sums` are `pitch` apart, and start at the input `origin`.
     */
    void (*resample_along)(void *const *out, int pixels, const float *sums, ptrdiff_t pitch, int origin,
                           const Resampling *table, int index);
    /* Adds one weighted row to `columns`, and takes another away unless that is NULL. */
    void (*slide)(int32_t *columns, int pixels, const uint8_t *entering, const uint8_t *leaving);
    /* The means of `size` columns each, which hold `area` pixels together. */
    void (*box_along)(uint8_t *out, int pixels, const int32_t *columns, int size, float area);
} RgbaLoops;

SIMD_FAMILY(RgbaLoops, rgba_loops)
