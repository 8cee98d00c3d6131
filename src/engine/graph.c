#include "engine/graph.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

void graph_init(Graph *graph, const char *file, const Limits *limits, Error *error) {
    *graph = (Graph){.limits = *limits, .error = error, .file = file};
}

typedef struct Cleanup {
    struct Cleanup *next;
    void (*release)(void *thing);
    void *thing;
} Cleanup;

void graph_free(Graph *graph) {
    for (; graph->cleanups; graph->cleanups = graph->cleanups->next)
        graph->cleanups->release(graph->cleanups->thing);
    arena_free(&graph->arena);
}

bool graph_try(Graph *graph, void (*build)(void *context), void *context) {
    jmp_buf outer;
    memcpy(outer, graph->escape, sizeof outer);
    if (setjmp(graph->escape)) {
        memcpy(graph->escape, outer, sizeof outer);
        return false;
    }
    build(context);
    memcpy(graph->escape, outer, sizeof outer);
    return true;
}

static void hand_over(void *context) {
    Graph *graph = context;
    graph->back_end.take_over(graph, graph->back_end.context);
}

bool graph_hand_over(Graph *graph) {
    return !graph->back_end.take_over || graph_try(graph, hand_over, graph);
}

void graph_abort(Graph *graph) {
    longjmp(graph->escape, 1);
}

typedef struct {
    char text[MESSAGE_SIZE];
} Subject;

static void name_subject(const Graph *graph, Subject *subject) {
    const char *stage = graph->stage_name;
    snprintf(subject->text, sizeof subject->text, "%s%s%s", graph->file, stage ? ": " : "",
             stage ? stage : "");
}

void graph_fail(Graph *graph, const char *format, ...) {
    Error cause = {0};
    FAIL_WITH_ARGUMENTS(&cause, format);
    Subject subject;
    name_subject(graph, &subject);
    fail(graph->error, "%s: %s", subject.text, cause.message);
    graph_abort(graph);
}

void node_fail(const Node *node, const char *format, ...) {
    Graph *graph = node->graph;
    Error cause = {0};
    FAIL_WITH_ARGUMENTS(&cause, format);
    const char *stage = node->stage_name;
    if (!atomic_exchange(&graph->has_fault, true))
        fail(&graph->fault, "%s: %s%s%s", graph->file, stage ? stage : "", stage ? ": " : "", cause.message);
}

void node_fail_like(const Node *node, const Error *cause) {
    if (!atomic_exchange(&node->graph->has_fault, true))
        fail_like(&node->graph->fault, cause);
}

void merge_nothing(const Node *node, int page, Range rows, const Buffer *held) {
    (void)node, (void)page, (void)rows, (void)held;
}

void *node_extend(const Node *node, Buffer *buffer, size_t size) {
    size_t start = buffer->size, end = size_add(start, size);
    if (end > node->graph->limits.memory) {
        node_fail(node, "what it finds takes more memory than --max-memory allows");
        return NULL;
    }
    if ((end > buffer->capacity || !buffer->data) &&
        !buffer_reserve(buffer, size_add(end, start / 2), &(Error){0})) {
        node_fail(node, "out of memory");
        return NULL;
    }
    buffer->size = end;
    return memset((char *)buffer->data + start, 0, size);
}

void graph_check_memory(Graph *graph, size_t bytes) {
    bytes = size_add(bytes, graph->arena.bytes);
    if (bytes < graph->limits.memory)
        return;
    Subject subject;
    name_subject(graph, &subject);
    if (!limits_allow_memory(&graph->limits, subject.text, bytes, graph->error))
        graph_abort(graph);
}

void graph_check_size(Graph *graph, double width, double height, double slices) {
    Subject subject;
    name_subject(graph, &subject);
    if (!limits_allow_page(&graph->limits, subject.text, width, height, graph->error))
        graph_abort(graph);
    if (slices > MAX_SIDE)
        graph_fail(graph, "%.0f pages are over the limit of 1,000,000", slices);
}

void *graph_alloc(Graph *graph, size_t count, size_t size) {
    graph_check_memory(graph, size_mul(count, size));
    if (graph->meter.grow)
        graph->meter.grow(graph->meter.context, graph->arena.bytes + count * size);
    void *memory = arena_alloc(&graph->arena, count, size);
    if (!memory) {
        fail_memory(graph->error);
        graph_abort(graph);
    }
    return memory;
}

void graph_discard(Graph *graph, const void *memory) {
    arena_discard(&graph->arena, memory);
}

void *graph_copy(Graph *graph, const void *data, size_t size) {
    void *copy = graph_alloc(graph, 1, size);
    return size ? memcpy(copy, data, size) : copy;
}

void graph_defer(Graph *graph, void (*release)(void *thing), void *thing) {
    graph->cleanups = graph_copy(graph, &(Cleanup){graph->cleanups, release, thing}, sizeof(Cleanup));
}

static void free_buffer(void *buffer) {
    free(((Buffer *)buffer)->data);
}

Buffer *graph_buffers(Graph *graph, int count) {
    Buffer *buffers = graph_alloc(graph, (size_t)count, sizeof *buffers);
    for (int i = 0; i < count; i++)
        graph_defer(graph, free_buffer, &buffers[i]);
    return buffers;
}

void *graph_grow(Graph *graph, void *array, int count, int *capacity, size_t size) {
    if (count < *capacity)
        return array;
    if (count > INT_MAX / 2)
        graph_fail(graph, "the plan is too large");
    *capacity = int_max(2 * count, 32);
    void *larger = graph_alloc(graph, (size_t)*capacity, size);
    return count ? memcpy(larger, array, count * size) : larger;
}

