/* Correlation of one tile through the Fourier transform.
 *
 * A real kernel treats the real and imaginary parts of a signal alike, so one complex transform filters two
 * neighbouring blocks. Transforms run down columns, a vector of them at a time, and frequencies stay in the
 * order that the butterflies leave them, since a product does not care. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/image.h"
#include "simd/level.h"

/* A side is a power of two, or three times one. */
enum { LEAST_TRANSFORM = 32, LEAST_DEEP_TRANSFORM = 8 };

typedef struct {
    int width, height, depth; /* of the transform, which is 1 deep for a flat kernel */
    int block_width;          /* outputs of each of the two blocks; a multiple of 32 */
    int block_depth;          /* slices that it gives */
    int kernel[AXIS_COUNT];   /* the kernel's size */
    int turn;                 /* a multiple of every side */
    const float *twiddles;    /* cos and sin of -2 pi i / turn, for each i below `turn` */
    const float *spectrum;
} Fourier;

/* Floats. The padding keeps a transposition's accesses in different cache sets. */
static inline size_t fourier_plane_size(const Fourier *fourier) {
    return 2 * (size_t)fourier->width * ((size_t)fourier->height + 1);
}

static inline int fourier_input_depth(const Fourier *fourier) {
    return fourier->block_depth + fourier->kernel[AXIS_Z] - 1;
}

/* For each slice, a plane and a vector of rows; then one line through the slices. */
static inline size_t fourier_scratch_size(const Fourier *fourier) {
    size_t slice = fourier_plane_size(fourier) + (size_t)2 * 16 * (fourier->width + 1);
    return (slice * fourier_input_depth(fourier) + (size_t)2 * 16 * fourier->depth) * sizeof(float);
}

/* Rows of samples, slice after slice. */
typedef struct {
    void *const *rows;
    ptrdiff_t slice_step;
} Slices;

typedef enum {
    FOURIER_DONE,
    FOURIER_SKIPPED_NAN, /* as zeros */
    FOURIER_SPOILT,      /* by an infinity, a huge sample or an overflow, so it is to be redone */
} FourierOutcome;

typedef struct {
    /* A kernel, as rows with the usual slack, in the form that `correlate` needs. */
    void (*spectrum)(float *spectrum, Slices kernel, const Fourier *fourier, void *scratch);
    /* At most two blocks wide. */
    FourierOutcome (*correlate)(Slices out, int width, int height, Slices in, SampleType type,
                                const Fourier *fourier, void *scratch);
    bool (*has_nan)(const float *samples, int count);
} FourierLoops;

SIMD_FAMILY(FourierLoops, fourier_loops)
