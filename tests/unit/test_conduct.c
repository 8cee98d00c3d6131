/* Every filter in the registry, against the rules of the conduct that it declares. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "support/evaluate.h"

enum { WIDTH = 37, HEIGHT = 29, PAGES = 3 };

typedef enum {
    JOINS_PAGES = 1,  /* so a page's result depends on the others */
    IS_GLOBAL = 2,    /* what it does to a pixel depends on all of them */
    HAS_A_MARGIN = 4, /* which is missing, in an image with a marker */
} Quirks;

typedef struct {
    const char *stage;
    unsigned quirks;
    Conduct conduct; /* if it is not the filter's usual one */
} Case;

static const Case cases[] = {
    {"copy"},
    {"load {}"},
    {"save saved.tif"},
    {"as name"},
    {"gaussian 1.5"},
    {"gaussian 7"},
    {"gaussian 1 order=1x0", 0, {EFFECT_MEASURES, MISSING_SPREADS}},
    {"gaussian 1x1x1", JOINS_PAGES},
    {"kernel [1 2 1; 2 4 2; 1 2 1] normalize=yes"},
    {"kernel [0 -1 0; -1 5 -1; 0 -1 0]", 0, {EFFECT_ADJUSTS, MISSING_SPREADS}},
    {"kernel [1 1 -1]  scale=2", 0, {EFFECT_MEASURES, MISSING_SPREADS}},
    {"gabor 4 angles=2"},
    {"box 5"},
    {"box disk:9"},
    {"box 3x3x3", JOINS_PAGES},
    {"box 3 normalize=no", 0, {EFFECT_MEASURES, MISSING_LEFT_OUT}},
    {"unsharp 1.5"},
    {"sobel"},
    {"laplacian"},
    {"ridges 1,2"},
    {"deconvolve [1 2 1] iterations=2", IS_GLOBAL},
    {"convlayer layer.npy pad=1"},
    {"resize 150%"},
    {"resize 60% lanczos"},
    {"resize 100%x100%x200%", JOINS_PAGES},
    {"resize 70% nearest", 0, {EFFECT_MOVES, MISSING_STAYS}},
    {"resize 70% adjoint=yes", 0, {EFFECT_ADJUSTS, MISSING_SPREADS}},
    {"thumbnail 20x20"},
    {"erode 3"},
    {"dilate disk:2"},
    {"dilate ball:1", JOINS_PAGES},
    {"open 3"},
    {"close 4"},
    {"tophat 5"},
    {"blackhat 3"},
    {"morphgradient 3"},
    {"median 3"},
    {"median 3x3x3", JOINS_PAGES},
    {"rank disk:2 30"},
    {"expr \"p(1,0) > v ? v : min(v, 90)\""},
    {"stencil 3 reduce=max"},
    {"add (gaussian 1)"},
    {"subtract 9"},
    {"multiply (flip horizontal | multiply 0 | expr \"isnan(v) ? 9 : 9\")"},
    {"divide 0"},
    {"abs"},
    {"invert"},
    {"clip 10 90"},
    {"gamma 2"},
    {"levels 10 200"},
    {"normalize tails=2%", IS_GLOBAL},
    {"contrast 5"},
    {"contrast -5"},
    {"posterize 4"},
    {"saturate 150% hue=20"},
    {"tint gray 30%"},
    {"alpha 50%"},
    {"key #fefefe connected=yes"},
    {"threshold 100"},
    {"threshold triangle", IS_GLOBAL, {EFFECT_MASKS, MISSING_LEFT_OUT}},
    {"threshold otsu", IS_GLOBAL, {EFFECT_MASKS, MISSING_LEFT_OUT}},
    {"threshold sauvola window=5", 0, {EFFECT_MASKS, MISSING_LEFT_OUT}},
    {"canny 0.5 low=20 high=40", IS_GLOBAL},
    {"gray"},
    {"channel 0"},
    {"flatten"},
    {"srgb"},
    {"colormap viridis"},
    {"quantize 5", JOINS_PAGES | IS_GLOBAL},
    {"bilateral 1.5 60"},
    {"nlmeans 40 patch=3 search=5"},
    {"nlmeans 40 search=5"},
    {"clahe tiles=2", IS_GLOBAL},
    {"crop 20x10+3+4"},
    {"pad 3", HAS_A_MARGIN},
    {"trim", JOINS_PAGES},
    {"flip vertical"},
    {"rotate 20", HAS_A_MARGIN},
    {"rotate 90", 0, {EFFECT_MOVES, MISSING_STAYS}},
    {"warp [1 0 0.3; 0 1 -0.2] bicubic", HAS_A_MARGIN},
    {"deskew", HAS_A_MARGIN},
    {"align", JOINS_PAGES | HAS_A_MARGIN},
    {"page 0", JOINS_PAGES},
    {"project max", JOINS_PAGES},
    {"project mean", JOINS_PAGES, {EFFECT_AVERAGES, MISSING_SKIPPED}},
    {"project median", JOINS_PAGES, {EFFECT_AVERAGES, MISSING_SKIPPED}},
    {"project sum axis=x", 0, {EFFECT_MEASURES, MISSING_SKIPPED}},
    {"project std", JOINS_PAGES, {EFFECT_MEASURES, MISSING_SKIPPED}},
    {"over (crop 9x9) opacity=50%"},
    {"under (crop 9x9)"},
    {"montage", JOINS_PAGES},
    {"tile 20x20", JOINS_PAGES},
    {"untile 100x29 overlap=5", JOINS_PAGES},
    {"over (crop 9x9) size=50%"},
    {"skeleton"},
    {"histogram 9 0 100"},
    {"label"},
    {"fill"},
    {"distance"},
    {"split 3"},
    {"watershed (threshold 200 | label)"},
    {"stats"},
    {"measure (threshold 200 | label)"},
    {"peaks 5"},
    {"compare (flip horizontal)"},
};

