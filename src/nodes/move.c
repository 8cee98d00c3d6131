#include "nodes/move.h"

#include <stdlib.h>
#include <string.h>

#include "nodes/costs.h"
#include "simd/samples.h"
#include "simd/turning.h"

enum { TURNED_WIDTH = 256 };

static TileFunction compute_transpose;

static Node *moved(Graph *graph, const char *name, Shape shape, TileFunction *compute, void *params,
                   const Input *input) {
    Node *node = graph_node(graph, name, shape, compute, params, 1, input);
    node->kind = NODE_MOVE;
    node->takes_views = true;
    node->cost = COST_OF_A_COPIED_BYTE * (float)sample_size(shape.type);
    node_set_gain(node, 1);
    return node;
}

/* Where output `i` lies in an input tile that starts at `start`. */
static int source_of(const Reach *reach, int i, int start) {
    return (reach->first ? reach->first[i] : i * reach->step + reach->offset) - start;
}

static void compute_move(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Reach *across = &node->inputs->reach[AXIS_X], *down = &node->inputs->reach[AXIS_Y];
    const SampleLoops *loops = sample_loops();
    size_t size = sample_size(out->type);
    for (int channel = 0; channel < out->channels; channel++) {
        void **to = tile_rows(out, 0, channel);
        const char *previous = NULL;
        for (int y = 0; y < out->height; y++) {
            const char *from = tile_rows(in, 0, channel)[source_of(down, out->y + y, in->y)];
            int below = int_min(y + 1, out->height - 1);
            const char *next = tile_rows(in, 0, channel)[source_of(down, out->y + below, in->y)];
            if (from == previous)
                memcpy(to[y], to[y - 1], out->width * size);
            else if (across->first)
                loops->pick(to[y], from - in->x * (ptrdiff_t)size, across->first + out->x, out->width, size,
                            next - from);
            else
                loops->stride(to[y], from + source_of(across, out->x, in->x) * size, across->step, out->width,
                              size);
            previous = from;
        }
    }
}

static bool stays_put(const Node *node, Axis axis) {
    const Reach *reach = &node->inputs->reach[axis];
    return !reach->first && reach->step == 1 && reach->offset == 0 &&
           shape_length(node->shape, axis) == shape_length(node->inputs->node->shape, axis);
}

/* Moves along different axes become one node. */
static Node *move_by_reach(Graph *graph, Node *node, Axis axis, Reach reach, int length, Edge edge) {
    Input input = input_of(node, edge_exact_type(edge, node->shape.type));
    if (node->compute == compute_move && !node->inputs->flat_pages && stays_put(node, axis) &&
        node->inputs->type == input.type && node->inputs->edge.mode == edge.mode &&
        node->inputs->edge.value == edge.value)
        input = *node->inputs;
    input.reach[axis] = reach;
    input.edge = edge;
    Shape shape = shape_with_length(node->shape, axis, length);
    shape.type = input.type;
    Node *result = moved(graph, "move", shape, compute_move, NULL, &input);
    if (input.reach[AXIS_X].first || abs(input.reach[AXIS_X].step) > 1)
        result->cost = COST_OF_A_PICKED_SAMPLE;
    return result;
}

SampleType edge_exact_type(Edge edge, SampleType type) {
    return edge.mode != EDGE_CONSTANT || sample_holds(type, edge.value) ? type : SAMPLE_F32;
}

Node *move_along(Graph *graph, Node *node, Axis axis, int offset, int step, int length, Edge edge) {
    if (offset == 0 && step == 1 && length == shape_length(node->shape, axis))
        return node;
    bool mirrors = axis == AXIS_X && step == -1 && length == node->shape.width && offset == length - 1;
    if (mirrors && node->compute == compute_transpose && node->inputs->reach[AXIS_Y].step == 1) {
        Node *turned = move_again(graph, node, node->inputs->node);
        turned->inputs->reach[AXIS_Y] = (Reach){step, offset, 1};
        return turned;
    }
    return move_by_reach(graph, node, axis, (Reach){step, offset, 1}, length, edge);
}

