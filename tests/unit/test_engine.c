/* The engine and every filter's nodes, against a naive engine that gives each only what it declared. */
#include "support/evaluate.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sizes.h"
#include "engine/engine.h"
#include "simd/level.h"
#include "support/contract.h"

typedef struct {
    Picture source, wanted;
} Expectation;

static void compute_naively(const Build *build, void *context) {
    Expectation *expectation = context;
    const Result *output = build->results;
    while (output->next)
        output = output->next;
    expectation->wanted = contract_compute(&build->graph, output->node, expectation->source);
}

static void assert_engines_agree(const char *pipeline, Picture picture) {
    Expectation expectation = {picture};
    Evaluation how = {DEPTH_FLOAT, random_int(1, 5), .inspect = compute_naively, .context = &expectation};
    Picture got = evaluate_with(pipeline, picture, how);
    assert_pictures_close(got, expectation.wanted, 0,
                          text_of("%s, at %s", pipeline, simd_level_name(simd_level())));
}

static void every_filter_keeps_to_its_window(void **state) {
    (void)state;
    for (SimdLevel level = SIMD_GENERIC; level < SIMD_LEVEL_COUNT; level++) {
        if (level > simd_best_level()) {
            print_message("skip %s: this CPU lacks it\n", simd_level_name(level));
            continue;
        }
        simd_limit(level);
        for (const Filter *const *filter = all_filters; *filter; filter++) {
            if (!(*filter)->example || filter_makes_table(*filter) || strcmp((*filter)->name, "load") == 0)
                continue;
            SampleType type = strcmp((*filter)->name, "save") == 0 ? SAMPLE_U8 : random_type();
            Picture picture = picture_noise(
                picture_shape(random_int(64, 130), random_int(64, 80), 1, random_int(3, 4), type));
            picture.has_alpha = picture.shape.channels == 4;
            bool is_on_objects = strstr((*filter)->example, "threshold") && strchr((*filter)->example, '|');
            assert_engines_agree(text_of("%s%s", is_on_objects ? "flatten | " : "", (*filter)->example),
                                 picture);
            pictures_release(NULL);
        }
    }
}

static const char *random_stage(bool volume, bool may_save) {
    static const char *const plain[] = {
        "resize 70%",
        "resize 130%x90% lanczos",
        "resize 120% nearest",
        "resize 80% bicubic adjoint=yes",
        "gaussian 7",
        "gabor 4 angles=3",
        "flip horizontal",
        "flip vertical",
        "rotate 90",
        "normalize",
        "invert",
        "box 45x3",
        "open 3",
        "multiply 1e20",
        "divide (sobel)",
        "gamma 0.05",
        "normalize tails=20%",
        "unsharp 1 amount=1e9",
        "erode [1 0 0]",
        "deconvolve [1 2 1] iterations=2",
        "save middle.tif",
    };
    static const char *const with_edge[] = {
        "gaussian 1",
        "gaussian 0.5x3",
        "kernel [1 2; 3 -4] anchor=0x0 dilation=3x9",
        "box 3 stride=2",
        "erode 5x13",
        "dilate disk:3",
        "box disk:9",
        "median 3",
        "pad 9",
        "expr \"p(-70,2) - p(1,-33)\"",
    };
    static const char *const in_depth[] = {"gaussian 1x0x1", "erode ball:1 edge=wrap",
                                           "resize 100%x100%x150%", "box 1x1x3 edge=5"};
    int kind = random_int(0, 9);
    if (kind == 0)
        return text_of("subtract (erode 3x7 edge=%s | add (gaussian 2 edge=%s))", random_edge(),
                       random_edge());
    if (kind <= 2 && volume)
        return in_depth[random_int(0, COUNT_OF(in_depth) - 1)];
    if (kind <= 5)
        return plain[random_int(0, COUNT_OF(plain) - 1 - !may_save)];
    return text_of("%s edge=%s", with_edge[random_int(0, COUNT_OF(with_edge) - 1)], random_edge());
}

static void random_pipelines(void **state) {
    (void)state;
    for (int round = 0; round < 80; round++) {
        bool volume = round % 4 == 0, large = round % 10 == 1;
        const char *pipeline = "copy";
        for (int i = 0, count = random_int(2, 5); i < count; i++)
            pipeline = text_of("%s | %s", pipeline, random_stage(volume, i == 1));
        Shape shape =
            picture_shape(large ? random_int(1100, 2500) : random_int(1, 200),
                          large ? random_int(150, 250) : random_int(1, 90), volume ? random_int(1, 5) : 1,
                          large ? 1 : random_int(1, 3), random_type());
        assert_engines_agree(pipeline, picture_noise(shape));
        pictures_release(NULL);
    }
}

/* A crop is not copied, and a wide tile's sides are made apart from its middle. The edge must still be the
 * crop's. */
static void windows_read_through_a_crop(void **state) {
    (void)state;
    static const char *const stages[] = {"gaussian 1", "dilate disk:3", "median 3",
                                         "kernel [1 2; 3 -4] dilation=70x2", "pad 9"};
    for (size_t round = 0; round < 3 * COUNT_OF(stages); round++) {
        Shape shape =
            picture_shape(random_int(1500, 1700), random_int(20, 40), 1, random_int(1, 2), random_type());
        const char *crop = text_of("crop %dx%d+%d+%d", random_int(1300, 1400), random_int(1, 12),
                                   random_int(0, 100), random_int(0, 8));
        assert_engines_agree(text_of("%s | %s edge=%s", crop, stages[round / 3], random_edge()),
                             picture_noise(shape));
        pictures_release(NULL);
    }
}

