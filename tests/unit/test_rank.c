/* median and rank against sorting each window, through every algorithm. */
#include "support/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/rank/rank.h"
#include "support/definitions.h"

static int nan_last(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static Picture plain_rank(Picture picture, Picture window, Placing geometry, int percent) {
    bool valid = strcmp(geometry.edge, "valid") == 0;
    Shape shape = picture.shape;
    int from[AXIS_COUNT];
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        from[axis] = valid ? 0 : -geometry.anchor[axis];
        shape = shape_with_length(
            shape, axis, shape_length(shape, axis) - (valid ? shape_length(window.shape, axis) - 1 : 0));
    }
    Picture result = picture_new(shape);
    int width = window.shape.width, height = window.shape.height;
    double *values = picture_memory(picture_count(window), sizeof *values);
    FOR_EACH_SAMPLE (result) {
        int count = 0;
        for (int i = 0; i < (int)picture_count(window); i++)
            if (window.values[i] != 0)
                values[count++] =
                    picture_extended(picture, x + from[0] + i % width, y + from[1] + i / width % height,
                                     z + from[2] + i / width / height, c, valid ? "zero" : geometry.edge);
        qsort(values, (size_t)count, sizeof *values, nan_last);
        *picture_at(result, x, y, z, c) = values[int_min(count - 1, count * percent / 100)];
    }
    return result;
}

/* Noise, with a flat patch for ties; in floats, with values that are not finite too. */
static Picture awkward_picture(Shape shape) {
    static const double odd[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0};
    Picture picture = picture_noise(shape);
    FOR_EACH_SAMPLE (picture) {
        if (x % 50 > 35)
            *picture_at(picture, x, y, z, c) =
                shape.type == SAMPLE_F32 || y % 16 < 8 ? 0 : sample_white(shape.type);
        if (shape.type == SAMPLE_F32 && random_int(0, 9) == 0)
            *picture_at(picture, x, y, z, c) = odd[random_int(0, COUNT_OF(odd) - 1)];
    }
    return picture;
}

static const char *rank_stage(Picture window, Placing geometry, int percent) {
    picture_save("w.tif", window);
    const int *anchor = geometry.anchor;
    return text_of("rank w.tif %d anchor=%dx%dx%d edge=%s", percent, anchor[0], anchor[1], anchor[2],
                   geometry.edge);
}

static void check_rank(Picture picture, Picture window, Placing geometry, int percent) {
    assert_gives(rank_stage(window, geometry, percent), picture,
                 plain_rank(picture, window, geometry, percent), 0);
}

static void any_window(void **state) {
    (void)state;
    for (int round = 0; round < 80; round++) {
        int depth = round % 4 == 0 ? random_int(2, 4) : 1, most = round % 5 == 0 && depth == 1 ? 19 : 7;
        Picture window = random_window(random_int(1, most), random_int(1, most), depth, round % 3 ? 100 : 60);
        Picture picture = awkward_picture(picture_shape(random_int(1, 90), random_int(1, 20),
                                                        depth > 1 ? random_int(1, 4) : 1, random_int(1, 2),
                                                        (SampleType)random_int(0, SAMPLE_S16)));
        Placing geometry = plain_geometry(window, random_edge());
        bool fits = true;
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
            geometry.anchor[axis] = random_int(0, shape_length(window.shape, axis) - 1);
            fits &= shape_length(window.shape, axis) <= shape_length(picture.shape, axis);
        }
        geometry.edge = fits && random_int(0, 3) == 0 ? "valid" : geometry.edge;
        check_rank(picture, window, geometry, int_clamp(random_int(-10, 110), 0, 100));
    }
}

static void every_small_count(void **state) {
    (void)state;
    rank_prefer(&rank_by_network);
    for (int count = 2; count <= 50; count++) {
        Picture window = random_window(count, 1, 1, 100);
        for (SampleType type = SAMPLE_U8; type <= SAMPLE_F32; type++)
            check_rank(awkward_picture(picture_shape(131, 3, 1, 1, type)), window,
                       plain_geometry(window, "wrap"), 50);
    }
    rank_prefer(NULL);
}

