/* kernel and box: weighted sums that the user spells out. */
#include <math.h>

#include "nodes/bytes/bytes.h"
#include "nodes/linear/direct.h"
#include "nodes/linear/linear.h"
#include "nodes/pointwise.h"
#include "stage/material.h"

enum { KERNEL, BOX };

/* The stage's weights, flipped, normalised and scaled as it asks. */
typedef struct {
    double *weights;
    double sum;
    bool averages; /* the kernel as written has no negative weight */
} Weights;

static bool prepare_weights(Stage *stage, Arena *arena, Error *error, const Kernel *kernel, bool is_window) {
    const Arg *normalize = stage_arg(stage, "normalize");
    bool flips = !is_window && stage_arg(stage, "flip")->yes;
    size_t count = kernel_cell_count(kernel) * int_max(kernel->frames, 1);
    Weights *result = arena_alloc(arena, 1, sizeof *result);
    double *weights = arena_alloc(arena, count, sizeof *weights);
    if (!result || !weights)
        return fail_memory(error);
    *result = (Weights){weights, .averages = true};
    for (size_t i = 0; i < count; i++) {
        double cell = is_window ? kernel->cells[i] != 0 : kernel->cells[i];
        weights[flips ? count - 1 - i : i] = cell;
        result->averages &= cell >= 0;
    }
    double sum = weights_sum(weights, count), magnitude = weights_magnitude(weights, count);
    if (normalize->yes && fabs(sum) <= 1e-12 * magnitude)
        return fail_at(error, normalize->excerpt,
                       "normalize=yes cannot divide by the kernel's sum, which is 0");
    double scale = (is_window ? 1 : stage_arg(stage, "scale")->number) / (normalize->yes ? sum : 1);
    if (!fits_float(scale * magnitude))
        return fail_at(error, stage->excerpt, "the weights are too large for 32-bit floats");
    for (size_t i = 0; i < count; i++)
        weights[i] *= scale;
    result->sum = sum * scale;
    stage->prepared = result;
    return true;
}

static bool prepare_kernel(Stage *stage, Arena *arena, Error *error) {
    return window_prepare(stage, arena, error) &&
           prepare_weights(stage, arena, error, stage->args[0].kernel, false);
}

static bool prepare_box(Stage *stage, Arena *arena, Error *error) {
    const Kernel *window = stage->args[0].kernel;
    return window_prepare(stage, arena, error) &&
           (!window->cells || prepare_weights(stage, arena, error, window, true));
}

static const double *scaled_weights(Graph *graph, const double *weights, size_t count, double scale) {
    if (scale == 1)
        return weights;
    double *scaled = graph_alloc(graph, count, sizeof *scaled);
    for (size_t i = 0; i < count; i++)
        scaled[i] = weights[i] * scale;
    return scaled;
}

static bool is_box(const Stage *stage) {
    return stage->filter->variant == BOX;
}

static Weights weights_of(const Stage *stage) {
    if (stage->prepared)
        return *(const Weights *)stage->prepared;
    double cells = (double)kernel_cell_count(stage->args[0].kernel);
    return (Weights){.sum = stage_arg(stage, "normalize")->yes ? 1 : cells, .averages = true};
}

static double bias_of(const Stage *stage, Image image) {
    return is_box(stage)
               ? 0
               : arg_level(stage_arg(stage, "bias"), image_white(image)) + stage->args[0].kernel->bias;
}

static Conduct sum_conduct(Build *build, const Stage *stage, Image image) {
    (void)build;
    Weights weights = weights_of(stage);
    Conduct conduct = stage->filter->conduct;
    if (is_box(stage) ? !stage_arg(stage, "normalize")->yes : fabs(weights.sum - 1) > 1e-3)
        conduct.effect = EFFECT_MEASURES;
    else if (!weights.averages || fabs(weights.sum - 1) > 1e-4 || bias_of(stage, image) != 0)
        conduct.effect = EFFECT_ADJUSTS;
    return conduct;
}

typedef struct {
    Graph *graph;
    Weights weights;
    size_t count; /* of cells at one time point */
    double scale;
    Footprint footprint;
    const Footprint *in_time; /* or NULL */
    Material material;
} Sum;

/* With a fourth axis, it is the sum of one kernel for each time point, each on the image shifted in time. */
static Node *summed(void *context, Node *node, bool of_presence) {
    const Sum *sum = context;
    Graph *graph = sum->graph;
    Footprint footprint = footprint_for_sum(&sum->material, sum->footprint, of_presence);
    if (!sum->weights.weights)
        return linear_box(graph, node, &footprint, sum->scale * sum->weights.sum / (double)sum->count);
    Node *total = NULL;
    for (int time = 0; time < (sum->in_time ? sum->in_time->size[AXIS_Z] : 1); time++) {
        const double *weights =
            scaled_weights(graph, sum->weights.weights + time * sum->count, sum->count, sum->scale);
        Node *shifted = sum->in_time ? footprint_time_cell(graph, sum->in_time, node, time) : node;
        Node *part = linear_kernel(graph, shifted, &footprint, weights);
        total = total ? pointwise(graph, "add", POINT_MIX, total, part, (PointConstants){{1, 1}}) : part;
    }
    return total;
}

/* Clear pixels count as 0 in `result`, so a sharpening kernel would paint a rim along them. This adds what
 * they would give if they had the colour of the pixel at the anchor. */
