#include "base/sizes.h"
#include "nodes/ledger.h"
#include "nodes/linear/linear.h"
#include "nodes/pointwise.h"
#include "nodes/statistics.h"
#include "stage/alpha.h"
#include "stage/colour.h"

// clang-format off
#define EACH_METHOD(X) \
    X(OTSU, "otsu") X(SAUVOLA, "sauvola")
// clang-format on
typedef enum { FIXED = -1, EACH_METHOD(CHOICE_CONSTANT) } Method;

static bool prepare_threshold(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    static const struct {
        const char *name;
        int method;
    } owners[] = {{"pages", OTSU}, {"window", SAUVOLA}, {"k", SAUVOLA}, {"edge", SAUVOLA}};
    int method = stage_arg(stage, "t")->choice;
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        const Arg *arg = stage_arg(stage, owners[i].name);
        if (arg->given && method != owners[i].method)
            return fail_at(error, arg->place, "%s= goes with `threshold %s`", arg->name,
                           owners[i].method == OTSU ? "otsu" : "sauvola");
    }
    return true;
}

static void hold_level(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    float *level = node_extend(node, out->held, sizeof *level);
    if (level)
        *level = *(const float *)in->rows[0];
}

static void note_level(const Node *node, int page, Range rows, const Buffer *held) {
    (void)page, (void)rows;
    warning(node->params, "%s: threshold: Otsu's level is %.9g", node->graph->file,
            *(const float *)held->data);
}

static Node *margin_over_otsu(Build *build, const Stage *stage, Image in) {
    Graph *graph = &build->graph;
    Node *level = statistics_otsu(graph, in.node, in.traits.white / 2, build_spans_slices(build, stage, in),
                                  in.traits.fidelity < VALUES_SELECTED);
    Input input = input_of(level, SAMPLE_F32);
    if (build->options->notes.emit)
        strip_pass(graph, "note the level", level->shape, hold_level, (void *)&build->options->notes, 1,
                   &input)
            ->merge = note_level;
    return pointwise(graph, "subtract", POINT_MIX, in.node, statistics_spread(graph, level, 0, in.node),
                     (PointConstants){{1, -1}});
}

static Node *margin_over_sauvola(Build *build, const Stage *stage, Image *image, AlphaSplit *split) {
    Graph *graph = &build->graph;
    const Arg *size = stage_arg(stage, "window");
    Kernel window =
        kernel_box(arg_axis(size, AXIS_X, 1), arg_axis(size, AXIS_Y, 1), arg_axis(size, AXIS_Z, 1));
    window.is_3d = size->count == AXIS_COUNT;
    Footprint footprint = footprint_of(build, stage, &window, false, image), squared = footprint;
    squared.edge.value *= footprint.edge.value;
    Node *gray = split->data,
         *squares = pointwise(graph, "square", POINT_PRODUCT, gray, gray, (PointConstants){{1}});
    double share = 1 / (double)kernel_cell_count(&window);
    Node *inputs[] = {footprint_anchors(graph, &footprint, gray), linear_box(graph, gray, &footprint, share),
                      linear_box(graph, squares, &squared, share)};
    PointConstants constants = {{(float)stage_arg(stage, "k")->number, (float)(image->traits.white / 2)}};
    Node *margin = pointwise_nodes(graph, "Sauvola's level", POINT_SAUVOLA_MARGIN, inputs, 3, constants);
    if (split->alpha)
        split->alpha = footprint_anchors(graph, &footprint, split->alpha);
    return margin;
}

static Image build_threshold(Build *build, const Stage *stage, Image image) {
    const Arg *level = stage_arg(stage, "t");
    if (level->choice != FIXED)
        image = colour_to_gray(build, image);
    AlphaSplit split = alpha_split_samples(build, stage, image);
    Node *node = level->choice == FIXED  ? split.data
                 : level->choice == OTSU ? margin_over_otsu(build, stage, (Image){split.data, image.traits})
                                         : margin_over_sauvola(build, stage, &image, &split);
    node = pointwise_above(&build->graph, node,
                           level->choice == FIXED ? arg_level(level, image.traits.white) : 0, image.traits);
    image.node = alpha_join(build, &split, node, NULL);
    return image;
}

const Filter threshold_filter = {
    .name = "threshold",
    .summary = "Black and white, by a fixed, global or local level",
    .details = "White where v > T, else 0. otsu and sauvola turn colour to gray first. otsu takes the level "
               "that best parts the histogram in two, or half of white if the image is flat. sauvola, for "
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
    .keeps_bilevel = true,
    .keeps_range = true,
    .prepare = prepare_threshold,
    .build = build_threshold,
};
