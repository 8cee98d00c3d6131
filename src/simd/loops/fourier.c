/* A fast Fourier transform of radix 4, in place. The way there is by decimation in frequency (Gentleman and
 * Sande, 1966), which leaves the frequencies in digit-reversed order. The way back is by decimation in time
 * (Cooley and Tukey, 1965), which starts from that order. So nothing is ever reordered. A length
 * of three times a power of two takes one pass of radix 3 besides.
 *
 * Each lane is a transform of its own, down one column, so no butterfly crosses lanes. To go along rows,
 * squares of the plane are transposed first. */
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

INLINE void three_points(Complex p[3], bool inverse) {
    const float sine = 0.8660254037844386F; /* of a third of a turn */
    Complex both = sum(p[1], p[2]), apart = difference(p[1], p[2]);
    Complex middle = {p[0].re - 0.5F * both.re, p[0].im - 0.5F * both.im};
    p[0] = sum(p[0], both);
    p[inverse ? 2 : 1] = (Complex){middle.re + sine * apart.im, middle.im - sine * apart.re};
    p[inverse ? 1 : 2] = (Complex){middle.re - sine * apart.im, middle.im + sine * apart.re};
}

/* Of `radix` points that lie `gap` apart. If it `turns`, the twiddles come after the sums on the way there,
 * and their conjugates before them on the way back. */
INLINE void butterfly(Complex *at, int radix, ptrdiff_t gap, const float *twiddles, ptrdiff_t angle,
                      bool turns, bool inverse) {
    Complex p[4];
    UNROLLED
    for (int i = 0; i < radix; i++)
        p[i] = turns && inverse && i ? conjugate_product(at[i * gap], twiddle(twiddles, i * angle))
                                     : at[i * gap];
    if (radix == 3)
        three_points(p, inverse);
    else
        four_points(p, inverse);
    UNROLLED
    for (int i = 0; i < radix; i++)
        at[i * gap] = turns && !inverse && i ? product(p[i], twiddle(twiddles, i * angle)) : p[i];
}

INLINE void pass(Complex *strip, int radix, ptrdiff_t length, const float *twiddles, ptrdiff_t angle_step,
                 bool inverse) {
    butterfly(strip, radix, length / radix, twiddles, 0, false, inverse);
    for (ptrdiff_t i = 1; i < length / radix; i++)
        butterfly(strip + i, radix, length / radix, twiddles, i * angle_step, true, inverse);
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
                butterfly(p + i, 4, length / 4, twiddles, i * angle_step, i > 0, inverse);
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
    } else if (length % 3 == 0) {
        pass(strip, 3, length, twiddles, angle_step, false);
        for (int i = 0; i < 3; i++)
            forward(strip + i * (length / 3), length / 3, twiddles, 3 * angle_step);
    } else {
        pass(strip, 4, length, twiddles, angle_step, false);
        for (int i = 0; i < 4; i++)
            forward(strip + i * (length / 4), length / 4, twiddles, 4 * angle_step);
    }
}

static void backward(Complex *strip, int length, const float *twiddles, ptrdiff_t angle_step) {
    if (length == 16) {
        short_transform(strip, 16, twiddles, angle_step, true);
    } else if (length == 8) {
        short_transform(strip, 8, twiddles, angle_step, true);
    } else if (length % 3 == 0) {
        for (int i = 0; i < 3; i++)
            backward(strip + i * (length / 3), length / 3, twiddles, 3 * angle_step);
        pass(strip, 3, length, twiddles, angle_step, true);
    } else {
        for (int i = 0; i < 4; i++)
            backward(strip + i * (length / 4), length / 4, twiddles, 4 * angle_step);
        pass(strip, 4, length, twiddles, angle_step, true);
    }
}

INLINE Complex *column_strip(Complex *plane, const Fourier *fourier, int x) {
    return plane + (size_t)(x / LANES) * (fourier->height + 1);
}

INLINE Floats load_masked(const void *row, int x, int width, SampleType type) {
    return x < width ? (Floats)((Ints)load_samples(row, x, type) & (lane_numbers() < width - x)) : splat(0);
}

