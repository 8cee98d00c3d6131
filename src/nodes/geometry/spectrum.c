#include "nodes/geometry/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"

typedef float Four __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float))));

static void butterflies(const ComplexPlane *plane, size_t upper, size_t lower, float cosine, float sine) {
    Four *real = (Four *)plane->real, *imaginary = (Four *)plane->imaginary;
    size_t count = (size_t)plane->width / 4;
    for (size_t a = upper * count, b = lower * count; a < (upper + 1) * count; a++, b++) {
        Four real_gap = real[a] - real[b], imaginary_gap = imaginary[a] - imaginary[b];
        real[a] += real[b];
        imaginary[a] += imaginary[b];
        real[b] = real_gap * cosine - imaginary_gap * sine;
        imaginary[b] = real_gap * sine + imaginary_gap * cosine;
    }
}

/* Decimation in frequency, down all columns at once. It leaves the rows in bit-reversed order. */
static void transform_columns(const ComplexPlane *plane) {
    for (size_t half = (size_t)plane->height / 2; half > 0; half /= 2) {
        for (size_t step = 0; step < half; step++) {
            double angle = -M_PI * (double)step / (double)half;
            float cosine = (float)cos(angle), sine = (float)sin(angle);
            for (size_t row = step; row < (size_t)plane->height; row += 2 * half)
                butterflies(plane, row, row + half, cosine, sine);
        }
    }
}

static size_t reversed(size_t index, size_t count) {
    size_t result = 0;
    for (; count > 1; count /= 2, index /= 2)
        result = 2 * result + index % 2;
    return result;
}

static void put_rows_in_order(float *to, const float *from, size_t width, size_t height) {
    for (size_t y = 0; y < height; y++)
        memcpy(to + y * width, from + reversed(y, height) * width, width * sizeof *to);
}

static void transpose(float *to, const float *from, size_t width, size_t height) {
    for (size_t top = 0; top < height; top += LEAST_PLANE_SIDE)
        for (size_t x = 0; x < width; x++)
            for (size_t y = top; y < top + LEAST_PLANE_SIDE; y++)
                to[x * height + y] = from[y * width + x];
}

void plane_transform(ComplexPlane *plane, float *spare) {
    size_t width = (size_t)plane->width, height = (size_t)plane->height;
    float *parts[] = {plane->real, plane->imaginary};
    transform_columns(plane);
    for (int i = 0; i < 2; i++) {
        put_rows_in_order(spare, parts[i], width, height);
        transpose(parts[i], spare, width, height);
    }
    *plane = (ComplexPlane){plane->height, plane->width, plane->real, plane->imaginary};
    transform_columns(plane);
    for (int i = 0; i < 2; i++) {
        put_rows_in_order(spare, parts[i], (size_t)plane->width, (size_t)plane->height);
        memcpy(parts[i], spare, width * height * sizeof *spare);
    }
}
