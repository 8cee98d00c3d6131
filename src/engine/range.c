#include "engine/range.h"

Region region_union(Region a, Region b) {
    if (region_is_empty(a))
        return b;
    if (region_is_empty(b))
        return a;
    return (Region){range_hull(a.x, b.x), range_hull(a.y, b.y)};
}

/* A reach moves one way only, so the first and last outputs bound what all of them read. */
Range reach_range(const Reach *reach, Range outputs) {
    if (reach->first)
        return (Range){reach->first[outputs.start], reach->last[outputs.end - 1] + 1};
    int a = outputs.start * reach->step + reach->offset, b = (outputs.end - 1) * reach->step + reach->offset;
    return (Range){int_min(a, b), int_max(a, b) + reach->extent};
}

bool reach_is_identity(const Reach *reach) {
    return !reach->first && reach->step == 1 && reach->offset == 0 && reach->extent == 1;
}

static int modulo(int value, int period) {
    int rest = value % period;
    return rest < 0 ? rest + period : rest;
}

int edge_fold(EdgeMode mode, int index, int length) {
    switch (mode) {
    case EDGE_REFLECT: /* c b a | a b c | c b a */
        index = modulo(index, 2 * length);
        return index < length ? index : 2 * length - 1 - index;
    case EDGE_MIRROR: /* c b | a b c | b a */
        index = modulo(index, int_max(2 * length - 2, 1));
        return index < length ? index : 2 * length - 2 - index;
    case EDGE_CLAMP:
        return int_clamp(index, 0, length - 1);
    case EDGE_WRAP:
        return modulo(index, length);
    default:
        return OUTSIDE;
    }
}

Range edge_hull(EdgeMode mode, Range need, int length) {
    if (mode == EDGE_CONSTANT || (need.start >= 0 && need.end <= length))
        return (Range){int_clamp(need.start, 0, length), int_clamp(need.end, 0, length)};
    /* A need can be far longer than the image, so the walk ends once it has seen both ends of that. */
    Range hull = {0, 0};
    int last_inside = int_min(need.end, length) - 1;
    for (int i = need.start; i < need.end && range_length(hull) < length; i++) {
        int index = edge_index(mode, i, length);
        hull = range_hull(hull, (Range){index, index + 1});
        /* Inside the image only the ends matter. */
        if (i >= 0 && i < last_inside)
            i = last_inside - 1;
    }
    return hull;
}

Region input_need(const Input *input, Region outputs) {
    if (input->region)
        return input->region(input->context, outputs);
    return (Region){reach_range(&input->reach[AXIS_X], input->transposed ? outputs.y : outputs.x),
                    reach_range(&input->reach[AXIS_Y], input->transposed ? outputs.x : outputs.y)};
}

Region input_need_on_page(const Input *input, Region outputs, int page) {
    Region need = input_need(input, outputs);
    Shift by = input->shifts ? input->shifts[page] : (Shift){0};
    return (Region){{need.x.start + by.x, need.x.end + by.x}, {need.y.start + by.y, need.y.end + by.y}};
}

Range input_cover(const Input *input, Axis axis, Range need) {
    int length = shape_length(input->node->shape, axis);
    Range hull = edge_hull(input->edge.mode, need, length);
    int start = int_min(hull.start, length - 1);
    return (Range){start, int_max(hull.end, start + 1)};
}

Region input_hull(const Input *input, Region need) {
    return (Region){edge_hull(input->edge.mode, need.x, input->node->shape.width),
                    edge_hull(input->edge.mode, need.y, input->node->shape.height)};
}

int page_slice(Shape shape, int page) {
    return page / shape_depth_step(shape) % shape_depth(shape);
}

Range input_slices(const Input *input, const Node *consumer, int page) {
    int slice = input->flat_pages ? page : page_slice(consumer->shape, page);
    return reach_range(&input->reach[AXIS_Z], (Range){slice, slice + 1});
}

bool input_stays_on_page(const Input *input, const Node *consumer) {
    return reach_is_identity(&input->reach[AXIS_Z]) && input->node->shape.slices == consumer->shape.slices &&
           shape_pages(input->node->shape) == shape_pages(consumer->shape);
}

int input_page(const Input *input, const Node *consumer, int page, int slice) {
    Shape from = input->node->shape, to = consumer->shape;
    if (input->flat_pages)
        return edge_index(input->edge.mode, slice, shape_pages(from));
    /* It is the consumer that names the third axis. The two shapes differ along no other axis of pages. */
    from.along_time = to.along_time;
    slice = edge_index(input->edge.mode, slice, shape_depth(from));
    if (slice == OUTSIDE)
        return OUTSIDE;
    int step = shape_depth_step(to), volume = page / (step * shape_depth(to));
    return (volume * shape_depth(from) + slice) * step + page % step;
}
