/* resize and thumbnail. */
#include "filters/geometry/resize.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/linear/resample.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/lengths.h"
#include "stage/material.h"

// clang-format off
#define EACH_FIT(X) \
    X(STRETCH, "stretch") X(INSIDE, "inside") X(COVER, "cover")
// clang-format on
typedef enum { EACH_FIT(CHOICE_CONSTANT) } Fit;

enum { RESIZE, THUMBNAIL };

/* `outputs` pixels evenly cover the input from `start` to `start + extent`, in units of its pixels. */
typedef struct {
    int inputs, outputs;
    double start, extent;
} Scaling;

typedef struct {
    ResizeMethod method;
    bool antialias, adjoint;
    Scaling axes[AXIS_COUNT];
    int kept[AXIS_COUNT]; /* of the outputs, about their centre */
} Resize;

/* sinc(x) * sinc(x / 3), by the sine of a triple angle. `third` is the sine of a third of x half turns. */
static double lanczos(double x, double third) {
    /* So near the centre, the quotient would magnify the error of `third`. The result is within 2e-10 of 1.
     */
    if (fabs(x) < 1e-5)
        return 1;
    if (x == (int)x || fabs(x) >= 3)
        return 0;
    return 3 * third * third * (3 - 4 * third * third) / (M_PI * M_PI * x * x);
}

/* The taps are evenly spaced, so each sine follows from the one before by a rotation. */
static void lanczos_weights(double *weights, int first, int count, double centre, double width) {
    double step = M_PI / 3 / width, step_sine = sin(step), step_cosine = cos(step);
    double sine = sin((first - centre) * step), cosine = cos((first - centre) * step);
    for (int i = 0; i < count; i++) {
        weights[i] = lanczos((first + i - centre) / width, sine);
        double next_sine = sine * step_cosine + cosine * step_sine;
        cosine = cosine * step_cosine - sine * step_sine;
        sine = next_sine;
    }
}

static double catmull_rom(double x) {
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

static double triangle(double x) {
    return x < 1 ? 1 - x : 0;
}

static int nearest_input(Scaling scaling, int i) {
    return (int)((2 * (int64_t)i + 1) * scaling.inputs / (2 * (int64_t)scaling.outputs));
}

static AxisWeights weights_of(Graph *graph, const Resize *resize, Scaling scaling, int skipped, int count) {
    static const double radii[] = {[BILINEAR] = 1, [BICUBIC] = 2, [LANCZOS] = 3};
    ResizeMethod method = resize->method;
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
        if (first == last) {
            weights[0] = 1;
        } else if (method == LANCZOS) {
            lanczos_weights(weights, first, last - first + 1, centre, width);
        } else if (method == AREA) {
            for (int x = first; x <= last; x++)
                weights[x - first] = fmin(x + 0.5, centre + step / 2) - fmax(x - 0.5, centre - step / 2);
        } else {
            for (int x = first; x <= last; x++) {
                double distance = fabs(x - centre) / width;
                weights[x - first] = method == BICUBIC ? catmull_rom(distance) : triangle(distance);
            }
        }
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

/* For each sample of `node`. An axis whose table has no length is left alone. */
static double order_cost(const Axis order[AXIS_COUNT], const AxisWeights *tables, const Node *node) {
    double samples = 1, cost = 0;
    SampleType type = node->shape.type;
    for (const Axis *axis = order; axis < order + AXIS_COUNT; axis++) {
        const AxisWeights *table = &tables[*axis];
        int inputs = shape_length(node->shape, *axis);
        if (table->length == 0)
            continue;
        if (*axis == AXIS_Z && cost > 0)
            cost += samples * COST_OF_KEEPING_A_SLICE;
        samples *= (double)table->length / inputs;
        cost += samples * resample_cost(table, *axis, inputs, type);
        type = SAMPLE_F32;
    }
    return cost;
}

static const Axis *cheapest_order(const AxisWeights *tables, const Node *node) {
    static const Axis orders[][AXIS_COUNT] = {{AXIS_Y, AXIS_X, AXIS_Z}, {AXIS_X, AXIS_Y, AXIS_Z},
                                              {AXIS_Y, AXIS_Z, AXIS_X}, {AXIS_X, AXIS_Z, AXIS_Y},
                                              {AXIS_Z, AXIS_Y, AXIS_X}, {AXIS_Z, AXIS_X, AXIS_Y}};
    const Axis *best = NULL;
    double least = 0;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        double cost = order_cost(orders[i], tables, node);
        if (!best || cost < least) {
            best = orders[i];
            least = cost;
        }
    }
    return best;
}

static Node *resized(Graph *graph, Node *node, const Resize *resize, bool picks) {
    AxisWeights tables[AXIS_COUNT] = {0};
    bool grows[AXIS_COUNT] = {0};
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        if (!picks && !keeps_scale(resize->axes[axis]))
            tables[axis] = table_along(graph, resize, axis);
        else if (resize->kept[axis] > shape_length(node->shape, axis))
            grows[axis] = true;
        else
            node = picked(graph, node, resize, axis);
    }
    /* These come last, so that no image on the way is larger than both the input and the result. */
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        if (grows[axis])
            node = picked(graph, node, resize, axis);
    const Axis *order = cheapest_order(tables, node);
    for (const Axis *axis = order; axis < order + AXIS_COUNT; axis++)
        if (tables[*axis].length > 0)
            node = resample(graph, node, *axis, &tables[*axis], (Edge){0});
    return node;
}

