/* The grammar of pipelines and expressions, their files, and where mistakes are pointed at. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "nodes/formula/terms.h"
#include "pipeline/meaning.h"
#include "support/evaluate.h"
#include "support/grids.h"

static Pipeline pipeline;
static Error error;

static bool parse(const char *text) {
    pipeline_free(&pipeline);
    error = (Error){0};
    return pipeline_parse(&pipeline, text, strlen(text), NULL, (Variables){0}, &small_read_options, &error);
}

static bool load(const char *path) {
    pipeline_free(&pipeline);
    error = (Error){0};
    return pipeline_load(&pipeline, path, (Variables){0}, &small_read_options, &error);
}

static void assert_said(const char *text, const char *wanted) {
    if (!strstr(error.message, wanted))
        fail_msg("%.80s: wanted '%s', got '%s'", text, wanted, error.message);
}

#define WRITE(path, literal) write_file(path, literal, sizeof(literal) - 1)

static void write_file(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static const Arg *arg_of(int stage, const char *name) {
    return stage_arg(&pipeline.chain.stages[stage], name);
}

static void layouts_give_the_same_stages(void **state) {
    (void)state;
    static const char *const texts[] = {
        "gaussian 2 edge=wrap|kernel[1 2;3 4]",
        "gaussian edge=wrap sigma=2\nkernel [1 2\n 3 4]\n",
        ("\ufeff#title\r\n\r\n  #more | copy\r\ngaussian\t2 edge=wrap |  # it's (soft\r\n\r\n"
         "kernel [1 2; # ]\r\n3 4] #"),
        "\n| gaussian '2' edge= wrap# note\r| kernel\u00a0[[1, 2], [3, 4]] |\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!parse(texts[i]))
            fail_msg("%s: %s", texts[i], error.message);
        assert_int_equal(pipeline.chain.count, 2);
        assert_true(arg_of(0, "sigma")->axes[AXIS_Y] == 2 && arg_of(0, "edge")->given);
        const Kernel *kernel = pipeline.chain.stages[1].args[0].kernel;
        assert_true(kernel->size[AXIS_Y] == 2 && kernel->cells[2] == 3);
    }
}

static void branches_are_numbered_in_text_order(void **state) {
    (void)state;
    assert_true(parse("copy | expr a+b a=(\n erode 3\n dilate 3\n) b=50% | copy"));
    const Stage *stages = pipeline.chain.stages;
    const Chain *branch = arg_of(1, "a")->branch;
    assert_int_equal(pipeline.stage_count, 5);
    assert_true(stages[1].index == 2 && branch->count == 2 && branch->stages[1].index == 4 &&
                stages[2].index == 5);
    assert_true(stages[1].excerpt.start == 7 && stages[1].excerpt.length == 39);
    assert_true(arg_of(1, "b")->percent);
}

static void scripts_find_files_beside_them(void **state) {
    (void)state;
    assert_int_equal(mkdir("recipes", 0777), 0);
    WRITE("recipes/my k.txt", "2 1\n3 4\n");
    WRITE("recipes/5", "P5\n2 1\n255\n\x07\x09");
    WRITE("recipes/s.pipe",
          "kernel 'my k.txt' header=no\nkernel \"my k.txt\" header=yes\nerode ./5\nerode 5");
    assert_true(load("recipes/s.pipe"));
    const Stage *stages = pipeline.chain.stages;
    assert_int_equal(stages[0].args[0].kernel->size[AXIS_Y], 2);
    assert_int_equal(stages[1].args[0].kernel->size[AXIS_Y], 1);
    assert_true(stages[2].args[0].kernel->cells[1] == 9);
    assert_null(stages[3].args[0].kernel->cells);
    assert_int_equal(pipeline.read_count, 2);
    assert_string_equal(pipeline.reads[0], "recipes/my k.txt");
}

static void other_encodings_and_kinds_are_named(void **state) {
    (void)state;
    WRITE("wide.txt", "\xff\xfe"
                      "1\0");
    WRITE("book.xlsx", "PK\x03\x04\x14\0");
    WRITE("colour.ppm", "P6\n1 1\n255\n\x01\x02\x03");
    assert_false(load("wide.txt"));
    assert_said("script", "wide.txt: not UTF-8");
    static const char *const cases[][2] = {{"kernel wide.txt", "wide.txt: not UTF-8"},
                                           {"kernel book.xlsx", "as CSV"},
                                           {"kernel colour.ppm", "has colour"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse(cases[i][0]));
        assert_said(cases[i][0], cases[i][1]);
    }
}

static void images_are_read_as_slices(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(3, 2, 4, 1, SAMPLE_S16));
    picture_save("k.tif", picture);
    assert_true(parse("kernel k.tif"));
    const Kernel *kernel = pipeline.chain.stages[0].args[0].kernel;
    assert_true(kernel->is_3d);
    assert_memory_equal(kernel->size, ((int[]){3, 2, 4}), sizeof kernel->size);
    assert_memory_equal(kernel->cells, picture.values, picture_count(picture) * sizeof(double));
}

static void mistakes_are_pointed_at(void **state) {
    (void)state;
    /* The text before the caret, the text from it on, and part of the message. */
    static const char *const cases[][3] = {
        {"copy | ", "gausian 2", "did you mean gaussian?"},
        {"", "blur 2", "did you mean gaussian?"},
        {"", "convolve k.txt", "did you mean kernel?"},
        {"", "Erode 3", "did you mean erode?"},
        {"", "xyzzy", "--list"},
        {"", "gaussian", "SIGMA is missing"},
        {"gaussian 2 ", "egde=wrap", "did you mean edge?"},
        {"gaussian 2 ", "wrap", "edge=wrap"},
        {"gaussian 2 ", "edge = wrap", "without spaces"},
        {"gaussian 2 ", "erode 3", "| missing"},
        {"gaussian 2 ", "#soft", "a space after"},
        {"gaussian 2 ", "sigma=3", "twice"},
        {"gaussian 2 ", "edge= size=3", "needs a value"},
        {"gaussian 2\n", "edge=wrap", "expected a filter"},
        {"erode 3 | ", "| copy", "missing before"},
        {"copy ", "|", "missing after"},
        {"copy", ")", "closes nothing"},
        {"kernel ", "[1 2; 3]", "row 2 has 1 cell"},
        {"kernel ", "[1 2", "never closed"},
        {"kernel ", "'k.txt", "never closed"},
        {"kernel ", "\u201ck.txt\u201d", "curly"},
        {"expr a a=", "(copy", "never closed"},
        {"expr a a=", "()", "no stage"},
        {"expr v ", "egde=wrap", "did you mean edge?"},
        {"expr max(", "v,0)", "in quotes"},
        {"copy ", "\\\n| copy", "needs no \\"},
        {"expr v*", "alpha alpha=2", "another name"},
        {"expr v ", "+ 1", "in quotes"},
        {"expr 'v + (1", "'", "ends where a )"},
        {"expr '2", "v'", "to multiply"},
        {"expr 'v *", "* 2'", "write ^"},
        {"expr 'v ", "= 2'", "write =="},
        {"expr 'v ? 1 ", ", 2'", "the :"},
        {"expr '1 + ", "widht'", "did you mean width?"},
        {"expr '1 + ", "sqr(v)'", "did you mean sqrt?"},
        {"expr '", "k'", "unknown name 'k'"},
        {"expr '", "x' x=2", "another name"},
        {"expr '", "clamp(v, 1)'", "takes 3 values, not 2"},
        {"expr '", "max(v)'", "2 values or more"},
        {"expr '", "p(1)'", "p(dx,dy)"},
        {"expr '", "p(x, 0)'", "same at every pixel"},
        {"expr '", "p(1/2, 0)'", "whole numbers"},
        {"stencil 3 map='", "p(1,0)'", "belongs to expr"},
        {"stencil 3 reduce=", "maen", "did you mean mean?"},
        {"stencil 3 reduce='a + ", "v'", "the result so far"},
        {"stencil 3 init=", "1", "of your own"},
        {"stencil 3 reduce=max weight=", "k", "sum, mean or std"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[80];
        snprintf(text, sizeof text, "%s%s", cases[i][0], cases[i][1]);
        assert_false(parse(text));
        assert_said(text, cases[i][2]);
        if (!error.has_excerpt || error.excerpt.start != strlen(cases[i][0]))
            fail_msg("%s: the caret is at %zu", text, error.excerpt.start);
    }
}

