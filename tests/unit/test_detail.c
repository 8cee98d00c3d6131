/* unsharp, sobel, laplacian, canny, deconvolve and the adaptive thresholds against their definitions. */
#include "support/evaluate.h"

#include <math.h>

#include "simd/level.h"
#include "support/definitions.h"
#include "support/mapping.h"

static Picture correlated(Picture in, const double weights[9], const char *edge) {
    DEFINE_PICTURE(kernel, picture_shape(3, 3, 1, 1, SAMPLE_F32), weights[3 * y + x]);
    return plain_correlation(in, kernel, plain_geometry(kernel, edge));
}

static const double sobel_x[] = {-1, 0, 1, -2, 0, 2, -1, 0, 1}, sobel_y[] = {-1, -2, -1, 0, 0, 0, 1, 2, 1};

static void derivatives(void **state) {
    (void)state;
    for (int round = 0; round < 12; round++) {
        Picture in = odd_noise(2, (SampleType)(round % 4));
        const char *edge = round % 5 ? random_edge() : "valid";
        Picture across = correlated(in, sobel_x, edge), down = correlated(in, sobel_y, edge);
        DEFINE_PICTURE(length, across.shape, hypot(HERE(across), HERE(down)));
        double accuracy = promised_accuracy(in, 8);
        assert_gives(text_of("sobel part=x edge=%s", edge), in, across, accuracy);
        assert_gives(text_of("sobel part=y edge=%s", edge), in, down, accuracy);
        assert_gives(text_of("sobel edge=%s", edge), in, length, accuracy);
        assert_gives(text_of("laplacian edge=%s", edge), in,
                     correlated(in, (double[]){0, 1, 0, 1, -4, 1, 0, 1, 0}, edge), accuracy);
    }
}

static void derivatives_keep_alpha(void **state) {
    (void)state;
    Picture noise = odd_noise(2, SAMPLE_U8);
    DEFINE_PICTURE(in, noise.shape, fmax(HERE(noise), 1)); /* no pixel is wholly clear */
    Picture across = correlated(in, sobel_x, "valid");
    in.has_alpha = true;
    DEFINE_PICTURE(wanted, across.shape, c == 1 ? *picture_at(in, x + 1, y + 1, z, c) : HERE(across));
    assert_gives("sobel part=x edge=valid", in, wanted, 0);
    assert_gives("sobel part=x edge=valid alpha=channel", in, across, 0);
    assert_refused("laplacian alpha=weighted", in, "sum to 0");
}

static void unsharp(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        Picture in = odd_noise(2, type);
        const char *edge = random_edge();
        double accuracy = promised_accuracy(in, 5);
        Picture flat = plain_gaussian(in, (double[]){1.5, 1.5, 0}, -1, edge),
                deep = plain_gaussian(in, (double[]){1, 0.5, 0.7}, -1, edge);
        ASSERT_MAPS(text_of("unsharp 1.5 amount=2 edge=%s", edge), in, 3 * HERE(in) - 2 * HERE(flat),
                    accuracy);
        ASSERT_MAPS(text_of("unsharp 1x0.5x0.7 edge=%s", edge), in, 2 * HERE(in) - HERE(deep), accuracy);
        Picture inner = plain_gaussian(in, (double[]){0.5, 0.5, 0}, -1, "valid");
        DEFINE_PICTURE(wanted, inner.shape, 2 * *picture_at(in, x + 2, y + 2, z, c) - HERE(inner));
        assert_gives("unsharp 0.5 edge=valid", in, wanted, accuracy);
    }
    assert_refused("unsharp 0x1", odd_noise(1, SAMPLE_U8), "ImageMagick");
}

static double plain_otsu(Picture in, int first_page, int pages) {
    size_t count = picture_count(in) / shape_pages(in.shape) * pages;
    const double *values = picture_at(in, 0, 0, first_page, 0);
    double best = -1, level = 0;
    for (size_t i = 0; i < count; i++) {
        double members[2] = {0}, sums[2] = {0};
        for (size_t k = 0; k < count; k++) {
            members[values[k] > values[i]] += !isnan(values[k]);
            sums[values[k] > values[i]] += isnan(values[k]) ? 0 : values[k];
        }
        double variance = members[0] * members[1] * pow(sums[0] / members[0] - sums[1] / members[1], 2);
        level = variance > best ? values[i] : level;
        best = fmax(best, variance);
    }
    return level;
}