static const struct {
    const RankMethod *method;
    const char *name;
} methods[] = {{&rank_by_network, "\nselection network"},
               {&rank_by_bisection, "\nbitwise selection\n"},
               {&rank_by_histograms, "\ncolumn histograms\n"},
               {&rank_by_buckets, "\ncolumn histograms of sorted blocks\n"},
               {&rank_by_pivots, "\npivots"},
               {&rank_by_set, "\nsliding set"}};

static void check_all_methods(Picture picture, Picture window, int percent, int uses[COUNT_OF(methods)]) {
    Placing geometry = plain_geometry(window, "reflect");
    Picture wanted = plain_rank(picture, window, geometry, percent);
    const char *stage = rank_stage(window, geometry, percent);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        rank_prefer(methods[i].method);
        assert_gives(stage, picture, wanted, 0);
        uses[i] += strstr(last_algorithms(), methods[i].name) != NULL;
    }
    rank_prefer(NULL);
}

static void every_method(void **state) {
    (void)state;
    /* A window's size and fill, then the picture's size: several blocks and tiles, and each width of counter.
     */
    static const int cases[][7] = {{3, 4, 1, 100, 451, 139, 1}, {7, 5, 1, 50, 217, 53, 1},
                                   {3, 2, 3, 100, 139, 35, 3},  {4, 3, 2, 60, 70, 37, 2},
                                   {17, 15, 1, 100, 101, 9, 1}, {16, 16, 1, 100, 9, 61, 1},
                                   {41, 35, 1, 95, 23, 11, 1},  {256, 256, 1, 100, 3, 2, 1}};
    int uses[COUNT_OF(methods)] = {0};
    for (int i = 0, radius = 2; i < 6; i++, radius += 3) {
        Picture disk = picture_new(picture_shape(2 * radius + 1, 2 * radius + 1, 1, 1, SAMPLE_F32));
        FOR_EACH_SAMPLE (disk)
            *picture_at(disk, x, y, z, c) = hypot(x - radius, y - radius) <= radius + i % 2 * 0.5;
        check_all_methods(
            awkward_picture(picture_shape(139 - 25 * i, 70 - 9 * i, 1, 1,
                                          (SampleType[]){SAMPLE_U8, SAMPLE_U16, SAMPLE_F32}[i % 3])),
            disk, random_int(5, 95), uses);
    }
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int *n = cases[i];
        for (SampleType type = SAMPLE_U8; type <= SAMPLE_F32; type++)
            check_all_methods(awkward_picture(picture_shape(n[4], n[5], n[6], 1, type)),
                              random_window(n[0], n[1], n[2], n[3]), random_int(25, 75), uses);
    }
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        assert_true(uses[i] > 0);
}

/* Slopes leave a block's first bins at every row, and at either end; the specks lie outside them all along.
 */
static void tones_that_drift(void **state) {
    (void)state;
    rank_prefer(&rank_by_histograms);
    for (int round = 0; round < 12; round++) {
        Picture picture =
            picture_new(picture_shape(random_int(20, 120), random_int(20, 90), 1, 1, SAMPLE_U8));
        double start = random_real(-20, 275), across = random_real(-1, 1), down = random_real(-3, 3);
        FOR_EACH_SAMPLE (picture)
            *picture_at(picture, x, y, z, c) = random_int(0, 9)
                                                   ? int_clamp((int)(start + across * x + down * y), 0, 255)
                                                   : random_int(0, 255);
        Picture window = random_window(round % 4 ? 5 : 17, round % 4 ? 4 : 16, 1, 100);
        check_rank(picture, window, plain_geometry(window, "clamp"), random_int(20, 80));
    }
    rank_prefer(NULL);
}

