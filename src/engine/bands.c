/* Lays out the bands of each kind of group: a source, a writer's sink, or a computed one.
 *
 * A band holds one plane after another, and a plane holds its rows `stride` apart. A row may have a margin of
 * edge samples on each side, so that a window can read it where it lies. A writer's band is laid out by
 * encode_band() instead. */
#include "engine/plan.h"
#include "simd/level.h"

enum {
    SOURCE_BAND_BYTES = 256 << 10, /* read and split into planes while still in L2 */
    VIEWED_BAND_BYTES = 1 << 20,   /* nothing is copied, so only the number of tasks matters */
    CONFLICTING_STRIDE = 512,      /* rows that lie a multiple of this apart fall into few cache sets */
    LEAST_WRITTEN_ROW = 512,       /* bytes; an estimate of where gathering beats copying */
};

/* In Node.cost's units for one sample. */
static const double task_overhead = 2e4, work_of_a_coded_byte = 16;

/* How many columns `input` of `node` reads beyond the side where it reads most; 0 or less if none. */
static int overhang_of(const Node *node, const Input *input) {
    Range need = input_need(input, (Region){{0, node->shape.width}, {0, node->shape.height}}).x;
    return int_max(-need.start, need.end - input->node->shape.width);
}

/* A margin holds one kind of edge, so there is one only if all that read beyond the sides agree. Inputs that
 * are widened have no say: they are copied anyway, and get their edge then. */
static void plan_margins(const Plan *plan, Group *group) {
    const Node *root = group->root;
    int most = 0;
    bool agree = true;
    for (int i = root->index; i < plan->graph->node_count; i++) {
        const Node *node = plan->graph->nodes[i];
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            if (input->node != root || input->type != root->shape.type || !plan->group_of[i])
                continue;
            int overhang = overhang_of(node, input);
            if (overhang <= 0)
                continue;
            if (most > 0 && (group->edge.mode != input->edge.mode || group->edge.value != input->edge.value))
                agree = false;
            group->edge = input->edge;
            most = int_max(most, overhang);
        }
    }
    /* The worker that makes a row fills its margins, and may need any of its samples for that. */
    int width = range_length(group_columns(group));
    bool makes_whole_rows = width == root->shape.width && group->part_width >= width;
    group->overhang = agree && makes_whole_rows && most <= MOST_OVERHANG ? most : 0;
    group->margin = size_round_up(group->overhang * sample_size(root->shape.type), CACHE_LINE);
    group->stride = padded_stride(width, root->shape.type, 2 * group->margin);
}

static bool may_skip_rows(const Input *input) {
    const Reach *reach = &input->reach[AXIS_Y];
    return reach->first || reach->step > reach->extent;
}

static void mark_rows(const Node *consumer, const Input *input, bool *used) {
    int outputs = input->transposed ? consumer->shape.width : consumer->shape.height;
    /* Windows only move down, so `next` need not go back over the rows that two of them share. */
    for (int y = 0, next = INT32_MIN; y < outputs; y++) {
        Range rows = reach_range(&input->reach[AXIS_Y], (Range){y, y + 1});
        for (next = int_max(next, rows.start); next < rows.end; next++) {
            int row = edge_index(input->edge.mode, next, input->node->shape.height);
            if (row != OUTSIDE)
                used[row] = true;
        }
    }
}

/* Lets a source that can read single rows leave out those that nothing needs. NULL stands for all rows. */
static const bool *find_used_rows(const Plan *plan, const Node *source) {
    if (source->section->sequential || source->section->piece_rows > 1)
        return NULL;
    bool *used = NULL;
    for (int i = source->index; i < plan->graph->node_count; i++) {
        const Node *node = plan->graph->nodes[i];
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            if (input->node != source || !plan->group_of[i])
                continue;
            if (!may_skip_rows(input))
                return NULL;
            if (!used)
                used = graph_alloc(plan->graph, (size_t)source->shape.height, sizeof *used);
            mark_rows(node, input, used);
        }
    }
    return used;
}

/* As under a `crop`. Rows that two nodes read count twice, which errs on the safe side. */
static bool needs_few_rows(const Plan *plan, const Node *source) {
    int64_t rows = 0;
    for (int i = source->index; i < plan->graph->node_count; i++) {
        const Node *node = plan->graph->nodes[i];
        Region all = {{0, node->shape.width}, {0, node->shape.height}};
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            if (input->node == source && plan->group_of[i])
                rows += input->shifts ? source->shape.height : range_length(input_need(input, all).y);
    }
    return 2 * rows < source->shape.height;
}

/* A band is whole pieces of the file, so that nothing is decoded twice. */
static int source_band_rows(const Group *group) {
    Shape shape = group->root->shape;
    int piece_rows = int_clamp(group->root->section->piece_rows, 1, shape.height);
    if (group->root->section->sharing == SHARED_BY_ALL_WORKERS || group->root->section->unpacks_apart)
        return piece_rows;
    size_t bytes = group->is_viewed ? VIEWED_BAND_BYTES : SOURCE_BAND_BYTES;
    int fitting = (int)size_max(bytes / size_mul(group->stride, (size_t)shape.channels), 1);
    /* The bands are made even, since a short last one would waste its buffer. */
    int rows = ceil_div(shape.height, ceil_div(shape.height, fitting));
    return int_min(round_up(rows, piece_rows), shape.height);
}

