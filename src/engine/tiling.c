/* Chooses the sizes of a group's tiles, bands and parts. */
#include <math.h>

#include "engine/plan.h"
#include "simd/level.h"

enum {
    SOURCE_BAND_BYTES = 256 << 10, /* read and split into planes while still in L2 */
    MOST_BAND_BYTES = 2 << 20,
    ROW_START_BYTES = 128,   /* starting a loop costs as much as running it this much further */
    CACHE_BYTES = 640 << 10, /* what a tile may touch before it slows down */
};

/* In Node.cost's units for one sample. */
static const double row_overhead = 200, slice_overhead = 1500, read_cost = 0.4, widen_cost = 2.5;
static const double task_overhead = 2e4, work_of_a_coded_byte = 16;
/* The least work that pays for a trip to the scheduler, and the most that one thread takes at once. */
static const double least_band_work = 4e6, most_part_work = 1e8;

typedef struct {
    double work;      /* for each pixel of the root */
    double footprint; /* the most bytes that one step touches */
    double stored;    /* the bytes of the stored rows that it reads from, in each slice */
} Estimate;

static Range centred(int size, int length) {
    int start = (length - size) / 2;
    return (Range){start, start + size};
}

static void estimate_step(const Step *step, Region region, Estimate *estimate) {
    const Node *node = step->node;
    double rows = (double)size_round_up((size_t)range_length(region.y) * node->shape.channels,
                                        (size_t)node->rows_at_once);
    double samples = rows * round_up(range_length(region.x), ROW_BLOCK);
    double bytes = samples * (double)sample_size(node->shape.type);
    double start_up = (double)ROW_START_BYTES / (double)sample_size(node->shape.type);
    estimate->work += (samples + rows * start_up) * node->cost + rows * row_overhead;
    for (int k = 0; k < node->input_count; k++) {
        const Input *input = &node->inputs[k];
        Region need = input_need(input, region);
        int slices = range_length(input_slices(input, node, 0));
        double area = (double)range_length(need.x) * range_length(need.y);
        double read = area * input->node->shape.channels * slices, size = (double)sample_size(input->type);
        bool widens = input->type != input->node->shape.type;
        estimate->work += read * (widens ? widen_cost : read_cost * size) + (slices - 1) * slice_overhead;
        /* A pass through slices reads each stored sample once, so those need no room in the cache. */
        bool streams =
            slices > 1 && !widens && area == (double)range_length(region.x) * range_length(region.y);
        bytes += streams ? 0 : read * size;
        if (step->feeds[k].store && !input->transposed)
            estimate->stored += range_length(need.y) * (double)shape_row_bytes(input->node->shape);
    }
    estimate->footprint = fmax(estimate->footprint, bytes);
}

static Estimate estimate_tile(const Group *group, int width, int height, Region *regions) {
    Shape shape = group->root->shape;
    width = int_min(width, shape.width);
    height = int_min(height, shape.height);
    group_regions(group, (Region){centred(width, shape.width), centred(height, shape.height)}, regions);
    Estimate estimate = {0};
    for (int i = 0; i < group->step_count; i++)
        if (!region_is_empty(regions[i]))
            estimate_step(&group->steps[i], regions[i], &estimate);
    estimate.work /= (double)width * height;
    return estimate;
}

/* What it makes must fit, and so must what it reads beyond a single row's window. */
static bool band_fits(const Group *group, int rows, Region *regions) {
    double window = estimate_tile(group, ROW_BLOCK, 1, regions).stored;
    return size_mul(shape_row_bytes(group->root->shape), (size_t)rows) <= MOST_BAND_BYTES &&
           estimate_tile(group, ROW_BLOCK, rows, regions).stored - window <= MOST_BAND_BYTES;
}

static void choose_tile(Group *group, Region *regions) {
    Shape shape = group->root->shape;
    double best = INFINITY;
    for (int height = 4; height <= 256 && (height == 4 || height / 2 < shape.height); height *= 2) {
        if (height > 4 && !band_fits(group, height, regions))
            break;
        for (int most = ROW_BLOCK; most <= 8192 && (most == ROW_BLOCK || most / 2 < shape.width); most *= 2) {
            int width = round_up(ceil_div(shape.width, ceil_div(shape.width, most)), ROW_BLOCK);
            Estimate estimate = estimate_tile(group, width, height, regions);
            double cost = estimate.work * (1 + 0.25 * log2(fmax(estimate.footprint / CACHE_BYTES, 1)));
            if (cost < best) {
                best = cost;
                group->tile_width = width;
                group->tile_height = height;
            }
        }
    }
}

