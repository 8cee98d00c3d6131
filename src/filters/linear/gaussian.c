#include "nodes/linear/linear.h"
#include "nodes/no_data.h"
#include "stage/alpha.h"

/* With axis=, a single value is that axis's alone. */
static double along_axis(const Stage *stage, const char *name, Axis axis) {
    const Arg *values = stage_arg(stage, name), *only = stage_arg(stage, "axis");
    return !only->given || values->count > 1 ? values->axes[axis]
           : arg_is(only, axis_name(axis))   ? values->axes[AXIS_X]
                                             : 0;
}

static bool prepare_gaussian(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *sigma = stage_arg(stage, "sigma"), *axis = stage_arg(stage, "axis"),
              *size = stage_arg(stage, "size");
    double y = sigma->axes[AXIS_Y];
    if (sigma->count == 2 && sigma->axes[AXIS_X] == 0 && y > 0)
        return fail_at(error, sigma->place,
                       "SIGMA 0x%g is ambiguous: write `gaussian %g` for ImageMagick's 0x%g, or `gaussian %g "
                       "axis=y` to blur along y alone",
                       y, y, y, y);
    if (axis->given && sigma->count > 1)
        return fail_at(error, axis->place, "axis= goes with a single SIGMA");
    for (Axis along = AXIS_X; along < AXIS_COUNT; along++)
        if (arg_axis(size, along, 1) % 2 == 0)
            return fail_at(error, size->place, "size must be odd, so that the window has a centre");
    for (Axis along = AXIS_X; along < AXIS_COUNT; along++)
        if (along_axis(stage, "order", along) > 0 && along_axis(stage, "sigma", along) < 0.01)
            return fail_at(error, stage_arg(stage, "order")->place,
                           "a derivative along %s needs a SIGMA along it", axis_name(along));
    return true;
}

typedef struct {
    Graph *graph;
    const Footprint *footprint;
    const double *sigma;
    bool exact;
} Blur;

static Node *blurred(void *context, Node *node) {
    const Blur *blur = context;
    return linear_gaussian(blur->graph, node, blur->footprint, blur->sigma, blur->exact);
}

static Image build_gaussian(Build *build, const Stage *stage, Image image) {
    const Arg *given = stage_arg(stage, "sigma"), *only = stage_arg(stage, "axis"),
              *size = stage_arg(stage, "size");
    double sigma[AXIS_COUNT];
    int order[AXIS_COUNT];
    bool derives = false;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        sigma[axis] = along_axis(stage, "sigma", axis);
        order[axis] = (int)along_axis(stage, "order", axis);
        derives |= order[axis] > 0;
    }
    Kernel window = gaussian_window(sigma);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        if (sigma[axis] > 0)
            window.size[axis] =
                arg_axis(size, only->given && size->count == 1 ? AXIS_X : axis, window.size[axis]);
    window.is_3d = given->count == 3 || sigma[AXIS_Z] > 0;

    Footprint footprint = footprint_of(build, stage, &window, false, &image);
    AlphaSplit split =
        alpha_split_window(build, stage, image, derives ? ALPHA_KEEP : ALPHA_WEIGHTED, &footprint);
    Footprint padded = footprint;
    Blur blur = {&build->graph, &padded, sigma, size->given};
    Node *result = derives ? linear_derivative(&build->graph, split.data, &footprint, sigma, order)
                           : window_mean(build, split.data, &padded, blurred, &blur);
    image.node = alpha_join(build, &split, result, &footprint);
    if (derives)
        traits_compute(&image.traits);
    return image;
}

const Filter gaussian_filter = {
    .name = "gaussian",
    .summary = "Gaussian blur",
    .details = "A sampled Gaussian that sums to 1, with a radius of floor(4 * sigma + 0.5) unless size= "
               "gives the window. From a sigma of 6 on, the time of a plain blur no longer depends on it.",
    .example = "gaussian 2",
    .params =
        (const Param[]){
            {"sigma", PARAM_NUMBERS, .positional = true, .required = true, .max = MAX_SIGMA,
             .help =
                 "The standard deviation in pixels, or one for each axis, where 0 leaves that axis alone."},
            {"size", PARAM_INTEGERS, .min = 1, .max = 8 * MAX_SIGMA + 1, .help = "The window, odd."},
            {"axis", PARAM_CHOICE, .choices = "x|y|z", .help = "Blur along this axis alone."},
            {"order", PARAM_INTEGERS, .max = 2,
             .help = "Takes the first or second derivative along each axis, as 1x0 does along x. Its "
                     "negative values need -d float."},
            EDGE_PARAM,
            ALPHA_PARAM("weighted, but keep for a derivative"),
            {0}},
    .fidelity = VALUES_AVERAGED,
    .prepare = prepare_gaussian,
    .build = build_gaussian,
};
