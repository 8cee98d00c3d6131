/* Arithmetic, tone curves and normalize against their definitions. */
#include "support/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "support/definitions.h"
#include "support/mapping.h"

static void arithmetic_with_numbers(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        Picture in = odd_noise(3, type);
        double white = sample_white(type), accuracy = promised_accuracy(in, 0.1);
        ASSERT_MAPS("add 7.5", in, HERE(in) + 7.5, accuracy);
        ASSERT_MAPS("subtract 10%", in, HERE(in) - white / 10, accuracy);
        ASSERT_MAPS("multiply 50%", in, HERE(in) / 2, 0);
        ASSERT_MAPS("divide -255", in, (float)(HERE(in) / -255), 0);
        ASSERT_MAPS("divide 0", in, 0, 0);
    }
}

static void operands_of_any_depth(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        FOR_EACH_TYPE(other) {
            Picture in = odd_noise(3, type);
            Shape shape = picture_shape(in.shape.width, in.shape.height, 1, 1, other);
            double white = sample_white(other), accuracy = promised_accuracy(in, 1);
            DEFINE_PICTURE(b, shape,
                           x == 3                ? 0
                           : other == SAMPLE_F32 ? random_int(4, 8) / 8.0
                                                 : random_int((int)white / 2, (int)white));
            picture_save("b.tif", b);
            double scale = type <= SAMPLE_U16 && other <= SAMPLE_U16 ? sample_white(type) / white : 1;
            ASSERT_MAPS("add b.tif", in, HERE(in) + scale * *picture_at(b, x, y, 0, 0), accuracy + 0.01);
            ASSERT_MAPS("subtract b.tif", in, HERE(in) - scale * *picture_at(b, x, y, 0, 0), accuracy + 0.01);
            ASSERT_MAPS("multiply b.tif", in, HERE(in) * *picture_at(b, x, y, 0, 0) / white, accuracy);
            ASSERT_MAPS("divide b.tif", in, x == 3 ? 0 : white * HERE(in) / *picture_at(b, x, y, 0, 0),
                        accuracy);
        }
    }
}

static void a_given_white_holds_for_dark_frames(void **state) {
    (void)state;
    Picture in = odd_noise(1, SAMPLE_U16), dark = picture_noise(in.shape);
    picture_save("dark.tif", dark);
    DEFINE_PICTURE(wanted, in.shape, HERE(in) - HERE(dark));
    assert_pictures_close(evaluate_with("subtract dark.tif", in, (Evaluation){DEPTH_FLOAT, .white = 4095}),
                          wanted, 0, "dark frame");
}

static void branches(void **state) {
    (void)state;
    Picture in = odd_noise(3, SAMPLE_U8);
    ASSERT_MAPS("subtract (flip horizontal)", in, HERE(in) - *picture_at(in, in.shape.width - 1 - x, y, z, c),
                0);
    ASSERT_MAPS("multiply (channel 1 | threshold 100)", in, *picture_at(in, x, y, z, 1) > 100 ? HERE(in) : 0,
                0);
    ASSERT_MAPS("subtract (page 0)", in, HERE(in) - *picture_at(in, x, y, 0, c), 0);
    picture_save("rgb.tif", in);
    ASSERT_MAPS("channel 0 | add rgb.tif", in, HERE(in) + *picture_at(in, x, y, z, 0), 0);
    assert_int_equal(last_info().traits.colour.model, COLOUR_RGB);
    assert_refused("add (crop 5x5)", in, "the operand is 5x5");
}

