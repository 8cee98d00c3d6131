/* What only the OpenCL back end has: boxes, islands, pieces and its own transform. The filters' tests hold
 * each of its kernels to their definitions: see assert_gives(). */
#include "support/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "support/definitions.h"

static Picture on_device(const char *pipeline, Picture picture, size_t memory) {
    if (!test_device())
        skip();
    return evaluate_with(pipeline, picture,
                         (Evaluation){DEPTH_FLOAT, .device = test_device(), .memory = memory});
}

static int count_of(const char *algorithm) {
    int count = 0;
    for (const char *at = last_algorithms(); (at = strstr(at, algorithm)); at++)
        count++;
    return count;
}

static Picture saved_kernel(int width, int height, int depth) {
    Picture kernel = picture_noise(picture_shape(width, height, depth, 1, SAMPLE_F32));
    picture_save("k.tif", kernel);
    return kernel;
}

static void check_kernel(Picture picture, Picture kernel, Placing geometry, size_t memory) {
    const int *s = geometry.stride, *d = geometry.dilation;
    const char *pipeline = text_of("kernel k.tif stride=%dx%dx%d dilation=%dx%dx%d edge=%s", s[0], s[1], s[2],
                                   d[0], d[1], d[2], geometry.edge);
    assert_pictures_close(on_device(pipeline, picture, memory), plain_correlation(picture, kernel, geometry),
                          promised_accuracy(picture, picture_magnitude(kernel)), pipeline);
}

static void boxes_meet_at_every_edge(void **state) {
    (void)state;
    Picture kernel = saved_kernel(4, 5, 3);
    static const char *const edges[] = {"reflect", "mirror", "clamp", "7", "valid"};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        Shape shape =
            picture_shape(random_int(130, 160), random_int(90, 110), random_int(6, 8), 2, SAMPLE_U16);
        check_kernel(picture_noise(shape), kernel, plain_geometry(kernel, edges[i]), 4 << 20);
        assert_int_equal(count_of(text_of("boxes of %dx%dx%d", shape.width, shape.height, shape.slices)), 0);
        assert_int_equal(count_of("in boxes"), 1);
    }
}

static void pieces_cover_strides_and_dilations(void **state) {
    (void)state;
    Picture kernel = saved_kernel(131, 5, 1),
            picture = picture_noise(picture_shape(211, 77, 1, 1, SAMPLE_U8));
    Placing geometry = plain_geometry(kernel, "wrap");
    geometry.stride[AXIS_X] = 6;
    geometry.stride[AXIS_Y] = 2;
    geometry.dilation[AXIS_X] = 4;
    geometry.dilation[AXIS_Y] = 3;
    check_kernel(picture, kernel, geometry, 0);
    assert_int_equal(count_of("direct 131x5"), 1);
}

static void the_transform_keeps_extremes_in_their_windows(void **state) {
    (void)state;
    const int sizes[][3] = {{37, 24, 1}, {13, 12, 11}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Picture kernel = saved_kernel(sizes[i][0], sizes[i][1], sizes[i][2]);
        Picture picture = picture_noise(
            picture_shape(random_int(140, 170), random_int(50, 75), i ? 13 : 2, 2 - (int)i, SAMPLE_F32));
        check_kernel(picture, kernel, plain_geometry(kernel, random_edge()), 0);
        *picture_at(picture, 3, 40, 1, 0) = NAN;
        *picture_at(picture, 130, 9, 0, 0) = INFINITY;
        check_kernel(picture, kernel, plain_geometry(kernel, "reflect"), 0);
        assert_int_equal(count_of("FFT"), 1);
    }
    Picture kernel = saved_kernel(37, 24, 1);
    check_kernel(picture_noise(picture_shape(301, 400, 1, 1, SAMPLE_F32)), kernel,
                 plain_geometry(kernel, "mirror"), 6 << 20);
    assert_int_equal(count_of("FFT"), 1);
    assert_int_equal(count_of("boxes of 301x400"), 0);
}

static void long_chains_are_split_where_halos_pile_up(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(400, 500, 1, 1, SAMPLE_F32)), wanted = picture;
    const char *pipeline = "copy";
    for (int i = 0; i < 8; i++) {
        wanted = plain_gaussian(wanted, (double[]){5, 5, 0}, -1, "reflect");
        pipeline = text_of("%s | gaussian 5", pipeline);
    }
    Picture whole = on_device(pipeline, picture, 0);
    assert_int_equal(count_of("in boxes"), 1);
    assert_pictures_close(whole, wanted, promised_accuracy(picture, 1), "in one island");
    assert_pictures_close(on_device(pipeline, picture, 4 << 20), whole, 0, "in several");
    assert_true(count_of("in boxes") > 1);
    assert_true(last_memory() <= 4 << 20);
}

static void stages_on_the_cpu_lie_between_islands(void **state) {
    (void)state;
    Shape shape = picture_shape(45, 31, 3, 1, SAMPLE_U8);
    shape.stack_channels = shape.frames = 2;
    Picture picture = picture_noise(shape);
    const char *pipeline =
        "erode 1x1x3 | subtract (median 3 | flip horizontal | invert) | normalize | pad 3 | trim";
    assert_pictures_close(on_device(pipeline, picture, 0), evaluate(pipeline, picture), 1e-5, pipeline);
}

static void iterations_are_one_island(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(45, 31, 1, 1, SAMPLE_F32));
    for (size_t i = 0; i < picture_count(picture); i++)
        picture.values[i] = fabs(picture.values[i]);
    const char *pipeline = "deconvolve [1 2 1; 2 4 3] iterations=4";
    Picture wanted = evaluate(pipeline, picture);
    assert_pictures_close(on_device(pipeline, picture, 0), wanted, promised_accuracy(wanted, 1), pipeline);
    assert_int_equal(count_of("in boxes"), 1);
}

static void what_cannot_fit_is_named(void **state) {
    (void)state;
    Picture kernel = saved_kernel(3, 3, 1);
    check_kernel(picture_noise(picture_shape(600, 500, 1, 1, SAMPLE_F32)), kernel,
                 plain_geometry(kernel, "wrap"), 8 << 20);
    assert_non_null(strstr(last_warnings(), "kernel: a step runs on the CPU"));
}

static void moves_alone_stay_on_the_cpu(void **state) {
    (void)state;
    on_device("crop 20x9+3+1 | flip vertical", picture_noise(picture_shape(40, 30, 1, 3, SAMPLE_U8)), 0);
    assert_int_equal(count_of("in boxes"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(boxes_meet_at_every_edge),
        PICTURE_TEST(pieces_cover_strides_and_dilations),
        PICTURE_TEST(the_transform_keeps_extremes_in_their_windows),
        PICTURE_TEST(long_chains_are_split_where_halos_pile_up),
        PICTURE_TEST(stages_on_the_cpu_lie_between_islands),
        PICTURE_TEST(iterations_are_one_island),
        PICTURE_TEST(what_cannot_fit_is_named),
        PICTURE_TEST(moves_alone_stay_on_the_cpu),
    };
    return RUN_PICTURE_TESTS(tests);
}