static const Filter *filter_of(const Case *tried) {
    size_t length = strcspn(tried->stage, " ");
    for (const Filter *const *filter = all_filters; *filter; filter++)
        if (strlen((*filter)->name) == length && strncmp((*filter)->name, tried->stage, length) == 0)
            return *filter;
    fail_msg("%s names no filter", tried->stage);
    return NULL;
}

static Conduct conduct_of(const Case *tried) {
    return tried->conduct.effect == EFFECT_UNDECLARED ? filter_of(tried)->conduct : tried->conduct;
}

#define FOR_EACH_CASE(tried) for (const Case *(tried) = cases; (tried) < cases + COUNT_OF(cases); (tried)++)

static int write_layer(void **state) {
    enum { HEADER_SIZE = 128 };
    const float weights[9] = {1, 0, 2, 0, -1, 0, 3, 0, 1};
    if (enter_scratch_folder(state) != 0)
        return -1;
    FILE *file = fopen("layer.npy", "wb");
    if (!file)
        return -1;
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, file);
    fprintf(file, "%-*s\n", HEADER_SIZE - 11,
            "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1, 3, 3), }");
    fwrite(weights, sizeof weights, 1, file);
    return fclose(file);
}

/* Whole numbers from `low` to 250, with some zeros for the filters on objects. */
static Picture some_values(int pages, int channels, SampleType type, int low) {
    Picture picture = picture_new(picture_shape(WIDTH, HEIGHT, pages, channels, type));
    FOR_EACH_SAMPLE (picture)
        *picture_at(picture, x, y, z, c) = random_int(0, 5) == 0 ? 0 : random_int(low, 250);
    return picture;
}

static Picture copy_of(Picture picture, SampleType type) {
    Shape shape = picture.shape;
    shape.type = type;
    Picture copy = picture_new(shape);
    copy.has_alpha = picture.has_alpha;
    memcpy(copy.values, picture.values, picture_count(picture) * sizeof *picture.values);
    return copy;
}

