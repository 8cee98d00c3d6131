/* Matrices of three rows and three columns. */
#pragma once

#include <stdbool.h>

typedef struct {
    double m[3][3];
} Matrix;

Matrix matrix_product(Matrix left, Matrix right);
/* False if it has no inverse. An affine map's inverse has exactly 0 0 1 for its last row. */
bool matrix_invert(Matrix matrix, Matrix *inverse);

/* The projective map that takes `count` points, 3 or 4, to as many others; with three it is affine. Each
 * point is an x and a y. No three of either list may lie on a line. */
Matrix matrix_through_points(const double *from, const double *to, int count);
bool three_points_are_on_a_line(const double *points, int count);