static void otsu(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        double white = sample_white(type), unit = type == SAMPLE_F32 ? -0.125 : type == SAMPLE_U8 ? 1 : 100;
        DEFINE_PICTURE(in, picture_shape(37, 19, 2, 1, type),
                       unit * (random_int(0, 70) + (random_int(0, 2) ? 0 : 60) + 50 * z));
        in.values[0] = type == SAMPLE_F32 ? NAN : in.values[0];
        double each[] = {plain_otsu(in, 0, 1), plain_otsu(in, 1, 1)}, all = plain_otsu(in, 0, 2);
        ASSERT_MAPS("threshold otsu", in, HERE(in) > each[z] ? white : 0, 0);
        ASSERT_MAPS("add 0.25 | threshold otsu", in, HERE(in) > each[z] ? white : 0, 0);
        ASSERT_MAPS("threshold otsu pages=all", in, HERE(in) > all ? white : 0, 0);
    }
    DEFINE_PICTURE(blank, picture_shape(5, 3, 2, 1, SAMPLE_U8), z ? 250 : 3);
    ASSERT_MAPS("threshold otsu", blank, 255 * z, 0);
}

static void sauvola(void **state) {
    (void)state;
    for (int round = 0; round < 9; round++) {
        Picture in = odd_noise(1, (SampleType)(round % 3));
        const char *edge = round % 4 ? random_edge() : "valid";
        int shift = round % 4 ? 0 : 3;
        double white = sample_white(in.shape.type);
        DEFINE_PICTURE(box, picture_shape(7, 7, 1, 1, SAMPLE_F32), 1.0 / 49);
        Picture mean = plain_correlation(in, box, plain_geometry(box, edge));
        Picture got = evaluate(text_of("threshold sauvola window=7 k=0.3 edge=%s", edge), in);
        assert_int_equal(picture_count(got), picture_count(mean));
        FOR_EACH_SAMPLE (got) {
            double variance = 0, own = *picture_at(in, x + shift, y + shift, z, 0);
            for (int i = 0; i < 49; i++)
                variance += pow(picture_extended(in, x + shift + i % 7 - 3, y + shift + i / 7 - 3, z, 0,
                                                 shift ? "zero" : edge) -
                                    HERE(mean),
                                2) /
                            49;
            double level = HERE(mean) * (1 + 0.3 * (sqrt(variance) / (white / 2) - 1));
            if (fabs(own - level) > promised_accuracy(in, 20))
                assert_true(HERE(got) == (own > level ? white : 0));
        }
    }
}

static double interpolated(Picture in, double x, double y) {
    double sum = 0;
    for (int row = (int)floor(y); row <= (int)floor(y) + 1; row++)
        for (int column = (int)floor(x); column <= (int)floor(x) + 1; column++)
            sum += (1 - fabs(column - x)) * (1 - fabs(row - y)) *
                   picture_extended(in, column, row, 0, 0, "zero");
    return sum;
}

static Picture plain_canny(Picture in, double sigma, double low, double high) {
    Picture blurred = plain_gaussian(in, (double[]){sigma, sigma, 0}, -1, "reflect");
    Picture across = correlated(blurred, sobel_x, "reflect"), down = correlated(blurred, sobel_y, "reflect");
    DEFINE_PICTURE(length, in.shape, hypot(HERE(across), HERE(down)));
    Picture crests = picture_new(in.shape), edges = picture_new(in.shape);
    FOR_EACH_SAMPLE (in) {
        double longer = fmax(fabs(HERE(across)), fabs(HERE(down))), dx = HERE(across) / longer,
               dy = HERE(down) / longer;
        HERE(crests) = HERE(length) >= low && HERE(length) > fmax(interpolated(length, x + dx, y + dy),
                                                                  interpolated(length, x - dx, y - dy));
    }
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH_SAMPLE (in) {
            for (int i = 0; i < 9 && HERE(crests) != 0 && HERE(edges) == 0; i++) {
                if (HERE(length) >= high ||
                    picture_extended(edges, x + i % 3 - 1, y + i / 3 - 1, 0, 0, "zero") != 0) {
                    HERE(edges) = sample_white(in.shape.type);
                    grew = true;
                }
            }
        }
    }
    return edges;
}

