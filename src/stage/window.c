#include "stage/window.h"

#include "nodes/linear/direct.h"
#include "nodes/move.h"

/* The first five are EdgeMode's. */
enum { CHOICE_VALID = EDGE_CONSTANT + 1, CHOICE_IGNORE };

Kernel kernel_box(int width, int height, int depth) {
    return (Kernel){.size = {width, height, depth}, .is_3d = depth > 1};
}

size_t kernel_cell_count(const Kernel *kernel) {
    return (size_t)kernel->size[AXIS_X] * kernel->size[AXIS_Y] * kernel->size[AXIS_Z];
}

double kernel_sum(const Kernel *kernel) {
    size_t count = kernel_cell_count(kernel);
    return kernel->cells ? weights_sum(kernel->cells, count) : (double)count;
}

static int stage_axis(const Stage *stage, const char *name, Axis axis, int otherwise) {
    const Arg *arg = stage_arg(stage, name);
    return arg ? arg_axis(arg, axis, otherwise) : otherwise;
}

static int anchor_of(const Stage *stage, const Kernel *kernel, Axis axis) {
    return stage_axis(stage, "anchor", axis,
                      kernel->has_anchor ? kernel->anchor[axis] : kernel->size[axis] / 2);
}

bool window_prepare(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Kernel *kernel = stage->args[0].kernel;
    const Arg *anchor = stage_arg(stage, "anchor");
    for (Axis axis = AXIS_X; kernel && anchor && axis < AXIS_COUNT; axis++)
        if (anchor_of(stage, kernel, axis) >= kernel->size[axis])
            return fail_at(error, anchor->place, "anchor: %c must be below %d, the window's size that way",
                           'x' + axis, kernel->size[axis]);
    return true;
}

Edge edge_of(const Arg *arg, double white) {
    if (arg->choice >= 0 && arg->choice < EDGE_CONSTANT)
        return (Edge){(EdgeMode)arg->choice, 0};
    return (Edge){EDGE_CONSTANT, arg->choice < 0 ? (float)arg_level(arg, white) : 0};
}

static int footprint_extent(const Footprint *footprint, Axis axis) {
    return (footprint->size[axis] - 1) * footprint->dilation[axis] + 1;
}

static void fit_axis(Graph *graph, Footprint *footprint, Axis axis, bool valid, Image *image) {
    if ((footprint->size[axis] - 1.0) * footprint->dilation[axis] >= MAX_SIDE)
        graph_fail(graph, "the window is over the limit of 1,000,000 pixels a side");
    int length = shape_length(image->node->shape, axis), extent = footprint_extent(footprint, axis);
    int before = footprint->anchor[axis] * footprint->dilation[axis], stride = footprint->stride[axis];
    if (valid && extent > length)
        graph_fail(graph, "with edge=valid no window fits: it spans %d %s, and the image has %d", extent,
                   axis_units(axis), length);
    footprint->offset[axis] = valid ? 0 : -before;
    footprint->length[axis] = (length - (valid ? extent : 1)) / stride + 1;
    placement_move(&image->traits.placement, axis, footprint->offset[axis] + before + (1 - stride) / 2.0,
                   stride);
}

Footprint footprint_of(Build *build, const Stage *stage, const Kernel *kernel, bool flipped, Image *image) {
    const Arg *edge = stage_arg(stage, "edge");
    bool valid = edge && edge->choice == CHOICE_VALID;
    Footprint footprint = {.ignores_edge = edge && edge->choice == CHOICE_IGNORE};
    if (edge && !valid)
        footprint.edge = edge_of(edge, image->traits.white);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        int anchor = anchor_of(stage, kernel, axis);
        footprint.size[axis] = kernel->size[axis];
        footprint.anchor[axis] = flipped ? kernel->size[axis] - 1 - anchor : anchor;
        footprint.stride[axis] = stage_axis(stage, "stride", axis, 1);
        footprint.dilation[axis] = stage_axis(stage, "dilation", axis, 1);
    }
    if (kernel->is_3d || footprint.stride[AXIS_Z] > 1)
        build_use_slices(build, image);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        fit_axis(&build->graph, &footprint, axis, valid, image);
    if (footprint.edge.mode == EDGE_CONSTANT)
        traits_admit(&image->traits, footprint.edge.value);
    return footprint;
}

SampleType loop_type(const Node *node, Edge edge) {
    return node->shape.type == SAMPLE_S16 ? SAMPLE_F32 : edge_exact_type(edge, node->shape.type);
}

Input footprint_input(const Footprint *footprint, Node *node, SampleType type) {
    Input input = input_of(node, type);
    input.edge = footprint->edge;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        input.reach[axis] =
            (Reach){footprint->stride[axis], footprint->offset[axis], footprint_extent(footprint, axis)};
    return input;
}

Shape footprint_shape(const Footprint *footprint, const Node *node, SampleType type) {
    Shape shape = node->shape;
    shape.type = type;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        shape = shape_with_length(shape, axis, footprint->length[axis]);
    return shape;
}

Footprint footprint_without(const Footprint *footprint, Axis axis, const Node *node) {
    Footprint rest = *footprint;
    rest.size[axis] = rest.stride[axis] = rest.dilation[axis] = 1;
    rest.anchor[axis] = rest.offset[axis] = 0;
    rest.length[axis] = shape_length(node->shape, axis);
    return rest;
}

Footprint footprint_along(const Footprint *footprint, Axis axis, const Node *node) {
    Footprint rest = footprint_without(footprint, (axis + 1) % AXIS_COUNT, node);
    return footprint_without(&rest, (axis + 2) % AXIS_COUNT, node);
}

Node *footprint_anchors(Graph *graph, const Footprint *footprint, Node *node) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        int first = footprint->offset[axis] + footprint->anchor[axis] * footprint->dilation[axis];
        int stride = footprint->stride[axis], length = footprint->length[axis];
        bool inside = first >= 0 && first + (length - 1) * stride < shape_length(node->shape, axis);
        node = move_along(graph, node, axis, first, stride, length, inside ? (Edge){0} : footprint->edge);
    }
    return node;
}

Node *footprint_pad(Graph *graph, Footprint *footprint, Node *node) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        int length =
            (footprint->length[axis] - 1) * footprint->stride[axis] + footprint_extent(footprint, axis);
        node = move_along(graph, node, axis, footprint->offset[axis], 1, length, footprint->edge);
        footprint->offset[axis] = 0;
    }
    return node;
}

Node *window_mean(Build *build, Node *node, Footprint *footprint, WeightedSum *mean, void *context) {
    Graph *graph = &build->graph;
    if (!build->no_data.exists)
        return mean(context, node);
    Node *anchors = footprint_anchors(graph, footprint, node);
    if (footprint->edge.mode == EDGE_CONSTANT)
        node = footprint_pad(graph, footprint, node);
    return no_data_mean(graph, node, mean, context, anchors);
}
