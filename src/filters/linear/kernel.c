/* kernel and box: weighted sums that the user spells out. */
#include <math.h>

#include "nodes/linear/direct.h"
#include "nodes/linear/linear.h"
#include "nodes/pointwise.h"
#include "stage/alpha.h"

/* The stage's weights, flipped, normalised and scaled as it asks. */
typedef struct {
    double *weights;
    double sum;
    bool averages; /* the kernel as written has no negative weight */
} Weights;

static bool prepare_weights(Stage *stage, Arena *arena, Error *error, const Kernel *kernel, bool is_window) {
    const Arg *normalize = stage_arg(stage, "normalize");
    bool flips = !is_window && stage_arg(stage, "flip")->yes;
    size_t count = kernel_cell_count(kernel);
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
        return fail_at(error, normalize->place,
                       "normalize=yes cannot divide by the kernel's sum, which is 0");
    double scale = (is_window ? 1 : stage_arg(stage, "scale")->number) / (normalize->yes ? sum : 1);
    if (!fits_float(scale * magnitude))
        return fail_at(error, stage->place, "the weights are too large for 32-bit floats");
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

typedef struct {
    Graph *graph;
    Footprint footprint;
    const Weights *weights;
    size_t count;
    double scale;
} Sum;

static Node *summed(void *context, Node *node) {
    const Sum *sum = context;
    if (!sum->weights->weights)
        return linear_box(sum->graph, node, &sum->footprint,
                          sum->scale * sum->weights->sum / (double)sum->count);
    return linear_kernel(sum->graph, node, &sum->footprint,
                         scaled_weights(sum->graph, sum->weights->weights, sum->count, sum->scale));
}

static Image build_sum(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const Kernel *kernel = stage->args[0].kernel;
    const Arg *flip = stage_arg(stage, "flip");
    size_t count = kernel_cell_count(kernel);
    Weights full_box = {.sum = stage_arg(stage, "normalize")->yes ? 1 : (double)count, .averages = true};
    const Weights *weights = stage->prepared ? stage->prepared : &full_box;
    double bias = flip ? arg_level(stage_arg(stage, "bias"), image.traits.white) + kernel->bias : 0;

    Footprint footprint = footprint_of(build, stage, kernel, flip && flip->yes, &image);
    AlphaMode usual = weights->averages && weights->sum != 0 ? ALPHA_WEIGHTED : ALPHA_KEEP;
    AlphaSplit split = alpha_split_window(build, stage, image, usual, &footprint);
    Sum sum = {graph, footprint, weights, count, 1};
    if (!weights->averages || fabs(weights->sum - 1) > 1e-4 || bias != 0)
        traits_compute(&image.traits);
    if (split.mode == ALPHA_WEIGHTED) {
        if (weights->sum == 0)
            graph_fail(graph, "alpha=weighted needs weights whose sum is not 0");
        sum.scale = 1 / weights->sum;
        split.gain = weights->sum;
        split.bias = bias;
        bias = 0;
    }
    bool skips_no_data = build->no_data.exists && !flip;
    Node *result = skips_no_data ? window_mean(build, split.data, &sum.footprint, summed, &sum)
                                 : summed(&sum, split.data);
    double gain = skips_no_data ? sum.scale * weights->sum : 1;
    image.node = alpha_join(build, &split, pointwise_affine(graph, result, gain, bias), &footprint);
    return image;
}

const Filter kernel_filter = {
    .name = "kernel",
    .summary = "Correlate or convolve with a kernel of any size",
    .details = "out(x) = bias + scale * the sum of k[i] * in(x + (i - anchor) * dilation), on each channel: "
               "the kernel as written. The quickest of direct, separable, low-rank and Fourier algorithms is "
               "chosen from the weights.",
    .example = "kernel [1 2 1; 2 4 2; 1 2 1] normalize=yes",
    .params =
        (const Param[]){
            {"k", PARAM_KERNEL, .positional = true, .required = true, .help = "The weights."},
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
    .fidelity = VALUES_AVERAGED,
    .prepare = prepare_kernel,
    .build = build_sum,
};

const Filter box_filter = {
    .name = "box",
    .summary = "Mean or sum over a window",
    .example = "box 5",
    .params =
        (const Param[]){
            {"window", PARAM_WINDOW, .positional = true, .required = true, .help = "The neighbourhood."},
            {"normalize", PARAM_SWITCH, .fallback = "yes", .help = "The mean; with no, the sum."},
            STRIDE_PARAM,
            ANCHOR_PARAM,
            EDGE_PARAM,
            ALPHA_PARAM("weighted"),
            HEADER_PARAM,
            {0}},
    .fidelity = VALUES_AVERAGED,
    .prepare = prepare_box,
    .build = build_sum,
};
