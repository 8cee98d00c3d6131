#include "stage/material.h"

#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/gaps.h"

/* Of white: below half a 16-bit step, and above the Fourier transform's rounding. */
static const double fourier_noise = 4e-6;
/* Less than this is as good as clear, which keeps the quotient by alpha within bounds. */
static const double least_alpha = 1e-12;

static bool chooses_alpha(const Stage *stage) {
    const Arg *chosen = stage ? stage_arg(stage, "alpha") : NULL;
    return chosen && chosen->given;
}

AlphaMode alpha_mode(const Stage *stage, Image image, AlphaMode usual) {
    if (!image_has_alpha(image))
        return ALPHA_CHANNEL;
    if (!chooses_alpha(stage))
        return usual;
    if (arg_is(stage_arg(stage, "alpha"), "weighted"))
        return ALPHA_WEIGHTED;
    return arg_is(stage_arg(stage, "alpha"), "keep") ? ALPHA_KEEP : ALPHA_CHANNEL;
}

/* Weighting by alpha leaves clear pixels out already, so missing pixels only need to be clear too. */
static void weight_by_alpha(Build *build, Material *material, Image image) {
    if (material->has_gaps)
        image = image_with_gaps_clear(build, image);
    material->has_gaps = false;
    material->data = pointwise_by_alpha(&build->graph, "weight by alpha", POINT_PRODUCT, image.node,
                                        (PointConstants){{(float)(1 / material->white)}});
}

Material material_of(Build *build, const Stage *stage, Image image, AlphaMode usual, Footprint *footprint) {
    Graph *graph = &build->graph;
    Conduct conduct = build->current.conduct;
    Material material = {.mode = alpha_mode(stage, image, usual),
                         .has_alpha = image_has_alpha(image),
                         .white = image_white(image),
                         .gain = 1};
    /* A constant edge is a colour and an alpha like any other, so it must be weighted too. */
    if (footprint && material.mode == ALPHA_WEIGHTED && footprint->edge.value != 0)
        image.node = footprint_pad(graph, footprint, image.node);

    bool only_moves = conduct.effect == EFFECT_MOVES;
    bool leaves_out =
        !only_moves && (conduct.missing == MISSING_LEFT_OUT || conduct.missing == MISSING_SKIPPED);
    material.has_gaps = leaves_out && image_has_gaps(image);
    if (material.has_gaps && conduct.missing == MISSING_LEFT_OUT)
        material.holes = image_colour_channels(graph, image);
    if (material.mode == ALPHA_WEIGHTED) {
        weight_by_alpha(build, &material, image);
        return material;
    }

    bool hides_colour = !only_moves && !chooses_alpha(stage) && !conduct.takes_channels_as_data;
    if (hides_colour && leaves_out)
        material.cover = image_alpha_channel(graph, image);
    if (material.mode == ALPHA_KEEP)
        material.alpha = image_alpha_channel(graph, image);
    if (hides_colour && conduct.missing == MISSING_SPREADS)
        image = image_without_hidden_colour(graph, image);
    material.data = material.mode == ALPHA_KEEP ? image_colour_channels(graph, image) : image.node;
    return material;
}

static Node *unweighted(Graph *graph, const Material *material, Node *result) {
    bool is_noisy = graph_has_kind(graph, material->data->index + 1, NODE_FOURIER_SUM);
    double clear = (is_noisy ? fourier_noise : least_alpha) * material->white;
    PointConstants constants = {
        {(float)(material->white * material->gain), (float)material->bias, (float)clear}};
    return pointwise_by_alpha(graph, "divide by alpha", POINT_QUOTIENT, result, constants);
}

/* Where only clear pixels were in reach, the colour is NaN or a filler, and becomes 0. So does that of any
 * other clear pixel, as it does in whole numbers, unless the filter keeps it. A negative one stays too, since
 * an edge of 0 selects it. */
static Image without_fillers(Graph *graph, const Material *material, Image image) {
    Image visible = image_without_hidden_colour(graph, image);
    if (material->mode != ALPHA_CHANNEL || image.node->shape.type != SAMPLE_F32)
        return visible;
    Image numbers = {pointwise_moderate(graph, image.node), image.traits};
    Node *hidden = pointwise(graph, "subtract", POINT_MIX, numbers.node,
                             image_without_hidden_colour(graph, numbers).node, (PointConstants){{1, -1}});
    if (!material->keeps_selected_colour)
        hidden = pointwise(graph, "clip", POINT_CLIP, hidden, NULL, (PointConstants){{-INFINITY, 0}});
    visible.node = pointwise(graph, "add", POINT_MIX, visible.node, hidden, (PointConstants){{1, 1}});
    return visible;
}

Node *material_finish(Build *build, const Material *material, Node *result, const Footprint *footprint) {
    Graph *graph = &build->graph;
    Node *alpha = material->alpha, *holes = material->holes;
    if (footprint) {
        alpha = alpha ? footprint_anchors(graph, footprint, alpha) : NULL;
        holes = holes ? footprint_anchors(graph, footprint, holes) : NULL;
    }
    if (material->mode == ALPHA_WEIGHTED)
        result = unweighted(graph, material, result);
    if (material->mode == ALPHA_KEEP)
        result = move_join_channels(graph, result, alpha);
    Image image = {result, {.colour.has_alpha = material->has_alpha}};
    if (material->cover)
        image = without_fillers(graph, material, image);
    if (holes)
        image =
            image_with_colours(graph, image, missing_like(graph, image_colour_channels(graph, image), holes));
    return image.node;
}

void material_follow_time(Graph *graph, Material *material, const Footprint *in_time) {
    if (material->alpha)
        material->alpha = footprint_time_cell(graph, in_time, material->alpha, in_time->anchor[AXIS_Z]);
    if (material->holes)
        material->holes = footprint_time_cell(graph, in_time, material->holes, in_time->anchor[AXIS_Z]);
}

Node *material_with_gaps(Build *build, const Material *material) {
    Graph *graph = &build->graph;
    if (!material->cover)
        return material->data;
    Image image = {material->data, {.colour.has_alpha = material->mode == ALPHA_CHANNEL}};
    Node *colours = missing_where_uncovered(graph, image_colour_channels(graph, image), material->cover, NAN);
    return image_with_colours(graph, image, colours).node;
}

Node *material_mean(Build *build, const Material *material, WeightedSum *mean, void *context) {
    if (!material_leaves_out(material))
        return mean(context, material->data, false);
    bool whole_pixels =
        !material->has_gaps && material->mode == ALPHA_KEEP && !material->data->bounds.may_be_nan;
    return missing_mean(&build->graph, material_with_gaps(build, material), whole_pixels, mean, context);
}

Footprint footprint_for_sum(const Material *material, Footprint footprint, bool of_presence) {
    if (of_presence && footprint.edge.mode == EDGE_CONSTANT)
        footprint.edge.value = 1;
    footprint.needs_local_accuracy = material->has_gaps;
    return footprint;
}