/* Whole numbers take a way of their own, and must select what floats do. */
static void clear_pixels_take_no_part(void **state) {
    (void)state;
    static const char *const stages[] = {"median 3", "rank disk:2 20 edge=77", "median 4 edge=valid",
                                         "median 3x3x3", "rank 5 100 edge=zero"};
    for (size_t round = 0; round < 2 * COUNT_OF(stages); round++) {
        Picture picture = picture_noise(picture_shape(random_int(9, 150), random_int(9, 40), 2,
                                                      round % 3 ? 4 : 2, round % 2 ? SAMPLE_U8 : SAMPLE_U16));
        picture.has_alpha = true;
        FOR_EACH_SAMPLE (picture)
            if (c == picture.shape.channels - 1 && y < 8 && (x < 6 || random_int(0, 3) == 0))
                *picture_at(picture, x, y, z, c) = 0;
        Picture floats = picture;
        floats.shape.type = SAMPLE_F32;
        Picture wanted = evaluate(stages[round / 2], floats);
        assert_gives(stages[round / 2], picture, wanted, 0);
        assert_non_null(strstr(last_algorithms(), "rank beside clear pixels"));
    }
}

static void bits_that_never_vary(void **state) {
    (void)state;
    int uses[COUNT_OF(methods)] = {0};
    Picture picture = picture_noise(picture_shape(150, 9, 1, 1, SAMPLE_U16));
    FOR_EACH_SAMPLE (picture)
        *picture_at(picture, x, y, z, c) = (random_bits() & 0x0c73) | (x < 70 ? 0x8104 : 0x0200);
    check_all_methods(picture, random_window(5, 6, 1, 100), 40, uses);
    assert_int_equal(uses[1], 1);
}

static void nan_sorts_last(void **state) {
    (void)state;
    Picture picture = picture_new(picture_shape(7, 1, 1, 1, SAMPLE_F32)), wanted = picture_new(picture.shape);
    memcpy(picture.values, (double[]){1, NAN, 2, 3, NAN, NAN, 4}, 7 * sizeof(double));
    memcpy(wanted.values, (double[]){1, 2, 3, 3, NAN, NAN, 4}, 7 * sizeof(double));
    assert_gives("median 3x1", picture, wanted, 0);
    memcpy(wanted.values, (double[]){1, 1, 2, 2, 3, 4, 4}, 7 * sizeof(double));
    assert_gives("rank 3x1 0", picture, wanted, 0);
}

static void percent_is_decimal(void **state) {
    (void)state;
    Picture ramp = picture_new(picture_shape(375, 1, 1, 1, SAMPLE_U16));
    FOR_EACH_SAMPLE (ramp)
        *picture_at(ramp, x, y, z, c) = x;
    assert_int_equal(evaluate("rank 375x1 18.4% edge=valid", ramp).values[0], 69);
}

static void alpha_is_a_channel_or_kept(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(33, 9, 1, 2, SAMPLE_U8)),
            window = random_window(3, 3, 1, 100);
    picture.has_alpha = true;
    FOR_EACH_SAMPLE (picture) /* Clear pixels hide their colour, which test_conduct.c covers. */
        *picture_at(picture, x, y, z, 1) = random_int(1, 255);
    Picture wanted = plain_rank(picture, window, plain_geometry(window, "reflect"), 50);
    assert_gives("median 3", picture, wanted, 0);
    FOR_EACH_SAMPLE (wanted)
        *picture_at(wanted, x, y, z, 1) = *picture_at(picture, x, y, z, 1);
    assert_gives("median 3 alpha=keep", picture, wanted, 0);
}

static void blocks_follow_other_stages(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(230, 61, 1, 1, SAMPLE_F32));
    Picture wanted =
        evaluate("erode 3x5", evaluate("median disk:9", evaluate("median 13 edge=valid", picture)));
    assert_gives("median 13 edge=valid | median disk:9 | erode 3x5", picture, wanted, 0);
}

static void empty_window_is_refused(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(4, 4, 1, 1, SAMPLE_U8));
    assert_non_null(strstr(evaluate_failure("median [0 0; 0 0]", picture), "no cell"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(any_window),
        PICTURE_TEST(every_small_count),
        PICTURE_TEST(every_method),
        PICTURE_TEST(tones_that_drift),
        PICTURE_TEST(clear_pixels_take_no_part),
        PICTURE_TEST(bits_that_never_vary),
        PICTURE_TEST(nan_sorts_last),
        PICTURE_TEST(percent_is_decimal),
        PICTURE_TEST(alpha_is_a_channel_or_kept),
        PICTURE_TEST(blocks_follow_other_stages),
        PICTURE_TEST(empty_window_is_refused),
    };
    return RUN_PICTURE_TESTS(tests);
}