Node *move_by_table(Graph *graph, Node *node, Axis axis, const int *source, int length) {
    return move_by_reach(graph, node, axis, (Reach){.first = source, .last = source}, length, (Edge){0});
}

Node *move_pages(Graph *graph, Node *node, int first, int step, Shape arranged) {
    Input input = input_of(node, node->shape.type);
    input.reach[AXIS_Z] = (Reach){step, first, 1};
    input.flat_pages = true;
    return moved(graph, "pick pages", arranged, compute_move, NULL, &input);
}

Node *move_third_axis(Graph *graph, Node *node, bool along_time) {
    Shape shape = node->shape;
    shape.along_time = along_time;
    return along_time == node->shape.along_time ? node : move_pages(graph, node, 0, 1, shape);
}

static void compute_copy(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    for (int i = 0; i < tile_row_count(out); i++)
        memcpy(out->rows[i], in->rows[i], out->width * sample_size(out->type));
}

static void compute_planes(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    Tile picked = *in;
    picked.rows = tile_rows(in, 0, ((const int *)node->params)[out->page]);
    compute_copy(node, &picked, out, scratch);
}

Node *move_planes(Graph *graph, Node *node, Shape shape, const int *pages, const int *first_channels) {
    Input input = input_of(node, shape.type);
    input.reach[AXIS_Z] = (Reach){.first = pages, .last = pages};
    input.flat_pages = true;
    input.channels_read = shape.channels;
    Node *result = moved(graph, "pick planes", shape, compute_planes, (void *)first_channels, &input);
    result->kind = NODE_OTHER;
    return result;
}

Node *move_tiles(Graph *graph, Node *node, const int size[2], const Shift *corners, int each) {
    Shape shape = {size[AXIS_X],    size[AXIS_Y], node->shape.channels, each * shape_pages(node->shape), 1, 1,
                   node->shape.type};
    Input input = input_of(node, shape.type);
    input.reach[AXIS_Z] = reach_repeating(graph, shape.slices, each);
    input.flat_pages = node->stored = true;
    input.shifts = corners;
    return moved(graph, "cut tiles", shape, compute_copy, NULL, &input);
}

static void compute_channel_page(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    void **from = tile_rows(in, 0, out->page % node->shape.stack_channels * out->channels);
    for (int i = 0; i < tile_row_count(out); i++)
        memcpy(out->rows[i], from[i], out->width * sample_size(out->type));
}

Node *move_channels_to_pages(Graph *graph, Node *node, int each) {
    Shape shape = node->shape;
    graph_check_size(graph, shape.width, shape.height, (double)shape_pages(shape) * shape.channels);
    shape.stack_channels = shape.channels / each;
    shape.channels = each;
    Input input = input_of(node, shape.type);
    input.reach[AXIS_Z] = reach_repeating(graph, shape_pages(shape), shape.stack_channels);
    input.flat_pages = true;
    return moved(graph, "channels to pages", shape, compute_channel_page, NULL, &input);
}

/* An input that is read upside down mirrors the result, at no cost. */
static void compute_transpose(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    bool mirrors = node->inputs->reach[AXIS_Y].step < 0;
    for (int channel = 0; channel < out->channels; channel++) {
        void *rows[TURNED_WIDTH];
        for (int i = 0; i < out->width; i++)
            rows[i] = tile_rows(in, 0, channel)[mirrors ? out->width - 1 - i : i];
        turning_loops()->transpose(tile_rows(out, 0, channel), rows, out->width, out->height,
                                   sample_size(out->type));
    }
}

Node *move_transposed(Graph *graph, Node *node) {
    Input input = input_of(node, node->shape.type);
    input.transposed = true;
    Shape shape = node->shape;
    shape.width = node->shape.height;
    shape.height = node->shape.width;
    Node *result = moved(graph, "transpose", shape, compute_transpose, NULL, &input);
    result->cost = COST_OF_A_PICKED_SAMPLE;
    /* Tall tiles use the whole of each cache line that they touch. */
    result->block_width = TURNED_WIDTH;
    result->block_height = 64;
    return result;
}

