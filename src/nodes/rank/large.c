/* Ranks in large windows. Each method keeps a summary of its window as that slides, which costs in proportion
 * to the window's side or less, and not to its area. The inner loops are in simd/loops/sliding.c.
 *
 * - Histograms, for a box of bytes, after Perreault and Hébert (2007). Each column has a histogram of the
 *   window's rows. Moving down changes two samples in each, and moving across adds one column's to the
 *   window's and takes another away, so the cost does not depend on the window.
 *
 * Deeper samples have too many values for that. So the other three first sort each block, and replace its
 * samples by their ordinals (see sort.h). They find the ordinal of each result, and look its value up.
 *
 * - Buckets, for a box. The same histograms, over 64 ranges of ordinals, find the range that holds a result.
 *   A table gives the place of each ordinal, so those of the range that lie in the window can be counted off.
 * - Pivots, for a disk, after Weiss (2025). A window keeps only a pivot, which is an ordinal near its last
 *   result, and how many of its samples lie before that. It counts off from there by the same kind of table.
 * - A set, for any shape. A bit for each ordinal tells whether it is in the window. As in the running
 *   histogram of Huang, Yang and Tang (1979), a move changes only the cells at the window's two sides, and
 * the search goes on from where the last one ended. */
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/rank/blocks.h"

/* Cycles: for a column's histogram to move down a row, and the window's to move on and be searched, each for
 * 256 bytes of counters; */
static const double column_cycles = 12, search_cycles = 7;
/* the bins that a block of a photograph is taken to need, which makes histograms win from 9x9 on; */
static const int typical_bins = 144;
/* to sort a sample, and more for each of its bytes; */
static const double sort_cycles = 5, sort_byte_cycles = 5;
/* to find a result in its bucket, and more for each SCANNED_AT_ONCE ordinals that are passed; */
static const double bucket_cycles = 22, scan_cycles = 7;
/* to find a result in the set, and to move one streak of cells. */
static const double set_cycles = 35, streak_cycles = 4.5;
/* and the same for a disk. */
static const double disk_cycles = 70, disk_streak_cycles = 0.45;

/* The smallest blocks keep their histograms in the first cache; larger windows need more to pay for their
 * halo. */
static Extent histogram_block(const RankWindow *window) {
    const int *size = window->footprint.size;
    return extent_of(window, int_clamp(round_up(3 * size[AXIS_X], BLOCK_UNIT), 96, 512),
                     int_clamp(2 * size[AXIS_Y], 128, 256));
}

/* A larger block wastes less of its sort on the halo, but a smaller share of its ordinals is in any one
 * window, so a search passes over more. */
static Extent sorted_block(const RankWindow *window) {
    const int *size = window->footprint.size;
    int least = size[AXIS_Z] > 1 ? 32 : 48;
    return extent_of(window, int_clamp(round_up(2 * size[AXIS_X], BLOCK_UNIT), least, 256),
                     int_clamp(2 * size[AXIS_Y], least, 192));
}

/* The shortest buckets that cover the block, but no shorter than what one scan takes. */
static int bucket_shift(size_t samples) {
    int shift = __builtin_ctz(SCANNED_AT_ONCE);
    while ((size_t)BUCKETS << shift < samples)
        shift++;
    return shift;
}

static size_t histogram_bytes(const RankWindow *window, int bins) {
    return (size_t)bins * counter_size((size_t)window->count);
}

static BoxSlide box_slide(const Sliding *sliding, RankBlock block, void *const *rows, ptrdiff_t slice_step,
                          int left, void *histograms) {
    const int *size = sliding->window.footprint.size;
    return (BoxSlide){rows,        slice_step,   left,      {size[0], size[1], size[2]}, sliding->window.rank,
                      block.width, block.height, histograms};
}

/* Of the row in the middle of what is left to do. */
static int typical_value(const BoxSlide *slide) {
    const uint8_t *row = (const uint8_t *)slide->rows[(slide->height + slide->size[1] - 1) / 2] + slide->left;
    int count = slide->width + slide->size[0] - 1, sum = 0;
    for (int x = 0; x < count; x++)
        sum += row[x];
    return sum / count;
}

/* The time follows the number of bins, and most blocks of a picture have all their results within a few
 * tones. So a block starts with few bins around a typical value, and goes on with more from the row where
 * they fail. */
static void histogram_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                               char *scratch) {
    BoxSlide slide =
        box_slide(sliding, block, tile_rows(in, 0, block.channel), tile_row_count(in), block.left, scratch);
    void *const *results = tile_rows(out, 0, block.channel);
    for (int bins = FEWEST_BYTE_BINS; slide.height > 0; bins *= 2) {
        int lowest = int_clamp(typical_value(&slide) - bins / 2, 0, BYTE_BINS - bins);
        int made = sliding_loops()->box_of_bytes(results, &slide, lowest, bins);
        results += made;
        slide.rows += made;
        slide.height -= made;
    }
}

