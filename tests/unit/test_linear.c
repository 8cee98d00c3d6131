/* kernel, box, gaussian and gabor against their definitions, through every algorithm. */
#include "support/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "support/definitions.h"

static Picture random_kernel(int width, int height, int depth) {
    Picture kernel = picture_new(picture_shape(width, height, depth, 1, SAMPLE_F32));
    for (size_t i = 0; i < picture_count(kernel); i++)
        kernel.values[i] = (float)random_real(-1, 1);
    return kernel;
}

static void check_kernel(Picture picture, Picture kernel, Placing geometry) {
    picture_save("k.tif", kernel);
    const int *a = geometry.anchor, *s = geometry.stride, *d = geometry.dilation;
    const char *pipeline = text_of("kernel k.tif anchor=%dx%dx%d stride=%dx%dx%d dilation=%dx%dx%d edge=%s",
                                   a[0], a[1], a[2], s[0], s[1], s[2], d[0], d[1], d[2], geometry.edge);
    double accuracy = fmax(promised_accuracy(picture, 1), 2e-5 * 40) * picture_magnitude(kernel);
    assert_gives(pipeline, picture, plain_correlation(picture, kernel, geometry), accuracy);
}

static void assert_ran(const char *algorithm) {
    if (!strstr(last_algorithms(), algorithm))
        fail_msg("no '%s' among:\n%s", algorithm, last_algorithms());
}

static void any_geometry(void **state) {
    (void)state;
    for (int round = 0; round < 120; round++) {
        int depth = round % 4 == 0 ? random_int(1, 4) : 1;
        Picture picture = picture_noise(picture_shape(random_int(1, 150), random_int(1, 30),
                                                      depth > 1 ? random_int(1, 6) : 1, random_int(1, 2),
                                                      (SampleType)random_int(0, SAMPLE_S16)));
        Picture kernel = random_kernel(random_int(1, 7), random_int(1, 7), depth);
        Placing geometry = plain_geometry(kernel, random_edge());
        bool fits = true;
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
            int size = shape_length(kernel.shape, axis);
            geometry.anchor[axis] = random_int(0, size - 1);
            geometry.stride[axis] = random_int(0, 1) ? 1 : random_int(2, 5);
            geometry.dilation[axis] = random_int(0, 2) ? 1 : random_int(2, 4);
            fits &= (size - 1) * geometry.dilation[axis] < shape_length(picture.shape, axis);
        }
        geometry.edge = fits && round % 3 == 0 ? "valid" : geometry.edge;
        check_kernel(picture, kernel, geometry);
    }
}

/* Weights may be rounded for bytes. The worst picture for that is white just where they were rounded up,
 * which an impulse shows. */
static void rounded_weights_keep_the_promise(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++) {
        Picture kernel = random_kernel(random_int(2, 7), 2 * random_int(1, 3) + 1, 1);
        int width = kernel.shape.width, height = kernel.shape.height;
        Placing geometry = plain_geometry(kernel, "valid");
        Picture impulse = picture_new(picture_shape(2 * width - 1, 2 * height - 1, 1, 1, SAMPLE_U8));
        *picture_at(impulse, width - 1, height - 1, 0, 0) = 1;
        picture_save("k.tif", kernel);
        for (SimdLevel level = SIMD_GENERIC; level <= simd_best_level(); level++) {
            simd_limit(level);
            Picture used = evaluate("kernel k.tif edge=valid", impulse);
            double up = 0, down = 0;
            for (int i = 0, last = width * height - 1; i <= last; i++) {
                up += fmax(used.values[last - i] - kernel.values[i], 0);
                down += fmax(kernel.values[i] - used.values[last - i], 0);
            }
            assert_true(fmax(up, down) < 1e-5 * picture_magnitude(kernel));
        }
        Shape shape = picture_shape(random_int(width, 150), height + random_int(0, 9), 1, 2, SAMPLE_U8);
        check_kernel(picture_noise(shape), kernel, geometry);
    }
}

static void whole_weights_give_whole_sums(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(131, 14, 1, 1, SAMPLE_U8)), kernel = random_kernel(5, 5, 1);
    for (size_t i = 0; i < picture_count(kernel); i++)
        kernel.values[i] = round(1000 * kernel.values[i]);
    picture_save("k.tif", kernel);
    assert_gives("kernel k.tif", picture,
                 plain_correlation(picture, kernel, plain_geometry(kernel, "reflect")), 0);
}

