/* Chooses the sizes of a computed group's tiles, bands and parts.
 *
 * Small tiles stay in the cache, but start more loops and repeat more of their neighbours' work. So sizes
 * that grow by doubling are each tried on a tile in the middle of the image, and the one with the least
 * estimated work for a pixel wins. A band is then as few rows of tiles as pay for a task, and a band that is
 * too much for one worker is cut into parts side by side.
 *
 * Nothing here looks at the number of threads, so the work is cut the same way however many share it. */
#include <assert.h>
#include <math.h>

#include "engine/plan.h"
#include "simd/level.h"

enum {
    SHORTEST_TILE = 4,
    TALLEST_TILE = 256,
    WIDEST_TILE = 8192,
    MOST_BAND_BYTES = 2 << 20,
    LIGHT_BAND_BYTES = 256 << 10, /* a band is made no larger than this just to save tasks */
    ROW_START_BYTES = 128,        /* starting a loop costs as much as running it this much further */
    CACHE_BYTES = 768 << 10,      /* what a tile may touch before it slows down */
};

/* In Node.cost's units for one sample: for each row of a step, and each further slice of an input; to read a
 * byte, and to widen a sample. */
static const double row_overhead = 800, slice_overhead = 1500, read_cost = 0.4, widen_cost = 2.5;
static const double spill_cost = 0.5;              /* for a byte */
static const double weight_of_a_viewed_byte = 0.2; /* it takes memory, but does not wait in the cache */
/* The least work that pays for a trip to the scheduler, and the most that one worker takes at once. */
static const double least_band_work = 4e6, most_part_work = 1e8;
static const double slowdown_a_doubling_past_the_cache = 0.25;

typedef struct {
    double work;      /* for each pixel of the root */
    double footprint; /* the most bytes that one step touches */
    double stored;    /* the bytes of the stored rows that it reads from, in each slice */
} Estimate;

static Range centred(int size, Range within) {
    int start = within.start + (range_length(within) - size) / 2;
    return (Range){start, start + size};
}

/* The root's shape, as large as its extent. */
static Shape needed_shape(const Group *group) {
    Shape shape = group->root->shape;
    shape.width = range_length(group_columns(group));
    shape.height = range_length(group->extent.along[AXIS_Y]);
    return shape;
}

static double area_of(Region region) {
    return (double)range_length(region.x) * range_length(region.y);
}

/* Adds the work of reading input `k` for `region`, and returns the bytes that this needs in the cache. */
static double estimate_input(const Step *step, int k, Region region, Estimate *estimate) {
    const Input *input = &step->node->inputs[k];
    Region need = input_need(input, region);
    int slices = range_length(input_slices(input, step->node, 0));
    int channels = input->channels_read ? input->channels_read : input->node->shape.channels;
    double read = area_of(need) * channels * slices;
    double size = (double)sample_size(input->type);
    bool widens = input->type != input->node->shape.type;
    estimate->work += read * (widens ? widen_cost : read_cost * size) + (slices - 1) * slice_overhead;
    const Group *store = step->feeds[k].store;
    if (store && !input->transposed)
        estimate->stored += (store->is_viewed ? weight_of_a_viewed_byte : 1) * range_length(need.y) *
                            (double)shape_row_bytes(needed_shape(store)) * channels /
                            int_max(input->node->shape.channels, 1);
    /* A pass through slices reads each stored sample once, so those need no room in the cache. */
    bool streams = slices > 1 && !widens && area_of(need) == area_of(region);
    return streams ? 0 : read * size;
}

static void estimate_step(const Step *step, Region region, Estimate *estimate) {
    const Node *node = step->node;
    /* Loops have no tails: they do whole blocks along a row, and some do whole bundles of rows. */
    double rows = (double)size_round_up((size_t)range_length(region.y) * node->shape.channels,
                                        (size_t)node->rows_at_once);
    double samples = rows * round_up(range_length(region.x), ROW_BLOCK);
    double bytes = samples * (double)sample_size(node->shape.type);
    double start_up = (double)ROW_START_BYTES / (double)sample_size(node->shape.type);
    estimate->work += (samples + rows * start_up) * node->cost + rows * row_overhead;
    for (int k = 0; k < node->input_count; k++)
        bytes += estimate_input(step, k, region, estimate);
    /* Steps run one after another, so it is enough that each fits the cache alone. */
    estimate->footprint = fmax(estimate->footprint, bytes);
}

