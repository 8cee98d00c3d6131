/* An island as a node of the graph: a tile is a box. */
#include "device/control.h"
#include "nodes/slab.h"
#include "simd/level.h"

typedef struct {
    const Island *island;
    int value;
} Upload;

static Range upload_range(const Upload *upload, Axis axis, Range outputs) {
    int side = upload->island->boxes[axis].side, box = outputs.start / side;
    Range hull = value_range(upload->island, axis, box, upload->value);
    while (++box * side < outputs.end)
        hull = range_union(hull, value_range(upload->island, axis, box, upload->value));
    return hull;
}

static Region upload_region(const void *upload, Region outputs) {
    return (Region){upload_range(upload, AXIS_X, outputs.x), upload_range(upload, AXIS_Y, outputs.y)};
}

/* Moves the part of a value that the box needs, to the device if it is an upload, and else back. */
static bool transfer(DeviceLane *lane, const Control *control, int value, const Tile *tile, int first_slice,
                     Error *error) {
    const Value *held = &control->island->values[value];
    Range slices = box_range(control, AXIS_Z, value);
    size_t slice_rows = (size_t)held->node->shape.channels * tile->height,
           row_bytes = tile->width * sample_size(tile->type);
    size_t count = slice_rows * range_length(slices);
    void *const *rows = tile->rows + slice_rows * (slices.start - first_slice);
    char *mapped = lane_map(lane, held->at, count * row_bytes, !held->inputs, error);
    for (size_t i = 0; mapped && i < count; i++)
        memcpy(held->inputs ? rows[i] : mapped + i * row_bytes,
               held->inputs ? mapped + i * row_bytes : rows[i], row_bytes);
    return mapped && lane_unmap(lane, mapped, error);
}

static bool compute(DeviceLane *lane, Control *control, const Tile *in, const Tile *out, Error *error) {
    const Island *island = control->island;
    if (!(control->words = lane_map(lane, 0, island->control_bytes, true, error)))
        return false;
    control_write(control);
    bool ok = lane_unmap(lane, control->words, error);
    for (int v = 0; ok && v < island->upload_count; v++)
        ok = transfer(lane, control, v, &in[v], in[v].z, error);
    for (const Call *call = control->calls; ok && call < control->calls + control->call_count; call++)
        ok = device_compile(island->device, call->program, error) &&
             lane_call(lane, call->program, call->header, call->groups, error);
    return ok &&
           transfer(lane, control, island->value_count - 1, out, out->z * island->boxes[AXIS_Z].side, error);
}

static void run_box(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Island *island = node->params;
    Control control = {island,
                       {out->x / island->boxes[AXIS_X].side, out->y / island->boxes[AXIS_Y].side, out->z},
                       .calls = scratch};
    Error error = {0};
    DeviceLane *lane = lane_take(island->device, island->bytes, &error);
    if (!lane || !compute(lane, &control, in, out, &error))
        node_fail(node, "%s", error.message);
    if (lane)
        lane_return(lane);
}

static size_t box_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return ((const Island *)node->params)->most_calls * sizeof(Call);
}

/* A reach's tables never decrease, so a box may be shown more slices than it needs. */
static Reach slices_of(Graph *graph, const Island *island, int value) {
    int count = island->boxes[AXIS_Z].count;
    int *first = graph_alloc(graph, (size_t)count, sizeof *first),
        *last = graph_alloc(graph, (size_t)count, sizeof *last);
    for (int i = 0, back = count - 1; i < count; i++, back--) {
        last[i] = int_max(value_range(island, AXIS_Z, i, value).end - 1, i > 0 ? last[i - 1] : 0);
        first[back] =
            int_min(value_range(island, AXIS_Z, back, value).start, i > 0 ? first[back + 1] : MAX_SIDE);
    }
    return (Reach){.first = first, .last = last};
}

static Input upload_input(Graph *graph, const Island *island, int value) {
    Node *node = island->values[value].node;
    Input input = input_of(node, node->shape.type);
    input.region = upload_region;
    input.context = graph_copy(graph, &(Upload){island, value}, sizeof(Upload));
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

void island_install(Graph *graph, const Island *island) {
    mark_members(island);
    copy_viewed_moves(graph, island);
    Value *last = &island->values[island->value_count - 1];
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
    Node *boxes = graph_node(graph, name, slab_shape(old->shape, depth), run_box, (void *)island,
                             island->upload_count, inputs);
    boxes->scratch_size = box_scratch;
    boxes->stored = true;
    boxes->block_width = round_up(island->boxes[AXIS_X].side, ROW_BLOCK);
    boxes->block_height = island->boxes[AXIS_Y].side;
    boxes->bounds = old->bounds;
    boxes->cost = heaviest->cost;
    boxes->device_bytes = DEVICE_LANES * island->bytes;
    slab_slices(graph, boxes, old->shape, depth);
    graph_substitute(graph, old, first);
    graph->stage = stage;
    graph->stage_name = stage_name;
}
