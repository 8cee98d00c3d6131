#include "nodes/footprint.h"

#include "nodes/move.h"

int footprint_extent(const Footprint *footprint, Axis axis) {
    return (footprint->size[axis] - 1) * footprint->dilation[axis] + 1;
}

bool footprint_holds_anchor(const Footprint *footprint, const bool *cells) {
    const int *anchor = footprint->anchor, *size = footprint->size;
    return !cells ||
           cells[((size_t)anchor[AXIS_Z] * size[AXIS_Y] + anchor[AXIS_Y]) * size[AXIS_X] + anchor[AXIS_X]];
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
