/* The new node's inputs are the island's uploads, and each declares as its reach what the boxes need of it.
 * So the engine orders, budgets and schedules boxes like any other tiles, and a worker that waits for the
 * device leaves the others to decode, encode or fill the second queue. */
#include "device/task.h"

#include <assert.h>
#include <math.h>

#include "device/calls.h"
#include "nodes/slab.h"
#include "simd/level.h"

typedef struct {
    const Island *island;
    int value;
} Upload;

/* While it plans, the engine also asks about regions of many boxes. */
static Range upload_range(const Upload *upload, Axis axis, Range outputs) {
    int side = upload->island->boxes[axis].side, box = outputs.start / side;
    Range hull = value_range(upload->island, axis, box, upload->value);
    while (++box * side < outputs.end)
        hull = range_hull(hull, value_range(upload->island, axis, box, upload->value));
    return hull;
}

static Region upload_region(const void *upload, Region outputs) {
    return (Region){upload_range(upload, AXIS_X, outputs.x), upload_range(upload, AXIS_Y, outputs.y)};
}

/* Moves the part of a value that the box needs, to the device if it is an upload, and else back. */
static bool transfer(DeviceQueue *queue, const Control *control, int value, const Tile *tile, int first_slice,
                     Error *error) {
    const Value *held = &control->island->values[value];
    Range slices = box_range(control, AXIS_Z, value);
    size_t slice_rows = (size_t)held->node->shape.channels * tile->height,
           row_bytes = tile->width * sample_size(tile->type);
    size_t count = slice_rows * range_length(slices);
    void *const *rows = tile->rows + slice_rows * (slices.start - first_slice);
    assert(tile->width == range_length(box_range(control, AXIS_X, value)));
    assert(tile->height == range_length(box_range(control, AXIS_Y, value)));
    assert(slices.start >= first_slice && held->at + count * row_bytes <= control->island->bytes);
    DeviceRows moved = {held->at, rows, count, row_bytes};
    return held->inputs ? queue_download(queue, moved, error) : queue_upload(queue, moved, error);
}

/* A display's driver resets the device when one call lasts seconds, so a long sweep is made in several. This
 * much work takes a slow GPU about a tenth of a second. */
static const double most_work_a_call = 4e9;

static bool start_call(DeviceQueue *queue, const Call *call, Error *error) {
    enum { FEWEST_GROUPS = 256 }; /* fewer would leave part of a large GPU idle */
    const int *group = program_group(call->program);
    size_t step =
        (size_t)fmax(most_work_a_call / (fmax(call->cost, 1) * group[AXIS_X] * group[AXIS_Y]), FEWEST_GROUPS);
    for (size_t first = 0; first < call->groups; first += step)
        if (!queue_call(queue, call->program, call->header, first, size_min(step, call->groups - first),
                        error))
            return false;
    return true;
}

static bool compute(DeviceQueue *queue, Control *control, const Tile *in, const Tile *out, Error *error) {
    const Island *island = control->island;
    control->is_resident = queue_still_holds(queue, island->number);
    queue_now_holds(queue, 0);
    calls_write(control);
    size_t start = control->is_resident ? island->tables_at : 0;
    void *words = (char *)control->words + start;
    if (!queue_upload(queue, (DeviceRows){start, &words, 1, (size_t)control->end * WORD - start}, error))
        return false;
    for (int v = 0; v < island->upload_count; v++)
        if (!transfer(queue, control, v, &in[v], in[v].z, error))
            return false;
    /* A queue keeps its order, so the calls need not wait for each other. The download waits for them all. */
    for (const Call *call = control->calls; call < control->calls + control->call_count; call++)
        if (!start_call(queue, call, error))
            return false;
    if (!transfer(queue, control, island->value_count - 1, out, out->z * island->boxes[AXIS_Z].side, error))
        return false;
    queue_now_holds(queue, island->number);
    return true;
}

/* Before a queue is taken, since compiling can take seconds in which another file could use it. */
static bool compile_programs(const Island *island, Error *error) {
    for (const Sweep *sweep = island->sweeps; sweep < island->sweeps + island->sweep_count; sweep++)
        if (!device_compile(island->device, sweep->launch.program, error))
            return false;
    return !island->pack || (device_compile(island->device, island->pack, error) &&
                             device_compile(island->device, island->pass, error));
}

/* The scratch holds the control block, and then the calls. */
static void compute_box(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Island *island = node->params;
    Control control = {island,
                       {out->x / island->boxes[AXIS_X].side, out->y / island->boxes[AXIS_Y].side, out->z},
                       .words = scratch,
                       .calls = (Call *)((char *)scratch + island->control_bytes)};
    Error error = {0};
    DeviceQueue *queue =
        compile_programs(island, &error) ? queue_take(island->device, island->bytes, &error) : NULL;
    if (!queue || !compute(queue, &control, in, out, &error))
        node_fail(node, "%s", error.message);
    if (queue)
        queue_return(queue);
}

