/* Ranks in large windows, which slide over blocks of a tile:
 * - a box of bytes has a histogram for each column;
 * - a box of deeper samples sorts the block, and keeps the same histograms of buckets of neighbouring places;
 * - a disk sorts the block, counts its places before a pivot, and looks on from there;
 * - any other window sorts the block, and keeps the set of its places. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/rank/rank.h"
#include "nodes/rank/sort.h"
#include "simd/sliding.h"

enum { BLOCKS_A_TILE = 4, BLOCK_UNIT = ROW_BLOCK / BLOCKS_A_TILE };

/* Cycles: for a column's histogram to move down a row, and the window's to move on and be searched, each for
 * 256 bytes of counters; */
static const double column_cycles = 12, search_cycles = 7;
/* to sort a sample, and more for each of its bytes; */
static const double sort_cycles = 5, sort_byte_cycles = 5;
/* to find a result in its bucket, and more for each SCANNED_AT_ONCE places that are passed; */
static const double bucket_cycles = 22, scan_cycles = 7;
/* to find a result in the set, and to move one run of cells. */
static const double set_cycles = 35, run_cycles = 4.5;
/* and the same for a disk. */
static const double disk_cycles = 70, disk_run_cycles = 0.45;

/* A block's outputs, and the inputs that they read. */
typedef struct {
    int width, height;
    int columns, rows, slices;
} Extent;

typedef struct Sliding Sliding;
typedef void BlockFunction(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                           char *scratch);

struct Sliding {
    RankWindow window;
    Extent block;
    BlockFunction *function;
    ShapeSlide shape; /* for the set: the pitch and the runs */
    Disk disk;
    /* Where each part of the scratch starts. The histograms, or else the set, are at 0. */
    size_t items_at, places_at, results_at, x_at, y_at, buckets_at, rows_at, end;
};

static Extent extent_of(const RankWindow *window, int width, int height) {
    const int *size = window->footprint.size, *length = window->footprint.length;
    width = int_min(width, length[AXIS_X]);
    height = int_min(height, length[AXIS_Y]);
    return (Extent){width, height, width + size[AXIS_X] - 1, height + size[AXIS_Y] - 1, size[AXIS_Z]};
}

static size_t samples_of(Extent block) {
    return (size_t)block.columns * block.rows * block.slices;
}

/* The smallest blocks keep their histograms in the first cache; larger windows need more to pay for their
 * halo. */
static Extent histogram_block(const RankWindow *window) {
    const int *size = window->footprint.size;
    return extent_of(window, int_clamp(round_up(3 * size[AXIS_X], BLOCK_UNIT), 96, 512),
                     int_clamp(2 * size[AXIS_Y], 128, 256));
}

/* A larger block wastes less of its sort on the halo, but thins out a window's places. */
static Extent sorted_block(const RankWindow *window) {
    const int *size = window->footprint.size;
    int least = size[AXIS_Z] > 1 ? 32 : 48;
    return extent_of(window, int_clamp(round_up(2 * size[AXIS_X], BLOCK_UNIT), least, 256),
                     int_clamp(2 * size[AXIS_Y], least, 192));
}

static int bucket_shift(size_t samples) {
    int shift = __builtin_ctz(SCANNED_AT_ONCE);
    while ((size_t)BUCKETS << shift < samples)
        shift++;
    return shift;
}

static size_t histogram_bytes(const RankWindow *window, int bins) {
    return (size_t)bins * counter_size((size_t)window->count);
}

static size_t sliding_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return ((const Sliding *)node->params)->end;
}

/* A tile is as tall as a block at most, since the node sets the grid. */
static void run_blocks(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Sliding *sliding = node->params;
    for (int channel = 0; channel < out->channels; channel++)
        for (int left = 0; left < out->width; left += sliding->block.width)
            sliding->function(
                sliding, in, out,
                (RankBlock){channel, left, int_min(sliding->block.width, out->width - left), out->height},
                scratch);
}

