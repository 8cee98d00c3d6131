#include "nodes/geometry/seams.h"

#include <math.h>
#include <string.h>

#include "nodes/ledger.h"

typedef struct {
    TileRow row;
    Axis axis;
    bool picks;
} Joining;

TileRow tile_row(int length, int size, int overlap) {
    TileRow row = {length, int_min(size, length), size - overlap};
    row.count = ceil_div(length - row.size, row.step) + 1;
    return row;
}

static float weight_at(int at, int size) {
    return (float)int_min(at + 1, size - at);
}

/* A running mean, which stays exact while the tiles agree. */
static inline void blend(float *mean, float *total, float value, float weight, bool picks) {
    if (isnan(value) || (picks && weight <= *total))
        return;
    bool replaces = picks || *total == 0 || value == *mean;
    *total = picks ? weight : *total + weight;
    *mean = replaces ? value : *mean + (value - *mean) * (weight / *total);
}

static void join_across(const Joining *joining, const Tile *in, const Tile *out, int index, float *totals) {
    float *means = out->rows[index];
    for (int tile = 0; tile < joining->row.count; tile++) {
        const float *values = tile_rows(in, tile, 0)[index];
        int start = tile_start(joining->row, tile) - out->x,
            end = int_min(start + joining->row.size, out->width);
        for (int x = int_max(start, 0); x < end; x++)
            blend(&means[x], &totals[x], values[x - start], weight_at(x - start, joining->row.size),
                  joining->picks);
    }
}

static void join_down(const Joining *joining, const Tile *in, const Tile *out, int index, float *totals) {
    float *means = out->rows[index];
    for (int tile = 0; tile < joining->row.count; tile++) {
        int y = out->y + index % out->height - tile_start(joining->row, tile);
        if (y < 0 || y >= joining->row.size)
            continue;
        const float *values = tile_rows(in, tile, index / out->height)[y];
        float weight = weight_at(y, joining->row.size);
        for (int x = 0; x < out->width; x++)
            blend(&means[x], &totals[x], values[x], weight, joining->picks);
    }
}

static void compute_joining(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Joining *joining = node->params;
    for (int i = 0; i < tile_row_count(out); i++) {
        memset(scratch, 0, out->width * sizeof(float));
        for (int x = 0; x < out->width; x++)
            ((float *)out->rows[i])[x] = NAN;
        (joining->axis == AXIS_X ? join_across : join_down)(joining, in, out, i, scratch);
    }
}

static size_t totals_scratch(const Node *node, int width, int height) {
    (void)node, (void)height;
    return width * sizeof(float);
}

Node *tiles_joined(Graph *graph, Node *node, Axis axis, TileRow row, bool picks) {
    if (row.count == 1)
        return node;
    Input input = input_of(node, SAMPLE_F32);
    input.reach[axis] = reach_all(row.size);
    input.reach[AXIS_Z] = (Reach){row.count, 0, row.count};
    node->stored = true;
    Shape shape = shape_with_length(shape_with_length(node->shape, axis, row.length), AXIS_Z,
                                    shape_depth(node->shape) / row.count);
    shape.type = SAMPLE_F32;
    Joining *joining = graph_copy(graph, &(Joining){row, axis, picks}, sizeof *joining);
    Node *joined =
        node_in_strips(graph_node(graph, "join tiles", shape, compute_joining, joining, 1, &input));
    joined->scratch_size = totals_scratch;
    node_set_gain(joined, 1);
    return joined;
}
