/* over and under. */
#include "filters/geometry/resize.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/canvas.h"
#include "stage/gaps.h"
#include "stage/material.h"
#include "stage/operand.h"
#include "stage/profiles.h"

enum { OVER, UNDER };

/* With the canvas's size, colours and white, and clear around it. */
static Image laid_out(Build *build, Image operand, Image canvas, const Arg *at) {
    Graph *graph = &build->graph;
    operand = image_promoted(build, operand, canvas.traits.colour.model, image_colours(canvas), true);
    operand.node = pointwise_affine(
        graph, operand.node,
        canvas.traits.values.white / operand_white(operand.traits.values, canvas.traits.values), 0);
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        int length = shape_length(canvas.node->shape, axis);
        operand = image_reframed(graph, operand, axis,
                                 -position_within(at, axis, length - shape_length(operand.node->shape, axis)),
                                 length, (Edge){EDGE_CONSTANT, 0});
    }
    return operand;
}

static Image sized(Build *build, Image operand, const Arg *size, Shape canvas) {
    if (!size->given)
        return operand;
    double box[AXIS_COUNT];
    size_as_given(size, (int[]){canvas.width, canvas.height, 1}, box);
    return image_fitted(build, operand, box, LANCZOS);
}

static bool prepare_over(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *size = stage_arg(stage, "size");
    return size->count < AXIS_COUNT ||
           fail_at(error, size->excerpt, "%s: size has no third side", stage->filter->name);
}

static Image build_over(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    /* Where the operand is missing, the canvas shows. */
    Image operand = image_with_gaps_clear(build, operand_image(build, stage_arg(stage, "operand"), image));
    build->current.operand_marker = (NoData){0};
    operand =
        image_in_profile_of(build, sized(build, operand, stage_arg(stage, "size"), image.node->shape), image);
    if (stage_arg(stage, "size")->given)
        values_overshoot(&image.traits.values, operand.traits.values.overshoot);
    int colours = int_max(image_colours(image), image_colours(operand));
    if (int_min(image_colours(image), image_colours(operand)) > 1 &&
        image_colours(image) != image_colours(operand))
        graph_fail(graph, "the operand has %d colour channels, but the image has %d", image_colours(operand),
                   image_colours(image));
    bool has_alpha = image.traits.colour.has_alpha, is_under = stage->filter->variant == UNDER;
    image = image_promoted(build, image, operand.traits.colour.model, colours, true);
    operand = laid_out(build, operand, image, stage_arg(stage, "at"));

    operand_check_map(build, operand, image);
    Image alpha_free = {image_colour_channels(graph, image)};
    Input inputs[4];
    PointConstants constants = {{[2] = (float)image_white(image)}};
    for (size_t layer = 0; layer < 2; layer++) {
        bool is_operand = layer == is_under;
        Image own = is_operand ? operand : image;
        inputs[2 * layer] = operand_input(build, (Image){image_colour_channels(graph, own)}, alpha_free);
        inputs[2 * layer + 1] = operand_input(build, (Image){image_alpha_channel(graph, own)}, image);
        constants.k[layer] =
            (float)((is_operand ? stage_arg(stage, "opacity")->number / 100 : 1) / image_white(image));
    }
    Shape shape = image.node->shape;
    image.node = pointwise_inputs(graph, "composite", POINT_COMPOSITE, shape, inputs, 4, constants);
    Node *alpha = pointwise_inputs(graph, "composite alpha", POINT_JOINT_ALPHA, shape,
                                   (Input[]){inputs[1], inputs[3]}, 2, constants);
    image.node = has_alpha ? move_join_channels(graph, image.node, alpha) : image.node;
    image.traits.colour.has_alpha = has_alpha;
    return image;
}

static const Param params[] = {
    {"operand", PARAM_OPERAND, .positional = true, .required = true, .help = "An image of any size."},
    AT_PARAM("Where the operand lies; an offset goes inwards."),
    {"size", PARAM_SIZE,
     .help = "Resize the operand to fit inside this first. Percentages are of the canvas, so 15%x is 15% of "
             "its width."},
    {"opacity", PARAM_PERCENT, .fallback = "100%", .max = 100, .help = "How much of the operand shows."},
    {0},
};

#define RULES                                                                                                \
    "The canvas keeps its size, and gains no alpha. Gray meets colour as colour, and an operand in another " \
    "profile is converted."

const Filter over_filter = {
    .name = "over",
    .summary = "Lay another image on top",
    .details = RULES,
    .example = "over (resize 25%) at=southeast+8+8 opacity=80%",
    .params = params,
    .conduct = {EFFECT_ADJUSTS, MISSING_SPREADS},
    .variant = OVER,
    .prepare = prepare_over,
    .build = build_over,
};

const Filter under_filter = {
    .name = "under",
    .summary = "Lay another image beneath",
    .details = RULES,
    .example = "pad 12 edge=clear | under (tint black | gaussian 3) at=+4+4 opacity=60%",
    .params = params,
    .conduct = {EFFECT_ADJUSTS, MISSING_SPREADS},
    .variant = UNDER,
    .prepare = prepare_over,
    .build = build_over,
};