static void every_row_length(void **state) {
    (void)state;
    for (int taps = 1; taps < 140; taps += taps < 36 ? 1 : 13) {
        Picture picture = picture_noise(picture_shape(random_int(100, 300), 3, 1, 1, random_type()));
        Picture kernel = random_kernel(taps, 1, 1);
        check_kernel(picture, kernel, plain_geometry(kernel, random_edge()));
    }
}

static void wide_strides(void **state) {
    (void)state;
    for (int round = 0; round < 12; round++) {
        Picture picture =
            picture_noise(picture_shape(random_int(200, 1500), random_int(20, 60), 1, 1, random_type()));
        Picture kernel = random_kernel(random_int(3, 40), random_int(3, 20), 1);
        Placing geometry = plain_geometry(kernel, random_edge());
        geometry.stride[AXIS_X] = round % 2 ? 16 : random_int(6, 45);
        geometry.stride[AXIS_Y] = random_int(4, 25);
        check_kernel(picture, kernel, geometry);
    }
}

static void large_kernels_take_the_transform(void **state) {
    (void)state;
    const int sizes[][3] = {{24, 37, 1}, {51, 51, 1}, {70, 19, 1}, {21, 23, 3}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Picture picture = picture_noise(
            picture_shape(random_int(150, 230), random_int(50, 70), sizes[i][2], 1, random_type()));
        Picture kernel = random_kernel(sizes[i][0], sizes[i][1], sizes[i][2]);
        check_kernel(picture, kernel, plain_geometry(kernel, random_edge()));
        assert_ran("FFT");
    }
}

static void the_transform_bears_stride_and_dilation(void **state) {
    (void)state;
    Picture kernel = random_kernel(40, 40, 1);
    Placing geometry = plain_geometry(kernel, "mirror");
    geometry.stride[AXIS_X] = geometry.dilation[AXIS_Y] = 2;
    check_kernel(picture_noise(picture_shape(181, 150, 1, 1, SAMPLE_U8)), kernel, geometry);
    assert_ran("FFT");
}

static void low_rank_kernels_are_found(void **state) {
    (void)state;
    for (int rank = 1; rank <= 2; rank++) {
        Picture kernel = picture_new(picture_shape(13, 11, 1, 1, SAMPLE_F32));
        for (int term = 0; term < rank; term++) {
            Picture factors = random_kernel(13, 2, 1);
            FOR_EACH_SAMPLE (kernel)
                *picture_at(kernel, x, y, z, c) +=
                    round(9 * factors.values[x]) * round(9 * factors.values[13 + y]);
        }
        check_kernel(picture_noise(picture_shape(97, 61, 1, 1, SAMPLE_U8)), kernel,
                     plain_geometry(kernel, "40"));
        assert_ran("direct 1x11");
    }
}

static void nan_and_infinity_stay_in_their_windows(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(260, 130, 1, 1, SAMPLE_F32));
    *picture_at(picture, 70, 60, 0, 0) = NAN;
    *picture_at(picture, 200, 9, 0, 0) = INFINITY;
    *picture_at(picture, 215, 20, 0, 0) = -INFINITY;
    Picture kernel = random_kernel(27, 25, 1);
    check_kernel(picture, kernel, plain_geometry(kernel, "reflect"));
    assert_ran("FFT");
    assert_gives("gaussian 1.5", picture, plain_gaussian(picture, (double[]){1.5, 1.5, 0}, -1, "reflect"),
                 2e-3);
    assert_gives("gaussian 14", picture, plain_gaussian(picture, (double[]){14, 14, 0}, -1, "reflect"), 2e-2);
    assert_ran("resample");
}

static void nan_stays_in_its_windows_through_slices(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(150, 56, 14, 1, SAMPLE_F32)),
            kernel = random_kernel(15, 13, 7);
    *picture_at(picture, 20, 30, 2, 0) = *picture_at(picture, 149, 0, 13, 0) = NAN;
    check_kernel(picture, kernel, plain_geometry(kernel, "mirror"));
    assert_ran("FFT");
}

