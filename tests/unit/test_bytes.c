/* The quicker way from bytes to bytes, beside the same pipeline in floats. */
#include "support/image_files.h"

#include <math.h>

#include "base/sizes.h"
#include "simd/bytes.h"
#include "simd/fixed.h"
#include "support/evaluate.h"

/* Noise, or only black and white, which is the worst for rounded weights. */
static Picture bytes(int width, int height, int channels) {
    Picture picture = picture_noise(picture_shape(width, height, random_int(1, 2), channels, SAMPLE_U8));
    bool is_harsh = random_int(0, 1);
    for (size_t i = 0; is_harsh && i < picture_count(picture); i++)
        picture.values[i] = picture.values[i] > 127 ? 255 : 0;
    return picture;
}

/* `method` must be among the algorithms, on a CPU that has the loops. */
static void assert_agrees(const char *pipeline, Picture in, double tolerance, const char *method) {
    Picture wanted = evaluate(pipeline, in);
    for (size_t i = 0; i < picture_count(wanted); i++)
        wanted.values[i] = fmin(fmax(wanted.values[i], 0), 255);
    Picture got = evaluate_with(pipeline, in, (Evaluation){DEPTH_8, .threads = random_int(1, 3)});
    if (byte_loops()->blur_down)
        assert_holds(last_algorithms(), method);
    assert_pictures_close(got, wanted, tolerance, pipeline);
}

static const char *const edges[] = {"reflect", "mirror", "clamp", "wrap", "200"};
static const double allowed = 0.5 + 1.0 / 16;

static void blurs(void **state) {
    (void)state;
    static const char *const stages[] = {"gaussian 0.4",          "gaussian 2", "gaussian 1x2.4",
                                         "gaussian 8 size=13",    "box 5x3",    "unsharp 1",
                                         "unsharp 1.5 amount=0.4"};
    for (size_t round = 0; round < 4 * COUNT_OF(stages); round++) {
        Picture in = bytes(random_int(1, 150), random_int(1, 70), round % 2 ? 3 : 1);
        const char *edge = edges[round % COUNT_OF(edges)];
        assert_agrees(text_of("flip horizontal | %s edge=%s | pad 3 | rotate 90", stages[round / 4], edge),
                      in, allowed, "whole numbers");
    }
}

/* Their radii leave each possible number of spare distances in the outermost ring. */
static void wide_blurs(void **state) {
    (void)state;
    static const char *const stages[] = {"gaussian 2.75",    "gaussian 3",        "gaussian 3.25x1",
                                         "gaussian 0.5x3.5", "gaussian 5.9",      "gaussian 8 size=51",
                                         "unsharp 3",        "gaussian 1 size=79"};
    simd_limit(SIMD_AVX2);
    for (size_t round = 0; round < 4 * COUNT_OF(stages); round++) {
        Picture in = bytes(random_int(80, 200), random_int(80, 100), round % 2 ? 3 : 1);
        assert_agrees(text_of("%s edge=%s", stages[round / 4], edges[round % COUNT_OF(edges)]), in, allowed,
                      "whole numbers");
    }
    simd_limit(SIMD_AVX512);
}

static void small_kernels(void **state) {
    (void)state;
    for (size_t round = 0; round < 10; round++) {
        const char *pipeline = text_of("kernel [%d 9 2 0; 7 1 %d 3; 1 8 4 6] normalize=yes edge=%s",
                                       random_int(0, 99), random_int(0, 99), edges[round % COUNT_OF(edges)]);
        assert_agrees(pipeline, bytes(random_int(1, 150), random_int(1, 30), round % 2 ? 3 : 1), allowed, "");
    }
    /* Some weights round too badly for whole numbers. These do not. */
    for (int channels = 1; channels <= 3; channels += 2)
        assert_agrees("kernel [31 9 2 0; 7 1 56 3; 1 8 4 6] normalize=yes", bytes(131, 17, channels), allowed,
                      fixed_loops()->beats_floats() ? "whole numbers" : "");
}

static void resizes(void **state) {
    (void)state;
    static const char *const methods[] = {"bilinear", "bilinear antialias=no", "area", "bicubic", "lanczos"};
    for (int round = 0; round < 50; round++) {
        Picture in = bytes(random_int(20, 300), random_int(20, 70), round % 2 ? 3 : 1);
        const char *pipeline =
            text_of("resize %d%%x%d%% %s", random_int(30, 150), random_int(30, 250), methods[round % 5]);
        assert_agrees(pipeline, in, allowed, "");
    }
    assert_agrees("crop 90x40+3+1 | resize 37%", bytes(99, 44, 3), allowed, "whole numbers");
    assert_agrees("resize 50%", bytes(334, 44, 1), allowed, "whole numbers");
    assert_agrees("resize 130% | crop 90x40+5+1", bytes(99, 44, 1), allowed, "whole numbers");
}

