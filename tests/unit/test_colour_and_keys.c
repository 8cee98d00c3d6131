/* contrast, posterize, saturate, tint, alpha, key, and quantize with a given palette. */
#include <math.h>

#include "base/sizes.h"
#include "support/definitions.h"
#include "support/mapping.h"

static double logistic(double share, double gain) {
    double low = 1 / (1 + exp(gain / 2));
    return (1 / (1 + exp(-gain * (share - 0.5))) - low) / (1 - 2 * low);
}

static Picture with_alpha(Picture picture) {
    picture.has_alpha = true;
    return picture;
}

static void contrast_is_the_logistic_curve(void **state) {
    (void)state;
    Picture in = odd_noise(3, SAMPLE_U16);
    static const double gains[] = {0.06, 1, 6, 100};
    for (size_t i = 0; i < COUNT_OF(gains); i++)
        ASSERT_MAPS(text_of("contrast %g", gains[i]), in, 65535 * logistic(HERE(in) / 65535, gains[i]), 1.3);
    ASSERT_MAPS("contrast 0", in, HERE(in), 0);
    ASSERT_MAPS("contrast -6 | contrast 6", in, HERE(in), 1.3);
    ASSERT_MAPS("threshold 50% | contrast -100", in, HERE(in) > 32767.5 ? 65535 : 0, 0);
}

static void posterize_takes_the_nearest_level(void **state) {
    (void)state;
    Picture in = with_alpha(odd_noise(2, SAMPLE_U8));
    for (int steps = 1; steps < 9; steps++)
        ASSERT_MAPS(text_of("posterize %d", steps + 1), in,
                    c == 1 ? HERE(in) : rint(HERE(in) / 255 * steps) * 255 / steps, 1e-3);
}

static double luma_at(Picture in, int x, int y, int z) {
    const double *rgb = picture_at(in, x, y, z, 0);
    return 0.213 * rgb[0] + 0.715 * rgb[1] + 0.072 * rgb[2];
}

static void saturate_scales_the_distance_from_gray(void **state) {
    (void)state;
    Picture in = with_alpha(odd_noise(4, SAMPLE_U8));
    ASSERT_MAPS("saturate 160%", in, c == 3 ? HERE(in) : 1.6 * HERE(in) - 0.6 * luma_at(in, x, y, z), 0.01);
    ASSERT_MAPS("saturate 1 hue=180", in, c == 3 ? HERE(in) : 2 * luma_at(in, x, y, z) - HERE(in), 0.01);
    Picture red = picture_new(picture_shape(1, 1, 1, 3, SAMPLE_U8));
    red.values[0] = 100;
    ASSERT_MAPS("saturate 100% hue=90", red, ((double[]){0, 35.6, -57.4})[c % 3], 0.01);
    assert_refused("saturate 2", odd_noise(5, SAMPLE_F32), "channel 0,1,2");
}

static void tint_mixes_and_keeps_alpha(void **state) {
    (void)state;
    Picture in = with_alpha(odd_noise(4, SAMPLE_U16));
    ASSERT_MAPS("tint #ff0080 25%", in,
                c == 3 ? HERE(in) : 0.75 * HERE(in) + 257 * 0.25 * ((int[]){255, 0, 128})[c], 0.05);
    assert_int_equal(evaluate("tint red", odd_noise(1, SAMPLE_U8)).shape.channels, 3);
}

static void alpha_scales_or_is_replaced(void **state) {
    (void)state;
    Picture in = with_alpha(odd_noise(2, SAMPLE_U8)),
            mask = picture_noise(picture_shape(in.shape.width, in.shape.height, 1, 1, SAMPLE_U16));
    picture_save("mask.tif", mask);
    ASSERT_MAPS("alpha 1.5", in, c == 1 ? fmin(1.5 * HERE(in), 255) : HERE(in), 1e-3);
    ASSERT_MAPS("alpha mask.tif", in,
                c == 1 ? *picture_at(mask, x, y, 0, 0) / 257 : HERE(in) * (*picture_at(in, x, y, z, 1) > 0),
                1e-3);
    Picture opaque = odd_noise(3, SAMPLE_U8), faded = evaluate("alpha 40%", opaque);
    assert_true(faded.has_alpha && fabs(faded.values[3] - 102) < 1e-3);
    assert_refused("alpha (invert)", opaque, "gray");
}

/* Two rings on white; the second is open at a corner, which joins only diagonally. */
static void key_clears_all_or_only_the_outside(void **state) {
    (void)state;
    static const char *const rows[] = {"           ", " ###  ##   ", " #.#  #.#  ", " ###  ###  ",
                                       "         ~ "};
    DEFINE_PICTURE(in, picture_shape(11, 5, 1, 3, SAMPLE_U8),
                   rows[y][x] == '#' ? 9 : 255 - 3 * (rows[y][x] == '~' && c == 1));
    static const struct {
        const char *stage, *opaque;
    } cases[] = {{"key white", "#~"}, {"key white fuzz=3", "#"}, {"key white fuzz=2% connected=yes", "#."}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        DEFINE_PICTURE(wanted, picture_shape(11, 5, 1, 4, SAMPLE_U8),
                       c < 3 ? HERE(in) : 255 * (strchr(cases[i].opaque, rows[y][x]) != NULL));
        assert_gives(cases[i].stage, in, wanted, 0);
    }
}

static void a_given_palette_takes_the_nearest(void **state) {
    (void)state;
    Picture in = odd_noise(3, SAMPLE_U8);
    DEFINE_PICTURE(corners, picture_shape(8, 1, 1, 3, SAMPLE_U8), 255 * (x >> c & 1));
    picture_save("corners.tif", corners);
    ASSERT_MAPS("quantize palette=corners.tif", in, HERE(in) > 127 ? 255 : 0, 0);
    ASSERT_MAPS("quantize palette=black,red", in, c == 0 && HERE(in) > 127 ? 255 : 0, 0);
    DEFINE_PICTURE(flat, picture_shape(64, 64, 1, 1, SAMPLE_U8), 60);
    assert_float_equal(
        picture_magnitude(evaluate("quantize palette=white,black dither=yes", flat)) / (64 * 64), 60, 1.5);
    assert_refused("quantize palette=(copy)", picture_noise(picture_shape(40, 40, 1, 3, SAMPLE_U8)),
                   "256 colours");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(contrast_is_the_logistic_curve),
        PICTURE_TEST(posterize_takes_the_nearest_level),
        PICTURE_TEST(saturate_scales_the_distance_from_gray),
        PICTURE_TEST(tint_mixes_and_keeps_alpha),
        PICTURE_TEST(alpha_scales_or_is_replaced),
        PICTURE_TEST(key_clears_all_or_only_the_outside),
        PICTURE_TEST(a_given_palette_takes_the_nearest),
    };
    return RUN_PICTURE_TESTS(tests);
}