static void canny(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        Picture in = picture_noise(picture_shape(random_int(80, 140), random_int(40, 60), 1, 1, type));
        double range = picture_largest(in) * (type <= SAMPLE_U16 ? 1 : 2), low = 0.15 * range,
               high = 0.4 * range;
        Picture wanted = plain_canny(in, 1.3, low, high);
        assert_true(picture_magnitude(wanted) > picture_magnitude(plain_canny(in, 1.3, high, high)));
        assert_true(picture_magnitude(wanted) < picture_magnitude(plain_canny(in, 1.3, low, low)));
        for (SimdLevel level = SIMD_GENERIC; level <= simd_best_level(); level++) {
            simd_limit(level);
            Picture got = evaluate(text_of("canny 1.3 low=%.9g high=%.9g", low, high), in);
            DEFINE_PICTURE(wrong, in.shape, HERE(got) != HERE(wanted));
            assert_true(picture_magnitude(wrong) <= 3); /* rounding may settle a near tie the other way */
        }
    }
}

static void canny_draws_a_step_once(void **state) {
    (void)state;
    DEFINE_PICTURE(in, picture_shape(20, 9, 2, 1, SAMPLE_U8), (z ? y >= 4 : x >= 10) * 200);
    ASSERT_MAPS("canny 0", in, (z ? y == 3 : x == 9) * 255, 0);
    assert_refused("canny 1 low=30%", in, "low=30% is above high=20%");
}

static Picture plain_deconvolution(Picture in, Picture psf, int iterations, const char *edge) {
    Shape shape = psf.shape;
    double sum = picture_magnitude(psf);
    DEFINE_PICTURE(weights, shape, HERE(psf) / sum);
    DEFINE_PICTURE(flipped, shape,
                   *picture_at(weights, shape.width - 1 - x, shape.height - 1 - y, shape.slices - 1 - z, 0));
    Placing back = plain_geometry(psf, edge), forward = back;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        forward.anchor[axis] = shape_length(shape, axis) - 1 - back.anchor[axis];
    Picture estimate = in;
    for (int i = 0; i < iterations; i++) {
        Picture blurred = plain_correlation(estimate, flipped, forward);
        DEFINE_PICTURE(ratio, in.shape, HERE(blurred) == 0 ? 0 : HERE(in) / HERE(blurred));
        Picture correction = plain_correlation(ratio, weights, back);
        DEFINE_PICTURE(next, in.shape, HERE(estimate) * HERE(correction));
        estimate = next;
    }
    return estimate;
}

static void check_deconvolution(Picture in, Shape psf_shape, int iterations, const char *edge) {
    DEFINE_PICTURE(psf, psf_shape, (float)random_real(0.1, 1));
    picture_save("psf.tif", psf);
    Picture wanted = plain_deconvolution(in, psf, iterations, edge);
    assert_gives(text_of("deconvolve psf.tif iterations=%d edge=%s", iterations, edge), in, wanted,
                 promised_accuracy(wanted, iterations));
}

static void deconvolve(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        Picture in = picture_noise(picture_shape(random_int(20, 70), random_int(9, 25), 4, 2, type));
        FOR_EACH_SAMPLE (in)
            HERE(in) = fabs(HERE(in) + (HERE(in) < 0));
        Shape psf =
            picture_shape(random_int(2, 5), random_int(2, 5), type % 2 ? random_int(2, 3) : 1, 1, SAMPLE_F32);
        check_deconvolution(in, psf, 4, type == SAMPLE_F32 ? "wrap" : "reflect");
    }
    assert_refused("deconvolve [1 -1]", odd_noise(1, SAMPLE_U8), "sums to 0");
}

/* Beside a bright patch, the transform's rounding is far larger than the true sums over the dark parts. */
static void deconvolve_in_the_dark(void **state) {
    (void)state;
    DEFINE_PICTURE(in, picture_shape(110, 50, 1, 1, SAMPLE_F32),
                   (float)(random_real(0.5, 1) * (x < 9 && y < 9 ? 60000
                                                  : x > 70       ? 0
                                                                 : 1e-5)));
    check_deconvolution(in, picture_shape(21, 21, 1, 1, SAMPLE_F32), 6, "reflect");
    assert_non_null(strstr(last_algorithms(), "FFT"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(derivatives),
        PICTURE_TEST(derivatives_keep_alpha),
        PICTURE_TEST(unsharp),
        PICTURE_TEST(otsu),
        PICTURE_TEST(sauvola),
        PICTURE_TEST(canny),
        PICTURE_TEST(canny_draws_a_step_once),
        PICTURE_TEST(deconvolve),
        PICTURE_TEST(deconvolve_in_the_dark),
    };
    return RUN_PICTURE_TESTS(tests);
}