static void warps(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++) {
        Picture in = bytes(random_int(2, 400), random_int(2, 90), 3);
        const char *edge = round % 2 ? edges[round % COUNT_OF(edges)] : "#30c0ff";
        assert_agrees(text_of("rotate %g edge=%s", random_real(1, 89) + 90 * round, edge), in, allowed,
                      "interpolate");
        /* Its positions are eighths less 0.03 or so, so none is a tie. */
        assert_agrees(text_of("warp [1 .25 .03; .5 1.125 .05] nearest edge=%s", edge), in, 0.5,
                      "interpolate");
        assert_agrees(text_of("warp [%g .1 -5; .03 1.2 -9; 1e-3 %g 1] edge=%s", random_real(0.1, 3),
                              random_real(-0.02, 0.02), edge),
                      in, allowed, "interpolate");
    }
}

/* With clear, faint and opaque patches. */
static Picture rgba(int width, int height) {
    Picture picture = bytes(width, height, 4);
    picture.has_alpha = true;
    FOR_EACH_SAMPLE (picture) {
        int patch = (x / 13 + y / 11) % 4;
        if (c == 3 && patch < 3)
            *picture_at(picture, x, y, z, c) = (double[]){0, random_int(0, 2), 255}[patch];
    }
    return picture;
}

static void means_weighted_by_alpha(void **state) {
    (void)state;
    static const char *const stages[] = {"gaussian 0.4", "gaussian 2", "gaussian 5x1",          "box 3x5",
                                         "box 4",        "box 31x70",  "unsharp 1.5 amount=0.7"};
    for (size_t round = 0; round < 5 * COUNT_OF(stages); round++) {
        const char *stage = stages[round / 5], *edge = edges[round % COUNT_OF(edges)];
        bool stays_on_planes = *stage == 'u' && *edge == '2';
        assert_agrees(text_of("flip vertical | %s edge=%s | rotate 90", stage, edge),
                      rgba(random_int(1, round % 2 ? 1200 : 40), random_int(1, 90)), allowed,
                      stays_on_planes ? "" : "on RGBA");
    }
    for (int round = 0; round < 12; round++) {
        const char *method = (const char *[]){"bilinear", "bilinear antialias=no", "area"}[round % 3];
        assert_agrees(text_of("resize %d%%x%d%% %s", random_int(5, 95),
                              random_int(105, 250) / (1 + round % 2 * 8), method),
                      rgba(random_int(20, 300), random_int(20, 70)), allowed, "resample RGBA");
        const char *edge = (const char *[]){"zero", "reflect", "#30c0ff80"}[round % 3];
        assert_agrees(text_of("rotate %g edge=%s", random_real(1, 89) + 90 * round, edge),
                      rgba(random_int(2, 400), random_int(2, 90)), allowed, "interpolate");
    }
}

static void packed_selections_are_exact(void **state) {
    (void)state;
    static const char *const stages[] = {"erode 3",  "dilate 40x13 edge=wrap", "open disk:3",
                                         "close 2",  "median 3 edge=77",       "rank disk:2 20",
                                         "median 9", "invert | clip 9 200"};
    for (size_t round = 0; round < 3 * COUNT_OF(stages); round++) {
        int width = random_int(1, 300), height = random_int(1, 50);
        Picture in = round % 3 ? bytes(width, height, 2 + (int)round % 3) : rgba(width, height);
        assert_agrees(stages[round / 3], in, 0, "");
    }
}

static void a_sum_after_other_steps_keeps_its_accuracy(void **state) {
    (void)state;
    static const char *const stages[] = {"median 3 | gaussian 2", "invert | resize 37%",
                                         "erode 3 | unsharp 1"};
    for (size_t round = 0; round < 2 * COUNT_OF(stages); round++)
        assert_agrees(stages[round / 2], bytes(150, 70, round % 2 ? 3 : 1), 0.5, "");
}

static void packed_moves_are_exact(void **state) {
    (void)state;
    static const char *const moves[] = {
        "rotate 90",           "rotate 270 | flip horizontal", "rotate 180",     "resize 37%x210% nearest",
        "pad 70 edge=reflect", "pad 5 edge=9 | tile 16x16",    "pad 3 edge=wrap"};
    for (size_t round = 0; round < 4 * COUNT_OF(moves); round++)
        assert_agrees(moves[round / 4], bytes(random_int(2, 600), random_int(2, 90), round % 2 ? 3 : 4), 0,
                      "");
}

static void steps_become_a_table(void **state) {
    (void)state;
    Picture in = picture_noise(picture_shape(401, 170, 2, 1, SAMPLE_U8));
    assert_agrees("gamma 2.2 | levels 10 200 | clip 0 255", in, 0.5, "table of levels");
    FOR_EACH_SAMPLE (in)
        *picture_at(in, x, y, z, c) = 30 + floor(*picture_at(in, x, y, z, c) / (2 + z));
    assert_agrees("normalize", in, 0.5, "table of levels");
    assert_agrees("normalize tails=5% pages=all", in, 0.5, "table of levels");
}

