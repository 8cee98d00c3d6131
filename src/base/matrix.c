#include "base/matrix.h"

#include <math.h>
#include <stddef.h>

Matrix matrix_product(Matrix left, Matrix right) {
    Matrix product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                product.m[row][column] += left.m[row][i] * right.m[i][column];
    return product;
}

/* The transposed cofactors, over the determinant. */
bool matrix_invert(Matrix matrix, Matrix *inverse) {
    double(*m)[3] = matrix.m, determinant = 0;
    for (int i = 0; i < 3; i++) {
        for (int k = 0; k < 3; k++)
            inverse->m[k][i] = m[(i + 1) % 3][(k + 1) % 3] * m[(i + 2) % 3][(k + 2) % 3] -
                               m[(i + 1) % 3][(k + 2) % 3] * m[(i + 2) % 3][(k + 1) % 3];
        determinant += m[i][0] * inverse->m[0][i];
    }
    /* An affine map's last cofactor is its determinant but for rounding, and dividing by it leaves exactly 1.
     */
    double scale = m[2][0] == 0 && m[2][1] == 0 && m[2][2] == 1 ? inverse->m[2][2] : determinant;
    if (!isnormal(determinant) || !isnormal(scale))
        return false;
    for (int i = 0; i < 9; i++)
        inverse->m[i / 3][i % 3] /= scale;
    return true;
}

/* Twice the area of the triangle, with a sign. */
static double turn_of(const double *a, const double *b, const double *c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

bool three_points_are_on_a_line(const double *points, int count) {
    for (size_t i = 0; i < (size_t)count; i++) {
        const double *a = points + 2 * i, *b = points + 2 * ((i + 1) % count),
                     *c = points + 2 * ((i + 2) % count);
        if (!(fabs(turn_of(a, b, c)) >
              1e-9 * hypot(b[0] - a[0], b[1] - a[1]) * hypot(c[0] - a[0], c[1] - a[1])))
            return true;
    }
    return false;
}

/* Its columns are the first three points, as (x, y, 1). A fourth is their sum, once each is weighted by its
 * share in that one. */
static Matrix frame_of(const double *points, int count) {
    Matrix frame;
    for (size_t i = 0; i < 3; i++) {
        const double *next = points + 2 * ((i + 1) % 3), *last = points + 2 * ((i + 2) % 3);
        double share =
            count == 3 ? 1 : turn_of(points + 6, next, last) / turn_of(points, points + 2, points + 4);
        frame.m[0][i] = share * points[2 * i];
        frame.m[1][i] = share * points[2 * i + 1];
        frame.m[2][i] = share;
    }
    return frame;
}

Matrix matrix_through_points(const double *from, const double *to, int count) {
    Matrix inverse = {0};
    matrix_invert(frame_of(from, count), &inverse);
    Matrix map = matrix_product(frame_of(to, count), inverse);
    /* Rounding must not make a perspective of an affine map. */
    double *last = map.m[2];
    if (count == 3 || fabs(last[0]) + fabs(last[1]) < 1e-14 * fabs(last[2]))
        last[0] = last[1] = 0;
    return map;
}