/* Inputs that are widened are copied anyway, and get their edge then. */
static void plan_margins(const Plan *plan, Group *group) {
    const Node *root = group->root;
    int most = 0;
    bool agree = group->part_width >= root->shape.width; /* a thread must have made the whole row */
    for (int i = root->index; i < plan->graph->node_count; i++) {
        const Node *node = plan->graph->nodes[i];
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            if (input->node != root || input->type != root->shape.type || !plan->group_of[i])
                continue;
            Range need = input_need(input, (Region){{0, node->shape.width}, {0, node->shape.height}}).x;
            int overhang = int_max(-need.start, need.end - root->shape.width);
            if (overhang <= 0)
                continue;
            agree &=
                most == 0 || (group->edge.mode == input->edge.mode && group->edge.value == input->edge.value);
            group->edge = input->edge;
            most = int_max(most, overhang);
        }
    }
    group->overhang = agree && most <= MOST_OVERHANG ? most : 0;
    group->margin = size_round_up(group->overhang * sample_size(root->shape.type), CACHE_LINE);
    group->stride = padded_stride(root->shape.width, root->shape.type, 2 * group->margin);
}

static void plan_computed(const Plan *plan, Group *group) {
    Graph *graph = plan->graph;
    Shape shape = group->root->shape;
    Region *regions = graph_alloc(graph, (size_t)group->step_count, sizeof *regions);
    if (group->root->whole) {
        group->tile_width = round_up(shape.width, ROW_BLOCK);
        group->tile_height = shape.height;
    } else if (!group->tile_width) {
        choose_tile(group, regions);
    }
    double row_work = estimate_tile(group, group->tile_width, group->tile_height, regions).work * shape.width;
    int rows = group->tile_height;
    while (shape.channels > 0 && rows < shape.height && rows * row_work < least_band_work &&
           band_fits(group, 2 * rows, regions))
        rows *= 2;
    group->band_rows = group->root->in_one_band ? shape.height : int_min(rows, shape.height);
    group->part_height = int_min(rows, shape.height);

    int tiles = ceil_div(shape.width, group->tile_width);
    int parts = (int)fmin(ceil(group->part_height * row_work / most_part_work + 1e-9), tiles);
    group->part_width = ceil_div(tiles, parts) * group->tile_width;
    group->part_work = shape.channels > 0 ? task_overhead + group->part_height * row_work / parts : INFINITY;
    plan_margins(plan, group);
    group_lay_out(graph, group);
}

static void plan_source(const Plan *plan, Group *group) {
    Shape shape = group->root->shape;
    size_t row_bytes = shape_row_bytes(shape);
    int piece_rows = int_clamp(group->root->page_run->piece_rows, 1, shape.height);
    plan_margins(plan, group);
    int rows = (int)size_max(SOURCE_BAND_BYTES / size_mul(group->stride, (size_t)shape.channels), 1);
    rows =
        ceil_div(shape.height, ceil_div(shape.height, rows)); /* a short last band would waste its buffer */
    bool is_shared = group->root->page_run->sharing == SHARED_BY_ALL_LANES;
    group->band_rows = is_shared ? piece_rows : int_min(round_up(rows, piece_rows), shape.height);
    if (group->root->page_run->gives_planes)
        return;
    /* One channel is read straight into the band, unless its rows would then share cache sets. */
    if (shape.channels == 1 && group->overhang == 0 && row_bytes % 512 != 0)
        group->stride = row_bytes;
    else
        group->workspace_bytes = size_add(size_mul(row_bytes, (size_t)group->band_rows), CACHE_LINE);
}

void plan_tiles(const Plan *plan, Group *group) {
    const Node *root = group->root;
    Shape shape = root->shape;
    group->part_width = shape.width;
    if (root->reader) {
        plan_source(plan, group);
    } else if (root->writer) {
        group->band_rows = int_clamp(root->layout.piece_rows, 1, shape.height);
        group->stride = shape.width * sample_size(shape.type);
        group->workspace_bytes =
            root->layout.takes_planes ? sizeof(void *) * group->band_rows * shape.channels : 0;
    } else {
        plan_computed(plan, group);
    }
    group->bands = ceil_div(shape.height, group->band_rows);
    if (!root->run) {
        group->part_height = group->band_rows;
        group->part_work =
            task_overhead + work_of_a_coded_byte * group->band_rows * (double)shape_row_bytes(shape);
    }
    group->parts = ceil_div(shape.width, group->part_width) * ceil_div(group->band_rows, group->part_height);

    size_t bytes = size_mul(group->stride, size_mul((size_t)group->band_rows, (size_t)shape.channels));
    bytes = size_add(bytes, ROW_SLACK * sizeof(float));
    if (root->writer) {
        bytes = size_add(bytes, size_add(root->layout.encoded_bytes, sizeof(Piece) + (size_t)3 * CACHE_LINE));
    }
    group->band_bytes = size_round_up(bytes, CACHE_LINE);
    if (!root->run)
        group->workspace_bytes =
            size_add(group->workspace_bytes, (shape.channels + 8) * sizeof(void *) + CACHE_LINE);
}
