/* Ranks in small windows, where a vector of outputs can afford to look at every cell. Each lane is one
 * window, and neither method branches on a single lane. The inner loops are in simd/loops/selection.c.
 *
 * - A selection network is a fixed list of exchanges that brings the median to one position. It is Batcher's
 *   odd-even merge sort (1968), without the exchanges that the median does not depend on.
 * - Bisection finds the result a bit at a time from the top, by counting the cells below each trial value.
 * Its cost grows only in proportion to the cells, but also with the bits, so it is for integers. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/rank/rank.h"
#include "simd/selection.h"

/* Cycles for each byte of a sample. A network of n inputs has about n * log2(n)^2 / 5 comparators. */
static const double comparator_cycles = 0.03, bisected_bit_cycles = 0.02, second_cache_slowdown = 1.7;

enum { CELLS_IN_FIRST_CACHE = 450 };

typedef struct {
    int count, rank;
    int inputs; /* of the network */
    int cells[][AXIS_COUNT];
} CellList;

static CellList *list_cells(Graph *graph, const RankWindow *window) {
    const int *size = window->footprint.size;
    CellList *list = graph_alloc(graph, 1, sizeof *list + window->count * sizeof *list->cells);
    list->rank = window->rank;
    for (int z = 0; z < size[AXIS_Z]; z++)
        for (int y = 0; y < size[AXIS_Y]; y++)
            for (int x = 0; x < size[AXIS_X]; x++)
                if (rank_has_cell(window, x, y, z))
                    memcpy(list->cells[list->count++], (int[]){x, y, z}, sizeof *list->cells);
    assert(list->count == window->count && list->rank < list->count);
    return list;
}

static void point_at_cells(const void **taps, const CellList *list, const Tile *in, int channel, int y) {
    size_t size = sample_size(in->type);
    for (int i = 0; i < list->count; i++) {
        const int *cell = list->cells[i];
        taps[i] = (const char *)tile_rows(in, cell[AXIS_Z], channel)[y + cell[AXIS_Y]] + cell[AXIS_X] * size;
    }
}

/* There are networks only for the medians of a few counts. Any other rank becomes such a median when enough
 * least and greatest values are added. Returns 0 if no network is large enough. */
static int network_inputs(const RankWindow *window) {
#define LIST(count) count,
    static const int counts[] = {EACH_NETWORK(LIST)};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] / 2 >= int_max(window->rank, window->count - 1 - window->rank))
            return counts[i];
    return 0;
}

/* An odd number of cache lines, so that the lines do not share cache sets. */
static size_t line_bytes(const Node *node, int width) {
    return (size_t)round_up(width + node->inputs->reach[AXIS_X].extent, ROW_BLOCK) *
               sample_size(node->shape.type) |
           WIDEST_VECTOR;
}

/* Two lines of padding; for floats, a line of keys for each input row of a channel, and a table of them. */
static size_t network_scratch(const Node *node, int width, int height) {
    const Reach *reach = node->inputs->reach;
    size_t rows = node->shape.type == SAMPLE_F32
                      ? (size_t)(height + reach[AXIS_Y].extent - 1) * reach[AXIS_Z].extent
                      : 0;
    return size_mul(2 + rows, line_bytes(node, width) + sizeof(void *));
}

static Tile channel_as_keys(const Tile *in, int channel, char *lines, size_t stride) {
    Tile keys = *in;
    size_t count = (size_t)in->depth * in->height;
    keys.channels = 1;
    keys.rows = (void **)(lines + count * stride);
    for (int z = 0; z < in->depth; z++)
        for (int y = 0; y < in->height; y++, lines += stride)
            selection_loops()->float_keys(tile_rows(&keys, z, 0)[y] = lines, tile_rows(in, z, channel)[y],
                                          in->width);
    return keys;
}

static void compute_network(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const CellList *list = node->params;
    const SelectionLoops *loops = selection_loops();
    bool keyed = out->type == SAMPLE_F32;
    size_t stride = line_bytes(node, out->width), words = stride / sizeof(uint32_t);
    uint32_t *least = scratch, *greatest = least + words;
    for (size_t i = 0; list->count < list->inputs && i < words; i++) {
        least[i] = keyed ? (uint32_t)INT32_MIN : 0;
        greatest[i] = ~least[i];
    }
    const void *taps[LARGEST_NETWORK];
    int least_count = list->inputs / 2 - list->rank;
    assert(least_count >= 0 && list->count + least_count <= list->inputs && list->inputs <= LARGEST_NETWORK);
    /* Enough least values move the wanted rank up to the middle, and greatest ones fill the rest. */
    for (int i = list->count; i < list->inputs; i++)
        taps[i] = i < list->count + least_count ? least : greatest;
    for (int channel = 0; channel < out->channels; channel++) {
        Tile source = keyed ? channel_as_keys(in, channel, (char *)(greatest + words), stride) : *in;
        for (int y = 0; y < out->height; y++) {
            point_at_cells(taps, list, &source, keyed ? 0 : channel, y);
            loops->network(tile_rows(out, 0, channel)[y], taps, list->inputs,
                           samples_unpacked(out->type, out->width), sample_unpacked(out->type));
        }
    }
}

static double network_cost(const RankWindow *window) {
    int inputs = network_inputs(window);
    return inputs ? comparator_cycles * inputs * pow(log2(inputs), 2) / 5 * (double)sample_size(window->type)
                  : INFINITY;
}

static void set_up_network(Graph *graph, Node *node, const RankWindow *window) {
    CellList *list = node->params = list_cells(graph, window);
    list->inputs = network_inputs(window);
    node->name = graph_text(graph, "selection network of %d", list->inputs);
    node->compute = compute_network;
    node->scratch_size = network_scratch;
    node->takes_packed = true;
}

static size_t bisection_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return (size_t)((const CellList *)node->params)->count * WIDEST_VECTOR;
}

static void compute_bisection(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const CellList *list = node->params;
    const SelectionLoops *loops = selection_loops();
    const void *taps[MOST_BISECTED];
    assert(list->count <= MOST_BISECTED);
    for (int i = 0; i < tile_row_count(out); i++) {
        point_at_cells(taps, list, in, i / out->height, i % out->height);
        loops->bisect(out->rows[i], taps, list->count, list->rank, samples_unpacked(out->type, out->width),
                      sample_unpacked(out->type), scratch);
    }
}

static double bisection_cost(const RankWindow *window) {
    if (window->type == SAMPLE_F32 || window->count > MOST_BISECTED)
        return INFINITY;
    double size = (double)sample_size(window->type), passes = 8 * size + 3; /* a bit each, and the copy */
    double slowdown = window->count > CELLS_IN_FIRST_CACHE ? second_cache_slowdown : 1;
    return bisected_bit_cycles * slowdown * passes * window->count * size;
}

static void set_up_bisection(Graph *graph, Node *node, const RankWindow *window) {
    node->params = list_cells(graph, window);
    node->name = "bitwise selection";
    node->compute = compute_bisection;
    node->scratch_size = bisection_scratch;
    node->takes_packed = true;
}

const RankMethod rank_by_network = {network_cost, set_up_network};
const RankMethod rank_by_bisection = {bisection_cost, set_up_bisection};