/* PARTS[0], then PARTS[1] `count` times, PARTS[2], PARTS[3] `count` times, and PARTS[4]. */
static bool parse_repeated(const char *const parts[5], int count) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    assert_non_null(stream);
    for (int part = 0; part < 5; part++)
        for (int i = 0; i < (part % 2 ? count : 1); i++)
            fputs(parts[part], stream);
    assert_int_equal(fclose(stream), 0);
    bool parsed = parse(text);
    free(text);
    return parsed;
}

static void limits_are_exact_and_named(void **state) {
    (void)state;
    static const struct {
        const char *parts[5];
        int most;
        const char *wanted;
    } cases[] = {
        {{"", "copy|", "copy", "", ""}, MAX_STAGES - 1, "1,000 stages"},
        {{"", "expr a a=(", "copy", ")", ""}, MAX_NESTING, "64 deep"},
        {{"expr '", "(", "v", ")", "'"}, MAX_NESTING, "64 deep"},
        {{"expr '", "abs(", "v", ")", "'"}, MAX_NESTING, "64 deep"},
        {{"expr '", "-", "v", "", "'"}, MAX_NESTING, "64 deep"},
        {{"expr '", "v^", "v", "", "'"}, MAX_NESTING, "64 deep"},
        {{"expr '", "v+", "v", "", "'"}, 19998, "20,000 terms"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_repeated(cases[i].parts, cases[i].most));
        assert_false(parse_repeated(cases[i].parts, cases[i].most + 1));
        assert_said(cases[i].parts[1], cases[i].wanted);
    }
}