/* A block, a stripe along an edge, and specks; they differ from page to page. */
static bool is_hole(int x, int y, int z) {
    return (x >= 8 + z && x < 19 && y >= 10 && y < 20) || (x == 0 && y < 9) ||
           (x * 7 + y * 11 + z * 5) % 97 == 0;
}

static Picture with_holes(Picture picture, double value) {
    Picture copy = copy_of(picture, picture.shape.type);
    FOR_EACH_SAMPLE (copy)
        if (is_hole(x, y, z))
            *picture_at(copy, x, y, z, c) = value;
    return copy;
}

static void every_filter_declares_its_conduct_and_is_tried(void **state) {
    (void)state;
    for (const Filter *const *filter = all_filters; *filter; filter++) {
        bool is_tried = false;
        FOR_EACH_CASE(tried)
        is_tried |= filter_of(tried) == *filter && tried->conduct.effect == EFFECT_UNDECLARED;
        if (!is_tried || !(*filter)->conduct.effect || !(*filter)->conduct.missing)
            fail_msg("%s needs a conduct, and a case here", (*filter)->name);
    }
}

static void the_type_follows_the_effect(void **state) {
    (void)state;
    Picture picture = some_values(PAGES, 1, SAMPLE_U8, 1);
    FOR_EACH_CASE(tried) {
        Effect effect = conduct_of(tried).effect;
        if (effect == EFFECT_TABULATES)
            continue;
        SampleType own = effect == EFFECT_LABELS ? SAMPLE_U16 : SAMPLE_U8;
        bool needs_floats = effect == EFFECT_CALCULATES || effect == EFFECT_MEASURES;
        if (evaluate_with(tried->stage, picture, (Evaluation){0}).shape.type !=
            (needs_floats ? SAMPLE_F32 : own))
            fail_msg("%s gives the wrong type", tried->stage);
        if (strcmp(filter_of(tried)->name, "load") == 0)
            continue;
        bool undoes_floats = effect >= EFFECT_DEPICTS;
        Picture later = evaluate_with(text_of("add 0 | %s", tried->stage), picture, (Evaluation){0});
        if (later.shape.type != (undoes_floats ? own : SAMPLE_F32))
            fail_msg("%s gives the wrong type after arithmetic", tried->stage);
    }
}

static Picture with_hidden_noise(Picture picture) {
    Picture copy = copy_of(picture, picture.shape.type);
    int alpha = copy.shape.channels - 1;
    FOR_EACH_SAMPLE (copy)
        if (is_hole(x, y, z))
            *picture_at(copy, x, y, z, c) = c == alpha ? 0 : random_int(0, 255);
    return copy;
}

static Picture visible_part(Picture picture) {
    FOR_EACH_SAMPLE (picture)
        if (picture.has_alpha && *picture_at(picture, x, y, z, picture.shape.channels - 1) <= 0)
            *picture_at(picture, x, y, z, c) = 0;
    return picture;
}

static void hidden_colour_never_shows(void **state) {
    (void)state;
    for (int channels = 2; channels <= 4; channels += 2) {
        Picture picture = some_values(PAGES, channels, channels == 2 ? SAMPLE_F32 : SAMPLE_U8, 1);
        picture.has_alpha = true;
        Evaluation how = {DEPTH_FLOAT, .white = 255};
        FOR_EACH_CASE(tried) {
            /* Some take one channel, or one colour, and so refuse these. */
            if (conduct_of(tried).takes_channels_as_data || !evaluates(tried->stage, picture, how)) {
                assert_true(conduct_of(tried).takes_channels_as_data ||
                            strstr(evaluate_failure(tried->stage, picture), "one channel"));
                continue;
            }
            Picture first = visible_part(evaluate_with(tried->stage, with_hidden_noise(picture), how));
            Picture second = visible_part(evaluate_with(tried->stage, with_hidden_noise(picture), how));
            assert_pictures_close(first, second, 0, tried->stage);
        }
    }
}

