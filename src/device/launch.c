#include "device/launch.h"

#include <limits.h>
#include <stdio.h>

#include "device/texts.h"
#include "engine/range.h"

enum { POINT_ROWS = 4 };

static void append(Draft *draft, Buffer *buffer, const void *bytes, size_t size) {
    if (!buffer_append(buffer, bytes, size, draft->graph->error))
        graph_abort(draft->graph);
}

void draft_include(Draft *draft, const char *text) {
    append(draft, draft->text, text, strlen(text));
}

void draft_print(Draft *draft, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    draft_include(draft, text);
}

void draft_define(Draft *draft, const char *name, int value) {
    draft_print(draft, "#define %s (%d)\n", name, value);
}

void draft_define_axes(Draft *draft, const char *name, const int values[AXIS_COUNT]) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        draft_print(draft, "#define %s_%c (%d)\n", name, "XYZ"[axis], values[axis]);
}

int draft_data(Draft *draft, const void *words, size_t count) {
    size_t start = draft->data->size / sizeof(float);
    graph_check_memory(draft->graph, size_mul(size_add(start, count), sizeof(float)));
    if (words)
        append(draft, draft->data, words, count * sizeof(float));
    for (size_t i = 0; !words && i < count; i++)
        append(draft, draft->data, &(float){0}, sizeof(float));
    return (int)size_min(start, INT_MAX);
}

Phrase draft_read(const Draft *draft, int input, const char *format, ...) {
    int source = draft->first_source + input;
    Phrase read = {"v"};
    char place[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    if (draft->launch.sources[source].input)
        snprintf(read.text, sizeof read.text, "read_view(s, %d, %d, %s)", source,
                 draft->node->inputs[input].node->shape.type, place);
    return read;
}

/* A box lies within one volume, and each of its axes reads along the same axis alone. */
static bool reads_boxes(const Node *node, const Input *input) {
    Shape from = input->node->shape, to = node->shape;
    const Reach *through = &input->reach[AXIS_Z];
    if (input->transposed || input->region || input->shifts ||
        (node->kind == NODE_MOVE && from.channels != to.channels))
        return false;
    if (shape_pages(from) == 1 && !through->first && through->step == 0)
        return true;
    return from.stack_channels == to.stack_channels && from.frames == to.frames &&
           (!input->flat_pages || shape_pages(to) == to.slices ||
            (reach_is_identity(through) && from.slices == to.slices));
}

bool node_has_program(const Node *node) {
    bool has = node->kind != NODE_OTHER && node->kind != NODE_FOURIER_SUM;
    for (int k = 0; k < node->input_count; k++)
        has &= reads_boxes(node, &node->inputs[k]);
    return has;
}

bool node_can_follow(const Node *node, const Node *maker) {
    bool can = node->kind == NODE_POINTWISE || node->kind == NODE_ROUNDING || node->kind == NODE_BIAS ||
               (node->kind == NODE_FORMULA && !node_has_window(node));
    can &= node->shape.channels == maker->shape.channels &&
           shape_pages(node->shape) == shape_pages(maker->shape);
    for (int k = 0; can && k < node->input_count; k++) {
        const Input *input = &node->inputs[k];
        if (input->node != maker)
            continue;
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
            can &= reach_is_identity(&input->reach[axis]) &&
                   shape_length(node->shape, axis) == shape_length(maker->shape, axis);
        can &= node->kind != NODE_FORMULA || formula_reads_own_channel(node, k);
    }
    return can;
}

static void begin_node(Draft *draft, const Node *node, const Node *maker) {
    Launch *launch = &draft->launch;
    draft->node = node = definition_of(node);
    draft->first_source = launch->source_count;
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        Source *source = &launch->sources[launch->source_count++];
        *source = (Source){input->node == maker ? NULL : input, .spread = {1, 1, 1}};
        memcpy(source->reach, input->reach, sizeof source->reach);
    }
}

bool launch_write(Draft *draft, const Node *const *nodes, int count) {
    const Node *head = definition_of(nodes[0]);
    size_t inputs = 0;
    for (int i = 0; i < count; i++)
        inputs += (size_t)definition_of(nodes[i])->input_count;
    draft->text->size = draft->data->size = 0;
    draft->launch = (Launch){.sources = graph_alloc(draft->graph, inputs, sizeof(Source)),
                             .rows = POINT_ROWS,
                             .bundles = head->shape.channels,
                             .has_window = node_has_window(head)};
    int first_step = draft->launch.has_window;
    for (int i = 0; i < count; i++) {
        begin_node(draft, nodes[i], i > 0 ? nodes[i - 1] : NULL);
        if (i < first_step)
            continue;
        draft_print(draft, "INLINE float node_%d(const Site *s, int4 at, float v) {\n", i);
        write_step(draft);
        draft_include(draft, "}\n");
    }
    draft_include(draft, "INLINE void finish(const Site *s, int4 at, float v) {\n");
    for (int i = first_step; i < count; i++)
        draft_print(draft, "v = node_%d(s, at, v);\n", i);
    draft_print(draft, "store_result(s, %d, at, v);\n}\n", nodes[count - 1]->shape.type);

    draft->node = head;
    draft->first_source = 0;
    if (!draft->launch.has_window) {
        draft_define(draft, "ROWS", POINT_ROWS);
        draft_include(draft, points_text);
    } else if (!write_window(draft, head != nodes[0])) {
        return false;
    }
    append(draft, draft->text, "", 1);
    return true;
}
