/* Boxes are cut as engine/halving.h says. There are three reasons to cut, which are met in turn:
 * 1. Smaller boxes let the device's work overlap decoding and encoding. That is worth only a slight waste.
 * 2. The host holds a band for each row of boxes, which must fit its share of the memory limit at any price.
 * 3. One box, with all its values, must fit a queue's memory.
 * The host's bands span the image whatever the boxes' width, so only the third reason cuts across x. */
#include "device/boxes.h"

#include <assert.h>
#include <math.h>

#include "device/memory.h"
#include "engine/halving.h"
#include "simd/level.h"

enum {
    /* Smaller boxes would let decoding, transfers and encoding overlap sooner, but leave a GPU idle. */
    USUAL_BOX_BYTES = 32 << 20,
    USUAL_DEPTH = 64,
    SHARES_OF_THE_LIMIT = 8, /* the queues and the host's bands all come out of it */
};

static const double most_queue_bytes = 0x1p33; /* addresses are ints, and count words */
static const double cost_of_an_upload = 8;     /* in Node.cost's units */
/* How many times over the work may be done for the sake of overlap, and before two islands are better than
 * one. */
static const double slight_waste = 1.25, most_waste = 2;

static Shape last_shape(const Island *island) {
    return last_value(island)->node->shape;
}

/* Cuts the last value into lengths of `side`, and follows each back through the reaches. Going backwards, a
 * value's range is complete before its own inputs are looked at. */
static Boxes boxes_of(Graph *graph, const Island *island, Axis axis, int side) {
    int length = shape_length(last_shape(island), axis), values = island->value_count;
    Boxes boxes = {side, ceil_div(length, side)};
    boxes.ranges = graph_alloc(graph, (size_t)boxes.count * values, sizeof(Range));
    for (int box = 0; box < boxes.count; box++) {
        Range *ranges = boxes.ranges + (size_t)box * values;
        ranges[values - 1] = range_part(box, side, length);
        for (int v = values - 1; v >= island->upload_count; v--) {
            const Node *node = definition_of(island->values[v].node);
            assert(range_length(ranges[v]) > 0);
            for (int k = 0; k < node->input_count; k++) {
                const Input *input = &node->inputs[k];
                Range *read = &ranges[island->values[v].inputs[k]];
                *read =
                    range_hull(*read, input_cover(input, axis, reach_range(&input->reach[axis], ranges[v])));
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

/* Boxes form a grid, so the sum of their volumes is the product of the sums along each axis. */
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

static double work_with_side(void *context, int axis, int side) {
    Island *island = context;
    Graph *graph = last_value(island)->node->graph;
    Boxes before = island->boxes[axis];
    island->boxes[axis] = boxes_of(graph, island, axis, side);
    double work = work_of(island);
    graph_discard(graph, island->boxes[axis].ranges);
    island->boxes[axis] = before;
    return work;
}

static bool halve(Graph *graph, Island *island, Axis first_axis, double most_work) {
    static const int units[AXIS_COUNT] = {ROW_BLOCK, 1, 1}; /* the engine's tiles are whole blocks wide */
    int sides[AXIS_COUNT];
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        sides[axis] = island->boxes[axis].side;
    int axis =
        halve_cheapest(&(Halving){AXIS_COUNT, sides, units, work_with_side, island}, first_axis, most_work);
    if (axis < 0)
        return false;
    graph_discard(graph, island->boxes[axis].ranges);
    use_boxes(island, axis, boxes_of(graph, island, axis, sides[axis]));
    return true;
}

static bool is_larger_than_usual(const Island *island) {
    const Value *last = last_value(island);
    bool is_larger = band_bytes(last) > USUAL_BOX_BYTES || last->most[AXIS_Z] > USUAL_DEPTH;
    for (int v = 0; v < island->upload_count; v++)
        is_larger |= band_bytes(&island->values[v]) > USUAL_BOX_BYTES;
    return is_larger;
}

Fit island_cut(Graph *graph, Island *island) {
    /* A box comes back as a slab, whose slices count as channels. */
    Shape shape = last_shape(island);
    shape = shape_with_length(shape, AXIS_Z, int_min(shape_depth(shape), MAX_CHANNELS / shape.channels));
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        use_boxes(island, axis, boxes_of(graph, island, axis, shape_length(shape, axis)));
    double least_work = work_of(island);

    while (is_larger_than_usual(island))
        if (!halve(graph, island, AXIS_Y, slight_waste * least_work))
            break;

    double share = (double)graph->limits.memory / SHARES_OF_THE_LIMIT;
    while (band_bytes(last_value(island)) > share / 2)
        if (!halve(graph, island, AXIS_Y, INFINITY))
            break;

    double room = fmin(fmin(share, (double)device_limits(island->device)->queue_bytes), most_queue_bytes);
    memory_lay_out(graph, island);
    while ((double)island->bytes > room) {
        if (!halve(graph, island, AXIS_X, INFINITY))
            return ISLAND_TOO_LARGE;
        memory_lay_out(graph, island);
    }
    return work_of(island) > most_waste * least_work ? ISLAND_WASTES_WORK : ISLAND_FITS;
}