static void alpha_is_kept(void **state) {
    (void)state;
    Picture in = odd_noise(4, SAMPLE_U8);
    in.has_alpha = true;
    ASSERT_MAPS("invert", in, c == 3 ? HERE(in) : 255 - HERE(in), 0);
    ASSERT_MAPS("invert alpha=channel", in, 255 - HERE(in), 0);
    /* A clear pixel of the operand adds nothing. */
    ASSERT_MAPS("add (copy)", in, c == 3 || *picture_at(in, x, y, z, 3) == 0 ? HERE(in) : 2 * HERE(in), 0);
    ASSERT_MAPS("threshold 50%", in, c == 3 ? HERE(in) : 255 * (HERE(in) > 127), 0);
    picture_save("rgba.tif", in);
    assert_refused("flatten | add rgba.tif", in, "the operand has alpha");
}

static void curves(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        Picture in = odd_noise(2, type);
        double white = sample_white(type);
        in.values[0] = 0;
        in.values[1] = type == SAMPLE_F32 ? NAN : white;
        ASSERT_MAPS("abs", in, fabs(HERE(in)), 0);
        ASSERT_MAPS("invert", in, (float)(white - HERE(in)), 0);
        ASSERT_MAPS("clip 20 90", in, HERE(in) < 20 ? 20 : HERE(in) > 90 ? 90 : HERE(in), 0);
        ASSERT_MAPS("clip -5 90.5", in, HERE(in) < -5 ? -5 : HERE(in) > 90.5 ? 90.5 : HERE(in), 0);
        ASSERT_MAPS("gamma 2.2", in, copysign(white * pow(fabs(HERE(in)) / white, 1 / 2.2), HERE(in)),
                    promised_accuracy(in, 0.1));
        ASSERT_MAPS("threshold 30%", in, HERE(in) > 0.3 * white ? white : 0, 0);
        ASSERT_MAPS("threshold -1", in, HERE(in) > -1 ? white : 0, 0);
        ASSERT_MAPS("multiply 2 | threshold 60", in, HERE(in) > 30 ? white : 0, 0);
    }
}

static void selecting_stays_in_integers(void **state) {
    (void)state;
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_U16; type++) {
        evaluate_with("abs | invert | clip 3 200 | threshold 70.5 | crop 5x5 | pad 1", odd_noise(1, type),
                      (Evaluation){0});
        assert_null(strstr(last_algorithms(), "round"));
    }
    Picture in = odd_noise(1, SAMPLE_U16);
    DEFINE_PICTURE(wanted, in.shape, 4095 - HERE(in));
    assert_pictures_close(evaluate_with("invert", in, (Evaluation){DEPTH_FLOAT, .white = 4095}), wanted, 0,
                          "past white");
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Pages are measured together if they differ only in their slice. */
static Picture plain_normalize(Picture in, double tails, bool all) {
    Picture out = picture_new(in.shape);
    int channels = in.shape.stack_channels, frame = channels * in.shape.slices;
    double *sorted = picture_memory(picture_count(in), sizeof *sorted);
    for (int page = 0; page < shape_pages(in.shape); page++) {
        size_t count = 0;
        FOR_EACH_SAMPLE (in)
            if (isfinite(HERE(in)) &&
                (all ? z % channels == page % channels && z / frame == page / frame : z == page))
                sorted[count++] = HERE(in);
        qsort(sorted, count, sizeof *sorted, ascending);
        size_t left_out = (size_t)((double)count * tails / 100);
        double low = sorted[left_out], high = sorted[count - 1 - left_out];
        FOR_EACH_SAMPLE (in)
            if (z == page)
                HERE(out) = (HERE(in) - low) / (high - low) * sample_white(in.shape.type);
    }
    return out;
}

static void normalize(void **state) {
    (void)state;
    FOR_EACH_TYPE(type) {
        Picture in = odd_noise(3, type);
        FOR_EACH_SAMPLE (in)
            HERE(in) = type == SAMPLE_F32 ? HERE(in) * (1 + z) : floor(HERE(in) / (2 + z)) + 9;
        if (type == SAMPLE_F32)
            memcpy(in.values, (double[]){NAN, INFINITY, -INFINITY}, 3 * sizeof(double));
        double accuracy = 1e-6 * sample_white(type);
        for (int tails = 0; tails <= 7; tails += 7) {
            assert_gives(text_of("normalize tails=%d%%", tails), in, plain_normalize(in, tails, false),
                         accuracy);
            assert_gives(text_of("normalize tails=%d%% pages=all", tails), in,
                         plain_normalize(in, tails, true), accuracy);
        }
        assert_gives("pad 0x0x0 | normalize", in, plain_normalize(in, 0, true), accuracy);
    }
}

