/* Chooses the size of an island's boxes. */
#include <math.h>

#include "device/memory.h"
#include "simd/level.h"

enum {
    /* Smaller boxes would let decoding, transfers and encoding overlap sooner, but leave a GPU idle. */
    USUAL_BOX_BYTES = 32 << 20,
    USUAL_DEPTH = 64,
    SHARES_OF_THE_LIMIT = 8, /* the lanes and the host's bands all come out of it */
};

static const double most_lane_bytes = 0x1p33; /* places are ints */
static const double cost_of_an_upload = 8;
/* How many times over the work may be done for the sake of overlap, and before two islands are better than
 * one. */
static const double slight_waste = 1.25, most_waste = 2;

static Shape last_shape(const Island *island) {
    return island->values[island->value_count - 1].node->shape;
}

/* Never empty, so that every value has a place. */
static Range input_range(const Input *input, Axis axis, Range outputs) {
    int length = shape_length(input->node->shape, axis);
    Range hull = edge_hull(input->edge.mode, reach_range(&input->reach[axis], outputs), length);
    int start = int_min(hull.start, length - 1);
    return (Range){start, int_max(hull.end, start + 1)};
}

static Boxes boxes_of(Graph *graph, const Island *island, Axis axis, int side) {
    int length = shape_length(last_shape(island), axis), values = island->value_count;
    Boxes boxes = {side, ceil_div(length, side)};
    boxes.ranges = graph_alloc(graph, (size_t)boxes.count * values, sizeof(Range));
    for (int box = 0; box < boxes.count; box++) {
        Range *ranges = boxes.ranges + (size_t)box * values;
        ranges[values - 1] = range_part(box, side, length);
        for (int v = values - 1; v >= island->upload_count; v--) {
            const Node *node = definition_of(island->values[v].node);
            for (int k = 0; k < node->input_count; k++) {
                Range *read = &ranges[island->values[v].inputs[k]],
                      own = input_range(&node->inputs[k], axis, ranges[v]);
                *read = range_length(*read) > 0 ? range_union(*read, own) : own;
            }
        }
    }
    return boxes;
}

static void use_boxes(Island *island, Axis axis, Boxes boxes) {
    island->boxes[axis] = boxes;
    for (int v = 0; v < island->value_count; v++) {
        int *most = &island->values[v].most[axis];
        *most = 0;
        for (int box = 0; box < boxes.count; box++)
            *most = int_max(*most, range_length(value_range(island, axis, box, v)));
    }
}

static double samples_in_all_boxes(const Island *island, int value) {
    double samples = island->values[value].node->shape.channels;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        double sum = 0;
        for (int box = 0; box < island->boxes[axis].count; box++)
            sum += range_length(value_range(island, axis, box, value));
        samples *= sum;
    }
    return samples;
}

static double work_of(const Island *island) {
    double work = 0;
    for (int v = 0; v < island->upload_count; v++)
        work += cost_of_an_upload * samples_in_all_boxes(island, v);
    for (const Sweep *sweep = island->sweeps; sweep < island->sweeps + island->sweep_count; sweep++)
        work += sweep->cost * samples_in_all_boxes(island, sweep->value);
    return work;
}

/* The host keeps whole rows, however narrow the boxes are. */
static double band_bytes(const Value *value) {
    return (double)shape_row_bytes(value->node->shape) * value->most[AXIS_Y] * value->most[AXIS_Z];
}

static double halved_work(Graph *graph, Island *island, Axis axis, int *side) {
    Boxes before = island->boxes[axis];
    *side = round_up(ceil_div(before.side, 2), axis == AXIS_X ? ROW_BLOCK : 1);
    if (*side >= before.side)
        return INFINITY;
    island->boxes[axis] = boxes_of(graph, island, axis, *side);
    double work = work_of(island);
    graph_discard(graph, island->boxes[axis].ranges);
    island->boxes[axis] = before;
    return work;
}

/* Along the axis where that adds the least work, unless all would come to more than `most_work`. */
static bool halve(Graph *graph, Island *island, Axis first_axis, double most_work) {
    int best = NO_VALUE, best_side = 0;
    for (int axis = (int)first_axis, side; axis < AXIS_COUNT; axis++) {
        double work = halved_work(graph, island, (Axis)axis, &side);
        if (work <= most_work && work < INFINITY) {
            most_work = work;
            best = axis;
            best_side = side;
        }
    }
    if (best == NO_VALUE)
        return false;
    graph_discard(graph, island->boxes[best].ranges);
    use_boxes(island, (Axis)best, boxes_of(graph, island, (Axis)best, best_side));
    return true;
}

static bool is_larger_than_usual(const Island *island) {
    const Value *last = &island->values[island->value_count - 1];
    bool is_larger = band_bytes(last) > USUAL_BOX_BYTES || last->most[AXIS_Z] > USUAL_DEPTH;
    for (int v = 0; v < island->upload_count; v++)
        is_larger |= band_bytes(&island->values[v]) > USUAL_BOX_BYTES;
    return is_larger;
}

Fit island_cut(Graph *graph, Island *island) {
    Shape shape = last_shape(island);
    shape.slices = int_min(shape.slices, MAX_CHANNELS / shape.channels);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        use_boxes(island, axis, boxes_of(graph, island, axis, shape_length(shape, axis)));
    double share = (double)graph->limits.memory / SHARES_OF_THE_LIMIT, least_work = work_of(island);
    double room = fmin(fmin(share, (double)device_limits(island->device)->lane_bytes), most_lane_bytes);
    while (is_larger_than_usual(island) && halve(graph, island, AXIS_Y, slight_waste * least_work))
        ;
    while (band_bytes(&island->values[island->value_count - 1]) > share / 2 &&
           halve(graph, island, AXIS_Y, INFINITY))
        ;
    for (memory_lay_out(graph, island); (double)island->bytes > room; memory_lay_out(graph, island))
        if (!halve(graph, island, AXIS_X, INFINITY))
            return ISLAND_TOO_LARGE;
    return work_of(island) > most_waste * least_work ? ISLAND_WASTES_WORK : ISLAND_FITS;
}
