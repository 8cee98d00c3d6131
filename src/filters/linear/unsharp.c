#include <math.h>

#include "nodes/bytes/bytes.h"
#include "nodes/linear/linear.h"
#include "nodes/pointwise.h"
#include "stage/material.h"

static bool prepare_unsharp(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *sigma = stage_arg(stage, "sigma");
    double y = sigma->axes[AXIS_Y];
    return sigma->count != 2 || sigma->axes[AXIS_X] > 0 || y == 0 ||
           fail_at(error, sigma->excerpt,
                   "SIGMA 0x%g is ambiguous: write `unsharp %g` for ImageMagick's 0x%g, or `unsharp 0x%gx0` "
                   "to sharpen along y alone",
                   y, y, y, y);
}

typedef struct {
    Graph *graph;
    const Material *material;
    Footprint footprint;
    const double *sigma;
} Blur;

static Node *blur(void *context, Node *node, bool of_presence) {
    const Blur *how = context;
    Footprint footprint = footprint_for_sum(how->material, how->footprint, of_presence);
    return linear_gaussian(how->graph, node, &footprint, how->sigma, false);
}

static Image build_unsharp(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const double *sigma = stage_arg(stage, "sigma")->axes;
    double amount = stage_arg(stage, "amount")->number;
    Kernel window = gaussian_window(sigma);
    window.is_3d = sigma[AXIS_Z] > 0;
    Footprint footprint = footprint_of(build, stage, &window, false, &image);
    Material material = material_of(build, stage, image, ALPHA_KEEP, &footprint);
    Node *blurred = material_mean(build, &material, blur, &(Blur){graph, &material, footprint, sigma});
    float threshold = (float)arg_level(stage_arg(stage, "threshold"), image_white(image));
    Node *sharp = pointwise(graph, "sharpen", threshold > 0 ? POINT_MIX_IF_APART : POINT_MIX,
                            footprint_anchors(graph, &footprint, material.data), blurred,
                            (PointConstants){{(float)(1 + amount), (float)-amount, threshold}});
    values_overshoot(&image.traits.values, fabs(amount));
    Node *result = material_finish(build, &material, sharp, &footprint);
    if (material.cover && material.mode == ALPHA_KEEP && !material.has_gaps && threshold == 0)
        bytes_offer_rgba_unsharp(graph, result, image.node, &footprint, sigma, amount);
    image.node = result;
    return image;
}

const Filter unsharp_filter = {
    .name = "unsharp",
    .summary = "Sharpen by an unsharp mask",
    .details = "in + amount * (in - gaussian).",
    .example = "unsharp 1.5 amount=0.8",
    .params =
        (const Param[]){{"sigma", PARAM_NUMBERS, .positional = true, .required = true, .max = MAX_SIGMA,
                         .is_length = true,
                         .help = "The size of the detail to strengthen, in pixels, or one for each axis."},
                        {"amount", PARAM_NUMBER, .fallback = "1", .help = "How much of that detail to add."},
                        {"threshold", PARAM_LEVEL, .fallback = "0", .max = 1e38,
                         .help = "A sample that is nearer than this to the blurred one is left alone."},
                        EDGE_PARAM,
                        ALPHA_PARAM("keep"),
                        {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_LEFT_OUT},
    .prepare = prepare_unsharp,
    .build = build_unsharp,
};