static double scaled_length(double length, double numerator, double denominator) {
    return fmax(floor(length * numerator / denominator + 0.5 + 1e-9), 1);
}

typedef struct {
    double whole[AXIS_COUNT]; /* the size that the image is scaled to */
    double kept[AXIS_COUNT];  /* the part of that which is kept */
} Target;

void size_as_given(const Arg *size, const int from[AXIS_COUNT], double box[AXIS_COUNT]) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        if (axis == AXIS_Z && size->count < AXIS_COUNT)
            box[axis] = from[axis];
        else
            box[axis] =
                size->percents[axis] ? scaled_length(from[axis], size->axes[axis], 100) : size->axes[axis];
    }
}

/* The largest box of the same shape that the image fills without being enlarged. */
static void shrink_to_be_covered(double box[AXIS_COUNT], const int from[AXIS_COUNT]) {
    double factor = fmin(1, fmin(from[AXIS_X] / box[AXIS_X], from[AXIS_Y] / box[AXIS_Y]));
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        box[axis] = scaled_length(box[axis], factor, 1);
}

static Target target_in_box(const double given[AXIS_COUNT], const int from[AXIS_COUNT], Fit fit,
                            bool enlarges) {
    Target target;
    double *box = memcpy(target.kept, given, sizeof target.kept), *to = target.whole;
    bool one_side = box[AXIS_X] == 0 || box[AXIS_Y] == 0, crops = fit == COVER && !one_side;
    if (crops && !enlarges)
        shrink_to_be_covered(box, from);
    memcpy(to, box, sizeof target.whole);
    if (one_side || fit != STRETCH) {
        /* One axis leads, and the other keeps the aspect. */
        bool x_is_tighter = to[AXIS_X] * from[AXIS_Y] <= to[AXIS_Y] * from[AXIS_X];
        bool x_leads = one_side ? to[AXIS_Y] == 0 : x_is_tighter == (fit == INSIDE);
        Axis leader = x_leads ? AXIS_X : AXIS_Y, follower = x_leads ? AXIS_Y : AXIS_X;
        to[leader] = enlarges ? to[leader] : fmin(to[leader], from[leader]);
        to[follower] = scaled_length(from[follower], to[leader], from[leader]);
    }
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        to[axis] = enlarges ? to[axis] : fmin(to[axis], from[axis]);
        box[axis] = crops ? fmin(box[axis], to[axis]) : to[axis];
    }
    return target;
}

static Target target_of(const Stage *stage, const int from[AXIS_COUNT]) {
    double box[AXIS_COUNT];
    size_as_given(stage_arg(stage, "size"), from, box);
    return target_in_box(box, from, (Fit)stage_arg(stage, "fit")->choice, stage->filter->variant == RESIZE);
}

static Target target_of_spacing(Build *build, const Arg *spacing, Image image, const int from[AXIS_COUNT]) {
    Target target;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        double length = from[axis];
        if (axis != AXIS_Z || image_has_depth_in_space(image))
            length = scaled_length(length, image_spacing(build, image, axis, spacing->unit), spacing->number);
        target.whole[axis] = target.kept[axis] = length;
    }
    return target;
}

static ResizeMethod method_of(const Stage *stage, Image image) {
    const Arg *method = stage_arg(stage, "method");
    if (method && method->given)
        return (ResizeMethod)method->choice;
    if (values_name_classes(&image.traits.values))
        return NEAREST;
    return stage->filter->variant == RESIZE ? BILINEAR : LANCZOS;
}

/* After a decoder has shrunk the image: the stored pixels that one pixel spans, negative if they run
 * backwards. */
static double decoder_step(const Placement *placement, Axis axis) {
    const double *direction = axis == AXIS_X ? placement->across : placement->down;
    return direction[0] + direction[1];
}