static void tables_take_packed_pixels(void **state) {
    (void)state;
    Picture in = picture_noise(picture_shape(401, 170, 1, 3, SAMPLE_U8));
    assert_agrees("gamma 2.2", in, 0.5, "table of levels");
    assert_agrees("flip horizontal | multiply 0.5 | add 3", in, 0.5, "table of levels");
    assert_agrees("levels 10 200 | clip 0 255", in, 0.5, "table of levels");
    for (int channels = 2; channels <= 4; channels += 2) {
        in = picture_noise(picture_shape(401, 170, 1, channels, SAMPLE_U8));
        assert_agrees("gamma 2.2", in, 0.5, "table of levels");
        assert_agrees("multiply -2 | add 400", in, 0.5, "table of levels");
    }
}

static void gray_is_made_from_packed_pixels(void **state) {
    (void)state;
    for (int round = 0; round < 5; round++) {
        Picture in = bytes(random_int(1, 300), random_int(1, 20), 3),
                wanted = picture_new(
                    picture_shape(in.shape.width, in.shape.height, in.shape.slices, 1, SAMPLE_F32));
        FOR_EACH_SAMPLE (wanted)
            *picture_at(wanted, x, y, z, c) = 0.299 * *picture_at(in, x, y, z, 0) +
                                              0.587 * *picture_at(in, x, y, z, 1) +
                                              0.114 * *picture_at(in, x, y, z, 2);
        assert_pictures_close(evaluate_with("gray", in, (Evaluation){DEPTH_FLOAT}), wanted, 1e-4, "gray");
        if (byte_loops()->blur_down)
            assert_holds(last_algorithms(), "packed pixels");
    }
}

/* A single channel is never packed, so that is the reference. */
static void a_steep_shrink_reads_packed_pixels(void **state) {
    (void)state;
    static const char *const stages[] = {"resize 100%x11% lanczos", "resize 100%x30% area",
                                         "gaussian 12 axis=y edge=7", "gaussian 80 axis=y"};
    for (size_t round = 0; round < 2 * COUNT_OF(stages); round++) {
        Picture in = bytes(random_int(1, 150), random_int(200, 300), 3);
        Picture got = evaluate(stages[round / 2], in);
        if (round < 4)
            assert_holds(last_algorithms(), "packed pixels");
        for (int channel = 0; channel < 3; channel++) {
            Picture wanted = evaluate(text_of("channel %d | %s", channel, stages[round / 2]), in);
            FOR_EACH_SAMPLE (wanted)
                assert_true(*picture_at(got, x, y, z, channel) == *picture_at(wanted, x, y, z, c));
        }
    }
}

static void gray_is_rounded_before_it_is_ranked(void **state) {
    (void)state;
    static const char *const stages[] = {"median 3", "median 15", "rank disk:4 20", "median 5 edge=200",
                                         "median 5 edge=0.5"};
    for (size_t round = 0; round < 2 * COUNT_OF(stages); round++)
        assert_agrees(text_of("gray | %s", stages[round / 2]),
                      bytes(random_int(1, 150), random_int(1, 50), 3), 0.5, "");
}

static void a_flat_image_stays_flat(void **state) {
    (void)state;
    Picture in = picture_new(picture_shape(70, 60, 1, 3, SAMPLE_U8));
    FOR_EACH_SAMPLE (in)
        *picture_at(in, x, y, z, c) = c == 1 ? 255 : 1 + 63 * c;
    static const char *const stages[] = {"gaussian 2", "unsharp 2", "resize 41% lanczos",
                                         "rotate 9 edge=clamp"};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        Picture got = evaluate_with(stages[i], in, (Evaluation){DEPTH_8});
        FOR_EACH_SAMPLE (got)
            assert_true(*picture_at(got, x, y, z, c) == in.values[c]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(blurs),
        PICTURE_TEST(wide_blurs),
        PICTURE_TEST(small_kernels),
        PICTURE_TEST(resizes),
        PICTURE_TEST(warps),
        PICTURE_TEST(means_weighted_by_alpha),
        PICTURE_TEST(packed_selections_are_exact),
        PICTURE_TEST(a_sum_after_other_steps_keeps_its_accuracy),
        PICTURE_TEST(packed_moves_are_exact),
        PICTURE_TEST(steps_become_a_table),
        PICTURE_TEST(tables_take_packed_pixels),
        PICTURE_TEST(gray_is_made_from_packed_pixels),
        PICTURE_TEST(a_steep_shrink_reads_packed_pixels),
        PICTURE_TEST(gray_is_rounded_before_it_is_ranked),
        PICTURE_TEST(a_flat_image_stays_flat),
    };
    return RUN_PICTURE_TESTS(tests);
}
