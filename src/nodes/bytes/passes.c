#include "nodes/bytes/passes.h"

#include "engine/range.h"
#include "nodes/linear/direct.h"
#include "nodes/linear/resample.h"

static bool works_only_along(const Node *node, Axis axis) {
    for (Axis other = AXIS_X; other < AXIS_COUNT; other++)
        if (other != axis &&
            (!reach_is_identity(&node->inputs->reach[other]) ||
             shape_length(node->shape, other) != shape_length(node->inputs->node->shape, other)))
            return false;
    return true;
}

int blur_taps(const Node *pass) {
    const Taps *taps = &((const Direct *)pass->params)->taps;
    return taps->columns * taps->taps;
}

const float *blur_weights(const Node *pass) {
    return ((const Direct *)pass->params)->taps.weights;
}

double blur_gain(const Node *pass) {
    double sum = 0;
    for (int i = 0; i < blur_taps(pass); i++)
        sum += blur_weights(pass)[i];
    return sum;
}

bool is_blur_along(const Node *node, Axis axis, int longest_radius) {
    if (node->kind != NODE_DIRECT_SUM || !works_only_along(node, axis))
        return false;
    const Reach *reach = &node->inputs->reach[axis];
    const float *weights = blur_weights(node);
    int count = blur_taps(node);
    if (reach->step != 1 || reach->extent != count || count % 2 == 0 || count < 3 ||
        count / 2 > longest_radius)
        return false;
    for (int i = 0; i < count; i++)
        if (!(weights[i] >= 0) || weights[i] != weights[count - 1 - i])
            return false;
    return blur_gain(node) > 0;
}

static bool resamples_along(const Node *node, Axis axis) {
    if (node->kind != NODE_RESAMPLE || !works_only_along(node, axis))
        return false;
    const Resampling *table = node->params;
    return table->first[0] >= 0 &&
           table->last[shape_length(node->shape, axis) - 1] < shape_length(node->inputs->node->shape, axis);
}

static bool has_negative_weight(const Node *pass, Axis axis) {
    const Resampling *table = pass->params;
    for (size_t i = 0; i < (size_t)shape_length(pass->shape, axis) * table->pitch; i++)
        if (table->weights[i] < 0)
            return true;
    return false;
}

bool find_resize_passes(const Node *last, ResizePasses *passes) {
    if (last->kind != NODE_RESAMPLE)
        return false;
    const Node *first = last->inputs->node;
    bool ends_along = resamples_along(last, AXIS_X);
    passes->down = ends_along ? first : last;
    passes->along = ends_along ? last : first;
    if (!resamples_along(passes->down, AXIS_Y) || !resamples_along(passes->along, AXIS_X))
        return false;
    passes->input = first->inputs->node;
    passes->overshoots =
        has_negative_weight(passes->down, AXIS_Y) || has_negative_weight(passes->along, AXIS_X);
    return true;
}

Input resize_window(const ResizePasses *passes, Node *node) {
    Input input = input_of(node, node->shape.type);
    input.reach[AXIS_X] = passes->along->inputs->reach[AXIS_X];
    input.reach[AXIS_Y] = passes->down->inputs->reach[AXIS_Y];
    return input;
}
