#include "nodes/move.h"

#include <stdlib.h>
#include <string.h>

#include "nodes/costs.h"
#include "simd/samples.h"

static Node *moved(Graph *graph, const char *name, Shape shape, TileFunction *run, void *params,
                   const Input *input) {
    Node *node = graph_node(graph, name, shape, run, params, 1, input);
    node->kind = NODE_MOVE;
    node->cost = COST_OF_A_COPIED_BYTE * (float)sample_size(shape.type);
    node_set_gain(node, 1);
    return node;
}

/* Where output `i` lies in an input tile that starts at `start`. */
static int source_of(const Reach *reach, int i, int start) {
    return (reach->first ? reach->first[i] : i * reach->step + reach->offset) - start;
}

static void run_move(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Reach *across = &node->inputs->reach[AXIS_X], *down = &node->inputs->reach[AXIS_Y];
    const SampleLoops *loops = sample_loops();
    size_t size = sample_size(out->type);
    for (int channel = 0; channel < out->channels; channel++) {
        void **to = tile_rows(out, 0, channel);
        const char *previous = NULL;
        for (int y = 0; y < out->height; y++) {
            const char *from = tile_rows(in, 0, channel)[source_of(down, out->y + y, in->y)];
            if (from == previous)
                memcpy(to[y], to[y - 1], out->width * size);
            else if (across->first)
                loops->pick(to[y], from - in->x * (ptrdiff_t)size, across->first + out->x, out->width, size);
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
    if (node->run == run_move && !node->inputs->flat_pages && stays_put(node, axis) &&
        node->inputs->type == input.type && node->inputs->edge.mode == edge.mode &&
        node->inputs->edge.value == edge.value)
        input = *node->inputs;
    input.reach[axis] = reach;
    input.edge = edge;
    Shape shape = shape_with_length(node->shape, axis, length);
    shape.type = input.type;
    Node *result = moved(graph, "move", shape, run_move, NULL, &input);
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
    return move_by_reach(graph, node, axis, (Reach){step, offset, 1}, length, edge);
}

Node *move_by_table(Graph *graph, Node *node, Axis axis, const int *source, int length) {
    return move_by_reach(graph, node, axis, (Reach){.first = source, .last = source}, length, (Edge){0});
}

Node *move_pages(Graph *graph, Node *node, int first, int count) {
    Input input = input_of(node, node->shape.type);
    input.reach[AXIS_Z].offset = first;
    input.flat_pages = true;
    Shape shape = node->shape;
    shape.slices = count;
    shape.stack_channels = shape.frames = 1;
    return moved(graph, "pick pages", shape, run_move, NULL, &input);
}

static void run_copy(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    for (int i = 0; i < tile_row_count(out); i++)
        memcpy(out->rows[i], in->rows[i], out->width * sample_size(out->type));
}

Node *move_tiles(Graph *graph, Node *node, const int size[2], const Shift *corners, int each) {
    Shape shape = {size[AXIS_X],    size[AXIS_Y], node->shape.channels, each * shape_pages(node->shape), 1, 1,
                   node->shape.type};
    Input input = input_of(node, shape.type);
    input.reach[AXIS_Z] = reach_repeating(graph, shape.slices, each);
    input.flat_pages = node->stored = true;
    input.shifts = corners;
    return moved(graph, "cut tiles", shape, run_copy, NULL, &input);
}

static void run_channel_page(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    for (int y = 0; y < out->height; y++)
        memcpy(out->rows[y], tile_rows(in, 0, out->page % in->channels)[y],
               out->width * sample_size(out->type));
}

Node *move_channels_to_pages(Graph *graph, Node *node) {
    Shape shape = node->shape;
    graph_check_size(graph, shape.width, shape.height, (double)shape_pages(shape) * shape.channels);
    shape = (Shape){shape.width, shape.height, 1, shape_pages(shape) * shape.channels, 1, 1, shape.type};
    Input input = input_of(node, shape.type);
    input.reach[AXIS_Z] = reach_repeating(graph, shape.slices, node->shape.channels);
    input.flat_pages = true;
    return moved(graph, "channels to pages", shape, run_channel_page, NULL, &input);
}

static void run_transpose(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    for (int channel = 0; channel < out->channels; channel++)
        sample_loops()->transpose(tile_rows(out, 0, channel), tile_rows(in, 0, channel), out->width,
                                  out->height, sample_size(out->type));
}

Node *move_transposed(Graph *graph, Node *node) {
    Input input = input_of(node, node->shape.type);
    input.transposed = true;
    Shape shape = node->shape;
    shape.width = node->shape.height;
    shape.height = node->shape.width;
    Node *result = moved(graph, "transpose", shape, run_transpose, NULL, &input);
    result->cost = COST_OF_A_PICKED_SAMPLE;
    /* Tall tiles use the whole of each cache line that they touch. */
    result->block_width = 256;
    result->block_height = 64;
    return result;
}

static void run_channels(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const ChannelPlace *places = node->params;
    for (int channel = 0; channel < out->channels; channel++)
        for (int y = 0; y < out->height; y++)
            memcpy(tile_rows(out, 0, channel)[y],
                   tile_rows(&in[places[channel].input], 0, places[channel].channel)[y],
                   out->width * sample_size(out->type));
}

Node *move_channels(Graph *graph, const ChannelSource *sources, int count) {
    Shape shape = sources[0].node->shape;
    shape.channels = count;
    for (int i = 0; i < count; i++)
        shape.type = sources[i].node->shape.type == shape.type ? shape.type : SAMPLE_F32;
    Input *inputs = graph_alloc(graph, (size_t)count, sizeof *inputs);
    ChannelPlace *places = graph_alloc(graph, (size_t)count, sizeof *places);
    int input_count = 0;
    for (int i = 0; i < count; i++) {
        int k = 0;
        while (k < input_count && inputs[k].node != sources[i].node)
            k++;
        if (k == input_count)
            inputs[input_count++] = input_of(sources[i].node, shape.type);
        places[i] = (ChannelPlace){k, sources[i].channel};
    }
    Node *node = graph_node(graph, "pick channels", shape, run_channels, places, input_count, inputs);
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