static void normalize_keeps_a_hyperstack_apart(void **state) {
    (void)state;
    DEFINE_PICTURE(in, ((Shape){9, 7, 1, 3, 2, 2, SAMPLE_U16}), random_int(50 * z, 900 * (z + 1)));
    assert_gives("normalize", in, plain_normalize(in, 0, true), 0.02);
    assert_gives("normalize tails=5%", in, plain_normalize(in, 5, true), 0.02);
    assert_gives("normalize pages=each", in, plain_normalize(in, 0, false), 0.02);
}

/* The first page has both ends early, the next two have one each, and the last has its black in its last row.
 */
static void normalize_looks_until_a_page_has_shown_both_ends(void **state) {
    (void)state;
    DEFINE_PICTURE(in, picture_shape(333, 210, 4, 1, SAMPLE_U8), random_int(110 - y / 2, 130 + y / 2));
    *picture_at(in, 5, 1, 0, 0) = *picture_at(in, 7, 2, 1, 0) = *picture_at(in, 332, 209, 3, 0) = 0;
    *picture_at(in, 9, 40, 0, 0) = *picture_at(in, 3, 3, 2, 0) = *picture_at(in, 0, 0, 3, 0) = 255;
    assert_gives("normalize pages=each", in, plain_normalize(in, 0, false), 1e-3);
    assert_pictures_close(evaluate_with("normalize pages=each", in, (Evaluation){.depth = DEPTH_8}),
                          plain_normalize(in, 0, false), 0.501, "normalize");
}

static void normalize_at_the_extremes(void **state) {
    (void)state;
    DEFINE_PICTURE(in, picture_shape(2, 1, 3, 1, SAMPLE_F32),
                   z == 0   ? 7
                   : z == 1 ? NAN
                   : x      ? 0x1p127
                            : -0x1p127);
    ASSERT_MAPS("normalize", in, z == 2 ? x : HERE(in), 0);
    ASSERT_MAPS("normalize tails=49%", in, z == 2 ? x : HERE(in), 0);
    ASSERT_MAPS("crop 1x1 | normalize | pad 0:1x0 edge=clamp", in, *picture_at(in, 0, 0, z, 0), 0);
}

static void refusals(void **state) {
    (void)state;
    Picture in = odd_noise(1, SAMPLE_U8);
    assert_refused("clip 9 3", in, "HIGH must not be below LOW");
    assert_refused("clip 50% 3", in, "LOW comes to 127.5");
    assert_refused("normalize tails=50%", in, "below 50%");
    assert_refused("gamma 0", in, "at least");
    assert_refused("threshold 9 k=0.3", in, "threshold sauvola");
    assert_refused("threshold sauvola pages=all", in, "threshold otsu");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(arithmetic_with_numbers),
        PICTURE_TEST(operands_of_any_depth),
        PICTURE_TEST(a_given_white_holds_for_dark_frames),
        PICTURE_TEST(branches),
        PICTURE_TEST(alpha_is_kept),
        PICTURE_TEST(curves),
        PICTURE_TEST(selecting_stays_in_integers),
        PICTURE_TEST(normalize),
        PICTURE_TEST(normalize_keeps_a_hyperstack_apart),
        PICTURE_TEST(normalize_looks_until_a_page_has_shown_both_ends),
        PICTURE_TEST(normalize_at_the_extremes),
        PICTURE_TEST(refusals),
    };
    return RUN_PICTURE_TESTS(tests);
}