static void buckets_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                             char *scratch) {
    const uint64_t *sorted;
    RankBlock read = block_sort(sliding, in, block, scratch, &sorted);
    /* Each sample gets its bucket, for the histograms, and each ordinal its place, for counting off. */
    uint16_t *x_of = (uint16_t *)(scratch + sliding->x_at), *y_of = (uint16_t *)(scratch + sliding->y_at);
    int shift = bucket_shift((size_t)read.width * read.height * in->depth);
    assert(read.width <= UINT16_MAX && read.height <= UINT16_MAX);
    void **rows = (void **)(scratch + sliding->rows_at);
    for (int z = 0; z < in->depth; z++) {
        for (int y = 0; y < read.height; y++) {
            size_t line = (size_t)z * sliding->block.rows + y, first = line * sliding->block.columns;
            const uint32_t *ordinals = (const uint32_t *)(scratch + sliding->ordinals_at) + first;
            uint8_t *buckets = rows[line] = scratch + sliding->buckets_at + first;
            for (int x = 0; x < read.width; x++) {
                uint32_t ordinal = ordinals[x];
                buckets[x] = (uint8_t)(ordinal >> shift);
                x_of[ordinal] = (uint16_t)x;
                y_of[ordinal] = (uint16_t)y;
            }
        }
    }
    uint32_t *results = (uint32_t *)(scratch + sliding->results_at);
    BoxSlide slide = box_slide(sliding, block, rows, sliding->block.rows, 0, scratch);
    sliding_loops()->box_of_ordinals(results, &slide, &(Buckets){shift, x_of, y_of});
    rank_write(out, block, results, sorted);
}

static ShapeSlide shape_slide(const Sliding *sliding, RankBlock block, const char *scratch) {
    ShapeSlide slide = sliding->shape;
    slide.ordinals = (const uint32_t *)(scratch + sliding->ordinals_at);
    slide.width = block.width;
    slide.height = block.height;
    return slide;
}

static void set_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                         char *scratch) {
    const uint64_t *sorted;
    block_sort(sliding, in, block, scratch, &sorted);
    ShapeSlide slide = shape_slide(sliding, block, scratch);
    /* The set is all that lies before the items. */
    slide.members = memset(scratch, 0, sliding->items_at);
    uint32_t *results = (uint32_t *)(scratch + sliding->results_at);
    sliding_loops()->shape_of_ordinals(results, &slide);
    rank_write(out, block, results, sorted);
}

static void disk_of_block(const Sliding *sliding, const Tile *in, const Tile *out, RankBlock block,
                          char *scratch) {
    const uint64_t *sorted;
    RankBlock read = block_sort(sliding, in, block, scratch, &sorted);
    ShapeSlide slide = shape_slide(sliding, block, scratch);
    int16_t(*where)[2] = (int16_t(*)[2])(scratch + sliding->x_at);
    for (int y = 0; y < read.height; y++)
        for (int x = 0; x < read.width; x++)
            memcpy(where[slide.ordinals[y * slide.pitch + x]], (int16_t[]){(int16_t)x, (int16_t)y},
                   sizeof *where);
    /* The last scan runs past the real ordinals, into some that lie outside every window. */
    for (int ordinal = read.width * read.height; ordinal % SCANNED_AT_ONCE; ordinal++)
        where[ordinal][0] = where[ordinal][1] = -FARTHEST_IN_DISK;
    Disk disk = {sliding->disk.radius, sliding->disk.squared_distance, (const int16_t(*)[2])where,
                 (int32_t *)scratch, (int32_t *)scratch + block.width + ROW_BLOCK};
    uint32_t *results = (uint32_t *)(scratch + sliding->results_at);
    sliding_loops()->disk_of_ordinals(results, &slide, &disk);
    rank_write(out, block, results, sorted);
}

/* Counts the window's streaks of cells along x (dx = 1) or y (dy = 1), and lists them if `streaks` is set.
 * When the window moves that way, each streak loses its first sample and gains the one past its end. */
static int find_streaks(const RankWindow *window, Extent block, int dx, int dy, CellStreak *streaks) {
    const int *size = window->footprint.size;
    int count = 0;
    for (int line = 0; line < size[AXIS_Z] * size[AXIS_Y]; line++) {
        for (int x = 0, y = line % size[AXIS_Y], z = line / size[AXIS_Y]; x < size[AXIS_X]; x++) {
            if (!rank_has_cell(window, x, y, z) || rank_has_cell(window, x - dx, y - dy, z))
                continue;
            if (streaks) {
                int length = 1, first = (z * block.rows + y) * block.columns + x;
                while (rank_has_cell(window, x + length * dx, y + length * dy, z))
                    length++;
                streaks[count] = (CellStreak){first, first + length * (dx + dy * block.columns)};
            }
            count++;
        }
    }
    return count;
}

