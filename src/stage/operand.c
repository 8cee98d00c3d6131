#include "stage/operand.h"

#include "nodes/move.h"
#include "stage/chain.h"
#include "stage/gaps.h"
#include "stage/input.h"
#include "stage/stored.h"

static Image built(Build *build, const Arg *operand, Image in) {
    if (operand->branch)
        return image_decoded(build, build_branch(build, operand->branch, in));
    if (operand->named)
        return image_decoded(build, build_named(build, operand->named)->image);
    if (operand->path)
        return image_decoded(build, input_file(build, operand->path, true));
    in.node = image_flat_channel(&build->graph, in, arg_level(operand, image_white(in)));
    in.traits.colour.has_alpha = false;
    return in;
}

Image operand_image(Build *build, const Arg *operand, Image in) {
    Image image = built(build, operand, in);
    CurrentStage *current = &build->current;
    if (!current->operand_marker.exists)
        current->operand_marker = image.traits.values.no_data;
    current->has_3d_operand |= image.traits.geometry.cohesion == PAGES_JOINED;
    return image;
}

void operand_check_map(Build *build, Image operand, Image in) {
    /* A branch of the input itself may move it on purpose, as `subtract (flip horizontal)` does. */
    Shape theirs = operand.node->shape, ours = in.node->shape;
    if (operand.traits.source.metadata != in.traits.source.metadata && theirs.width == ours.width &&
        theirs.height == ours.height &&
        geometry_maps_disagree(&operand.traits.geometry, &in.traits.geometry, ours))
        graph_fail(&build->graph, "the operand's georeference puts it on another grid than the image's; "
                                  "bring it onto this one first, as gdalwarp does");
}

static bool serves(int theirs, int ours) {
    return theirs == ours || theirs == 1;
}

/* Pages are in the order channel, slice, frame: so a wrapped edge repeats the frames. */
static Input pages_beside(Graph *graph, Node *node, Shape ours) {
    Shape theirs = node->shape;
    bool is_paired = shape_pages(theirs) == shape_pages(ours) || shape_pages(theirs) == 1;
    if (!is_paired && !(serves(theirs.slices, ours.slices) && serves(theirs.frames, ours.frames) &&
                        serves(theirs.stack_channels, ours.stack_channels)))
        graph_fail(graph, "the operand has %d pages, but the image has %d; it needs as many, or one",
                   shape_pages(theirs), shape_pages(ours));
    if (!is_paired && theirs.slices == 1)
        node = move_along(graph, move_third_axis(graph, node, false), AXIS_Z, 0, 0, ours.slices, (Edge){0});
    Input input = input_of(node, SAMPLE_F32);
    input.flat_pages = true;
    if (shape_pages(theirs) == 1) {
        input.reach[AXIS_Z] = reach_all(1);
    } else if (shape_pages(node->shape) != shape_pages(ours)) {
        input.reach[AXIS_Z] =
            reach_repeating(graph, shape_pages(ours), ours.stack_channels / theirs.stack_channels);
        input.edge.mode = EDGE_WRAP;
    }
    return input;
}

Input operand_input(Build *build, Image operand, Image in) {
    Graph *graph = &build->graph;
    Shape theirs = operand.node->shape, ours = in.node->shape;
    if (!serves(theirs.width, ours.width) || !serves(theirs.height, ours.height))
        graph_fail(graph, "the operand is %dx%d, but the image is %dx%d; `resize` or `crop` one of them",
                   theirs.width, theirs.height, ours.width, ours.height);
    if (!serves(theirs.channels, ours.channels) && ours.channels != 1)
        graph_fail(graph, "the operand has %d channels, but the image has %d; it needs as many, or one",
                   theirs.channels, ours.channels);
    operand_check_map(build, operand, in);
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        if (shape_length(theirs, axis) != shape_length(ours, axis))
            operand.node = move_along(graph, operand.node, axis, 0, 0, shape_length(ours, axis), (Edge){0});
    return pages_beside(graph, operand.node, ours);
}

Image operand_as_mask(Build *build, const Arg *operand, Image in, bool per_channel) {
    Graph *graph = &build->graph;
    Image mask = image_with_gaps_as_background(build, operand_image(build, operand, in));
    if (!build->current.conduct.takes_channels_as_data)
        mask = image_without_hidden_colour(graph, mask);
    mask.node = image_colour_channels(graph, mask);
    int channels = mask.node->shape.channels;
    if (channels > 1 && !(per_channel && channels == in.node->shape.channels))
        graph_fail(graph, "%s= has %d channels, and needs one; end it with `gray` or `channel N`",
                   operand->name, channels);
    return mask;
}

Input operand_mask(Build *build, const Arg *operand, Image in, bool per_channel) {
    return operand_input(build, operand_as_mask(build, operand, in, per_channel), in);
}

Image operand_labels(Build *build, const Arg *operand, Image in) {
    bool read_labels = build->reads_labels;
    build->reads_labels = true;
    /* A branch that makes labels of its own may load a picture to make them from. */
    for (int i = 0; operand->branch && i < operand->branch->count; i++)
        build->reads_labels &= operand->branch->stages[i].filter->conduct.effect < EFFECT_CALCULATES;
    Image labels = operand_as_mask(build, operand, in, false);
    build->reads_labels = read_labels;
    return labels;
}

/* --white 4095 describes a camera, and so its dark frames and flat fields too. */
double operand_white(Values theirs, Values ours) {
    bool is_ours = ours.type != SAMPLE_F32 &&
                   (theirs.white == sample_white(ours.type) || theirs.white == ours.file_white);
    return is_ours ? ours.white : theirs.white;
}

/* Signed samples, labels, and floats that record no white, are measurements in units of their own. */
static bool spans_black_to_white(Values values) {
    if (values.quantity == QUANTITY_LABELS || values.type == SAMPLE_S16)
        return false;
    return values.type != SAMPLE_F32 || values.white != 1;
}

double operand_matching_white(Values theirs, Values ours) {
    theirs.white = operand_white(theirs, ours);
    return spans_black_to_white(ours) && spans_black_to_white(theirs) ? theirs.white : ours.white;
}