static Resize plan_resize(Build *build, const Stage *stage, Image image) {
    const Arg *spacing = stage_arg(stage, "spacing");
    bool is_thumbnail = stage->filter->variant == THUMBNAIL;
    Resize resize = {method_of(stage, image), is_thumbnail || stage_arg(stage, "antialias")->yes,
                     !is_thumbnail && stage_arg(stage, "adjoint")->yes};
    Shape shape = image.node->shape;
    int from[] = {shape.width, shape.height, shape_depth(shape)};
    for (Axis axis = AXIS_X; axis <= AXIS_Y && build->shrink > 1; axis++)
        from[axis] = build->full_size[axis];
    Target target =
        spacing && spacing->given ? target_of_spacing(build, spacing, image, from) : target_of(stage, from);
    graph_check_size(&build->graph, target.kept[AXIS_X], target.kept[AXIS_Y], target.kept[AXIS_Z]);
    if (fmax(target.whole[AXIS_X], target.whole[AXIS_Y]) > INT32_MAX)
        graph_check_size(&build->graph, target.whole[AXIS_X], target.whole[AXIS_Y], 1);
    const Placement *placement = &image.traits.geometry.placement;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        Scaling scaling = {shape_length(shape, axis), (int)target.whole[axis], 0, from[axis]};
        if (axis != AXIS_Z && build->shrink > 1) {
            /* The decoder's last pixel is only partly covered, and orientation may have put it first. */
            double step = decoder_step(placement, axis);
            scaling.extent /= fabs(step);
            scaling.start = step < 0 ? scaling.inputs - scaling.extent : 0;
        }
        resize.axes[axis] = scaling;
        resize.kept[axis] = (int)target.kept[axis];
    }
    return resize;
}

static Image with_slices_if_used(Build *build, const Stage *stage, Image image) {
    const Arg *spacing = stage_arg(stage, "spacing");
    if (stage_arg(stage, "size")->count == AXIS_COUNT ||
        (spacing && spacing->given && image_has_depth_in_space(image)))
        build_use_slices(build, &image);
    return image;
}

static bool changes_scale(const Resize *resize) {
    return !keeps_scale(resize->axes[AXIS_X]) || !keeps_scale(resize->axes[AXIS_Y]) ||
           !keeps_scale(resize->axes[AXIS_Z]);
}

static bool only_picks(const Resize *resize) {
    return !changes_scale(resize) || (resize->method == NEAREST && !resize->adjoint);
}

static Conduct resize_conduct(Build *build, const Stage *stage, Image image) {
    Resize resize = plan_resize(build, stage, with_slices_if_used(build, stage, image));
    if (only_picks(&resize) && !arg_is(stage_arg(stage, "alpha"), "weighted"))
        return (Conduct){EFFECT_MOVES, MISSING_STAYS};
    return resize.adjoint ? (Conduct){EFFECT_ADJUSTS, MISSING_SPREADS} : stage->filter->conduct;
}

typedef struct {
    Graph *graph;
    const Resize *resize;
} Interpolation;

static Node *interpolated(void *context, Node *node, bool of_presence) {
    (void)of_presence;
    const Interpolation *interpolation = context;
    return resized(interpolation->graph, node, interpolation->resize, only_picks(interpolation->resize));
}

/* `stage` may be NULL. */
static Image resampled(Build *build, const Stage *stage, Image image, Resize resize) {
    Graph *graph = &build->graph;
    bool averages = !only_picks(&resize) && !resize.adjoint;
    Material material = material_of(build, stage, image, averages ? ALPHA_WEIGHTED : ALPHA_CHANNEL, NULL);
    if (material.alpha)
        material.alpha = resized(graph, material.alpha, &resize, true);
    if (material.holes)
        material.holes = resized(graph, material.holes, &resize, true);
    Node *result = material_mean(build, &material, interpolated, &(Interpolation){graph, &resize});
    image.node = material_finish(build, &material, result, NULL);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        Scaling scaling = resize.axes[axis];
        double step = scaling.extent / scaling.outputs;
        image_follow_move(&image, axis, scaling.start + skipped_outputs(&resize, axis) * step, step);
    }
    if (resize.adjoint && !only_picks(&resize))
        values_compute(&image.traits.values);
    /* Along two axes, the negative lobes come to this at worst. */
    if (averages && (resize.method == BICUBIC || resize.method == LANCZOS))
        values_overshoot(&image.traits.values, 0.75);
    return image;
}

static Image build_resize(Build *build, const Stage *stage, Image image) {
    image = with_slices_if_used(build, stage, image);
    return resampled(build, stage, image, plan_resize(build, stage, image));
}