static Estimate estimate_tile(const Group *group, int width, int height, Region *regions) {
    Shape shape = needed_shape(group);
    width = int_min(width, shape.width);
    height = int_min(height, shape.height);
    group_regions(
        group, (Region){centred(width, group_columns(group)), centred(height, group->extent.along[AXIS_Y])},
        regions);
    Estimate estimate = {0};
    for (int i = 0; i < group->step_count; i++)
        if (!region_is_empty(regions[i]))
            estimate_step(&group->steps[i], regions[i], &estimate);
    estimate.work /= (double)width * height;
    return estimate;
}

/* The stored bytes that a band keeps alive. Those of a single row's window are left out, since no height
 * could avoid them. */
static double bytes_kept_alive(const Group *group, int rows, Region *regions) {
    double window = estimate_tile(group, ROW_BLOCK, 1, regions).stored;
    return estimate_tile(group, ROW_BLOCK, rows, regions).stored - window;
}

/* The larger of what a band makes and what it keeps alive, which is far more where the image shrinks. */
static double band_weight(const Group *group, int rows, Region *regions) {
    return fmax((double)shape_row_bytes(needed_shape(group)) * rows, bytes_kept_alive(group, rows, regions));
}

static double tile_cost(const Group *group, int width, int height, Region *regions) {
    Estimate estimate = estimate_tile(group, width, height, regions);
    double doublings = log2(fmax(estimate.footprint / CACHE_BYTES, 1));
    /* A band that outgrows the cache costs a trip to memory, for its maker and for its reader. */
    double weight = band_weight(group, height, regions);
    double spill = weight > LIGHT_BAND_BYTES ? spill_cost * weight / height / needed_shape(group).width : 0;
    return estimate.work * (1 + slowdown_a_doubling_past_the_cache * doublings) + spill;
}

/* Along each axis, the search ends with the first size that covers the image. */
static void choose_tile(Group *group, Region *regions) {
    Shape shape = needed_shape(group);
    double best = INFINITY;
    for (int height = SHORTEST_TILE; height <= TALLEST_TILE; height *= 2) {
        if (height > SHORTEST_TILE && band_weight(group, height, regions) > MOST_BAND_BYTES)
            break;
        for (int widest = ROW_BLOCK; widest <= WIDEST_TILE; widest *= 2) {
            /* As many tiles across as that width needs, but made even, so that the last is no sliver. */
            int across = ceil_div(shape.width, widest);
            int width = round_up(ceil_div(shape.width, across), ROW_BLOCK);
            double cost = tile_cost(group, width, height, regions);
            if (cost < best) {
                best = cost;
                group->tile_width = width;
                group->tile_height = height;
            }
            if (across == 1)
                break;
        }
        if (height >= shape.height)
            break;
    }
}

/* Node.cost does not tell how long a node without channels takes, so that gets a task for each row of tiles.
 */
static int rows_for_a_task(const Group *group, double row_work, Region *regions) {
    Shape shape = needed_shape(group);
    int rows = group->tile_height;
    if (shape.channels > 0)
        while (rows < shape.height && rows * row_work < least_band_work &&
               band_weight(group, 2 * rows, regions) <= LIGHT_BAND_BYTES)
            rows *= 2;
    return int_min(rows, group->root->shape.height);
}

void group_choose_tiles(Graph *graph, Group *group) {
    Shape shape = needed_shape(group);
    if (group->root->is_chunked) {
        group->part_width = group->tile_width;
        group->band_rows = group->part_height = int_min(group->tile_height, group->root->shape.height);
        group->part_work = INFINITY;
        return;
    }
    Region *regions = graph_alloc(graph, (size_t)group->step_count, sizeof *regions);
    if (group->root->whole) {
        group->tile_width = round_up(shape.width, ROW_BLOCK);
        group->tile_height = shape.height;
    } else if (!group->tile_width) {
        choose_tile(group, regions);
    }
    /* Loops write whole blocks, which must not spill into a tile that is done or that another worker has. */
    assert(group->tile_width > 0 && group->tile_width % ROW_BLOCK == 0);

    double row_work = estimate_tile(group, group->tile_width, group->tile_height, regions).work * shape.width;
    group->part_height = rows_for_a_task(group, row_work, regions);
    group->band_rows = group->root->in_one_band ? shape.height : group->part_height;

    /* The nudge gives even a band with no estimated work one part. */
    double work = group->part_height * row_work;
    int tiles = ceil_div(shape.width, group->tile_width);
    int parts = (int)fmin(ceil(work / most_part_work + 1e-9), tiles);
    group->part_width = ceil_div(tiles, parts) * group->tile_width;
    group->part_work = shape.channels > 0 ? work / parts : INFINITY;
}