const char *graph_text(Graph *graph, const char *format, ...) {
    char text[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return graph_copy(graph, text, strlen(text) + 1);
}

Input input_of(Node *node, SampleType type) {
    Reach same = reach_window(0, 1);
    return (Input){.node = node, .type = type, .reach = {same, same, same}};
}

Reach reach_repeating(Graph *graph, int length, int times) {
    int *sources = graph_alloc(graph, (size_t)length, sizeof *sources);
    for (int i = 0; i < length; i++)
        sources[i] = i / times;
    return (Reach){.first = sources, .last = sources};
}

static Bounds bounds_of_type(SampleType type) {
    return type == SAMPLE_F32 ? (Bounds){INFINITY, true}
                              : (Bounds){sample_white(type) + (type == SAMPLE_S16)};
}

Bounds input_bounds(const Input *input) {
    Bounds bounds = input->node->bounds;
    if (input->edge.mode == EDGE_CONSTANT)
        bounds = (Bounds){fmax(bounds.magnitude, fabsf(input->edge.value)),
                          bounds.may_be_nan || isnan(input->edge.value)};
    return bounds;
}

/* Whatever can overflow can meet the opposite infinity. */
void node_set_bounds(Node *node, Bounds bounds) {
    if (!(bounds.magnitude <= FLT_MAX))
        bounds = (Bounds){INFINITY, true};
    if (node->shape.type == SAMPLE_F32)
        node->bounds = bounds;
}

void node_set_gain(Node *node, double gain) {
    Bounds all = {0};
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        Bounds own = input_bounds(input);
        all = (Bounds){fmax(all.magnitude, own.magnitude), all.may_be_nan || own.may_be_nan};
    }
    node_set_bounds(node, (Bounds){all.magnitude * gain, all.may_be_nan});
}

Node *graph_node(Graph *graph, const char *name, Shape shape, TileFunction *compute, void *params,
                 int input_count, const Input *inputs) {
    graph_check_size(graph, shape.width, shape.height,
                     (double)shape.slices * shape.stack_channels * shape.frames);
    if (shape.channels > MAX_CHANNELS)
        graph_fail(graph, "%d channels are over the limit of 65,535", shape.channels);
    graph->nodes = graph_grow(graph, graph->nodes, graph->node_count, &graph->node_capacity, sizeof(Node *));
    Node *node = graph_alloc(graph, 1, sizeof *node);
    *node = (Node){.name = name,
                   .shape = shape,
                   .input_count = input_count,
                   .inputs = graph_copy(graph, inputs, input_count * sizeof *inputs),
                   .compute = compute,
                   .params = params,
                   .cost = 1,
                   .rows_at_once = 1,
                   .bounds = bounds_of_type(shape.type),
                   .graph = graph,
                   .stage_name = graph->stage_name,
                   .index = graph->node_count,
                   .stage = graph->stage};
    graph->nodes[graph->node_count++] = node;
    return node;
}

void graph_substitute(Graph *graph, Node *old, int first) {
    int at = old->index, count = --graph->node_count - first;
    *old = *graph->nodes[graph->node_count];
    Node **moved = graph_copy(graph, graph->nodes + first, count * sizeof *moved);
    memmove(graph->nodes + at + count, graph->nodes + at, (first - at) * sizeof *moved);
    memcpy(graph->nodes + at, moved, count * sizeof *moved);
    for (int i = at; i < graph->node_count; i++)
        graph->nodes[i]->index = i;
    graph->first_sink += at < graph->first_sink ? count : 0;
}

bool graph_has_kind(const Graph *graph, int first_node, NodeKind kind) {
    for (int i = first_node; i < graph->node_count; i++)
        if (graph->nodes[i]->kind == kind)
            return true;
    return false;
}

Node *graph_source(Graph *graph, Reader *reader, const Section *section) {
    Node *node = graph_node(graph, "read", section->info.shape, NULL, NULL, 0, NULL);
    node->reader = reader;
    node->section = section;
    return node;
}

Node *graph_node_again(Graph *graph, const Node *node) {
    Node *again = graph_node(graph, node->name, node->shape, NULL, NULL, node->input_count, node->inputs);
    Node fresh = *again;
    *again = *node;
    again->inputs = fresh.inputs;
    again->index = fresh.index;
    return again;
}

Node *graph_second_pass(Graph *graph, Node *node) {
    /* A store is decoded twice, since it may be far larger than memory. */
    if (node->input_count == 1 && node->inputs->node->is_chunked) {
        Node *chunks = graph_node_again(graph, node->inputs->node), *pages = graph_node_again(graph, node);
        pages->inputs->node = chunks;
        return pages;
    }
    enum { LEAST_BYTES = 2 << 20 }; /* a smaller page stays in the cache */
    if (!node->reader || node->section->sequential || !node->section->is_stored_plainly ||
        shape_row_bytes(node->shape) * node->shape.height < LEAST_BYTES)
        return node;
    return graph_node_again(graph, node);
}

Node *graph_sink(Graph *graph, Node *node, Writer *writer, const PieceLayout *layout) {
    Input input = input_of(node, node->shape.type);
    Node *sink = graph_node(graph, "write", node->shape, NULL, NULL, 1, &input);
    sink->writer = writer;
    sink->layout = *layout;
    return sink;
}
