/* resize and thumbnail. */
#include <math.h>

#include "base/sizes.h"
#include "nodes/linear/resample.h"
#include "nodes/move.h"
#include "stage/alpha.h"

// clang-format off
#define EACH_METHOD(X) \
    X(NEAREST, "nearest") X(BILINEAR, "bilinear") X(BICUBIC, "bicubic") \
    X(LANCZOS, "lanczos") X(AREA, "area")
// clang-format on
typedef enum { EACH_METHOD(CHOICE_CONSTANT) } Method;
// clang-format off
#define EACH_FIT(X) \
    X(STRETCH, "stretch") X(INSIDE, "inside") X(COVER, "cover")
// clang-format on
typedef enum { EACH_FIT(CHOICE_CONSTANT) } Fit;

/* `outputs` pixels evenly cover the input from `start` to `start + extent`, in units of its pixels. */
typedef struct {
    int inputs, outputs;
    double start, extent;
} Scaling;

typedef struct {
    Method method;
    bool antialias, adjoint;
    Scaling axes[AXIS_COUNT];
    int kept[AXIS_COUNT]; /* of the outputs, about their centre */
} Resize;

/* sinc(x) * sinc(x / 3), by the sine of a triple angle. */
static double lanczos(double x) {
    if (x == (int)x)
        return x == 0;
    double third = sin(M_PI / 3 * x);
    return 3 * third * third * (3 - 4 * third * third) / (M_PI * M_PI * x * x);
}

static double filter_at(Method method, double distance) {
    double x = fabs(distance);
    if (method == BILINEAR)
        return fmax(1 - x, 0);
    if (method == BICUBIC)
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
    return x < 3 ? lanczos(x) : 0;
}

static int nearest_input(Scaling scaling, int i) {
    return (int)((2 * (int64_t)i + 1) * scaling.inputs / (2 * (int64_t)scaling.outputs));
}

static AxisWeights weights_of(Graph *graph, const Resize *resize, Scaling scaling, int skipped, int count) {
    static const double radii[] = {[BILINEAR] = 1, [BICUBIC] = 2, [LANCZOS] = 3};
    Method method = resize->method;
    double step = scaling.extent / scaling.outputs, width = resize->antialias ? fmax(step, 1) : 1;
    double radius = method == AREA ? (step + 1) / 2 : radii[method] * width;
    AxisWeights table = axis_weights_new(graph, count, (int)fmin(2 * radius + 2, scaling.inputs));
    double *weights = graph_alloc(graph, (size_t)table.pitch, sizeof *weights);
    for (int i = 0; i < count; i++) {
        double centre = scaling.start + (skipped + i + 0.5) * step - 0.5;
        /* Taps at exactly the radius weigh nothing, and must not pass on a NaN. */
        int first = int_clamp((int)floor(centre - radius + 1e-9) + 1, 0, scaling.inputs - 1);
        int last = int_clamp((int)ceil(centre + radius - 1e-9) - 1, first, scaling.inputs - 1);
        if (method == NEAREST)
            first = last = nearest_input(scaling, skipped + i);
        for (int x = first; x <= last; x++)
            weights[x - first] = first == last ? 1
                                 : method == AREA
                                     ? fmin(x + 0.5, centre + step / 2) - fmax(x - 0.5, centre - step / 2)
                                     : filter_at(method, (x - centre) / width);
        axis_weights_set(&table, i, first, weights, last - first + 1);
    }
    return table;
}

static int skipped_outputs(const Resize *resize, Axis axis) {
    return (resize->axes[axis].outputs - resize->kept[axis]) / 2;
}

static bool keeps_scale(Scaling scaling) {
    return scaling.inputs == scaling.outputs && scaling.extent == scaling.inputs;
}

static Node *picked(Graph *graph, Node *node, const Resize *resize, Axis axis) {
    int count = resize->kept[axis], skipped = skipped_outputs(resize, axis);
    if (keeps_scale(resize->axes[axis]))
        return move_along(graph, node, axis, skipped, 1, count, (Edge){0});
    int *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    for (int i = 0; i < count; i++)
        sources[i] = nearest_input(resize->axes[axis], skipped + i);
    return move_by_table(graph, node, axis, sources, count);
}

static AxisWeights table_along(Graph *graph, const Resize *resize, Axis axis) {
    Scaling scaling = resize->axes[axis];
    if (!resize->adjoint)
        return weights_of(graph, resize, scaling, skipped_outputs(resize, axis), resize->kept[axis]);
    Scaling forward = {scaling.outputs, scaling.inputs, 0, scaling.outputs};
    AxisWeights table = weights_of(graph, resize, forward, 0, forward.outputs);
    return axis_weights_transposed(graph, &table, forward.inputs);
}

