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

enum { LEAST_TRANSFORM = 32 };

typedef struct {
    int width, height;      /* of the transform: powers of two */
    int block_width;        /* outputs of each of the two blocks; a multiple of 32 */
    int kernel[AXIS_COUNT]; /* the kernel's size */
    int turn;               /* the larger of width and height */
    const float *twiddles;  /* cos and sin of -2 pi i / turn, for each i below `turn` */
    const float *spectra;   /* one plane for each slice of the kernel */
} Fourier;

/* Floats. The padding keeps a transposition's accesses in different cache sets. */
static inline size_t fourier_plane_size(const Fourier *fourier) {
    return 2 * (size_t)fourier->width * ((size_t)fourier->height + 1);
}

static inline size_t fourier_scratch_size(const Fourier *fourier) {
    size_t planes = fourier->kernel[AXIS_Z] > 1 ? 2 : 1;
    return (planes * fourier_plane_size(fourier) + (size_t)2 * 16 * fourier->width) * sizeof(float);
}

typedef struct {
    /* One slice of a kernel, given as rows with the usual slack, in the form that `correlate` needs. */
    void (*spectrum)(float *plane, void *const *rows, const Fourier *fourier, void *scratch);
    /* At most two blocks wide. False if a NaN, a huge sample or an overflow would spoil the result, which is
     * then to be redone.
     */
    bool (*correlate)(void *const *out, int width, int height, void *const *in, ptrdiff_t slice_step,
                      SampleType type, const Fourier *fourier, void *scratch);
} FourierLoops;

SIMD_FAMILY(FourierLoops, fourier_loops)