/* A file's rows have no margins and cannot be spaced out. A tall window that slides over conflicting ones
 * would push its own rows out of the cache. An input that is widened is a copy, so its node never sees the
 * view. */
bool input_suits_view(const Node *node, const Input *input, size_t stride) {
    enum { CACHE_WAYS = 8 };
    const Reach *down = &input->reach[AXIS_Y], *through = &input->reach[AXIS_Z];
    bool slides = !down->first && down->step > 0 && down->step < down->extent;
    int64_t rows = (int64_t)(slides ? down->extent : 1) * (through->first ? 1 : through->extent);
    bool conflicts = rows > CACHE_WAYS && stride % CONFLICTING_STRIDE == 0;
    bool wants_margins = overhang_of(node, input) > 0 && !sides_can_be_made_apart(node, node->shape.width);
    return input->type != input->node->shape.type || (node->takes_views && !conflicts && !wants_margins);
}

static bool all_take_views(const Plan *plan, const Node *source) {
    for (int i = source->index; i < plan->graph->node_count; i++) {
        const Node *node = plan->graph->nodes[i];
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            if (input->node == source && plan->group_of[i] &&
                !input_suits_view(node, input, shape_row_bytes(source->shape)))
                return false;
    }
    return true;
}

static void plan_source(const Plan *plan, Group *group) {
    Shape shape = group->root->shape;
    size_t row_bytes = shape_row_bytes(shape);
    if (needs_few_rows(plan, group->root))
        reader_expect_skips(group->root->reader);
    group->is_viewed = shape.channels == 1 && group_takes_views(group) && all_take_views(plan, group->root);
    if (group->is_viewed)
        group->stride = row_bytes;
    else
        plan_margins(plan, group);
    bool is_plane = shape.channels == 1 && group->overhang == 0;
    group->band_rows = source_band_rows(group);
    group->rows_used = find_used_rows(plan, group->root);
    if (group->is_viewed || group_codes_planes(group))
        return;
    /* Packed rows of one channel are a plane already, so they can be read straight into the band. Any others
     * are read into the workspace, and split from there. */
    if (is_plane && row_bytes % CONFLICTING_STRIDE != 0)
        group->stride = row_bytes;
    else
        group->workspace_bytes = size_add(size_mul(row_bytes, (size_t)group->band_rows), CACHE_LINE);
}

static void plan_sink(Group *group) {
    const Node *sink = group->root;
    group->band_rows = int_clamp(sink->layout.piece_rows, 1, sink->shape.height);
    group->stride = sink->shape.width * sample_size(sink->shape.type);
    group->writes_rows =
        sink->layout.stores_pixels && sink->shape.channels == 1 && group->stride >= LEAST_WRITTEN_ROW;
    if (group_codes_planes(group) || group->writes_rows)
        group->workspace_bytes = sizeof(void *) * group->band_rows * sink->shape.channels;
}

/* A band is decoded or encoded by one worker, through a table with a pointer for each plane. */
static void plan_coded(const Plan *plan, Group *group) {
    Shape shape = group->root->shape;
    group->part_width = shape.width;
    if (group->root->reader)
        plan_source(plan, group);
    else
        plan_sink(group);
    group->part_height = group->band_rows;
    group->part_work = work_of_a_coded_byte * group->band_rows * (double)shape_row_bytes(shape);
    /* One cache line is for rounding the table up, and one is spare. */
    size_t table_bytes = shape.channels * sizeof(void *) + (size_t)2 * CACHE_LINE;
    group->workspace_bytes = size_add(group->workspace_bytes, table_bytes);
}

static size_t band_bytes(const Group *group) {
    const Node *root = group->root;
    size_t bytes = size_mul(group->stride, size_mul((size_t)group->band_rows, (size_t)root->shape.channels));
    /* A loop may read past a row's end. The next row provides for that, except after the last. */
    bytes = size_add(bytes, ROW_SLACK * sizeof(float));
    /* The Piece and its pixels are each rounded up to a cache line, and a spare one follows the pixels. */
    if (root->writer)
        bytes = size_add(bytes, size_add(root->layout.encoded_bytes, sizeof(Piece) + (size_t)3 * CACHE_LINE));
    return size_round_up(bytes, CACHE_LINE);
}

void plan_bands(const Plan *plan, Group *group) {
    if (group->root->reader || group->root->writer) {
        plan_coded(plan, group);
    } else {
        group_choose_tiles(plan->graph, group);
        plan_margins(plan, group);
        group_lay_out(plan->graph, group);
    }
    group->part_work += task_overhead;
    group->bands = range_of_parts(group->extent.along[AXIS_Y], group->band_rows);
    group->parts =
        group_count_across(group, group->part_width) * ceil_div(group->band_rows, group->part_height);
    group->band_bytes = group->is_viewed ? size_round_up(sizeof(ViewedBand), CACHE_LINE) : band_bytes(group);
    group->held_bytes = group->is_viewed ? band_bytes(group) : group->root->held_bytes;
}
