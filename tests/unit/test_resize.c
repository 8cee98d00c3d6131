/* resize and thumbnail against a dense matrix for each axis. */
#include "support/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "support/definitions.h"

static const char *const methods[] = {"nearest", "bilinear", "bicubic", "lanczos", "area"};

/* Of input j in output i, before the weights are scaled to sum 1. */
static double plain_weight(int method, bool antialias, int inputs, int outputs, int i, int j) {
    double step = (double)inputs / outputs;
    double t = fabs(j - ((i + 0.5) * step - 0.5)) / (antialias && step > 1 ? step : 1);
    switch (method) {
    case 0:
        return j == (2 * i + 1) * inputs / (2 * outputs);
    case 1:
        return fmax(1 - t, 0);
    case 2:
        return t < 1   ? 1.5 * pow(t, 3) - 2.5 * t * t + 1
               : t < 2 ? -0.5 * pow(t, 3) + 2.5 * t * t - 4 * t + 2
                       : 0;
    case 3:
        return t == 0 ? 1 : t < 3 ? 3 * sin(M_PI * t) * sin(M_PI * t / 3) / pow(M_PI * t, 2) : 0;
    default:
        return fmax(fmin(j + 1, (i + 1) * step) - fmax(j, i * step), 0);
    }
}

static Picture plain_matrix(int method, bool antialias, int inputs, int outputs) {
    Picture matrix = picture_new(picture_shape(inputs, outputs, 1, 1, SAMPLE_F32));
    for (int i = 0; i < outputs; i++) {
        double *row = picture_at(matrix, 0, i, 0, 0), sum = 0;
        for (int j = 0; j < inputs; j++)
            sum += row[j] = plain_weight(method, antialias, inputs, outputs, i, j);
        for (int j = 0; j < inputs; j++)
            row[j] /= sum;
    }
    return matrix;
}

static Picture plain_resize(Picture picture, const int size[AXIS_COUNT], int method, bool antialias,
                            bool adjoint) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        int length = shape_length(picture.shape, axis);
        Picture matrix =
            plain_matrix(method, antialias, adjoint ? size[axis] : length, adjoint ? length : size[axis]);
        Picture result = picture_new(shape_with_length(picture.shape, axis, size[axis]));
        FOR_EACH_SAMPLE (result) {
            int at[] = {x, y, z}, i = at[axis];
            for (at[axis] = 0; at[axis] < length; at[axis]++)
                *picture_at(result, x, y, z, c) +=
                    *picture_at(matrix, adjoint ? i : at[axis], adjoint ? at[axis] : i, 0, 0) *
                    *picture_at(picture, at[0], at[1], at[2], c);
        }
        picture = result;
    }
    return picture;
}

static void every_method_both_ways(void **state) {
    (void)state;
    for (int round = 0; round < 100; round++) {
        int method = round % 5, most = round % 4 == 0 ? 9 : 1;
        bool antialias = random_int(0, 2), adjoint = round % 3 == 0;
        Picture picture =
            picture_noise(picture_shape(random_int(1, 130), random_int(1, 40), random_int(1, most),
                                        random_int(1, 3), (SampleType)random_int(0, SAMPLE_S16)));
        int size[] = {random_int(1, 130), random_int(1, 40), random_int(1, most)};
        Picture wanted = plain_resize(picture, size, method, antialias, adjoint);
        double gain = adjoint ? 2 + 2.0 * picture_count(picture) / picture_count(wanted) +
                                    picture_largest(wanted) / picture_largest(picture)
                              : 2;
        assert_gives(text_of("resize %dx%dx%d %s antialias=%s adjoint=%s", size[0], size[1], size[2],
                             methods[method], antialias ? "yes" : "no", adjoint ? "yes" : "no"),
                     picture, wanted, method == 0 && !adjoint ? 0 : promised_accuracy(picture, gain));
    }
}

static void sizes(void **state) {
    (void)state;
    const struct {
        const char *pipeline;
        int width, height;
    } cases[] = {
        {"resize 50%", 51, 23},
        {"resize 40x", 40, 18},
        {"resize x90", 202, 90},
        {"resize 1%", 1, 1},
        {"resize 50%x200%", 51, 90},
        {"resize 60x60 fit=inside", 60, 27},
        {"resize 600x90 fit=inside", 202, 90},
        {"resize 60x60 fit=cover", 60, 60},
        {"thumbnail 60x60", 60, 27},
        {"thumbnail 500x500", 101, 45},
        {"thumbnail 30x30 fit=cover", 30, 30},
        {"thumbnail 60x60 fit=cover", 45, 45},
    };
    Picture picture = picture_noise(picture_shape(101, 45, 1, 1, SAMPLE_U8));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Shape shape = evaluate(cases[i].pipeline, picture).shape;
        if (shape.width != cases[i].width || shape.height != cases[i].height)
            fail_msg("%s gave %dx%d", cases[i].pipeline, shape.width, shape.height);
    }
    assert_non_null(strstr(evaluate_failure("resize 1000000%", picture), "1,000,000"));
}

static void cover_crops_about_the_centre(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(100, 50, 1, 1, SAMPLE_U8));
    Picture whole = plain_resize(picture, (int[]){40, 20, 1}, 3, true, false),
            wanted = picture_new(picture_shape(20, 20, 1, 1, SAMPLE_U8));
    FOR_EACH_SAMPLE (wanted)
        *picture_at(wanted, x, y, z, c) = *picture_at(whole, x + 10, y, z, c);
    assert_gives("thumbnail 20x20 fit=cover", picture, wanted, promised_accuracy(picture, 2));
    assert_true(last_info().traits.geometry.placement.origin[0] == 25 &&
                last_info().traits.geometry.placement.density[AXIS_X] == 1);
    evaluate("resize 20x20 fit=cover", picture);
    assert_true(fabs(last_info().traits.geometry.placement.density[AXIS_X] - 0.4) < 1e-12);
}

static void nan_reaches_only_its_taps(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(30, 30, 1, 1, SAMPLE_F32));
    *picture_at(picture, 10, 13, 0, 0) = NAN;
    Picture got = evaluate("resize 300%", picture);
    FOR_EACH_SAMPLE (got)
        assert_int_equal(!!isnan(*picture_at(got, x, y, z, c)), x >= 29 && x <= 33 && y >= 38 && y <= 42);
}

/* Widening it first would pass the limit on a page's pixels. */
static void a_tall_strip_becomes_a_wide_one(void **state) {
    (void)state;
    Picture tall = picture_noise(picture_shape(1, 140001, 1, 1, SAMPLE_U8));
    Picture wide = picture_new(picture_shape(140001, 1, 1, 1, SAMPLE_U8));
    FOR_EACH_SAMPLE (wide)
        *picture_at(wide, x, y, z, c) = tall.values[70000];
    assert_gives("resize 140001x1 nearest", tall, wide, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(every_method_both_ways),          PICTURE_TEST(sizes),
        PICTURE_TEST(cover_crops_about_the_centre),    PICTURE_TEST(nan_reaches_only_its_taps),
        PICTURE_TEST(a_tall_strip_becomes_a_wide_one),
    };
    return RUN_PICTURE_TESTS(tests);
}
