/* Alpha, depths, rounding and linear light. */
#include "support/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "simd/level.h"
#include "support/definitions.h"

/* No pixel is wholly clear. */
static Picture with_alpha(int width, int height) {
    Picture picture = picture_noise(picture_shape(width, height, 1, 2, SAMPLE_U8));
    picture.has_alpha = true;
    for (size_t i = 1; i < picture_count(picture); i += 2)
        picture.values[i] = fmax(picture.values[i], 1);
    return picture;
}

static Picture row_of(SampleType type, const double *values, size_t count) {
    return (Picture){picture_shape((int)count, 1, 1, 1, type), false, (double *)values};
}

#define ROW(type, ...) row_of(type, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static void colour_is_weighted_by_alpha(void **state) {
    (void)state;
    Picture picture = with_alpha(37, 9), wanted = picture_new(picture.shape);
    FOR_EACH_SAMPLE (wanted) {
        double colour = 0, alpha = 0;
        for (int dx = -1; dx <= 1; dx++) {
            double weight = (dx + 2) * picture_extended(picture, x + dx, y, 0, 1, "100");
            colour += weight * picture_extended(picture, x + dx, y, 0, 0, "100");
            alpha += weight;
        }
        *picture_at(wanted, x, y, z, c) = c == 0 ? 6 * colour / alpha + 5 : alpha / 6;
    }
    assert_gives("kernel [1 2 3] bias=5 edge=100", picture, wanted, promised_accuracy(picture, 6));
}

static void hidden_colour_never_shows(void **state) {
    (void)state;
    const char *pipelines[] = {"gaussian 2",  "gaussian 9", "box 5",
                               "box disk:20", "resize 40%", "resize 150%"};
    Picture logo = with_alpha(200, 150);
    FOR_EACH_SAMPLE (logo)
        *picture_at(logo, x, y, z, c) = x > 90 && x < 120 && y > 50 && y < 80 ? 200 : c == 0 ? 255 : 0;
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        Picture got = evaluate_with(pipelines[i], logo, (Evaluation){0});
        FOR_EACH_SAMPLE (got)
            if (*picture_at(got, x, y, z, 1) > 0)
                assert_int_equal(*picture_at(got, x, y, z, 0), 200);
    }
}

static void selecting_leaves_the_same_hidden_colour_in_any_type(void **state) {
    (void)state;
    const char *pipelines[] = {"erode 3", "dilate 3", "open 3 | erode disk:2", "median 3",
                               "erode 3 edge=zero"};
    Picture bytes = with_alpha(40, 20);
    FOR_EACH_SAMPLE (bytes)
        *picture_at(bytes, x, y, z, c) = c == 1 && x % 13 < 4 ? 0 : random_int(1, 255);
    bytes.shape.type = SAMPLE_U8;
    Picture floats = bytes;
    floats.shape.type = SAMPLE_F32;
    Evaluation how = {DEPTH_FLOAT, .white = 255};
    for (size_t i = 0; i < COUNT_OF(pipelines); i++)
        assert_pictures_close(evaluate_with(pipelines[i], floats, how),
                              evaluate_with(pipelines[i], bytes, how), 0, pipelines[i]);
}

static void alpha_is_kept_from_the_anchor(void **state) {
    (void)state;
    Picture picture = with_alpha(37, 9), wanted = picture_new(picture_shape(18, 9, 1, 2, SAMPLE_F32));
    FOR_EACH_SAMPLE (wanted)
        *picture_at(wanted, x, y, z, c) =
            c == 1 ? *picture_at(picture, 2 * x + 2, y, z, 1)
                   : *picture_at(picture, 2 * x + 2, y, z, 0) - *picture_at(picture, 2 * x, y, z, 0);
    assert_gives("kernel [-1 0 1] anchor=2x0 stride=2x1 edge=valid", picture, wanted, 0);
    Picture plain = picture;
    plain.has_alpha = false;
    assert_gives("gaussian 1 alpha=channel", picture,
                 plain_gaussian(plain, (double[]){1, 1, 0}, -1, "reflect"), 0.005);
}

static void assert_stored(Picture picture, Evaluation how, Picture wanted) {
    for (SimdLevel level = SIMD_GENERIC; level <= simd_best_level(); level++) {
        simd_limit(level);
        Picture got = evaluate_with("copy", picture, how);
        assert_int_equal(got.shape.type, wanted.shape.type);
        assert_pictures_close(got, wanted, 0, simd_level_name(level));
    }
}

static void depths(void **state) {
    (void)state;
    Picture floats = ROW(SAMPLE_F32, -34, 300, NAN, 7.6, INFINITY, -INFINITY, 1e20, -40000, 254.4);
    assert_stored(floats, (Evaluation){DEPTH_8, .white = 255},
                  ROW(SAMPLE_U8, 0, 255, 0, 8, 255, 0, 255, 0, 254));
    assert_stored(floats, (Evaluation){DEPTH_16, .white = 65535},
                  ROW(SAMPLE_U16, 0, 300, 0, 8, 65535, 0, 65535, 0, 254));
    assert_stored(floats, (Evaluation){DEPTH_S16},
                  ROW(SAMPLE_S16, -34, 300, 0, 8, 32767, -32768, 32767, -32768, 254));
    assert_stored(ROW(SAMPLE_U16, 0, 257, 32896, 65535), (Evaluation){DEPTH_8},
                  ROW(SAMPLE_U8, 0, 1, 128, 255));
    assert_stored(ROW(SAMPLE_U8, 0, 1, 255), (Evaluation){DEPTH_16}, ROW(SAMPLE_U16, 0, 257, 65535));
    assert_stored(ROW(SAMPLE_U16, 4095, 9), (Evaluation){.white = 4095}, ROW(SAMPLE_U16, 4095, 9));
    assert_stored(ROW(SAMPLE_U8, 0, 127, 128, 255), (Evaluation){DEPTH_1}, ROW(SAMPLE_U8, 0, 0, 255, 255));
}

static void linear_light(void **state) {
    (void)state;
    assert_int_equal(
        evaluate_with("resize 1x1 area", ROW(SAMPLE_U8, 0, 255), (Evaluation){.linear = true}).values[0],
        188);
    Picture picture = picture_noise(picture_shape(300, 40, 1, 3, SAMPLE_U16));
    assert_stored(picture, (Evaluation){.linear = true}, picture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(colour_is_weighted_by_alpha),
        PICTURE_TEST(hidden_colour_never_shows),
        PICTURE_TEST(selecting_leaves_the_same_hidden_colour_in_any_type),
        PICTURE_TEST(alpha_is_kept_from_the_anchor),
        PICTURE_TEST(depths),
        PICTURE_TEST(linear_light),
    };
    return RUN_PICTURE_TESTS(tests);
}