static Node *with_clear_cells_like_anchor(Sum *sum, Node *result) {
    Graph *graph = sum->graph;
    Node *is_visible = pointwise(graph, "find what is visible", POINT_ABOVE, sum->material.alpha, NULL,
                                 (PointConstants){{0, 1}});
    Node *clear_weight = pointwise_affine(graph, summed(sum, is_visible, true), -1, sum->weights.sum);
    Node *anchors = sum->material.data;
    if (sum->in_time)
        anchors = footprint_time_cell(graph, sum->in_time, anchors, sum->in_time->anchor[AXIS_Z]);
    Node *part =
        pointwise(graph, "multiply", POINT_PRODUCT, footprint_anchors(graph, &sum->footprint, anchors),
                  clear_weight, (PointConstants){{1}});
    return pointwise(graph, "add", POINT_MIX, result, part, (PointConstants){{1, 1}});
}

static Node *sum_of_material(Build *build, const Stage *stage, Sum *sum, double bias) {
    Graph *graph = &build->graph;
    Material *material = &sum->material;
    if (material->mode == ALPHA_WEIGHTED) {
        if (sum->weights.sum == 0)
            graph_fail(graph, "alpha=weighted needs weights whose sum is not 0");
        sum->scale = 1 / sum->weights.sum;
        material->gain = sum->weights.sum;
        material->bias = bias;
        return summed(sum, material->data, false);
    }
    if (material_leaves_out(material))
        return pointwise_affine(graph, material_mean(build, material, summed, sum), sum->weights.sum, bias);
    Node *result = summed(sum, material->data, false);
    if (material->alpha && !stage_arg(stage, "alpha")->given &&
        build->current.conduct.effect != EFFECT_MEASURES)
        result = with_clear_cells_like_anchor(sum, result);
    return pointwise_affine(graph, result, 1, bias);
}

static Image build_sum(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    Kernel kernel = *stage->args[0].kernel;
    bool flips = !is_box(stage) && stage_arg(stage, "flip")->yes,
         was_along_time = image.node->shape.along_time;
    Sum sum = {graph, weights_of(stage), kernel_cell_count(&kernel), 1};
    Footprint in_time;
    if (kernel.frames) {
        in_time = footprint_in_time(build, stage, kernel.frames, flips, &image);
        sum.in_time = &in_time;
        kernel.is_3d = false; /* its third axis is z, whatever the image's usually is */
    }
    sum.footprint = footprint_of(build, stage, &kernel, flips, &image);
    AlphaMode usual = sum.weights.averages && sum.weights.sum != 0 ? ALPHA_WEIGHTED : ALPHA_KEEP;
    sum.material = material_of(build, stage, image, usual, &sum.footprint);
    Node *result = sum_of_material(build, stage, &sum, bias_of(stage, image));
    if (sum.in_time)
        material_follow_time(graph, &sum.material, sum.in_time);
    image.node = material_finish(build, &sum.material, result, &sum.footprint);
    if (!sum.weights.weights && !sum.in_time)
        bytes_offer_rgba_box(graph, image.node, sum.material.data, &sum.footprint);
    if (build->current.conduct.effect == EFFECT_ADJUSTS)
        values_compute(&image.traits.values);
    return sum.in_time ? image_after_time(graph, image, was_along_time, true) : image;
}

const Filter kernel_filter = {
    .name = "kernel",
    .summary = "Correlate or convolve with a kernel of any size",
    .details = "out(x) = bias + scale * the sum of k[i] * in(x + (i - anchor) * dilation), on each channel: "
               "the kernel as written. The quickest of direct, separable, low-rank and Fourier algorithms is "
               "chosen from the weights. If they do not sum to 1 it measures, and the output is float where "
               "the format allows.",
    .example = "kernel [1 2 1; 2 4 2; 1 2 1] normalize=yes",
    .params =
        (const Param[]){
            {"k", PARAM_KERNEL, .positional = true, .required = true, .takes_time = true,
             .help = "The weights; a .npy file may have the axes (t, z, y, x)."},
            {"flip", PARAM_SWITCH, .fallback = "no", .help = "True convolution: read in(x - ...)."},
            {"normalize", PARAM_SWITCH, .fallback = "no", .help = "Divide the weights by their sum."},
            {"scale", PARAM_NUMBER, .fallback = "1", .help = "Multiplies the sum."},
            {"bias", PARAM_LEVEL, .fallback = "0", .help = "Added last."},
            ANCHOR_PARAM,
            EDGE_PARAM,
            STRIDE_PARAM,
            {"dilation", PARAM_INTEGERS, .fallback = "1", .min = 1, .max = MAX_SIDE,
             .help = "The distance between neighbouring cells."},
            ALPHA_PARAM("weighted, but keep if a weight is negative"),
            HEADER_PARAM,
            {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_SPREADS},
    .variant = KERNEL,
    .conduct_on = sum_conduct,
    .prepare = prepare_kernel,
    .build = build_sum,
};

const Filter box_filter = {
    .name = "box",
    .summary = "Mean or sum over a window",
    .example = "box 5",
    .params = (const Param[]){{"window", PARAM_WINDOW, .positional = true, .required = true,
                               .help = "The neighbourhood."},
                              {"normalize", PARAM_SWITCH, .fallback = "yes",
                               .help = "The mean; with no, the sum, which is float where the format allows."},
                              STRIDE_PARAM,
                              ANCHOR_PARAM,
                              EDGE_PARAM,
                              ALPHA_PARAM("weighted"),
                              HEADER_PARAM,
                              {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT},
    .variant = BOX,
    .conduct_on = sum_conduct,
    .prepare = prepare_box,
    .build = build_sum,
};