static void kernel_options(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(33, 21, 1, 1, SAMPLE_U8)),
            wanted = picture_new(picture.shape);
    FOR_EACH_SAMPLE (wanted)
        *picture_at(wanted, x, y, z, c) = 127.5 - 2 *
                                                      (picture_extended(picture, x + 1, y, 0, 0, "reflect") +
                                                       3 * *picture_at(picture, x, y, 0, 0)) /
                                                      4;
    assert_gives("kernel [1 3] flip=yes normalize=yes scale=-2 bias=50%", picture, wanted, 1e-3);
    assert_non_null(strstr(evaluate_failure("kernel [1 -1] normalize=yes", picture), "sum"));
    assert_non_null(strstr(evaluate_failure("kernel [1 1] anchor=2x0", picture), "anchor"));
    assert_non_null(
        strstr(evaluate_failure("box 34 edge=valid", picture), "spans 34 columns, and the image has 33"));
}

static void boxes_count_exactly(void **state) {
    (void)state;
    const int sizes[][3] = {{3, 3, 1},   {241, 2, 1}, {2, 227, 1}, {256, 1, 1},
                            {43, 44, 1}, {4, 5, 3},   {1, 1, 113}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Picture picture = picture_noise(
            picture_shape(random_int(30, 70), random_int(10, 30), sizes[i][2] > 1 ? 5 : 1, 1, SAMPLE_U8));
        Picture ones = picture_new(picture_shape(sizes[i][0], sizes[i][1], sizes[i][2], 1, SAMPLE_F32));
        FOR_EACH_SAMPLE (ones)
            *picture_at(ones, x, y, z, c) = 1;
        Placing geometry = plain_geometry(ones, random_edge());
        geometry.stride[AXIS_X] = geometry.stride[AXIS_Y] = random_int(1, 2);
        assert_gives(text_of("box %dx%dx%d normalize=no stride=%d edge=%s", sizes[i][0], sizes[i][1],
                             sizes[i][2], geometry.stride[AXIS_X], geometry.edge),
                     picture, plain_correlation(picture, ones, geometry), 0);
    }
}

static void boxes_of_many_blocks_count_exactly(void **state) {
    (void)state;
    for (int trial = 0; trial < 6; trial++) {
        Picture picture =
            picture_noise(picture_shape(random_int(1, 20), random_int(60, 150), 1, 2, SAMPLE_U8));
        int width = random_int(25, 28), height = random_int(96, 170);
        Picture ones = picture_new(picture_shape(width, height, 1, 1, SAMPLE_F32));
        FOR_EACH_SAMPLE (ones)
            *picture_at(ones, x, y, z, c) = 1;
        Placing geometry = plain_geometry(ones, random_edge());
        assert_gives(text_of("box %dx%d normalize=no edge=%s", width, height, geometry.edge), picture,
                     plain_correlation(picture, ones, geometry), 0);
    }
}

static void tall_boxes_count_exactly(void **state) {
    (void)state;
    for (int taps = 8; taps < 600; taps += taps / 2) {
        SampleType type = taps > 256 || taps % 2 ? SAMPLE_U8 : SAMPLE_U16;
        Picture picture = picture_noise(picture_shape(random_int(1, 70), random_int(1, 300), 1, 2, type));
        Picture ones = picture_new(picture_shape(1, taps, 1, 1, SAMPLE_F32));
        FOR_EACH_SAMPLE (ones)
            *picture_at(ones, x, y, z, c) = 1;
        Placing geometry = plain_geometry(ones, random_edge());
        assert_gives(text_of("box 1x%d normalize=no edge=%s", taps, geometry.edge), picture,
                     plain_correlation(picture, ones, geometry), 0);
    }
}

static void small_gaussians(void **state) {
    (void)state;
    for (int round = 0; round < 30; round++) {
        double sigma[] = {random_int(1, 59) / 10.0, random_int(0, 59) / 10.0,
                          round % 3 ? 0 : random_int(1, 20) / 10.0};
        Picture picture = picture_noise(
            picture_shape(random_int(1, 200), random_int(1, 40), round % 3 ? 1 : 4, 1, random_type()));
        const char *edge = random_edge();
        assert_gives(text_of("gaussian %gx%gx%g edge=%s", sigma[0], sigma[1], sigma[2], edge), picture,
                     plain_gaussian(picture, sigma, -1, edge), promised_accuracy(picture, 1));
    }
    Picture picture = picture_noise(picture_shape(150, 70, 1, 3, SAMPLE_U8));
    assert_gives("gaussian 8 size=51", picture, plain_gaussian(picture, (double[]){8, 8, 0}, 25, "reflect"),
                 promised_accuracy(picture, 1));
    assert_gives("gaussian 2 axis=y edge=valid", picture,
                 plain_gaussian(picture, (double[]){0, 2, 0}, -1, "valid"), promised_accuracy(picture, 1));
}

