/* A ledger needs nothing of the engine but nodes without channels. The first allocates the memory, as what
 * its band holds. Every pass reads that node, which keeps the memory alive until the last pass is done. Every
 * pass also reads all of the one before, which makes it wait. So the budget, the order and the sharing among
 * threads are those of any other tasks. */
#include <assert.h>

#include "nodes/ledger.h"

#include "os/system.h"
#include "simd/level.h"

enum { STRIP_PIXELS = 64 << 10, MOST_PARTS = 64, MOST_INPUTS = LEDGER_INPUTS + 3 };

static void compute_allocation(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)in, (void)scratch;
    /* Huge pages would make a sparse ledger take all its memory. Any other gets room to lie in whole ones. */
    bool is_huge = !*(const bool *)node->params && node->held_bytes >= HUGE_PAGE;
    size_t bytes = is_huge ? size_round_up(node->held_bytes, HUGE_PAGE) : node->held_bytes;
    char *memory = out->held->data = calloc(1, is_huge ? size_add(bytes, HUGE_PAGE) : bytes);
    if (!memory) {
        node_fail(node, "out of memory");
    } else if (is_huge) {
        out->held->size = -(uintptr_t)memory % HUGE_PAGE;
        system_prefer_huge_pages(memory + out->held->size, bytes);
    }
}

static void compute_nothing(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)in, (void)out, (void)scratch;
}

/* `rows` parts for each page or volume. */
static Node *unit_node(const Ledger *ledger, const char *name, int rows, TileFunction *compute, void *params,
                       int input_count, const Input *inputs) {
    Shape shape = ledger->shape;
    shape =
        (Shape){1, rows, 0, shape.slices, shape.stack_channels, shape.frames, .along_time = shape.along_time};
    if (ledger->is_3d)
        shape = shape_with_length(shape, AXIS_Z, 1);
    Node *node = graph_node(ledger->graph, name, shape, compute, params, input_count, inputs);
    node->block_width = ROW_BLOCK;
    node->block_height = 1;
    return node;
}

Input ledger_all_of(const Ledger *ledger, Node *node) {
    Input input = input_of(node, node->shape.type);
    input.reach[AXIS_X] = reach_all(node->shape.channels ? node->shape.width : 1);
    input.reach[AXIS_Y] = reach_all(node->shape.height);
    if (ledger->is_3d)
        input.reach[AXIS_Z] = reach_all(shape_depth(node->shape));
    return input;
}

static int list_inputs(const Ledger *ledger, int count, const Input *inputs, Input all[MOST_INPUTS]) {
    assert(LEDGER_INPUTS + count <= MOST_INPUTS);
    all[0] = ledger_all_of(ledger, ledger->memory);
    all[1] = ledger_all_of(ledger, ledger->latest);
    for (int i = 0; i < count; i++)
        all[LEDGER_INPUTS + i] = inputs[i];
    return LEDGER_INPUTS + count;
}

/* One task waits for all the parts, so that the next pass's need not each do so. */
static Node *end_pass(Ledger *ledger, Node *pass) {
    Input input = ledger_all_of(ledger, pass);
    ledger->latest = unit_node(ledger, pass->name, 1, compute_nothing, NULL, 1, &input);
    return pass;
}

Ledger ledger_open(Graph *graph, Shape shape, bool is_3d, size_t bytes, bool sparse, void *params) {
    Ledger ledger = {graph, shape, is_3d, params};
    graph_check_memory(graph, bytes);
    ledger.latest = ledger.memory = unit_node(&ledger, "ledger", 1, compute_allocation,
                                              graph_copy(graph, &sparse, sizeof sparse), 0, NULL);
    ledger.memory->held_bytes = bytes;
    return ledger;
}

Node *node_in_strips(Node *node) {
    node->block_width = round_up(node->shape.width, ROW_BLOCK);
    node->block_height = round_up(int_max(STRIP_PIXELS / node->block_width, 1), STRIP_UNIT);
    return node;
}

Node *strip_pass(Graph *graph, const char *name, Shape shape, TileFunction *compute, void *params,
                 int input_count, const Input *inputs) {
    shape.channels = 0;
    /* Strips are a poor shape of tile for anything else. */
    for (int i = 0; i < input_count; i++)
        inputs[i].node->stored |= !inputs[i].node->block_width;
    return node_in_strips(graph_node(graph, name, shape, compute, params, input_count, inputs));
}

Node *ledger_fill(Ledger *ledger, const char *name, TileFunction *compute, int input_count,
                  const Input *inputs) {
    Input all[MOST_INPUTS];
    int count = list_inputs(ledger, input_count, inputs, all);
    return end_pass(ledger,
                    strip_pass(ledger->graph, name, ledger->shape, compute, ledger->params, count, all));
}

Node *ledger_revise(Ledger *ledger, const char *name, TileFunction *compute, size_t count) {
    Input all[MOST_INPUTS];
    /* A small ledger is not worth many tasks. */
    int parts = (int)size_min(size_min(count, MOST_PARTS), 1 + ledger->memory->held_bytes / STRIP_PIXELS);
    return end_pass(ledger, unit_node(ledger, name, parts, compute, ledger->params,
                                      list_inputs(ledger, 0, NULL, all), all));
}

Node *ledger_read(const Ledger *ledger, const char *name, SampleType type, TileFunction *compute,
                  int input_count, const Input *inputs) {
    Input all[MOST_INPUTS];
    int count = list_inputs(ledger, input_count, inputs, all);
    Shape shape = ledger->shape;
    shape.type = type;
    shape.channels = 1;
    return graph_node(ledger->graph, name, shape, compute, ledger->params, count, all);
}

Node *ledger_values(const Ledger *ledger, const char *name, TileFunction *compute, int count, Node *beside) {
    Input input = beside ? ledger_all_of(ledger, beside) : (Input){0};
    Node *node = ledger_read(ledger, name, SAMPLE_F32, compute, beside != NULL, &input);
    node->shape.width = count;
    node->shape.height = 1;
    if (ledger->is_3d)
        node->shape = shape_with_length(node->shape, AXIS_Z, 1);
    node->whole = true;
    return node;
}