INLINE Floats load_number(const void *row, int x, int width, SampleType type) {
    Floats samples = load_masked(row, x, width, type);
    return type == SAMPLE_F32 ? without_nan(samples) : samples;
}

INLINE void load_strip(Complex *strip, void *const *in, int x, int shift, int width, int height,
                       SampleType type) {
    for (int y = 0; y < height; y++)
        strip[y] = (Complex){load_number(in[y], x, width, type), load_number(in[y], x + shift, width, type)};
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

/* The scratch, as fourier_scratch_size() lays it out. */
typedef struct {
    Complex *line, *rows, *planes;
    size_t rows_step, plane_step;
} Cube;

static Cube cube_in(void *scratch, const Fourier *fourier) {
    Cube cube = {scratch, (Complex *)scratch + fourier->depth, .rows_step = (size_t)fourier->width + 1,
                 .plane_step = fourier_plane_size(fourier) / 2 / LANES};
    cube.planes = cube.rows + cube.rows_step * fourier_input_depth(fourier);
    return cube;
}

static void transform_line(Complex *line, const Cube *cube, int x, int slices, const Fourier *fourier) {
    for (int z = 0; z < slices; z++)
        line[z] = cube->rows[z * cube->rows_step + x];
    memset(line + slices, 0, (size_t)(fourier->depth - slices) * sizeof *line);
    if (fourier->depth > 1)
        forward(line, fourier->depth, fourier->twiddles, fourier->turn / fourier->depth);
}

static void spectrum(float *to, Slices kernel, const Fourier *fourier, void *scratch) {
    Cube cube = cube_in(scratch, fourier);
    const int *size = fourier->kernel;
    Complex *line = (Complex *)to;
    for (int z = 0; z < size[AXIS_Z]; z++)
        transform_columns(cube.planes + z * cube.plane_step, kernel.rows + z * kernel.slice_step,
                          size[AXIS_X], size[AXIS_X], size[AXIS_Y], SAMPLE_F32, fourier);
    for (int y = 0; y < fourier->height; y += LANES) {
        for (int z = 0; z < size[AXIS_Z]; z++)
            transform_rows(cube.rows + z * cube.rows_step, cube.planes + z * cube.plane_step, y, fourier);
        for (int x = 0; x < fourier->width; x++, line += fourier->depth)
            transform_line(line, &cube, x, size[AXIS_Z], fourier);
    }
}

INLINE void fetch_quarter(const Complex *line, int depth, size_t quarter) {
    size_t bytes = depth * sizeof *line / 4;
    for (size_t at = quarter * bytes; at < (quarter + 1) * bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)line + at, 0, 2);
}

/* Multiplying by the conjugate of the kernel's spectrum gives a correlation, not a convolution. */
static void filter_lines(const Cube *cube, const Complex *kernel, const Fourier *fourier) {
    const int depth = fourier->depth;
    for (int x = 0; x < fourier->width; x++, kernel += depth) {
        /* The spectrum is larger than the caches. The CPU takes only so many fetches at once, so those for
         * the next line are spread between the steps. */
        fetch_quarter(kernel + depth, depth, 0);
        transform_line(cube->line, cube, x, fourier_input_depth(fourier), fourier);
        fetch_quarter(kernel + depth, depth, 1);
        for (int z = 0; z < depth; z++)
            cube->line[z] = conjugate_product(cube->line[z], kernel[z]);
        fetch_quarter(kernel + depth, depth, 2);
        backward(cube->line, depth, fourier->twiddles, fourier->turn / depth);
        fetch_quarter(kernel + depth, depth, 3);
        for (int z = 0; z < fourier->block_depth; z++)
            cube->rows[z * cube->rows_step + x] = cube->line[z];
    }
}