Image image_fitted(Build *build, Image image, const double box[2], ResizeMethod method) {
    Graph *graph = &build->graph;
    int from[] = {image.node->shape.width, image.node->shape.height, shape_depth(image.node->shape)};
    Target target = target_in_box((double[]){box[AXIS_X], box[AXIS_Y], from[AXIS_Z]}, from, INSIDE, true);
    graph_check_size(graph, target.kept[AXIS_X], target.kept[AXIS_Y], target.kept[AXIS_Z]);
    Resize resize = {method, .antialias = true};
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        resize.kept[axis] = (int)target.kept[axis];
        resize.axes[axis] = (Scaling){from[axis], resize.kept[axis], 0, from[axis]};
    }
    Conduct outer = build->current.conduct;
    build->current.conduct = only_picks(&resize) ? (Conduct){EFFECT_MOVES, MISSING_STAYS}
                                                 : (Conduct){EFFECT_AVERAGES, MISSING_LEFT_OUT};
    image = resampled(build, NULL, image, resize);
    build->current.conduct = outer;
    if (image_has_alpha(image)) {
        Node *alpha = pointwise_typed(graph, "clip", POINT_CLIP, image_alpha_channel(graph, image), 0,
                                      image_white(image), true);
        image.node = move_join_channels(graph, image_colour_channels(graph, image), alpha);
    }
    return image;
}

static bool prepare_resize(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *fit = stage_arg(stage, "fit"), *size = stage_arg(stage, "size"),
              *spacing = stage_arg(stage, "spacing");
    if (!size->given && !spacing->given)
        return fail_at(error, size->excerpt, "resize: SIZE is missing, as in: resize 50%%");
    if (spacing->given && (size->given || fit->given))
        return fail_at(error, spacing->excerpt,
                       "resize: spacing= sets the size, so it goes with neither SIZE nor fit=");
    if (spacing->given && !spacing->unit)
        return fail_at(error, spacing->excerpt,
                       "resize: spacing needs a unit (" LENGTH_UNITS "), as in spacing=1mm");
    if (stage_arg(stage, "adjoint")->yes && fit->choice == COVER)
        return fail_at(error, fit->excerpt,
                       "fit=cover cannot go with adjoint=yes, which needs the exact size to go back to");
    return true;
}

static Image build_thumbnail(Build *build, const Stage *stage, Image image) {
    Placement before = image.traits.geometry.placement;
    image = build_resize(build, stage, image);
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        double shrink = build->shrink > 1 ? fabs(decoder_step(&before, axis)) : 1;
        image.traits.geometry.placement.density[axis] = before.density[axis] * shrink;
    }
    image.traits.colour.erases_hidden = true;
    return image;
}

/* Leaves a factor of two for the Lanczos filter, which hides the decoder's cruder one. */
static double thumbnail_shrink(const Stage *stage, int width, int height) {
    Target target = target_of(stage, (int[]){width, height, 1});
    return fmin(width / target.whole[AXIS_X], height / target.whole[AXIS_Y]) / 2;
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
            {"size", PARAM_SIZE, .positional = true,
             .help = "The new size; with one side given, the other keeps the aspect."},
            {"method", PARAM_CHOICE, .positional = true, .choices = CHOICES_OF(EACH_RESIZE_METHOD),
             .help = "The filter: bicubic is Catmull-Rom, lanczos has three lobes, and area weighs by exact "
                     "overlap. The default is bilinear, or nearest for labels and --indexed."},
            FIT_PARAM("stretch"),
            {"spacing", PARAM_NUMBER, .above_min = true, .max = 1e12, .takes_unit = true,
             .help = "In place of SIZE: the new distance between samples, such as 1mm, along x, y and z."},
            {"antialias", PARAM_SWITCH, .fallback = "yes", .help = "Widen the filter when shrinking."},
            {"adjoint", PARAM_SWITCH, .fallback = "no",
             .help = "Apply the transpose of the resize from SIZE to the input's size: the backward pass."},
            ALPHA_PARAM("weighted, but channel for nearest and the adjoint"),
            {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT},
    .variant = RESIZE,
    .conduct_on = resize_conduct,
    .prepare = prepare_resize,
    .build = build_resize,
};

const Filter thumbnail_filter = {
    .name = "thumbnail",
    .summary = "Shrink to fit a box, quickly and sharply",
    .details = "Lanczos, or nearest for labels and --indexed. It never enlarges, so with fit=cover a small "
               "image gets the largest size of the box's shape. It keeps the resolution figure, and writes "
               "the colour under clear pixels as 0. As the first stage it lets a JPEG or WebP decoder do "
               "part of the shrinking.",
    .example = "thumbnail 48x48 fit=cover",
    .params = (const Param[]){{"size", PARAM_SIZE, .positional = true, .required = true, .help = "The box."},
                              FIT_PARAM("inside"),
                              ALPHA_PARAM("weighted"),
                              {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT},
    .variant = THUMBNAIL,
    .conduct_on = resize_conduct,
    .build = build_thumbnail,
    .allowed_shrink = thumbnail_shrink,
};
