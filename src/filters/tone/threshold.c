#include "base/sizes.h"
#include "nodes/linear/linear.h"
#include "nodes/pointwise.h"
#include "nodes/statistics.h"
#include "stage/colour.h"
#include "stage/material.h"

// clang-format off
#define EACH_METHOD(X) \
    X(OTSU, "otsu") X(TRIANGLE, "triangle") X(SAUVOLA, "sauvola")
// clang-format on
typedef enum { FIXED = -1, EACH_METHOD(CHOICE_CONSTANT) } Method;

static bool is_global(Method method) {
    return method == OTSU || method == TRIANGLE;
}

static bool prepare_threshold(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    static const char *const sauvola_keys[] = {"window", "k", "edge"};
    int method = stage_arg(stage, "t")->choice;
    for (size_t i = 0; i < COUNT_OF(sauvola_keys); i++) {
        const Arg *arg = stage_arg(stage, sauvola_keys[i]);
        if (arg->given && method != SAUVOLA)
            return fail_at(error, arg->excerpt, "%s= goes with `threshold sauvola`", arg->name);
    }
    const Arg *pages = stage_arg(stage, "pages");
    return !pages->given || is_global(method) ||
           fail_at(error, pages->excerpt, "pages= goes with `threshold otsu` or `threshold triangle`");
}

static void tell_otsu_level(const Build *build, int page, const float *level) {
    (void)page;
    warning(&build->options->notes, "%s: threshold: Otsu's level is %.9g", build->graph.file, *level);
}

static void tell_triangle_level(const Build *build, int page, const float *level) {
    (void)page;
    warning(&build->options->notes, "%s: threshold: the triangle's level is %.9g", build->graph.file, *level);
}

static Node *above_global_level(Build *build, Image image, const Material *material, Method method,
                                bool all_slices) {
    Graph *graph = &build->graph;
    Node *level = statistics_level(graph, material_with_gaps(build, material),
                                   method == OTSU ? LEVEL_OTSU : LEVEL_TRIANGLE, image_white(image) / 2,
                                   all_slices, image.traits.values.fidelity < VALUES_SELECTED);
    build_note_values(build, level, method == OTSU ? tell_otsu_level : tell_triangle_level);
    return statistics_above(graph, material->data, level, image.traits);
}

typedef struct {
    Graph *graph;
    const Material *material;
    Footprint footprint;
} LocalMean;

static Node *local_mean(void *context, Node *node, bool of_presence) {
    const LocalMean *mean = context;
    const int *size = mean->footprint.size;
    Footprint footprint = footprint_for_sum(mean->material, mean->footprint, of_presence);
    return linear_box(mean->graph, node, &footprint,
                      1 / ((double)size[AXIS_X] * size[AXIS_Y] * size[AXIS_Z]));
}

/* Sauvola and Pietikainen, 2000. */
static Node *margin_over_sauvola(Build *build, const Stage *stage, const Material *material,
                                 const Footprint *footprint) {
    Graph *graph = &build->graph;
    Material squares = *material;
    squares.data =
        pointwise(graph, "square", POINT_PRODUCT, material->data, material->data, (PointConstants){{1}});
    LocalMean of_squares = {graph, material, *footprint};
    of_squares.footprint.edge.value *= footprint->edge.value;
    Node *inputs[] = {footprint_anchors(graph, footprint, material->data),
                      material_mean(build, material, local_mean, &(LocalMean){graph, material, *footprint}),
                      material_mean(build, &squares, local_mean, &of_squares)};
    PointConstants constants = {{(float)stage_arg(stage, "k")->number, (float)(material->white / 2)}};
    return pointwise_nodes(graph, "Sauvola's level", POINT_SAUVOLA_MARGIN, inputs, 3, constants);
}

static Kernel sauvola_window(const Stage *stage) {
    const Arg *size = stage_arg(stage, "window");
    Kernel window =
        kernel_box(arg_axis(size, AXIS_X, 1), arg_axis(size, AXIS_Y, 1), arg_axis(size, AXIS_Z, 1));
    window.is_3d = size->count == AXIS_COUNT;
    return window;
}

static Conduct threshold_conduct(Build *build, const Stage *stage, Image image) {
    (void)build, (void)image;
    Conduct conduct = stage->filter->conduct;
    if (stage_arg(stage, "t")->choice != FIXED)
        conduct.missing = MISSING_LEFT_OUT;
    return conduct;
}

static Image build_threshold(Build *build, const Stage *stage, Image image) {
    const Arg *given = stage_arg(stage, "t");
    Method method = (Method)given->choice;
    if (method != FIXED)
        image = colour_to_gray(build, image);
    bool all_slices = is_global(method) && build_spans_slices(build, stage, &image);
    Kernel window = sauvola_window(stage);
    Footprint footprint =
        method == SAUVOLA ? footprint_of(build, stage, &window, false, &image) : (Footprint){0};
    Material material = material_of(build, stage, image, ALPHA_KEEP, NULL);
    Graph *graph = &build->graph;
    Node *mask;
    if (is_global(method))
        mask = above_global_level(build, image, &material, method, all_slices);
    else if (method == SAUVOLA)
        mask =
            pointwise_above(graph, margin_over_sauvola(build, stage, &material, &footprint), 0, image.traits);
    else
        mask = pointwise_above(graph, material.data, arg_level(given, image_white(image)), image.traits);
    image.node = material_finish(build, &material, mask, method == SAUVOLA ? &footprint : NULL);
    return image;
}

const Filter threshold_filter = {
    .name = "threshold",
    .summary = "Black and white, by a fixed, global or local level",
    .details =
        "White where v > T, else 0. otsu, triangle and sauvola turn colour to gray first. otsu takes the "
        "level "
        "that best parts the histogram in two. triangle, which is Zack's method, suits a few objects on much "
        "background. Both take half of white if the image is flat, and -v prints the level. sauvola, for "
        "unevenly lit pages, takes m * (1 + k * (s / R - 1)), where m and s are the mean and standard "
        "deviation in the window and R is half of white. Add -d 1 for a file of one bit a pixel.",
    .example = "threshold otsu",
    .params = (const Param[]){{"t", PARAM_LEVEL, .positional = true, .required = true,
                               .choices = CHOICES_OF(EACH_METHOD), .help = "The level, or how to find it."},
                              {"window", PARAM_INTEGERS, .fallback = "25", .min = 1, .max = MAX_SIDE,
                               .help = "For sauvola: the neighbourhood, a few strokes wide."},
                              {"k", PARAM_NUMBER, .fallback = "0.2",
                               .help = "For sauvola: higher gives less black."},
                              EDGE_PARAM,
                              PAGES_PARAM,
                              SAMPLE_ALPHA_PARAM,
                              {0}},
    .conduct = {EFFECT_MASKS, MISSING_STAYS, .keeps_bilevel = true},
    .conduct_on = threshold_conduct,
    .prepare = prepare_threshold,
    .build = build_threshold,
};