static Sliding *set_up_blocks(Graph *graph, Node *node, const RankWindow *window, Extent block,
                              size_t first_bytes) {
    Sliding *sliding = node->params = graph_copy(graph, &(Sliding){*window, block}, sizeof *sliding);
    size_reserve(&sliding->end, first_bytes, 1);
    node->run = run_blocks;
    node->scratch_size = sliding_scratch;
    node->block_width = round_up(BLOCKS_A_TILE * block.width, ROW_BLOCK);
    node->block_height = block.height;
    return sliding;
}

static void take_sorting_room(Graph *graph, Sliding *sliding) {
    size_t samples = samples_of(sliding->block);
    if (samples > INT_MAX / 2)
        graph_fail(graph, "the window spans too many samples: %zu with its surroundings, and the limit is %d",
                   samples, INT_MAX / 2);
    sliding->items_at = size_reserve(&sliding->end, samples, 2 * sizeof(uint64_t));
    sliding->places_at = size_reserve(&sliding->end, samples, sizeof(uint32_t));
    sliding->results_at =
        size_reserve(&sliding->end, (size_t)sliding->block.width * sliding->block.height, sizeof(uint32_t));
}

static BoxSlide box_slide(const Sliding *sliding, RankBlock block, void *const *rows, ptrdiff_t slice_step,
                          int left, void *histograms) {
    const int *size = sliding->window.footprint.size;
    return (BoxSlide){rows,        slice_step,   left,      {size[0], size[1], size[2]}, sliding->window.rank,
                      block.width, block.height, histograms};
}

static void histogram_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                               char *scratch) {
    BoxSlide slide =
        box_slide(sliding, block, tile_rows(in, 0, block.channel), tile_row_count(in), block.left, scratch);
    sliding_loops()->box_of_bytes(tile_rows(out, 0, block.channel), &slide);
}

/* Returns the inputs of `block`, and their order in `sorted`. */
static RankBlock sort_block(const Sliding *sliding, const Tile *in, RankBlock block, char *scratch,
                            const uint64_t **sorted) {
    block.width += sliding->block.columns - sliding->block.width;
    block.height = in->height;
    *sorted =
        rank_sort(in, block, (uint32_t *)(scratch + sliding->places_at), sliding->block.columns,
                  sliding->block.columns * sliding->block.rows, (uint64_t *)(scratch + sliding->items_at));
    return block;
}

static void buckets_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                             char *scratch) {
    const uint64_t *sorted;
    RankBlock read = sort_block(sliding, in, block, scratch, &sorted);
    uint16_t *x_of = (uint16_t *)(scratch + sliding->x_at), *y_of = (uint16_t *)(scratch + sliding->y_at);
    int shift = bucket_shift((size_t)read.width * read.height * in->depth);
    void **rows = (void **)(scratch + sliding->rows_at);
    for (int z = 0; z < in->depth; z++) {
        for (int y = 0; y < read.height; y++) {
            size_t line = (size_t)z * sliding->block.rows + y, first = line * sliding->block.columns;
            const uint32_t *places = (const uint32_t *)(scratch + sliding->places_at) + first;
            uint8_t *buckets = rows[line] = scratch + sliding->buckets_at + first;
            for (int x = 0; x < read.width; x++) {
                uint32_t place = places[x];
                buckets[x] = (uint8_t)(place >> shift);
                x_of[place] = (uint16_t)x;
                y_of[place] = (uint16_t)y;
            }
        }
    }
    uint32_t *results = (uint32_t *)(scratch + sliding->results_at);
    BoxSlide slide = box_slide(sliding, block, rows, sliding->block.rows, 0, scratch);
    sliding_loops()->box_of_places(results, &slide, &(Buckets){shift, x_of, y_of});
    rank_write(out, block, results, sorted);
}

static void set_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                         char *scratch) {
    const uint64_t *sorted;
    sort_block(sliding, in, block, scratch, &sorted);
    ShapeSlide slide = sliding->shape;
    slide.places = (const uint32_t *)(scratch + sliding->places_at);
    slide.width = block.width;
    slide.height = block.height;
    slide.members = memset(scratch, 0, sliding->items_at);
    uint32_t *results = (uint32_t *)(scratch + sliding->results_at);
    sliding_loops()->shape_of_places(results, &slide);
    rank_write(out, block, results, sorted);
}