static void a_shape_of_one_colour_keeps_it(void **state) {
    (void)state;
    static const char *const stages[] = {"unsharp 2",
                                         "bilateral 2 80",
                                         "nlmeans 60 search=7",
                                         "median 5",
                                         "rank 3 90",
                                         "erode 3",
                                         "dilate 3",
                                         "open 5",
                                         "close 5 iterations=2",
                                         "gaussian 2",
                                         "kernel [0 -1 0; -1 5 -1; 0 -1 0]",
                                         "project median"};
    static const double colour[] = {40, 120, 200};
    Picture logo = picture_new(picture_shape(WIDTH, HEIGHT, PAGES, 4, SAMPLE_U8));
    logo.has_alpha = true;
    FOR_EACH_SAMPLE (logo)
        *picture_at(logo, x, y, z, c) = c < 3 ? colour[c] : random_int(1, 255);
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        Picture got = evaluate(stages[i], with_hidden_noise(logo));
        FOR_EACH_SAMPLE (got)
            if (c < 3 && *picture_at(got, x, y, z, 3) >= 0.5 &&
                !(fabs(*picture_at(got, x, y, z, c) - colour[c]) < 0.05))
                fail_msg("%s gives %g at %d,%d", stages[i], *picture_at(got, x, y, z, c), x, y);
    }
}

static Picture with_marker(const char *stage, Picture picture, double marker) {
    return evaluate_with(stage, with_holes(picture, marker),
                         (Evaluation){DEPTH_FLOAT, .white = 255, .no_data = {true, marker}});
}

static bool is_missing(Picture picture, int x, int y, int z) {
    return isnan(*picture_at(picture, x, y, z, 0)) ||
           (picture.has_alpha && *picture_at(picture, x, y, z, picture.shape.channels - 1) == 0);
}

static bool keeps_pixels_in_place(const Case *tried, Picture got) {
    return conduct_of(tried).effect != EFFECT_MOVES && conduct_of(tried).effect != EFFECT_TABULATES &&
           !(tried->quirks & HAS_A_MARGIN) && got.shape.width == WIDTH && got.shape.height == HEIGHT &&
           got.shape.slices == PAGES;
}

static void assert_same_holes(const Case *tried, Picture got) {
    FOR_EACH_SAMPLE (got)
        if (is_missing(got, x, y, z) != is_hole(x, y, z))
            fail_msg("%s: %d,%d,%d is %s", tried->stage, x, y, z, is_hole(x, y, z) ? "filled" : "missing");
}

static void assert_same_where_present(const Case *tried, Picture got, Picture wanted) {
    int present = 0;
    FOR_EACH_SAMPLE (got) {
        present += !is_missing(got, x, y, z);
        if (!is_missing(got, x, y, z) &&
            !(fabs(*picture_at(got, x, y, z, c) - *picture_at(wanted, x, y, z, c)) <= 0.02))
            fail_msg("%s: %g, not %g, at %d,%d,%d", tried->stage, *picture_at(got, x, y, z, c),
                     *picture_at(wanted, x, y, z, c), x, y, z);
    }
    assert_true(present > 0);
}