static Node *resized(Graph *graph, Node *node, const Resize *resize, bool picks) {
    AxisWeights tables[AXIS_COUNT];
    double urgency[AXIS_COUNT];
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        urgency[axis] = -INFINITY;
        if (picks || keeps_scale(resize->axes[axis])) {
            node = picked(graph, node, resize, axis);
            continue;
        }
        tables[axis] = table_along(graph, resize, axis);
        /* A pass goes early by what it saves the later ones, for its own cost. */
        double ratio = (double)tables[axis].length / resize->axes[axis].inputs;
        urgency[axis] = (1 - ratio) / (ratio * resample_cost(&tables[axis], axis, resize->axes[axis].inputs));
    }
    for (;;) {
        Axis axis = urgency[AXIS_X] > urgency[AXIS_Y] ? AXIS_X : AXIS_Y;
        axis = urgency[AXIS_Z] > urgency[axis] ? AXIS_Z : axis;
        if (urgency[axis] == -INFINITY)
            return node;
        node = resample(graph, node, axis, &tables[axis], (Edge){0});
        urgency[axis] = -INFINITY;
    }
}

static double scaled_length(double length, double numerator, double denominator) {
    return fmax(floor(length * numerator / denominator + 0.5 + 1e-9), 1);
}

/* The size that the whole image is scaled to, and the part of that which is kept. */
static void target_size(const Arg *size, Fit fit, bool enlarges, const int from[AXIS_COUNT],
                        double to[AXIS_COUNT], double kept[AXIS_COUNT]) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        double given = axis == AXIS_Z && size->count < 3 ? from[axis] : size->axes[axis];
        bool share = size->percents[axis] && (axis != AXIS_Z || size->count == 3);
        to[axis] = kept[axis] = share ? scaled_length(from[axis], given, 100) : given;
    }
    bool one_side = to[AXIS_X] == 0 || to[AXIS_Y] == 0;
    if (one_side || fit != STRETCH) {
        bool x_is_tighter = to[AXIS_X] * from[AXIS_Y] <= to[AXIS_Y] * from[AXIS_X];
        Axis leader = (one_side ? to[AXIS_Y] == 0 : x_is_tighter == (fit == INSIDE)) ? AXIS_X : AXIS_Y;
        to[leader] = enlarges ? to[leader] : fmin(to[leader], from[leader]);
        to[!leader] = scaled_length(from[!leader], to[leader], from[leader]);
    }
    for (Axis axis = AXIS_X; axis < AXIS_Z; axis++) {
        to[axis] = enlarges ? to[axis] : fmin(to[axis], from[axis]);
        kept[axis] = fit == COVER && !one_side ? fmin(kept[axis], to[axis]) : to[axis];
    }
}

static void plan_resize(Build *build, const Stage *stage, Image *image, bool enlarges, Resize *resize) {
    Shape shape = image->node->shape;
    const Arg *size = stage_arg(stage, "size");
    int from[] = {shape.width, shape.height, shape.slices};
    if (size->count == 3)
        build_use_slices(build, image);
    for (Axis axis = AXIS_X; axis < AXIS_Z && build->shrink > 1; axis++)
        from[axis] = build->full_size[axis];
    double to[AXIS_COUNT], kept[AXIS_COUNT];
    target_size(size, (Fit)stage_arg(stage, "fit")->choice, enlarges, from, to, kept);
    graph_check_size(&build->graph, kept[AXIS_X], kept[AXIS_Y], kept[AXIS_Z]);
    if (fmax(to[AXIS_X], to[AXIS_Y]) > INT32_MAX)
        graph_check_size(&build->graph, to[AXIS_X], to[AXIS_Y], 1);

    Placement *placement = &image->traits.placement;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        Scaling scaling = {shape_length(shape, axis), (int)to[axis], 0, from[axis]};
        if (axis != AXIS_Z && build->shrink > 1) {
            /* The decoder's last pixel is only partly covered, and orientation may have put it first. */
            const double *direction = axis == AXIS_X ? placement->across : placement->down;
            scaling.extent /= build->shrink;
            scaling.start = direction[0] + direction[1] < 0 ? scaling.inputs - scaling.extent : 0;
        }
        resize->axes[axis] = scaling;
        resize->kept[axis] = (int)kept[axis];
        double step = scaling.extent / scaling.outputs;
        placement_move(placement, axis, scaling.start + skipped_outputs(resize, axis) * step, step);
    }
}

typedef struct {
    Graph *graph;
    const Resize *resize;
} Interpolation;

static Node *interpolated(void *context, Node *node) {
    const Interpolation *interpolation = context;
    return resized(interpolation->graph, node, interpolation->resize, false);
}