/* A vector of rows at a time goes along x and z, and back, while it is in the cache. */
static void filter_rows(const Cube *cube, const Fourier *fourier) {
    const int width = fourier->width;
    const Complex *kernel = (const Complex *)fourier->spectrum;
    for (int y = 0; y < fourier->height; y += LANES, kernel += (size_t)width * fourier->depth) {
        for (int z = 0; z < fourier_input_depth(fourier); z++)
            transform_rows(cube->rows + z * cube->rows_step, cube->planes + z * cube->plane_step, y, fourier);
        if (fourier->depth > 1)
            filter_lines(cube, kernel, fourier);
        else
            for (int x = 0; x < width; x++)
                cube->rows[x] = conjugate_product(cube->rows[x], kernel[x]);
        for (int z = 0; z < fourier->block_depth; z++) {
            Complex *rows = cube->rows + z * cube->rows_step;
            backward(rows, width, fourier->twiddles, fourier->turn / width);
            for (int x = 0; x < fourier->block_width; x += LANES)
                transpose_complex(column_strip(cube->planes + z * cube->plane_step, fourier, x) + y,
                                  rows + x);
        }
    }
}

static FourierOutcome inspect(void *const *in, int width, int height) {
    Ints huge = {0}, nan = {0};
    for (int y = 0; y < height; y++) {
        /* A tile's rows are too short for the CPU to fetch ahead by itself. */
        const float *later = in[int_min(y + 2, height - 1)];
        for (int x = 0; x < width; x += LANES) {
            __builtin_prefetch(later + x, 0, 2);
            Floats samples = load_masked(in[y], x, width, SAMPLE_F32);
            huge |= absolute(samples) > LARGEST_MODERATE;
            nan |= is_nan(samples);
        }
    }
    if (any_lane(huge))
        return FOURIER_SPOILT;
    return any_lane(nan) ? FOURIER_SKIPPED_NAN : FOURIER_DONE;
}

/* The real parts are the left block, and the imaginary ones the right. False if a sum has overflowed. */
static bool restore_columns(void *const *out, int width, int height, Complex *plane, const Fourier *fourier) {
    const int shift = fourier->block_width;
    Floats zero_if_finite = {0};
    for (int x = 0; x < int_min(shift, width); x += LANES) {
        Complex *strip = column_strip(plane, fourier, x);
        backward(strip, fourier->height, fourier->twiddles, fourier->turn / fourier->height);
        for (int y = 0; y < height; y++) {
            /* An infinity or a NaN times zero is NaN. */
            zero_if_finite += (strip[y].re + strip[y].im) * 0;
            store((float *)out[y] + x, strip[y].re);
            if (x + shift < width)
                store((float *)out[y] + x + shift, strip[y].im);
        }
    }
    return !any_lane(is_nan(zero_if_finite));
}

static FourierOutcome correlate(Slices out, int width, int height, Slices in, SampleType type,
                                const Fourier *fourier, void *scratch) {
    Cube cube = cube_in(scratch, fourier);
    int in_width = width + fourier->kernel[AXIS_X] - 1, in_height = height + fourier->kernel[AXIS_Y] - 1;
    FourierOutcome outcome = FOURIER_DONE;
    for (int z = 0; z < fourier_input_depth(fourier); z++) {
        void *const *rows = in.rows + z * in.slice_step;
        if (type == SAMPLE_F32 &&
            (outcome = int_max(outcome, inspect(rows, in_width, in_height))) == FOURIER_SPOILT)
            return outcome;
        transform_columns(cube.planes + z * cube.plane_step, rows, fourier->block_width, in_width, in_height,
                          type, fourier);
    }
    filter_rows(&cube, fourier);
    for (int z = 0; z < fourier->block_depth; z++)
        if (!restore_columns(out.rows + z * out.slice_step, width, height, cube.planes + z * cube.plane_step,
                             fourier))
            return FOURIER_SPOILT;
    return outcome;
}

static bool has_nan(const float *samples, int count) {
    return inspect((void *[]){(void *)samples}, count, 1) == FOURIER_SKIPPED_NAN;
}

const FourierLoops SIMD_TABLE(fourier_loops) = {spectrum, correlate, has_nan};