static size_t box_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    const Island *island = node->params;
    return island->control_bytes + island->most_calls * sizeof(Call);
}

/* A reach's tables never decrease, so a box may be shown more slices than it needs. */
static Reach slices_of(Graph *graph, const Island *island, int value) {
    int count = island->boxes[AXIS_Z].count;
    int *first = graph_alloc(graph, (size_t)count, sizeof *first),
        *last = graph_alloc(graph, (size_t)count, sizeof *last);
    for (int i = 0, highest = 0; i < count; i++) {
        highest = int_max(highest, value_range(island, AXIS_Z, i, value).end - 1);
        last[i] = highest;
    }
    for (int i = count - 1, lowest = MAX_SIDE; i >= 0; i--) {
        lowest = int_min(lowest, value_range(island, AXIS_Z, i, value).start);
        first[i] = lowest;
    }
    return (Reach){.first = first, .last = last};
}

static Input upload_input(Graph *graph, const Island *island, int value) {
    Node *node = island->values[value].node;
    Input input = input_of(node, node->shape.type);
    input.region = upload_region;
    input.context = graph_copy(graph, &(Upload){island, value}, sizeof(Upload));
    /* A single page serves every volume. */
    input.flat_pages = shape_pages(node->shape) == 1;
    input.reach[AXIS_Z] = input.flat_pages ? reach_all(1) : slices_of(graph, island, value);
    return input;
}

/* The whole island's time is told as that of the stage with the most work. */
static const Node *heaviest_node(const Island *island) {
    const Node *heaviest = island->values[island->upload_count].node;
    for (const Value *value = island->values + island->upload_count;
         value < island->values + island->value_count; value++)
        if (value->node->stage > 0 &&
            (heaviest->stage == 0 || definition_of(value->node)->cost > definition_of(heaviest)->cost))
            heaviest = value->node;
    return heaviest;
}

/* For --explain. */
static void mark_members(const Island *island) {
    for (const Value *value = island->values + island->upload_count;
         value < island->values + island->value_count; value++) {
        value->node->device = device_info(island->device)->name;
        value->node->name = definition_of(value->node)->kind == NODE_EXTREME
                                ? "extreme in tiles"
                                : definition_of(value->node)->name;
    }
    for (const Sweep *sweep = island->sweeps; sweep < island->sweeps + island->sweep_count; sweep++)
        if (sweep_transforms(sweep))
            island->values[sweep->head].node->name = "FFT";
}

/* Boxes read these while they run, and a later plan of the graph may put other nodes in their place. */
static void copy_viewed_moves(Graph *graph, const Island *island) {
    for (Value *value = island->values; value < island->values + island->value_count; value++)
        if (value->is_viewed)
            value->node = graph_copy(graph, value->node, sizeof(Node));
}

void island_install(Graph *graph, Island *island) {
    static _Atomic uint64_t installed;
    island->number = ++installed;
    mark_members(island);
    copy_viewed_moves(graph, island);
    Value *last = last_value(island);
    Node *old = last->node;
    const Node *heaviest = heaviest_node(island);
    int first = graph->node_count, stage = graph->stage, depth = island->boxes[AXIS_Z].side;
    const char *stage_name = graph->stage_name;
    graph->stage = heaviest->stage;
    graph->stage_name = heaviest->stage_name;

    /* A copy that nothing reads stays in the graph, for --explain. */
    last->node = graph_node(graph, NULL, old->shape, NULL, NULL, 0, NULL);
    *last->node = *old;
    Input *inputs = graph_alloc(graph, (size_t)island->upload_count, sizeof *inputs);
    for (int v = 0; v < island->upload_count; v++)
        inputs[v] = upload_input(graph, island, v);
    const char *name = graph_text(graph, "in boxes of %dx%dx%d", island->boxes[AXIS_X].side,
                                  island->boxes[AXIS_Y].side, depth);
    Node *boxes = graph_node(graph, name, slab_shape(old->shape, depth), compute_box, (void *)island,
                             island->upload_count, inputs);
    boxes->scratch_size = box_scratch;
    boxes->stored = true;
    boxes->block_width = round_up(island->boxes[AXIS_X].side, ROW_BLOCK);
    boxes->block_height = island->boxes[AXIS_Y].side;
    boxes->bounds = old->bounds;
    boxes->cost = heaviest->cost;
    boxes->device_bytes = DEVICE_QUEUES * island->bytes;
    slab_slices(graph, boxes, old->shape, depth);
    graph_substitute(graph, old, first);
    graph->stage = stage;
    graph->stage_name = stage_name;
}
