/* TIFF's predictors, on one row of `size` bytes. `unit` is a sample's bytes, and `stride` a pixel's. */
#pragma once

#include <stddef.h>

/* Takes from each sample the one a pixel to its left, in place. `unit` is 1, 2, 4 or 8. */
void tiff_subtract_left(unsigned char *row, size_t size, size_t unit, size_t stride);
/* The reverse. The rows do not overlap. */
void tiff_add_left(const unsigned char *from, unsigned char *to, size_t size, size_t unit, size_t stride);
/* Undoes the floating-point predictor, altering `from`, and gives native-endian samples. */
void tiff_restore_floats(unsigned char *from, unsigned char *to, size_t size, size_t unit, size_t stride);
