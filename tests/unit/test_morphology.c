/* erode, dilate and the filters built on them, against their definitions. */
#include "support/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "support/definitions.h"

static bool is_inside(Picture picture, int x, int y, int z) {
    return x >= 0 && y >= 0 && z >= 0 && x < picture.shape.width && y < picture.shape.height &&
           z < picture.shape.slices;
}

/* Erosion with `sign` 1, dilation with -1. */
static double extreme_at(Picture picture, Picture window, const Placing *geometry, int sign,
                         const int at[4]) {
    double least = INFINITY;
    bool sees = false;
    FOR_EACH_SAMPLE (window) {
        int u = at[0] + sign * (x - geometry->anchor[0]), v = at[1] + sign * (y - geometry->anchor[1]);
        int w = at[2] + sign * (z - geometry->anchor[2]);
        if (*picture_at(window, x, y, z, c) == 0 ||
            (strcmp(geometry->edge, "ignore") == 0 && !is_inside(picture, u, v, w)))
            continue;
        least = fmin(least, sign * picture_extended(picture, u, v, w, at[3], geometry->edge));
        sees = true;
    }
    bool is_unsigned = picture.shape.type == SAMPLE_U8 || picture.shape.type == SAMPLE_U16;
    return sees || !is_unsigned ? sign * least : sign > 0 ? sample_white(picture.shape.type) : 0;
}

static Picture extreme(Picture picture, Picture window, Placing geometry, int sign) {
    /* A window of one pixel is a copy, even of NaN. */
    if (picture_count(window) == 1)
        return picture;
    Picture result = picture_new(picture.shape);
    FOR_EACH_SAMPLE (result)
        *picture_at(result, x, y, z, c) = extreme_at(picture, window, &geometry, sign, (int[]){x, y, z, c});
    return result;
}

static void check_both(const char *name, Picture picture, Picture window, bool moves_anchor) {
    Placing geometry = plain_geometry(window, random_int(0, 1) ? "ignore" : random_edge());
    for (Axis axis = AXIS_X; axis < AXIS_COUNT && moves_anchor; axis++)
        geometry.anchor[axis] = random_int(0, shape_length(window.shape, axis) - 1);
    const char *rest = text_of("%s anchor=%dx%dx%d edge=%s", name, geometry.anchor[0], geometry.anchor[1],
                               geometry.anchor[2], geometry.edge);
    assert_gives(text_of("erode %s", rest), picture, extreme(picture, window, geometry, 1), 0);
    assert_gives(text_of("dilate %s", rest), picture, extreme(picture, window, geometry, -1), 0);
}

static Picture random_picture(int slices) {
    Picture picture = picture_noise(picture_shape(random_int(1, slices > 1 ? 40 : 140), random_int(1, 40),
                                                  slices, 1, (SampleType)random_int(0, SAMPLE_S16)));
    for (int i = 0; i < 20 && picture.shape.type == SAMPLE_F32; i++)
        picture.values[random_int(0, (int)picture_count(picture) - 1)] = NAN;
    return picture;
}

static void boxes(void **state) {
    (void)state;
    for (int round = 0; round < 60; round++) {
        int width = round % 3 == 0 ? random_int(1, 230) : random_int(1, 8),
            height = round % 3 == 1 ? random_int(1, 70) : random_int(1, 4);
        int depth = round % 6 == 2 ? random_int(2, 5) : 1;
        check_both(text_of("%dx%dx%d", width, height, depth), random_picture(depth > 1 ? 4 : 1),
                   random_window(width, height, depth, 100), true);
    }
}

static void ragged_windows(void **state) {
    (void)state;
    for (int round = 0; round < 50; round++) {
        int depth = round % 4 == 0 ? random_int(2, 4) : 1;
        Picture window = random_window(random_int(1, 12), random_int(1, 9), depth, random_int(0, 90));
        picture_save("w.tif", window);
        check_both("w.tif", random_picture(depth > 1 ? 5 : 1), window, true);
    }
}

static void disks_and_balls(void **state) {
    (void)state;
    for (int radius = 1; radius < 14; radius++) {
        bool ball = radius < 4;
        Picture window = picture_new(
            picture_shape(2 * radius + 1, 2 * radius + 1, ball ? 2 * radius + 1 : 1, 1, SAMPLE_U8));
        FOR_EACH_SAMPLE (window)
            *picture_at(window, x, y, z, c) =
                pow(x - radius, 2) + pow(y - radius, 2) + ball * pow(z - radius, 2) <= radius * radius;
        check_both(text_of("%s:%d", ball ? "ball" : "disk", radius), random_picture(ball ? 7 : 1), window,
                   false);
    }
}

static Picture minus(Picture a, Picture b) {
    Picture result = picture_new(a.shape);
    for (size_t i = 0; i < picture_count(a); i++)
        result.values[i] = a.values[i] - b.values[i];
    return result;
}

static Picture cropped(Picture picture, int margin_x, int margin_y) {
    Shape shape = picture.shape;
    Picture result = picture_new(picture_shape(shape.width - 2 * margin_x, shape.height - 2 * margin_y, 1,
                                               shape.channels, shape.type));
    FOR_EACH_SAMPLE (result)
        *picture_at(result, x, y, z, c) = *picture_at(picture, x + margin_x, y + margin_y, z, c);
    return result;
}

static void derived_filters(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(71, 33, 1, 2, SAMPLE_U16)),
            window = random_window(4, 3, 1, 100);
    Placing geometry = plain_geometry(window, "ignore");
    Picture eroded = extreme(picture, window, geometry, 1), dilated = extreme(picture, window, geometry, -1);
    Picture opened = extreme(eroded, window, geometry, -1), closed = extreme(dilated, window, geometry, 1);
    assert_gives("open 4x3", picture, opened, 0);
    assert_gives("close 4x3", picture, closed, 0);
    assert_gives("tophat 4x3", picture, minus(picture, opened), 0);
    assert_gives("blackhat 4x3", picture, minus(closed, picture), 0);
    assert_gives("morphgradient 4x3", picture, minus(dilated, eroded), 0);
    assert_gives("erode 4x3 iterations=2", picture, extreme(eroded, window, geometry, 1), 0);
    assert_gives("tophat 4x3 edge=valid", picture, cropped(minus(picture, opened), 3, 2), 0);
    assert_gives("morphgradient 4x3 edge=valid", picture, cropped(minus(dilated, eroded), 2, 1), 0);
}

static void empty_windows(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(1, 1, 1, 1, SAMPLE_U16));
    assert_true(evaluate("gaussian 1 | erode [1 0 1]", picture).values[0] == 65535);
    assert_true(evaluate("gaussian 1 | dilate [1 0 1]", picture).values[0] == 0);
    assert_true(evaluate_with("erode [1 0 1]", picture, (Evaluation){DEPTH_FLOAT, .white = 4095}).values[0] ==
                4095);
    assert_non_null(strstr(evaluate_failure("erode [0 0]", picture), "no cell"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(boxes),           PICTURE_TEST(ragged_windows), PICTURE_TEST(disks_and_balls),
        PICTURE_TEST(derived_filters), PICTURE_TEST(empty_windows),
    };
    return RUN_PICTURE_TESTS(tests);
}
