/* align, untile, skeleton, the triangle, warps by points, and the size of what `over` lays on. */
#include <math.h>

#include "base/sizes.h"
#include "support/mapping.h"

/* Blobs, which can be sampled anywhere. */
static Picture drifting_scene(int width, int height, int channels, const double (*drifts)[2], int pages) {
    Picture scene = picture_new(picture_shape(width, height, pages, channels, SAMPLE_F32));
    for (int blob = 0; blob < width * height / 150; blob++) {
        double left = random_real(-60, width + 60), top = random_real(-60, height + 60),
               radius = random_real(2, 4);
        for (int z = 0; z < pages; z++) {
            double cx = left + drifts[z][0], cy = top + drifts[z][1];
            for (int y = int_max((int)cy - 14, 0); y < int_min((int)cy + 15, height); y++)
                for (int x = int_max((int)cx - 14, 0); x < int_min((int)cx + 15, width); x++)
                    *picture_at(scene, x, y, z, blob % channels) +=
                        10 * exp(-pow(hypot(x - cx, y - cy) / radius, 2));
        }
    }
    return scene;
}

/* The wide one is shrunk for the first round, and takes several patches. */
static void align_undoes_a_drift(void **state) {
    (void)state;
    for (int round = 0; round < 3; round++) {
        double drifts[3][2] = {{0, 0}, {random_int(-20, 20), random_int(-20, 20)}};
        for (int axis = 0; axis < 2; axis++)
            drifts[2][axis] = random_int(-200, 200) / 10.0;
        Picture scene = drifting_scene(round == 2 ? 1100 : random_int(120, 200), random_int(120, 160),
                                       1 + 2 * (round == 1), (const double(*)[2])drifts, 3);
        Picture got = evaluate("align edge=clamp", scene);
        for (int page = 0; page < 3; page++) {
            Picture wanted = evaluate(text_of("page %d | warp [1 0 %g; 0 1 %g] edge=clamp", page,
                                              -drifts[page][0], -drifts[page][1]),
                                      scene);
            Picture own = wanted;
            own.values = picture_at(got, 0, 0, page, 0);
            assert_pictures_close(own, wanted, page < 2 ? 1e-4 : 0.05 * picture_largest(scene), "align");
        }
    }
}

static void align_leaves_alone_what_has_no_features(void **state) {
    (void)state;
    for (int side = 1; side < 40; side += 6) {
        DEFINE_PICTURE(flat, picture_shape(side, 1 + side / 2, 2, 1, SAMPLE_U8), 7 + z);
        ASSERT_MAPS("align", flat, 7 + z, 0);
    }
    assert_refused("align (crop 5x5)", odd_noise(1, SAMPLE_U8), "5x5");
}

static void untile_undoes_tile(void **state) {
    (void)state;
    for (int round = 0; round < 25; round++) {
        Picture in = odd_noise(random_int(1, 3), random_type());
        int width = random_int(2, 60), height = random_int(2, 50),
            overlap = random_int(0, int_min(width, height) * 2 / 3);
        ASSERT_MAPS(text_of("tile %dx%d overlap=%d | untile %dx%d overlap=%d", width, height, overlap,
                            in.shape.width, in.shape.height, overlap),
                    in, HERE(in), 0);
    }
}

static void overlaps_are_blended_but_labels_are_not(void **state) {
    (void)state;
    DEFINE_PICTURE(tiles, picture_shape(6, 2, 2, 1, SAMPLE_U8), 40 + 40 * z);
    DEFINE_PICTURE(blended, picture_shape(9, 2, 1, 1, SAMPLE_U8), 40 + 10 * int_clamp(x - 2, 0, 4));
    assert_gives("untile 9x2 overlap=3", tiles, blended, 1e-4);
    DEFINE_PICTURE(picked, blended.shape, x < 5 ? 40 : 80);
    assert_pictures_close(evaluate_with("untile 9x2 overlap=3", tiles, (Evaluation){.indexed = true}), picked,
                          0, "labels");
    assert_refused("untile 20x2", tiles, "overlap=");
}

