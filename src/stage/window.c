#include "stage/window.h"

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
    static const char *const folds[] = {
        [EDGE_REFLECT] = "reflect", [EDGE_MIRROR] = "mirror", [EDGE_CLAMP] = "clamp", [EDGE_WRAP] = "wrap"};
    for (EdgeMode mode = 0; mode < COUNT_OF(folds); mode++)
        if (arg_is(arg, folds[mode]))
            return (Edge){mode, 0};
    return (Edge){EDGE_CONSTANT, arg->choice < 0 ? (float)arg_level(arg, white) : 0};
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
    bool valid = edge && arg_is(edge, "valid");
    Footprint footprint = {.ignores_edge = edge && arg_is(edge, "ignore")};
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

Node *window_mean(Build *build, Node *node, Footprint *footprint, WeightedSum *mean, void *context) {
    Graph *graph = &build->graph;
    if (!build->no_data.exists)
        return mean(context, node);
    Node *anchors = footprint_anchors(graph, footprint, node);
    if (footprint->edge.mode == EDGE_CONSTANT)
        node = footprint_pad(graph, footprint, node);
    return no_data_mean(graph, node, mean, context, anchors);
}