static void missing_samples_follow_the_rule(void **state) {
    (void)state;
    const Evaluation plain = {DEPTH_FLOAT, .white = 255};
    Picture picture = some_values(PAGES, 1, SAMPLE_S16, 1), flat = picture_new(picture.shape);
    FOR_EACH_SAMPLE (flat)
        *picture_at(flat, x, y, z, c) = 100;
    FOR_EACH_CASE(tried) {
        Picture got = with_marker(tried->stage, picture, -9999);
        /* Noise may seem to lie at any angle, and deskew warns of a steep one. */
        if (strncmp(tried->stage, "deskew", 6) != 0)
            assert_string_equal(last_warnings(), "");
        assert_pictures_close(with_marker(tried->stage, picture, 30000), got, 0, tried->stage);
        Conduct conduct = conduct_of(tried);
        bool is_local = !(tried->quirks & IS_GLOBAL);
        if ((conduct.missing == MISSING_STAYS || conduct.missing == MISSING_LEFT_OUT) &&
            keeps_pixels_in_place(tried, got))
            assert_same_holes(tried, got);
        /* What takes no part cannot disturb a flat image. */
        if (conduct.missing == MISSING_LEFT_OUT && is_local)
            assert_same_where_present(
                tried, with_marker(tried->stage, flat, -9999),
                evaluate_with(text_of(tried->quirks & HAS_A_MARGIN ? "%s edge=clamp" : "%s", tried->stage),
                              flat, plain));
        /* What is present never depended on the holes, so anything may fill them. */
        if (conduct.missing == MISSING_SPREADS && is_local && !strstr(tried->stage, "(crop"))
            assert_same_where_present(tried, got, evaluate_with(tried->stage, picture, plain));
        if (conduct.missing == MISSING_BACKGROUND)
            assert_pictures_close(got, evaluate_with(tried->stage, with_holes(picture, 0), plain), 0,
                                  tried->stage);
    }
}

static void signed_samples_are_like_floats(void **state) {
    (void)state;
    const Evaluation how = {DEPTH_FLOAT, .white = 255};
    Picture picture = some_values(PAGES, 1, SAMPLE_S16, -250);
    FOR_EACH_CASE(tried) {
        /* A histogram's bins are the whole numbers themselves, where a type has only those. */
        if (strcmp(tried->stage, "threshold otsu") == 0 || strcmp(tried->stage, "threshold triangle") == 0)
            continue;
        Picture wanted = evaluate_with(tried->stage, copy_of(picture, SAMPLE_F32), how);
        if (strncmp(tried->stage, "load", 4) != 0)
            assert_pictures_close(evaluate_with(tried->stage, picture, how), wanted,
                                  2e-4 * fmax(picture_largest(wanted), 250), tried->stage);
    }
}

static Picture page_of(Picture picture, int page) {
    Picture one = picture;
    one.shape = shape_as_plain_stack(picture.shape, 1);
    one.values = picture_at(picture, 0, 0, page, 0);
    return one;
}

static void pages_stay_apart_unless_a_stage_joins_them(void **state) {
    (void)state;
    Picture volume = some_values(PAGES, 1, SAMPLE_U8, 1);
    FOR_EACH_CASE(tried) {
        if (tried->quirks & JOINS_PAGES || conduct_of(tried).effect == EFFECT_TABULATES)
            continue;
        Picture all = evaluate(tried->stage, volume);
        assert_pictures_close(page_of(all, 1), evaluate(tried->stage, page_of(volume, 1)),
                              1e-5 * picture_largest(all), tried->stage);
    }
}

static void time_serves_as_slices_do(void **state) {
    (void)state;
    Picture volume = some_values(PAGES, 1, SAMPLE_U16, 1), lapse = volume;
    lapse.shape.slices = 1;
    lapse.shape.frames = PAGES;
    FOR_EACH_CASE(tried) {
        const char *pipeline = text_of("dilate 1x1x1 | %s", tried->stage);
        Picture wanted = evaluate(pipeline, volume), got = evaluate(pipeline, lapse);
        assert_int_equal(shape_pages(got.shape), shape_pages(wanted.shape));
        got.shape = shape_as_plain_stack(got.shape, shape_pages(got.shape));
        assert_pictures_close(got, wanted, 0, pipeline);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(every_filter_declares_its_conduct_and_is_tried),
        PICTURE_TEST(the_type_follows_the_effect),
        PICTURE_TEST(hidden_colour_never_shows),
        PICTURE_TEST(a_shape_of_one_colour_keeps_it),
        PICTURE_TEST(missing_samples_follow_the_rule),
        PICTURE_TEST(signed_samples_are_like_floats),
        PICTURE_TEST(pages_stay_apart_unless_a_stage_joins_them),
        PICTURE_TEST(time_serves_as_slices_do),
    };
    return cmocka_run_group_tests(tests, write_layer, leave_scratch_folder);
}