/* Hard edges show a coarse grid's error; noise would average it away. */
static void large_gaussians(void **state) {
    (void)state;
    const double sigmas[][3] = {{6, 6, 0},   {6.9, 7, 0}, {9.2, 2, 0},   {3, 11.5, 0},
                                {23, 23, 0}, {50, 37, 0}, {200, 200, 0}, {7, 1, 12}};
    for (size_t i = 0; i < COUNT_OF(sigmas); i++) {
        const double *sigma = sigmas[i];
        Picture picture = picture_new(
            sigma[2] > 0 ? picture_shape(41, 9, 30, 1, SAMPLE_U16)
                         : picture_shape(random_int(100, 170), random_int(60, 90), 1, 1, SAMPLE_U16));
        int period = (int)(sigma[0] * random_real(1, 4));
        FOR_EACH_SAMPLE (picture)
            *picture_at(picture, x, y, z, c) =
                65535 * ((x / period + y / period + z / period + (x > 90)) % 2);
        const char *edge = i == 0 ? "valid" : random_edge();
        assert_gives(text_of("gaussian %gx%gx%g edge=%s", sigma[0], sigma[1], sigma[2], edge), picture,
                     plain_gaussian(picture, sigma, -1, edge), 2e-4 * 65535);
        assert_ran("resample");
    }
}

static void flat_stays_flat(void **state) {
    (void)state;
    const char *pipelines[] = {"gaussian 0.5",   "gaussian 5.9",         "gaussian 13",
                               "gaussian 300",   "gaussian 30 size=201", "box 201",
                               "box disk:30",    "resize 7x5 lanczos",   "resize 333x222 bicubic",
                               "resize 1x1 area"};
    Picture flat = picture_new(picture_shape(301, 203, 1, 1, SAMPLE_U16));
    FOR_EACH_SAMPLE (flat)
        *picture_at(flat, x, y, z, c) = 65534;
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        Picture got = evaluate_with(pipelines[i], flat, (Evaluation){0});
        for (size_t k = 0; k < picture_count(got); k++)
            assert_int_equal(got.values[k], 65534);
    }
}

typedef struct {
    double wavelength, sigma, aspect, phase;
    bool removes_dc;
    const char *edge;
} Gabor;

static Picture gabor_part(Picture picture, Gabor gabor, double degrees, double (*wave)(double)) {
    int radius = (int)ceil(3 * gabor.sigma * fmax(1, 1 / gabor.aspect) - 1e-9);
    Picture kernel = picture_new(picture_shape(2 * radius + 1, 2 * radius + 1, 1, 1, SAMPLE_F32)),
            envelope = picture_new(kernel.shape);
    double angle = degrees * M_PI / 180, sum = 0;
    FOR_EACH_SAMPLE (kernel) {
        double u = (x - radius) * cos(angle) + (y - radius) * sin(angle),
               v = -(x - radius) * sin(angle) + (y - radius) * cos(angle);
        double g = *picture_at(envelope, x, y, z, c) =
            exp(-(u * u + gabor.aspect * gabor.aspect * v * v) / (2 * gabor.sigma * gabor.sigma));
        sum += *picture_at(kernel, x, y, z, c) =
            g * wave(2 * M_PI * u / gabor.wavelength + gabor.phase * M_PI / 180);
    }
    double total = picture_magnitude(envelope);
    for (size_t i = 0; i < picture_count(kernel); i++)
        kernel.values[i] = (kernel.values[i] - gabor.removes_dc * envelope.values[i] * sum / total) / total;
    return plain_correlation(picture, kernel, plain_geometry(kernel, gabor.edge));
}