static void disk_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                          char *scratch) {
    const uint64_t *sorted;
    RankBlock read = sort_block(sliding, in, block, scratch, &sorted);
    ShapeSlide slide = sliding->shape;
    slide.places = (const uint32_t *)(scratch + sliding->places_at);
    slide.width = block.width;
    slide.height = block.height;
    int16_t(*where)[2] = (int16_t(*)[2])(scratch + sliding->x_at);
    for (int y = 0; y < read.height; y++)
        for (int x = 0; x < read.width; x++)
            memcpy(where[slide.places[y * slide.pitch + x]], (int16_t[]){(int16_t)x, (int16_t)y},
                   sizeof *where);
    for (int place = read.width * read.height; place % SCANNED_AT_ONCE; place++)
        where[place][0] = where[place][1] = -FARTHEST_IN_DISK;
    Disk disk = {sliding->disk.radius, sliding->disk.squared_distance, (const int16_t(*)[2])where,
                 (int32_t *)scratch, (int32_t *)scratch + block.width + ROW_BLOCK};
    uint32_t *results = (uint32_t *)(scratch + sliding->results_at);
    sliding_loops()->disk_of_places(results, &slide, &disk);
    rank_write(out, block, results, sorted);
}

/* Counts the window's runs of cells along x (dx = 1) or y (dy = 1), and lists them if `runs` is set. */
static int find_runs(const RankWindow *window, Extent block, int dx, int dy, CellRun *runs) {
    const int *size = window->footprint.size;
    int count = 0;
    for (int line = 0; line < size[AXIS_Z] * size[AXIS_Y]; line++) {
        for (int x = 0, y = line % size[AXIS_Y], z = line / size[AXIS_Y]; x < size[AXIS_X]; x++) {
            if (!rank_has_cell(window, x, y, z) || rank_has_cell(window, x - dx, y - dy, z))
                continue;
            if (runs) {
                int length = 1, first = (z * block.rows + y) * block.columns + x;
                while (rank_has_cell(window, x + length * dx, y + length * dy, z))
                    length++;
                runs[count] = (CellRun){first, first + length * (dx + dy * block.columns)};
            }
            count++;
        }
    }
    return count;
}

static const CellRun *list_runs(Graph *graph, const Sliding *sliding, int dx, int dy, int *count) {
    CellRun *runs =
        graph_alloc(graph, (size_t)find_runs(&sliding->window, sliding->block, dx, dy, NULL), sizeof *runs);
    *count = find_runs(&sliding->window, sliding->block, dx, dy, runs);
    return runs;
}

static double sliding_cost(const RankWindow *window, Extent block, int bins) {
    double moves =
        (double)block.columns * block.slices * (block.height + window->footprint.size[AXIS_Y] / 2.0);
    return (column_cycles * moves / block.width / block.height + search_cycles) *
           (double)histogram_bytes(window, bins) / 256;
}

static double sorting_cost(const RankWindow *window, Extent block) {
    return (sort_cycles + sort_byte_cycles * (double)sample_size(window->type)) * (double)samples_of(block) /
           block.width / block.height;
}

static double histograms_cost(const RankWindow *window) {
    return window->cells || window->type != SAMPLE_U8
               ? INFINITY
               : sliding_cost(window, histogram_block(window), BYTE_BINS);
}

static double buckets_cost(const RankWindow *window) {
    Extent block = sorted_block(window);
    if (window->cells || int_max(block.columns, block.rows) > UINT16_MAX)
        return INFINITY;
    double scans = ldexp(0.5, bucket_shift(samples_of(block))) / SCANNED_AT_ONCE;
    return sorting_cost(window, block) + sliding_cost(window, block, BUCKETS) + bucket_cycles +
           scan_cycles * scans;
}

static double set_cost(const RankWindow *window) {
    Extent block = sorted_block(window);
    return sorting_cost(window, block) + set_cycles + run_cycles * find_runs(window, block, 1, 0, NULL);
}

