#include "simd/fourier.h"

#include "base/limits.h"
#include "base/sizes.h"
#include "simd/loops/transpose.h"

/* LANES complex numbers. A plane is a row of strips, each LANES columns wide and contiguous. */
typedef struct {
    Floats re, im;
} Complex;

INLINE Complex sum(Complex a, Complex b) {
    return (Complex){a.re + b.re, a.im + b.im};
}

INLINE Complex difference(Complex a, Complex b) {
    return (Complex){a.re - b.re, a.im - b.im};
}

INLINE Complex product(Complex a, Complex b) {
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE Complex conjugate_product(Complex a, Complex b) {
    return (Complex){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

INLINE Complex twiddle(const float *twiddles, ptrdiff_t index) {
    return (Complex){splat(twiddles[2 * index]), splat(twiddles[2 * index + 1])};
}

/* The transform of four points, or its inverse. */
INLINE void four_points(Complex p[4], bool inverse) {
    Complex even = sum(p[0], p[2]), odd = sum(p[1], p[3]);
    Complex a = difference(p[0], p[2]), b = difference(p[1], p[3]);
    p[0] = sum(even, odd);
    p[2] = difference(even, odd);
    p[inverse ? 3 : 1] = (Complex){a.re + b.im, a.im - b.re};
    p[inverse ? 1 : 3] = (Complex){a.re - b.im, a.im + b.re};
}

INLINE void butterfly(Complex *at, ptrdiff_t gap, const float *twiddles, ptrdiff_t angle, bool turns,
                      bool inverse) {
    Complex p[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        p[i] = turns && inverse && i ? conjugate_product(at[i * gap], twiddle(twiddles, i * angle))
                                     : at[i * gap];
    four_points(p, inverse);
    UNROLLED
    for (int i = 0; i < 4; i++)
        at[i * gap] = turns && !inverse && i ? product(p[i], twiddle(twiddles, i * angle)) : p[i];
}

INLINE void pass(Complex *strip, ptrdiff_t length, const float *twiddles, ptrdiff_t angle_step,
                 bool inverse) {
    butterfly(strip, length / 4, twiddles, 0, false, inverse);
    for (ptrdiff_t i = 1; i < length / 4; i++)
        butterfly(strip + i, length / 4, twiddles, i * angle_step, true, inverse);
}

/* Eight or sixteen points: short enough to stay in registers between their two passes. */
INLINE void short_transform(Complex *strip, int length, const float *twiddles, ptrdiff_t angle_step,
                            bool inverse) {
    Complex p[16];
    UNROLLED
    for (int i = 0; i < length; i++)
        p[i] = strip[i];
    UNROLLED
    for (int round = 0; round < 2; round++) {
        UNROLLED
        for (int i = 0; i < 4; i++) {
            if (round == inverse && i < length / 4) {
                butterfly(p + i, length / 4, twiddles, i * angle_step, i > 0, inverse);
            } else if (round != inverse && length == 16) {
                four_points(p + 4 * i, inverse);
            } else if (round != inverse) {
                Complex first = p[2 * i];
                p[2 * i] = sum(first, p[2 * i + 1]);
                p[2 * i + 1] = difference(first, p[2 * i + 1]);
            }
        }
    }
    UNROLLED
    for (int i = 0; i < length; i++)
        strip[i] = p[i];
}

/* Depth first, so that all but the first passes work within L1. */
static void forward(Complex *strip, int length, const float *twiddles, ptrdiff_t angle_step) {
    if (length == 16) {
        short_transform(strip, 16, twiddles, angle_step, false);
    } else if (length == 8) {
        short_transform(strip, 8, twiddles, angle_step, false);
    } else {
        pass(strip, length, twiddles, angle_step, false);
        for (int i = 0; i < 4; i++)
            forward(strip + i * (length / 4), length / 4, twiddles, 4 * angle_step);
    }
}

static void backward(Complex *strip, int length, const float *twiddles, ptrdiff_t angle_step) {
    if (length == 16) {
        short_transform(strip, 16, twiddles, angle_step, true);
    } else if (length == 8) {
        short_transform(strip, 8, twiddles, angle_step, true);
    } else {
        for (int i = 0; i < 4; i++)
            backward(strip + i * (length / 4), length / 4, twiddles, 4 * angle_step);
        pass(strip, length, twiddles, angle_step, true);
    }
}

INLINE Complex *column_strip(Complex *plane, const Fourier *fourier, int x) {
    return plane + (size_t)(x / LANES) * (fourier->height + 1);
}

INLINE Floats load_masked(const void *row, int x, int width, SampleType type) {
    return x < width ? (Floats)((Ints)load_samples(row, x, type) & (lane_numbers() < width - x)) : splat(0);
}

INLINE void load_strip(Complex *strip, void *const *in, int x, int shift, int width, int height,
                       SampleType type) {
    for (int y = 0; y < height; y++)
        strip[y] = (Complex){load_masked(in[y], x, width, type), load_masked(in[y], x + shift, width, type)};
}

/* The imaginary part comes from `shift` columns further on; zeros stand for what lies beyond the input. */
static void transform_columns(Complex *plane, void *const *in, int shift, int width, int height,
                              SampleType type, const Fourier *fourier) {
    for (int x = 0; x < fourier->width; x += LANES) {
        Complex *strip = column_strip(plane, fourier, x);
        WITH_TYPE(type, load_strip, strip, in, x, shift, width, height);
        memset(strip + height, 0, (size_t)(fourier->height - height) * sizeof *strip);
        forward(strip, fourier->height, fourier->twiddles, fourier->turn / fourier->height);
    }
}

INLINE void transpose_part(Floats *to, const Floats *from) {
    Floats square[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++)
        square[i] = from[2 * i];
    transpose_square(square);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        to[2 * i] = square[i];
}

static void transpose_complex(Complex *to, const Complex *from) {
    transpose_part((Floats *)to, (const Floats *)from);
    transpose_part((Floats *)to + 1, (const Floats *)from + 1);
}

static void transform_rows(Complex *rows, Complex *plane, int y, const Fourier *fourier) {
    for (int x = 0; x < fourier->width; x += LANES)
        transpose_complex(rows + x, column_strip(plane, fourier, x) + y);
    forward(rows, fourier->width, fourier->twiddles, fourier->turn / fourier->width);
}

static void spectrum(float *plane, void *const *rows, const Fourier *fourier, void *scratch) {
    int width = fourier->kernel[AXIS_X];
    transform_columns(scratch, rows, width, width, fourier->kernel[AXIS_Y], SAMPLE_F32, fourier);
    for (int y = 0; y < fourier->height; y += LANES)
        transform_rows((Complex *)plane + (size_t)(y / LANES) * fourier->width, scratch, y, fourier);
}

/* Transforms along x, multiplies, and adds to `totals`; the last slice goes back into `plane` instead. */
static void filter_rows(Complex *plane, Complex *rows, Complex *totals, int slice, const Fourier *fourier) {
    const int width = fourier->width;
    const Complex *kernel = (const Complex *)(fourier->spectra + slice * fourier_plane_size(fourier));
    bool last = slice == fourier->kernel[AXIS_Z] - 1;
    for (int y = 0; y < fourier->height; y += LANES, kernel += width, totals += width) {
        transform_rows(rows, plane, y, fourier);
        Complex *to = last ? rows : totals;
        for (int x = 0; x < width; x++) {
            Complex term = conjugate_product(rows[x], kernel[x]);
            to[x] = slice > 0 ? sum(term, totals[x]) : term;
        }
        if (!last)
            continue;
        backward(rows, width, fourier->twiddles, fourier->turn / width);
        for (int x = 0; x < fourier->block_width; x += LANES)
            transpose_complex(column_strip(plane, fourier, x) + y, rows + x);
    }
}

static bool is_moderate(void *const *in, int width, int height) {
    Ints beyond = {0};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += LANES)
            beyond |= ~(absolute(load_masked(in[y], x, width, SAMPLE_F32)) <= LARGEST_MODERATE);
    return !any_lane(beyond);
}

static bool correlate(void *const *out, int width, int height, void *const *in, ptrdiff_t slice_step,
                      SampleType type, const Fourier *fourier, void *scratch) {
    const int shift = fourier->block_width;
    Complex *rows = scratch, *plane = rows + fourier->width;
    Complex *totals = column_strip(plane, fourier, fourier->width);
    for (int slice = 0; slice < fourier->kernel[AXIS_Z]; slice++) {
        if (type == SAMPLE_F32 && !is_moderate(in + slice * slice_step, width + fourier->kernel[AXIS_X] - 1,
                                               height + fourier->kernel[AXIS_Y] - 1))
            return false;
        transform_columns(plane, in + slice * slice_step, shift, width + fourier->kernel[AXIS_X] - 1,
                          height + fourier->kernel[AXIS_Y] - 1, type, fourier);
        filter_rows(plane, rows, totals, slice, fourier);
    }
    Floats zero_if_finite = {0};
    for (int x = 0; x < int_min(shift, width); x += LANES) {
        Complex *strip = column_strip(plane, fourier, x);
        backward(strip, fourier->height, fourier->twiddles, fourier->turn / fourier->height);
        for (int y = 0; y < height; y++) {
            zero_if_finite += (strip[y].re + strip[y].im) * 0;
            store((float *)out[y] + x, strip[y].re);
            if (x + shift < width)
                store((float *)out[y] + x + shift, strip[y].im);
        }
    }
    return !any_lane(is_nan(zero_if_finite));
}

const FourierLoops SIMD_TABLE(fourier_loops) = {spectrum, correlate};