static void gabor_banks(void **state) {
    (void)state;
    static const char *const parts[] = {"magnitude", "real", "imag"}, *const combines[] = {"max", "mean",
                                                                                           "channels"};
    for (int round = 0; round < 27; round++) {
        int part = round % 3, combine = round / 3 % 3, angles = random_int(1, 6),
            first = round % 2 ? 0 : 15 * random_int(-9, 20);
        Gabor gabor = {0,
                       random_int(8, 22) / 10.0,
                       round < 18 ? 1 : 0.8,
                       10 * random_int(0, 35),
                       random_int(0, 1),
                       random_edge()};
        Picture picture = picture_noise(
            picture_shape(random_int(5, 70), random_int(5, 12), 1, random_int(1, 2), random_type()));
        Shape shape = picture.shape;
        shape.channels *= combine == 2 ? 2 * angles : 1;
        Picture wanted = picture_new(shape);
        for (int k = 0; k < 2 * angles; k++) {
            gabor.wavelength = k < angles ? 4 : 6.5;
            double angle = first + 180.0 * (k % angles) / angles;
            Picture real = gabor_part(picture, gabor, angle, cos),
                    imaginary = gabor_part(picture, gabor, angle, sin);
            for (size_t i = 0; i < picture_count(picture); i++) {
                double value = (double[]){hypot(real.values[i], imaginary.values[i]), real.values[i],
                                          imaginary.values[i]}[part];
                double *to = &wanted.values[combine == 2 ? i * 2 * angles + k : i];
                *to = combine == 1            ? *to + value / (2 * angles)
                      : combine == 0 && k > 0 ? fmax(*to, value)
                                              : value;
            }
        }
        assert_gives(
            text_of(
                "gabor 4,6.5 angle=%d angles=%d sigma=%g aspect=%g phase=%g part=%s combine=%s dc=%s edge=%s",
                first, angles, gabor.sigma, gabor.aspect, gabor.phase, parts[part], combines[combine],
                gabor.removes_dc ? "remove" : "keep", gabor.edge),
            picture, wanted, promised_accuracy(picture, 1));
    }
}

/* Wider than one patch of the bank's loop, and with responses whose squares no float holds. */
static void gabor_magnitudes_at_any_scale(void **state) {
    (void)state;
    static const double factors[] = {1, 1e-30, 1e22};
    Gabor gabor = {5, 1.1, 1, 0, false, "reflect"};
    for (int round = 0; round < 3; round++) {
        Picture picture = picture_noise(picture_shape(random_int(520, 600), 19, 1, 1, SAMPLE_U8));
        Picture wanted = picture_new(picture.shape);
        for (int k = 0; k < 4; k++) {
            Picture real = gabor_part(picture, gabor, 45 * k, cos),
                    imaginary = gabor_part(picture, gabor, 45 * k, sin);
            for (size_t i = 0; i < picture_count(picture); i++)
                wanted.values[i] =
                    fmax(wanted.values[i], factors[round] * hypot(real.values[i], imaginary.values[i]));
        }
        assert_gives(text_of("multiply %g | gabor 5 angles=4 sigma=1.1", factors[round]), picture, wanted,
                     promised_accuracy(picture, factors[round]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(any_geometry),
        PICTURE_TEST(rounded_weights_keep_the_promise),
        PICTURE_TEST(whole_weights_give_whole_sums),
        PICTURE_TEST(every_row_length),
        PICTURE_TEST(wide_strides),
        PICTURE_TEST(large_kernels_take_the_transform),
        PICTURE_TEST(the_transform_bears_stride_and_dilation),
        PICTURE_TEST(low_rank_kernels_are_found),
        PICTURE_TEST(nan_and_infinity_stay_in_their_windows),
        PICTURE_TEST(nan_stays_in_its_windows_through_slices),
        PICTURE_TEST(kernel_options),
        PICTURE_TEST(boxes_count_exactly),
        PICTURE_TEST(boxes_of_many_blocks_count_exactly),
        PICTURE_TEST(tall_boxes_count_exactly),
        PICTURE_TEST(small_gaussians),
        PICTURE_TEST(large_gaussians),
        PICTURE_TEST(flat_stays_flat),
        PICTURE_TEST(gabor_banks),
        PICTURE_TEST(gabor_magnitudes_at_any_scale),
    };
    return RUN_PICTURE_TESTS(tests);
}
