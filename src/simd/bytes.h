/* Loops from bytes to bytes. The weighted sums work in 16-bit whole numbers, and nodes/bytes bounds their
 * error. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "simd/level.h"

enum { LONGEST_FLAT_RADIUS = 10 }; /* more terms in one sum would lose too many bits */
enum { RING_DISTANCES = 4, MOST_RINGS = 10, LONGEST_BLUR_RADIUS = RING_DISTANCES * MOST_RINGS - 1 };

/* A symmetric blur along one axis. Each term is the mean of the two samples at one distance from the centre,
 * with 8 bits after the point, times a weight with 16. Only the product's upper 16 bits are kept.
 *
 * Past LONGEST_FLAT_RADIUS, the distances form rings, which are taken from the outermost in. Each gives the
 * weighted mean of its own terms and of all beyond it. So every sum uses all its bits, and what the outer
 * ones lose counts for little. The outermost ring is filled up with weights of 0, whose samples are read. */
typedef struct {
    uint16_t weights[LONGEST_BLUR_RADIUS + 1];
    uint16_t beyond[MOST_RINGS]; /* a ring's weight for the mean of those outside it */
    int radius;                  /* at least 1 */
    uint16_t bias;               /* along a row: makes up for the bits that both passes cut off, on average */
} BlurPass;

enum { BLURRED_ROWS = 4 };

/* The result is the sample, plus weight * 2^(shift - 15) times its excess over the blur. */
typedef struct {
    int16_t weight;
    int shift;
} Sharpening;

/* Weights for resampling: `pairs` pairs for each output, with 1 as 2^bits. */
typedef struct {
    const int *first;
    const int16_t (*weights)[2];
    int pairs, bits;
} ByteTaps;

/* The same for gray rows, where one load and one shuffle fetch a pair of taps for GRAY_NEIGHBOURS outputs. So
 * their first taps may be at most GRAY_SPREAD apart. */
enum { GRAY_NEIGHBOURS = 4, GRAY_SPREAD = 6, SPARE_GRAY_OUTPUTS = 16 };

typedef struct {
    ByteTaps taps;   /* with the first pair of every output, then the second, and so on */
    ptrdiff_t pitch; /* the outputs, and the spare ones */
} GrayTaps;

/* Resampling keeps this many bits after the point between its passes, which leaves room for overshoot. */
enum { RESAMPLED_BITS = 6, RESAMPLED_ROWS = 4 };

/* All are NULL at a level that gains nothing by them. Counts are of bytes, unless they say pixels. */
typedef struct {
    /* BLURRED_ROWS rows of sums, `pitch` apart, with 8 bits after the point. `rows` points at the first one's
     * centre. */
    void (*blur_down)(uint16_t *sums, ptrdiff_t pitch, int count, void *const *rows, const BlurPass *pass);
    /* `sums` and `samples` point at the first centre, and a pixel has `step` of them. Without `sharpening`,
     * `samples` is not read. */
    void (*blur_along)(uint8_t *out, int count, const uint16_t *sums, int step, const BlurPass *pass,
                       const Sharpening *sharpening, const uint8_t *samples);
    /* Output `index`, from its first `row_count` rows. */
    void (*resample_down)(int16_t *sums, int count, void *const *rows, int row_count, const ByteTaps *taps,
                          int index);
    /* Outputs from `index` on, in RESAMPLED_ROWS rows of pixels of three channels. `sums` are `pitch` apart,
     * and start at the input `origin`. */
    void (*resample_along)(void *const *out, int pixels, const int16_t *sums, ptrdiff_t pitch, int origin,
                           const ByteTaps *taps, int index);
    void (*resample_gray)(void *const *out, int pixels, const int16_t *sums, ptrdiff_t pitch, int origin,
                          const GrayTaps *taps, int index);
    int longest_blur_radius; /* at which they beat floats */
} ByteLoops;

SIMD_FAMILY(ByteLoops, byte_loops)