static void constants_fold_with_c_precedence(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"expr 1+2*3", 7},          {"expr 8-4-2", 2},
        {"expr 8/4/2", 1},          {"expr -2^2", -4},
        {"expr 2^3^2", 512},        {"expr 2^-1", 0.5},
        {"expr -7%4", -3},          {"expr 1<2==1", 1},
        {"expr 3>2>1", 0},          {"expr 2>=2", 1},
        {"expr '1||0&&0'", 1},      {"expr !0+1", 2},
        {"expr 0?1:0?2:3", 3},      {"expr 'max(1, 5, 2, 4)'", 5},
        {"expr 'round(-2.5)'", -3}, {"expr 'cos(pi)'", -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse(cases[i].text));
        const Terms *expression = arg_of(0, "expression")->expression;
        const Term *root = &expression->terms[expression->root];
        if (root->kind != TERM_CONSTANT || root->value != cases[i].value)
            fail_msg("%s gave %g", cases[i].text, root->value);
    }
}

static void six_digits_at_an_edge_may_be_a_colour(void **state) {
    (void)state;
    static const char *const refused[][2] = {{"pad 2 edge=008000", "#008000"},
                                             {"pad 2 edge=20e020", "#20e020"},
                                             {"pad 2 edge=ff8000", "#ff8000"},
                                             {"box 3 edge=000000", "#000000"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(parse(refused[i][0]));
        assert_said(refused[i][0], refused[i][1]);
    }
    assert_true(parse(
        "pad 2 edge=202020 | box 3 edge=202020 | pad 2 edge=0.2020 | pad 2 edge=#008000 | box 3 edge=255"));
    for (int stage = 0; stage < pipeline.chain.count; stage++)
        assert_int_equal(arg_of(stage, "edge")->count, stage < 2 ? 6 : 0);
}

static uint64_t meaning_of(const char *text) {
    Digest digest = {0};
    assert_true(parse(text));
    digest_add_pipeline(&digest, &pipeline);
    return digest.state;
}

static void a_digest_follows_the_meaning_alone(void **state) {
    (void)state;
    assert_int_equal(meaning_of("gaussian 2 edge=wrap | kernel [1 2; 3 4] | expr \"a-b\" a=(abs) b=1"),
                     meaning_of("# soft\ngaussian edge='wrap' sigma=2\nkernel [[1, 2],\n [3, 4.0]] # "
                                "twice\n| expr 'a - b' b=1 a=( abs )"));
    static const char *const unlike[] = {"gaussian 2",
                                         "gaussian 3",
                                         "gaussian 2 edge=wrap",
                                         "gaussian 2 | abs",
                                         "abs | gaussian 2",
                                         "kernel [1 2]",
                                         "kernel [12]",
                                         "kernel [1; 2]",
                                         "kernel [1 2] scale=2 bias=3",
                                         "kernel [1 2] scale=3 bias=2",
                                         "add (abs) | abs",
                                         "add (abs | abs)",
                                         "expr a-b a=(abs) b=(invert)",
                                         "expr a-b b=(abs) a=(invert)"};
    for (size_t i = 0; i < COUNT_OF(unlike); i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(meaning_of(unlike[i]), meaning_of(unlike[j]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_give_the_same_stages),
        cmocka_unit_test(branches_are_numbered_in_text_order),
        cmocka_unit_test(scripts_find_files_beside_them),
        cmocka_unit_test(other_encodings_and_kinds_are_named),
        PICTURE_TEST(images_are_read_as_slices),
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(six_digits_at_an_edge_may_be_a_colour),
        cmocka_unit_test(a_digest_follows_the_meaning_alone),
        cmocka_unit_test(limits_are_exact_and_named),
        cmocka_unit_test(constants_fold_with_c_precedence),
    };
    int failures = RUN_PICTURE_TESTS(tests);
    pipeline_free(&pipeline);
    return failures;
}