static void thread_count_changes_nothing(void **state) {
    (void)state;
    const char *pipeline = "gaussian 1 | box disk:12 | dilate 9 | gaussian 8 | resize 70%";
    Picture picture = picture_noise(picture_shape(900, 1100, 1, 1, SAMPLE_U8));
    Picture alone = evaluate_with(pipeline, picture, (Evaluation){DEPTH_FLOAT, 1});
    for (int threads = 2; threads <= 64; threads *= 32)
        assert_pictures_close(evaluate_with(pipeline, picture, (Evaluation){DEPTH_FLOAT, threads}), alone, 0,
                              "threads");
}

static size_t memory_for(const char *pipeline, int height, int slices) {
    evaluate_with(pipeline, picture_new(picture_shape(1000, height, slices, 1, SAMPLE_U8)), (Evaluation){0});
    pictures_release(NULL);
    return last_memory();
}

static void memory_ignores_height_and_depth(void **state) {
    (void)state;
    const char *pipelines[] = {"gaussian 3 | erode 5 | resize 80%",
                               "gaussian 1 | save a.tif | resize 10% | save b.tif | crop 9x9"};
    for (size_t i = 0; i < COUNT_OF(pipelines); i++)
        assert_in_range(memory_for(pipelines[i], 16000, 1), 0, memory_for(pipelines[i], 8000, 1) * 5 / 4);
    assert_in_range(memory_for("gaussian 1x1x1", 100, 120), 0, memory_for("gaussian 1x1x1", 100, 30) * 5 / 4);
}

static void stack_channels_and_frames_stay_apart(void **state) {
    (void)state;
    Shape shape = {9, 7, 1, .slices = 4, .stack_channels = 2, .frames = 3, .type = SAMPLE_U16};
    Picture picture = picture_noise(shape), wanted = picture_new(shape);
    FOR_EACH_SAMPLE (wanted)
        *picture_at(wanted, x, y, z, c) =
            *picture_at(picture, x, y, z, c) + (z / 2 % 4 == 0 ? 0 : *picture_at(picture, x, y, z - 2, c));
    assert_gives("box 1x1x2 normalize=no edge=zero", picture, wanted, 0);
    /* Its anchors are a crop along z alone, whose pages are not those of its input. */
    assert_engines_agree("stencil 1x1x2 map=c anchor=0x0x0 edge=valid", picture);
}

typedef enum {
    NO_BREACH,
    FALLING_TABLE,
    REGION_OUTSIDE,
    SHRINKING_SCRATCH,
    EDGE_BEYOND_TYPE,
    BREACH_COUNT
} Breach;

typedef struct {
    Graph graph;
    Breach breach;
} Trial;

static void compute_nothing(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)in, (void)out, (void)scratch;
}

static Region one_column_on(const void *context, Region outputs) {
    (void)context;
    return (Region){{outputs.x.start, outputs.x.end + 1}, outputs.y};
}

static size_t more_for_one_row(const Node *node, int width, int height) {
    (void)node, (void)width;
    return height == 1 ? 1 << 20 : 0;
}

/* A sink of three rows, in tiles of two, that reads one node. */
static void build_trial(void *context) {
    static const int falling[] = {0, 2, 1};
    Trial *trial = context;
    Shape shape = picture_shape(8, 3, 1, 1, SAMPLE_U8);
    Input input =
        input_of(graph_node(&trial->graph, "source", shape, compute_nothing, NULL, 0, NULL), SAMPLE_U8);
    if (trial->breach == FALLING_TABLE)
        input.reach[AXIS_Y] = (Reach){.first = falling, .last = falling};
    if (trial->breach == REGION_OUTSIDE)
        input.region = one_column_on;
    if (trial->breach == EDGE_BEYOND_TYPE)
        input.edge = (Edge){EDGE_CONSTANT, 256};
    shape.channels = 0;
    Node *sink = graph_node(&trial->graph, "sink", shape, compute_nothing, NULL, 1, &input);
    sink->merge = merge_nothing;
    sink->block_width = ROW_BLOCK;
    sink->block_height = 2;
    if (trial->breach == SHRINKING_SCRATCH)
        sink->scratch_size = more_for_one_row;
}

/* The wait status of a process that plans and runs the trial. */
static int status_of_trial(Breach breach) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        close(STDERR_FILENO);
        Error error = {0};
        Trial trial = {.breach = breach};
        graph_init(&trial.graph, "trial", &(Limits){DEFAULT_MAX_PIXELS, 1 << 30}, &error);
        const Plan *plan = graph_try(&trial.graph, build_trial, &trial) ? plan_make(&trial.graph, 1) : NULL;
        _exit(plan && plan_run(plan, &(RunOptions){0}, &error) ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void a_breach_of_the_contract_is_caught(void **state) {
    (void)state;
    assert_int_equal(status_of_trial(NO_BREACH), 0);
#ifdef NDEBUG
    skip();
#endif
    for (Breach breach = NO_BREACH + 1; breach < BREACH_COUNT; breach++) {
        int status = status_of_trial(breach);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(every_filter_keeps_to_its_window),     PICTURE_TEST(random_pipelines),
        PICTURE_TEST(every_filter_keeps_to_its_window),     PICTURE_TEST(windows_read_through_a_crop),
        PICTURE_TEST(thread_count_changes_nothing),         PICTURE_TEST(memory_ignores_height_and_depth),
        PICTURE_TEST(stack_channels_and_frames_stay_apart), PICTURE_TEST(a_breach_of_the_contract_is_caught),
    };
    return RUN_PICTURE_TESTS(tests);
}
