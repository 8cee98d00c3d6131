#include "formats/tiff/predictor.h"

#include <stdint.h>
#include <string.h>

#include "formats/tiff/tags.h"

/* Wider vectors cannot shift their bytes all the way along. */
enum { WIDTH = 16 };
typedef uint8_t Vector __attribute__((vector_size(WIDTH)));
typedef uint16_t Vector16 __attribute__((vector_size(WIDTH)));
typedef uint32_t Vector32 __attribute__((vector_size(WIDTH)));
typedef uint64_t Vector64 __attribute__((vector_size(WIDTH)));

#define SPECIALISED static inline __attribute__((always_inline))

/* Defines the operation on vectors whose lanes are `unit` bytes wide. */
#define LANEWISE(name, operator)                                                                             \
    SPECIALISED Vector name(Vector a, Vector b, size_t unit) {                                               \
        switch (unit) {                                                                                      \
        case 1:                                                                                              \
            return a operator b;                                                                             \
        case 2:                                                                                              \
            return (Vector)((Vector16)a operator(Vector16) b);                                               \
        case 4:                                                                                              \
            return (Vector)((Vector32)a operator(Vector32) b);                                               \
        default:                                                                                             \
            return (Vector)((Vector64)a operator(Vector64) b);                                               \
        }                                                                                                    \
    }

LANEWISE(plus, +)
LANEWISE(minus, -)

SPECIALISED Vector load(const unsigned char *from, size_t size) {
    Vector vector = {0};
    memcpy(&vector, from, size);
    return vector;
}

/* From the right, so that what is subtracted is still unchanged. */
SPECIALISED size_t subtract_steps(unsigned char *row, size_t end, size_t unit, size_t stride, size_t step) {
    for (; end >= stride + step; end -= step) {
        unsigned char *at = row + end - step;
        Vector difference = minus(load(at, step), load(at - stride, step), unit);
        memcpy(at, &difference, step);
    }
    return end;
}

SPECIALISED void subtract_left(unsigned char *row, size_t size, size_t unit, size_t stride) {
    subtract_steps(row, subtract_steps(row, size, unit, stride, WIDTH), unit, stride, unit);
}

void tiff_subtract_left(unsigned char *row, size_t size, size_t unit, size_t stride) {
    if (unit == 1)
        subtract_left(row, size, 1, stride);
    else if (unit == 2)
        subtract_left(row, size, 2, stride);
    else
        subtract_left(row, size, unit, stride);
}

SPECIALISED size_t add_steps(const unsigned char *from, unsigned char *to, size_t at, size_t size,
                             size_t unit, size_t stride, size_t step) {
    for (; at + step <= size; at += step) {
        Vector sum = plus(load(from + at, step), load(to + at - stride, step), unit);
        memcpy(to + at, &sum, step);
    }
    return at;
}

/* The WIDTH bytes from `first` on, of two vectors laid end to end. Clang needs `first` as a literal. */
#define EIGHT_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3, (i) + 4, (i) + 5, (i) + 6, (i) + 7
#ifdef __clang__
#define BYTES_FROM(first, a, b) __builtin_shufflevector(a, b, EIGHT_FROM(first), EIGHT_FROM((first) + 8))
#else
#define BYTES_FROM(first, a, b) __builtin_shuffle(a, b, (Vector){EIGHT_FROM(first), EIGHT_FROM((first) + 8)})
#endif
#define MOVED_UP(vector, bytes) BYTES_FROM((bytes) < WIDTH ? WIDTH - (bytes) : 0, (Vector){0}, vector)
#define MOVED_DOWN(vector, bytes) BYTES_FROM(bytes, vector, (Vector){0})

/* Sums all the pixels that a vector holds at once, by adding copies that are moved 1, 2, 4 and 8 pixels up.
 * The last sum of each vector joins the first pixel of the next. Returns how many bytes are done. */
#define ADD_SMALL_PIXELS(stride)                                                                             \
    SPECIALISED size_t add_pixels_of_##stride(const unsigned char *from, unsigned char *to, size_t size,     \
                                              size_t unit) {                                                 \
        size_t at = 0;                                                                                       \
        for (Vector sums = {0}; at + WIDTH <= size; at += WIDTH - WIDTH % (stride)) {                        \
            Vector last = MOVED_DOWN(MOVED_UP(sums, WIDTH % (stride)), WIDTH - (stride));                    \
            sums = plus(load(from + at, WIDTH), last, unit);                                                 \
            sums = plus(sums, MOVED_UP(sums, stride), unit);                                                 \
            sums = plus(sums, MOVED_UP(sums, 2 * (stride)), unit);                                           \
            sums = plus(sums, MOVED_UP(sums, 4 * (stride)), unit);                                           \
            sums = plus(sums, MOVED_UP(sums, 8 * (stride)), unit);                                           \
            memcpy(to + at, &sums, WIDTH);                                                                   \
        }                                                                                                    \
        return at;                                                                                           \
    }

ADD_SMALL_PIXELS(1)
ADD_SMALL_PIXELS(2)
ADD_SMALL_PIXELS(3)

SPECIALISED void add_left(const unsigned char *from, unsigned char *to, size_t size, size_t unit,
                          size_t stride) {
    size_t at = 0;
    if (stride == 1 && size >= WIDTH) {
        at = add_pixels_of_1(from, to, size, 1);
    } else if (stride == 2 && size >= WIDTH) {
        at = add_pixels_of_2(from, to, size, unit);
    } else if (stride == 3 && size >= WIDTH) {
        at = add_pixels_of_3(from, to, size, 1);
    } else if (stride <= WIDTH && size >= WIDTH) {
        /* The sum stays in a register. Its lanes past the pixel are waste, which the next step overwrites. */
#pragma GCC unroll 4
        for (Vector sum = {0}; at + WIDTH <= size; at += stride) {
            sum = plus(sum, load(from + at, WIDTH), unit);
            memcpy(to + at, &sum, WIDTH);
        }
    } else {
        memcpy(to, from, stride);
        at = add_steps(from, to, stride, size, unit, stride, WIDTH);
    }
    add_steps(from, to, at, size, unit, stride, unit);
}

void tiff_add_left(const unsigned char *from, unsigned char *to, size_t size, size_t unit, size_t stride) {
    if (unit == 1)
        add_left(from, to, size, 1, stride);
    else if (unit == 2)
        add_left(from, to, size, 2, stride);
    else
        add_left(from, to, size, unit, stride);
}

/* The row holds all the samples' highest bytes, then all the next, as differences. */
void tiff_restore_floats(unsigned char *from, unsigned char *to, size_t size, size_t unit, size_t stride) {
    size_t count = size / unit;
    tiff_add_left(from, to, size, 1, stride / unit);
    memcpy(from, to, size);
    for (size_t byte = 0; byte < unit; byte++) {
        const unsigned char *plane = from + (HOST_IS_BIG_ENDIAN ? byte : unit - 1 - byte) * count;
        for (size_t i = 0; i < count; i++)
            to[i * unit + byte] = plane[i];
    }
}