static const CellStreak *list_streaks(Graph *graph, const Sliding *sliding, int dx, int dy, int *count) {
    CellStreak *streaks = graph_alloc(
        graph, (size_t)find_streaks(&sliding->window, sliding->block, dx, dy, NULL), sizeof *streaks);
    *count = find_streaks(&sliding->window, sliding->block, dx, dy, streaks);
    return streaks;
}

static double sliding_cost(const RankWindow *window, Extent block, int bins) {
    /* Every input column moves down once a row. Filling it first takes an addition for each row of the
     * window, which is half a move. */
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
    if (window->cells || window->type != SAMPLE_U8)
        return INFINITY;
    return sliding_cost(window, histogram_block(window), typical_bins);
}

static double buckets_cost(const RankWindow *window) {
    Extent block = sorted_block(window);
    if (window->cells || int_max(block.columns, block.rows) > UINT16_MAX)
        return INFINITY;
    /* On average a result lies halfway through its bucket. */
    double scans = ldexp(0.5, bucket_shift(samples_of(block))) / SCANNED_AT_ONCE;
    return sorting_cost(window, block) + sliding_cost(window, block, BUCKETS) + bucket_cycles +
           scan_cycles * scans;
}

static double set_cost(const RankWindow *window) {
    Extent block = sorted_block(window);
    return sorting_cost(window, block) + set_cycles + streak_cycles * find_streaks(window, block, 1, 0, NULL);
}

/* A window is a disk if all its cells are nearer to the centre than all other places, those just beyond its
 * box among them. The radius is 0 if it is none. */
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
    if (disk_of(window).radius == 0)
        return INFINITY;
    return sorting_cost(window, disk_block(window)) + disk_cycles +
           disk_streak_cycles * window->footprint.size[AXIS_X];
}

static void set_up_histograms(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = histogram_block(window);
    blocks_set_up(graph, node, window, block, histogram_of_block,
                  block.columns * histogram_bytes(window, BYTE_BINS));
    node->name = "column histograms";
}

static void set_up_buckets(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = sorted_block(window);
    Sliding *sliding = blocks_set_up(graph, node, window, block, buckets_of_block,
                                     block.columns * histogram_bytes(window, BUCKETS));
    blocks_take_sorting_room(graph, sliding);
    size_t samples = size_round_up(samples_of(block), SCANNED_AT_ONCE);
    sliding->x_at = size_reserve(&sliding->end, samples, sizeof(uint16_t));
    sliding->y_at = size_reserve(&sliding->end, samples, sizeof(uint16_t));
    sliding->buckets_at = size_reserve(&sliding->end, samples, sizeof(uint8_t));
    sliding->rows_at = size_reserve(&sliding->end, (size_t)block.rows * block.slices, sizeof(void *));
    node->name = "column histograms of sorted blocks";
}

static Sliding *set_up_shape(Graph *graph, Node *node, const RankWindow *window, Extent block,
                             BlockFunction *function, size_t first_bytes) {
    Sliding *sliding = blocks_set_up(graph, node, window, block, function, first_bytes);
    blocks_take_sorting_room(graph, sliding);
    sliding->shape = (ShapeSlide){.pitch = block.columns, .rank = window->rank};
    sliding->shape.across = list_streaks(graph, sliding, 1, 0, &sliding->shape.across_count);
    sliding->shape.down = list_streaks(graph, sliding, 0, 1, &sliding->shape.down_count);
    return sliding;
}

static void set_up_set(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = sorted_block(window);
    set_up_shape(graph, node, window, block, set_of_block, samples_of(block) / CHAR_BIT + 1);
    node->name = "sliding set of sorted blocks";
}

static void set_up_disk(Graph *graph, Node *node, const RankWindow *window) {
    Extent block = disk_block(window);
    /* Its state is a pivot and a count for each output column. */
    Sliding *sliding = set_up_shape(graph, node, window, block, disk_of_block,
                                    2 * sizeof(int32_t) * (block.width + ROW_BLOCK));
    sliding->x_at =
        size_reserve(&sliding->end, samples_of(block) + SCANNED_AT_ONCE, sizeof *sliding->disk.where);
    sliding->disk = disk_of(window);
    node->block_width = round_up(block.width, ROW_BLOCK);
    node->name = "pivots in sorted blocks";
}

const RankMethod rank_by_pivots = {disk_cost, set_up_disk};
const RankMethod rank_by_histograms = {histograms_cost, set_up_histograms};
const RankMethod rank_by_buckets = {buckets_cost, set_up_buckets};
const RankMethod rank_by_set = {set_cost, set_up_set};