bool move_keeps_pixels_whole(const Node *node) {
    return node->kind == NODE_MOVE && node->compute != compute_channel_page;
}

Node *move_again(Graph *graph, const Node *move, Node *node) {
    Input input = *move->inputs;
    input.node = node;
    input.type = node->shape.type;
    node->stored |= input.shifts != NULL;
    Shape shape = move->shape;
    shape.type = node->shape.type;
    shape.channels = node->shape.channels;
    Node *result = moved(graph, move->name, shape, move->compute, NULL, &input);
    result->cost = move->cost;
    result->block_width = move->block_width;
    result->block_height = move->block_height;
    return result;
}

static void compute_channels(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const ChannelPick *picks = node->params;
    for (int channel = 0; channel < out->channels; channel++)
        for (int y = 0; y < out->height; y++)
            memcpy(tile_rows(out, 0, channel)[y],
                   tile_rows(&in[picks[channel].input], 0, picks[channel].channel)[y],
                   out->width * sample_size(out->type));
}

ChannelSource move_channel_origin(ChannelSource source) {
    const Node *node = source.node;
    if (node->compute != compute_channels)
        return source;
    ChannelPick origin = ((const ChannelPick *)node->params)[source.channel];
    Node *earlier = node->inputs[origin.input].node;
    return earlier->shape.type == node->shape.type ? (ChannelSource){earlier, origin.channel} : source;
}

bool move_picks_channel(ChannelSource picked, const Node *node, int channel) {
    ChannelSource origin = move_channel_origin(picked);
    return origin.node == node && origin.channel == channel;
}

static bool takes_all_in_order(const ChannelSource *sources, int count) {
    for (int i = 0; i < count; i++)
        if (sources[i].node != sources->node || sources[i].channel != i)
            return false;
    return count == sources->node->shape.channels;
}

Node *move_channels(Graph *graph, const ChannelSource *given, int count) {
    ChannelSource *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    /* A pick from a pick reads the first one's source instead, so that channels which nothing uses are never
     * made. */
    for (int i = 0; i < count; i++)
        sources[i] = move_channel_origin(given[i]);
    if (takes_all_in_order(sources, count))
        return sources->node;
    Shape shape = sources[0].node->shape;
    shape.channels = count;
    for (int i = 0; i < count; i++)
        shape.type = sources[i].node->shape.type == shape.type ? shape.type : SAMPLE_F32;
    Input *inputs = graph_alloc(graph, (size_t)count, sizeof *inputs);
    ChannelPick *picks = graph_alloc(graph, (size_t)count, sizeof *picks);
    int input_count = 0;
    for (int i = 0; i < count; i++) {
        int k = 0;
        while (k < input_count && inputs[k].node != sources[i].node)
            k++;
        if (k == input_count)
            inputs[input_count++] = input_of(sources[i].node, shape.type);
        picks[i] = (ChannelPick){k, sources[i].channel};
    }
    Node *node = graph_node(graph, "pick channels", shape, compute_channels, picks, input_count, inputs);
    node->kind = NODE_CHANNELS;
    node_set_gain(node, 1);
    return node;
}

Node *move_channel_range(Graph *graph, Node *node, int first, int count) {
    if (count == node->shape.channels)
        return node;
    ChannelSource *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    for (int i = 0; i < count; i++)
        sources[i] = (ChannelSource){node, first + i};
    return move_channels(graph, sources, count);
}

Node *move_join_channels(Graph *graph, Node *first, Node *second) {
    int split = first->shape.channels, count = split + second->shape.channels;
    ChannelSource *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    for (int i = 0; i < count; i++)
        sources[i] = i < split ? (ChannelSource){first, i} : (ChannelSource){second, i - split};
    return move_channels(graph, sources, count);
}