static Image apply_resize(Build *build, const Stage *stage, Image image, const Resize *resize) {
    bool picks = resize->method == NEAREST && !resize->adjoint;
    bool changes =
        !keeps_scale(resize->axes[0]) || !keeps_scale(resize->axes[1]) || !keeps_scale(resize->axes[2]);
    AlphaSplit split = alpha_split(build, stage, image,
                                   picks || !changes || resize->adjoint ? ALPHA_CHANNEL : ALPHA_WEIGHTED);
    if (split.alpha)
        split.alpha = resized(&build->graph, split.alpha, resize, true);
    Graph *graph = &build->graph;
    bool averages = changes && !picks && !resize->adjoint;
    Node *result = averages && build->no_data.exists
                       ? no_data_mean(graph, split.data, interpolated, &(Interpolation){graph, resize},
                                      resized(graph, split.data, resize, true))
                       : resized(graph, split.data, resize, picks);
    image.node = alpha_join(build, &split, result, NULL);
    if (changes && resize->adjoint)
        traits_compute(&image.traits);
    if (averages)
        traits_lower(&image.traits, VALUES_AVERAGED);
    /* Along two axes, the negative lobes come to this at worst. */
    if (averages && (resize->method == BICUBIC || resize->method == LANCZOS))
        traits_overshoot(&image.traits, 0.75);
    image.traits.bilevel &= picks;
    return image;
}

static Image build_resize(Build *build, const Stage *stage, Image image) {
    Resize resize = {(Method)stage_arg(stage, "method")->choice, stage_arg(stage, "antialias")->yes,
                     stage_arg(stage, "adjoint")->yes};
    plan_resize(build, stage, &image, true, &resize);
    return apply_resize(build, stage, image, &resize);
}

static bool prepare_resize(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *fit = stage_arg(stage, "fit");
    if (stage_arg(stage, "adjoint")->yes && fit->choice == COVER)
        return fail_at(error, fit->place,
                       "fit=cover cannot go with adjoint=yes, which needs the exact size to go back to");
    return true;
}

static Image build_thumbnail(Build *build, const Stage *stage, Image image) {
    Resize resize = {LANCZOS, true};
    Placement before = image.traits.placement;
    plan_resize(build, stage, &image, false, &resize);
    for (Axis axis = AXIS_X; axis < AXIS_Z; axis++)
        image.traits.placement.density[axis] = before.density[axis] * build->shrink;
    return apply_resize(build, stage, image, &resize);
}

/* Leaves a factor of two for the Lanczos filter, which hides the decoder's cruder one. */
static double thumbnail_shrink(const Stage *stage, int width, int height) {
    double to[AXIS_COUNT], kept[AXIS_COUNT];
    target_size(stage_arg(stage, "size"), (Fit)stage_arg(stage, "fit")->choice, false,
                (int[]){width, height, 1}, to, kept);
    return fmin(width / to[AXIS_X], height / to[AXIS_Y]) / 2;
}

#define FIT_PARAM(usual)                                                                                     \
    {                                                                                                        \
        "fit", PARAM_CHOICE, .fallback = (usual), .choices = CHOICES_OF(EACH_FIT),                           \
                             .help = "Fill the box; keep the aspect within it; or keep the aspect, fill it " \
                                     "and crop about the centre."                                            \
    }

const Filter resize_filter = {
    .name = "resize",
    .summary = "Resample to another size",
    .details = "Pixels are centred: output i looks at input (i + 1/2) * in/out - 1/2. Taps outside the image "
               "are dropped and the rest scaled to sum 1. Computed sizes round half up. A third size "
               "resamples the pages too.",
    .example = "resize 50% lanczos",
    .params =
        (const Param[]){
            {"size", PARAM_SIZE, .positional = true, .required = true,
             .help = "The new size; with one side given, the other keeps the aspect."},
            {"method", PARAM_CHOICE, .positional = true, .fallback = "bilinear",
             .choices = CHOICES_OF(EACH_METHOD),
             .help = "The filter: bicubic is Catmull-Rom, lanczos has three lobes, and area weighs by exact "
                     "overlap."},
            FIT_PARAM("stretch"),
            {"antialias", PARAM_SWITCH, .fallback = "yes", .help = "Widen the filter when shrinking."},
            {"adjoint", PARAM_SWITCH, .fallback = "no",
             .help = "Apply the transpose of the resize from SIZE to the input's size: the backward pass."},
            ALPHA_PARAM("weighted, but channel for nearest and the adjoint"),
            {0}},
    .fidelity = VALUES_MOVED,
    .prepare = prepare_resize,
    .build = build_resize,
};

const Filter thumbnail_filter = {
    .name = "thumbnail",
    .summary = "Shrink to fit a box, quickly and sharply",
    .details = "Lanczos, never enlarging, with the resolution figure kept. As the first stage it lets the "
               "JPEG decoder do part of the shrinking.",
    .example = "thumbnail 48x48 fit=cover",
    .params = (const Param[]){{"size", PARAM_SIZE, .positional = true, .required = true, .help = "The box."},
                              FIT_PARAM("inside"),
                              ALPHA_PARAM("weighted"),
                              {0}},
    .fidelity = VALUES_MOVED,
    .build = build_thumbnail,
    .allowed_shrink = thumbnail_shrink,
};
