/* Fourier transforms for code that needs to see the frequencies, which those of simd/fourier.h leave out of
 * order. */
#pragma once

#include <stddef.h>

enum { LEAST_PLANE_SIDE = 8 };

/* Complex numbers, row by row. Both sides are powers of two. */
typedef struct {
    int width, height;
    float *real, *imaginary;
} ComplexPlane;

/* The discrete Fourier transform, in place and transposed: the sides change places. Applied to a conjugate,
 * it gives the conjugate of the inverse, unscaled. `spare` has room for one of the two parts. */
void plane_transform(ComplexPlane *plane, float *spare);
