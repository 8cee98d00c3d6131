#include "nodes/kept.h"

#include "base/samples.h"
#include "engine/engine.h"
#include "nodes/costs.h"
#include "nodes/ledger.h"
#include "os/system.h"
#include "simd/level.h"

static size_t bytes_to_keep(Shape shape) {
    return size_mul(size_mul(shape_row_bytes(shape), (size_t)shape.height), (size_t)shape_pages(shape));
}

Kept kept_new(Graph *graph, Shape shape) {
    Kept kept = {shape, graph_alloc(graph, 1, size_add(bytes_to_keep(shape), ROW_SLACK * sizeof(float)))};
    system_prefer_huge_pages(kept.samples, bytes_to_keep(shape));
    return kept;
}

Kept kept_copy(Graph *graph, Kept kept) {
    Kept copy = kept_new(graph, kept.shape);
    memcpy(copy.samples, kept.samples, bytes_to_keep(kept.shape));
    return copy;
}

static void copy_tile(const Node *node, const Tile *tile, int page, bool keeps) {
    size_t size = sample_size(tile->type);
    for (int i = 0; i < tile_row_count(tile); i++) {
        char *kept = (char *)kept_row(*(const Kept *)node->params, page, i / tile->height,
                                      tile->y + i % tile->height) +
                     tile->x * size;
        memcpy(keeps ? kept : tile->rows[i], keeps ? tile->rows[i] : kept, tile->width * size);
    }
}

static void compute_keeping(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    copy_tile(node, in, out->page, true);
}

static void compute_recalling(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)in, (void)scratch;
    copy_tile(node, out, out->page, false);
}

static void add_keeper(Graph *graph, Node *node) {
    Input input = input_of(node, node->shape.type);
    Kept kept = kept_new(graph, node->shape);
    strip_pass(graph, "keep", node->shape, compute_keeping, graph_copy(graph, &kept, sizeof kept), 1, &input)
        ->merge = merge_nothing;
}

static void add_source_keepers(Graph *graph, const Node *node) {
    bool *needed = graph_alloc(graph, (size_t)node->index + 1, sizeof *needed);
    needed[node->index] = true;
    for (int i = node->index; i >= 0; i--) {
        for (int k = 0; needed[i] && k < graph->nodes[i]->input_count; k++)
            needed[graph->nodes[i]->inputs[k].node->index] = true;
        if (needed[i] && i < node->index && graph->nodes[i]->reader)
            add_keeper(graph, graph->nodes[i]);
    }
}

Kept kept_evaluate(Graph *graph, Node *node, bool keeps_sources, int threads) {
    if (node->compute == compute_recalling)
        return *(const Kept *)node->params;
    int first_sink = graph->first_sink;
    graph->first_sink = graph->node_count;
    add_keeper(graph, node);
    if (keeps_sources)
        add_source_keepers(graph, node);
    const Plan *plan = plan_make(graph, threads);
    if (!plan || !plan_run(plan, &(RunOptions){.crew = graph->crew}, graph->error))
        graph_abort(graph);
    /* Each node that was kept becomes one without inputs that recalls its samples, for all who read it. */
    for (int i = graph->first_sink; i < graph->node_count; i++) {
        Node *keeper = graph->nodes[i], *made = keeper->inputs->node;
        *made = (Node){made->reader ? "read whole" : made->name,
                       .shape = made->shape,
                       .compute = compute_recalling,
                       .params = keeper->params,
                       .cost = COST_OF_A_COPIED_BYTE * (float)sample_size(made->shape.type),
                       .rows_at_once = 1,
                       .bounds = made->bounds,
                       .inputs = keeper->inputs,
                       .graph = graph,
                       .index = made->index,
                       .stage = made->stage,
                       .device = made->device};
        keeper->merge = NULL;
    }
    if (keeps_sources)
        graph->first_sink = first_sink;
    return *(const Kept *)node->params;
}

Node *kept_node(Graph *graph, Kept kept) {
    return graph_node(graph, "recall", kept.shape, compute_recalling, graph_copy(graph, &kept, sizeof kept),
                      0, NULL);
}

static void paste(const Cutting *cutting, const Tile *out) {
    Range x = {int_max(cutting->x, out->x),
               int_min(cutting->x + cutting->from.shape.width, out->x + out->width)};
    Range y = {int_max(cutting->y, out->y),
               int_min(cutting->y + cutting->from.shape.height, out->y + out->height)};
    size_t size = sample_size(out->type);
    for (int channel = 0; x.start < x.end && channel < out->channels; channel++)
        for (int row = y.start; row < y.end; row++)
            memcpy((char *)tile_rows(out, 0, channel)[row - out->y] + (x.start - out->x) * size,
                   (char *)kept_row(cutting->from, cutting->page, channel, row - cutting->y) +
                       (x.start - cutting->x) * size,
                   range_length(x) * size);
}

/* The column or row of cells that holds pixel `at`, by bisection. */
static int cell_at(const Collage *collage, Axis axis, int at) {
    int low = 0, high = collage->cells[axis];
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (collage->starts[axis][middle] <= at)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void compute_collage(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)in, (void)scratch;
    const Collage *collage = node->params;
    for (int channel = 0; channel < out->channels; channel++) {
        void **rows = tile_rows(out, 0, channel);
        for (int x = 0; x < out->width; x++)
            sample_put(rows[0], (size_t)x, out->type, collage->ground[channel]);
        for (int y = 1; y < out->height; y++)
            memcpy(rows[y], rows[0], out->width * sample_size(out->type));
    }
    int left = cell_at(collage, AXIS_X, out->x), right = cell_at(collage, AXIS_X, out->x + out->width - 1);
    int top = cell_at(collage, AXIS_Y, out->y), bottom = cell_at(collage, AXIS_Y, out->y + out->height - 1);
    for (int row = top; row <= bottom; row++) {
        int first = row * collage->cells[AXIS_X];
        for (int i = first + left; i <= first + right && i < collage->count; i++)
            paste(&collage->cuttings[i], out);
    }
}

Node *kept_collage(Graph *graph, Shape shape, Collage collage) {
    return graph_node(graph, "paste", shape, compute_collage, graph_copy(graph, &collage, sizeof collage), 0,
                      NULL);
}