/* Its radius is 0 if the window is none. */
static Disk disk_of(const RankWindow *window) {
    const int *size = window->footprint.size;
    int side = size[AXIS_X], radius = side / 2, inside = 0, outside = INT_MAX;
    if (!window->cells || side % 2 == 0 || side != size[AXIS_Y] || size[AXIS_Z] > 1 ||
        side > FARTHEST_IN_DISK / 2)
        return (Disk){0};
    for (int y = -1; y <= side; y++)
        for (int x = -1; x <= side; x++) {
            int distance = (x - radius) * (x - radius) + (y - radius) * (y - radius);
            if (rank_has_cell(window, x, y, 0))
                inside = int_max(inside, distance);
            else
                outside = int_min(outside, distance);
        }
    return (Disk){inside < outside ? radius : 0, inside};
}

/* With so little to do for each result, a large disk needs a large block to pay for the sort. */
static Extent disk_block(const RankWindow *window) {
    int side = int_clamp(round_up(window->footprint.size[AXIS_X], ROW_BLOCK), ROW_BLOCK, 512);
    return extent_of(window, side, side);
}

static double disk_cost(const RankWindow *window) {
    return disk_of(window).radius == 0 ? INFINITY
                                       : sorting_cost(window, disk_block(window)) + disk_cycles +
                                             disk_run_cycles * window->footprint.size[AXIS_X];
}

static void set_up_histograms(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = histogram_block(window);
    set_up_blocks(graph, node, window, block, block.columns * histogram_bytes(window, BYTE_BINS))->function =
        histogram_of_block;
    node->name = "column histograms";
}

static void set_up_buckets(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = sorted_block(window);
    Sliding *sliding =
        set_up_blocks(graph, node, window, block, block.columns * histogram_bytes(window, BUCKETS));
    take_sorting_room(graph, sliding);
    size_t samples = size_round_up(samples_of(block), SCANNED_AT_ONCE);
    sliding->x_at = size_reserve(&sliding->end, samples, sizeof(uint16_t));
    sliding->y_at = size_reserve(&sliding->end, samples, sizeof(uint16_t));
    sliding->buckets_at = size_reserve(&sliding->end, samples, sizeof(uint8_t));
    sliding->rows_at = size_reserve(&sliding->end, (size_t)block.rows * block.slices, sizeof(void *));
    sliding->function = buckets_of_block;
    node->name = "column histograms of sorted blocks";
}

static Sliding *set_up_shape(Graph *graph, Node *node, const RankWindow *window, Extent block,
                             size_t first_bytes) {
    Sliding *sliding = set_up_blocks(graph, node, window, block, first_bytes);
    take_sorting_room(graph, sliding);
    sliding->shape = (ShapeSlide){.pitch = block.columns, .rank = window->rank};
    sliding->shape.across = list_runs(graph, sliding, 1, 0, &sliding->shape.across_count);
    sliding->shape.down = list_runs(graph, sliding, 0, 1, &sliding->shape.down_count);
    return sliding;
}

static void set_up_set(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = sorted_block(window);
    set_up_shape(graph, node, window, block, samples_of(block) / CHAR_BIT + 1)->function = set_of_block;
    node->name = "sliding set of sorted blocks";
}

static void set_up_disk(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = disk_block(window);
    Sliding *sliding =
        set_up_shape(graph, node, window, block, 2 * sizeof(int32_t) * (block.width + ROW_BLOCK));
    sliding->x_at =
        size_reserve(&sliding->end, samples_of(block) + SCANNED_AT_ONCE, sizeof *sliding->disk.where);
    sliding->disk = disk_of(window);
    sliding->function = disk_of_block;
    node->block_width = round_up(block.width, ROW_BLOCK);
    node->name = "pivots in sorted blocks";
}

const RankMethod rank_by_pivots = {disk_cost, set_up_disk};
const RankMethod rank_by_histograms = {histograms_cost, set_up_histograms};
const RankMethod rank_by_buckets = {buckets_cost, set_up_buckets};
const RankMethod rank_by_set = {set_cost, set_up_set};