/* Guo and Hall's conditions, with the neighbours counted anticlockwise from the east. */
static bool goes(Picture mask, int x, int y, bool is_second) {
    static const int across[] = {1, 1, 0, -1, -1, -1, 0, 1}, down[] = {0, -1, -1, -1, 0, 1, 1, 1};
    int n[9], groups = 0, pairs[2] = {0};
    for (int i = 0; i < 9; i++)
        n[i] = picture_extended(mask, x + across[i % 8], y + down[i % 8], 0, 0, "zero") != 0;
    for (int i = 0; i < 8; i += 2) {
        groups += !n[i] && (n[i + 1] || n[i + 2]);
        pairs[0] += n[i] || n[i + 1];
        pairs[1] += n[i + 1] || n[i + 2];
    }
    int least = int_min(pairs[0], pairs[1]);
    bool is_sheltered = is_second ? (n[5] || n[6] || !n[3]) && n[4] : (n[1] || n[2] || !n[7]) && n[0];
    return groups == 1 && least >= 2 && least <= 3 && !is_sheltered;
}

static Picture plain_skeleton(Picture mask) {
    for (int pass = 0, idle = 0; idle < 2; pass++) {
        DEFINE_PICTURE(next, mask.shape, HERE(mask) != 0 && !goes(mask, x, y, pass % 2) ? 255 : 0);
        idle =
            memcmp(next.values, mask.values, picture_count(mask) * sizeof *mask.values) == 0 ? idle + 1 : 0;
        mask = next;
    }
    return mask;
}

/* The last is thick, and spans several strips. */
static void a_skeleton_is_guo_and_halls(void **state) {
    (void)state;
    for (int round = 0; round < 8; round++) {
        Picture noise = picture_noise(picture_shape(round == 7 ? 250 : random_int(1, 140),
                                                    round == 7 ? 330 : random_int(1, 50), 1, 1, SAMPLE_U8));
        Picture mask =
            evaluate_with(text_of("gaussian %g | threshold 127", round == 7 ? 9 : 0.3 + round / 2.0), noise,
                          (Evaluation){DEPTH_8});
        assert_gives("skeleton", mask, plain_skeleton(mask), 0);
    }
}

static void points_give_the_map_through_them(void **state) {
    (void)state;
    Picture in = odd_noise(1, SAMPLE_F32);
    assert_gives("warp from=[0 0; 4 0; 0 4] to=[1 2; 9 2; 3 6] bicubic", in,
                 evaluate("warp [2 0.5 1; 0 1 2] bicubic", in), 1e-3);
    assert_gives("warp from=[0 0; 10 0; 10 10; 0 10] to=[0 0; 5 0; 5 5; 0 10]", in,
                 evaluate("warp [1 0 0; 0 1 0; 0.1 0 1]", in), 1e-2);
    assert_refused("warp from=[0 0; 1 1; 2 2] to=[0 0; 1 0; 0 1]", in, "on a line");
    assert_refused("warp from=[0 0; 9 0; 9 9; 0 9] to=[0 0; 9 0; 0 9; 9 9]", in, "same order");
    assert_refused("warp from=[0 0; 9 0; 0 9]", in, "to=");
}

static void over_fits_its_operand_to_a_share_of_the_canvas(void **state) {
    (void)state;
    DEFINE_PICTURE(mark, picture_shape(10, 5, 1, 1, SAMPLE_U8), 200);
    picture_save("mark.tif", mark);
    Picture canvas = picture_new(picture_shape(200, 60, 1, 1, SAMPLE_U8));
    ASSERT_MAPS("over mark.tif size=15%x at=northwest", canvas, 200 * (x < 30 && y < 15), 1e-3);
    ASSERT_MAPS("over mark.tif size=10% at=southeast", canvas, 200 * (x >= 188 && y >= 54), 1e-3);
}

/* A peak at 10 that falls by 20 a level to a flat tail, which reaches 30. */
static void the_triangle_finds_the_foot_of_the_peak(void **state) {
    (void)state;
    Picture in = picture_new(picture_shape(321, 1, 1, 1, SAMPLE_U8));
    for (int level = 10, at = 0; level <= 30; level++)
        for (int i = 0; i <= int_max(100 - 20 * (level - 10), 0); i++)
            in.values[at++] = level;
    ASSERT_MAPS("threshold triangle", in, 255 * (HERE(in) > 15), 0);
    ASSERT_MAPS("invert | threshold triangle", in, 255 * (HERE(in) < 15), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(align_undoes_a_drift),
        PICTURE_TEST(align_leaves_alone_what_has_no_features),
        PICTURE_TEST(untile_undoes_tile),
        PICTURE_TEST(overlaps_are_blended_but_labels_are_not),
        PICTURE_TEST(a_skeleton_is_guo_and_halls),
        PICTURE_TEST(points_give_the_map_through_them),
        PICTURE_TEST(over_fits_its_operand_to_a_share_of_the_canvas),
        PICTURE_TEST(the_triangle_finds_the_foot_of_the_peak),
    };
    return RUN_PICTURE_TESTS(tests);
}
