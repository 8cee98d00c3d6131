/* alpha and key. */
#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "nodes/regions/regions.h"
#include "stage/build.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/operand.h"

/* `alpha` is opaque at the image's white. */
static Image with_alpha(Graph *graph, Image image, Node *alpha) {
    image.node = move_join_channels(graph, image_colour_channels(graph, image), alpha);
    traits_recolour(&image.traits, image.traits.colour.model, true);
    return image;
}

static Node *alpha_or_opaque(Graph *graph, Image image) {
    return image_has_alpha(image) ? image_alpha_channel(graph, image)
                                  : image_flat_channel(graph, image, image_white(image));
}

static bool prepare_alpha(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *operand = stage_arg(stage, "operand");
    return operand->number >= 0 || fail_at(error, operand->excerpt, "alpha: a factor must not be negative");
}

static Node *alpha_from_operand(Build *build, const Arg *given, Image image) {
    Graph *graph = &build->graph;
    Image mask = operand_as_mask(build, given, image, false);
    Input input = operand_input(build, mask, image);
    double scale = image_white(image) / operand_white(mask.traits.values, image.traits.values);
    Node *alpha = pointwise_inputs(graph, "scale", POINT_AFFINE, image.node->shape, &input, 1,
                                   (PointConstants){{(float)scale}});
    return pointwise_moderate(graph, alpha);
}

static Image build_alpha(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const Arg *given = stage_arg(stage, "operand");
    Node *alpha;
    if (arg_is_image(given)) {
        alpha = alpha_from_operand(build, given, image);
        image = image_without_hidden_colour(graph, image);
    } else {
        alpha = pointwise_affine(graph, alpha_or_opaque(graph, image), build_factor(build, given), 0);
    }
    return with_alpha(graph, image,
                      pointwise_typed(graph, "clip", POINT_CLIP, alpha, 0, image_white(image), true));
}

/* The greatest difference from the colour in any channel. */
static Node *distance_from(Build *build, Image image, const double rgb[3]) {
    Graph *graph = &build->graph;
    image = image_able_to_show(build, image, rgb);
    Node *greatest = NULL;
    for (int i = 0; i < image_colours(image); i++) {
        Node *gap = pointwise_affine(graph, move_channel_range(graph, image.node, i, 1), 1,
                                     -colour_level(build, image, rgb, i));
        gap = pointwise(graph, "abs", POINT_ABSOLUTE, gap, NULL, (PointConstants){0});
        greatest =
            greatest ? pointwise(graph, "greatest", POINT_MAXIMUM, greatest, gap, (PointConstants){0}) : gap;
    }
    return greatest;
}

static Image build_key(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    double white = image_white(image), fuzz = arg_level(stage_arg(stage, "fuzz"), white);
    /* A flat colour that has been through a filter is only nearly itself. */
    if (image.traits.values.fidelity < VALUES_SELECTED)
        fuzz += 2e-5 * white;
    Node *alpha = alpha_or_opaque(graph, image),
         *distance = distance_from(build, image, stage_arg(stage, "colour")->colour);
    Node *stays =
        pointwise(graph, "threshold", POINT_ABOVE, distance, NULL, (PointConstants){{(float)fuzz, 1}});
    if (stage_arg(stage, "connected")->yes) {
        /* The background reaches on through pixels that are clear already. */
        stays = pointwise(graph, "multiply", POINT_PRODUCT, stays, alpha, (PointConstants){{1}});
        Labelling inner = {{0}, 0, INFINITY, .drops_border = true, .only_marks = true};
        Node *enclosed = region_labels(graph, region_mask(graph, stays, true), inner);
        stays = pointwise(graph, "add", POINT_MIX, stays, enclosed, (PointConstants){{1, 1}});
    }
    return with_alpha(graph, image,
                      pointwise(graph, "clear", POINT_WHERE_POSITIVE, alpha, stays, (PointConstants){0}));
}

const Filter alpha_filter = {
    .name = "alpha",
    .summary = "Fade an image, or cut it out with a mask",
    .details = "A number scales alpha. A gray image becomes alpha, opaque where it is white. An image "
               "without alpha gains "
               "it. A pixel that was clear and becomes visible is black.",
    .example = "alpha (gray | invert)",
    .params = (const Param[]){{"operand", PARAM_OPERAND, .positional = true, .required = true,
                               .help = "A factor, such as 0.4 or 40%, or an image of one channel."},
                              {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .prepare = prepare_alpha,
    .build = build_alpha,
};

const Filter key_filter = {
    .name = "key",
    .summary = "Make one colour transparent",
    .details = "A pixel becomes clear if it is within fuzz of the colour in every channel. An image without "
               "alpha gains it.",
    .example = "key white fuzz=5% connected=yes",
    .params =
        (const Param[]){
            {"colour", PARAM_COLOUR, .positional = true, .required = true, .help = "What to clear."},
            {"fuzz", PARAM_LEVEL, .fallback = "0", .max = 1e38, .help = "How far from it a channel may be."},
            {"connected", PARAM_SWITCH, .fallback = "no",
             .help = "Clear only what joins the border through the four nearest neighbours, so that enclosed "
                     "parts stay."},
            {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .build = build_key,
};
