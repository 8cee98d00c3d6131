#include "nodes/statistics.h"

#include <math.h>
#include <string.h>

#include "base/samples.h"
#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"

enum { STRIP_ROWS = 16, BIN_BITS = 16, BINS = 1 << BIN_BITS };

/* The scratch of a node that counts samples. */
typedef struct {
    uint64_t counts[2][BINS];
    float row[];
} Tally;

static size_t rows_of(const Tile *tile) {
    return (size_t)tile->depth * tile->channels * tile->height;
}

static Input all_of(Node *node, bool all_slices) {
    Input input = input_of(node, node->shape.type);
    for (Axis axis = AXIS_X; axis <= (all_slices ? AXIS_Z : AXIS_Y); axis++)
        input.reach[axis] = reach_all(shape_length(node->shape, axis));
    return input;
}

static Shape shape_of_values(const Node *node, int count, bool all_slices) {
    Shape shape = node->shape;
    return (Shape){count,        1,         1, all_slices ? 1 : shape.slices, shape.stack_channels,
                   shape.frames, SAMPLE_F32};
}

static size_t tally_size(const Node *node, int width, int height) {
    (void)width, (void)height;
    return sizeof(Tally) + ((size_t)node->inputs->node->shape.width + ROW_SLACK) * sizeof(float);
}

static const float *row_as_floats(const Tile *tile, size_t row, Tally *tally) {
    if (tile->type == SAMPLE_F32)
        return tile->rows[row];
    sample_loops()->widen(tally->row, tile->rows[row], tile->width, tile->type);
    return tally->row;
}

/* Each output row is the range of an equal share of the input's rows. */
static void run_range(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    int share = in->height / out->height;
    for (int y = 0; y < out->height; y++) {
        float range[] = {INFINITY, -INFINITY};
        for (size_t plane = 0; plane < (size_t)in->depth * in->channels; plane++)
            for (int row = y * share; row < (y + 1) * share; row++)
                sample_loops()->widen_range(range, in->rows[plane * in->height + row], in->width, in->type);
        memcpy(out->rows[y], range + out->x, out->width * sizeof *range);
    }
}

/* Strips first, which threads can share. The last one reflects, which adds no new value. */
static Node *full_range(Graph *graph, Node *node, bool all_slices) {
    Input input = all_of(node, false);
    input.reach[AXIS_Y] = (Reach){STRIP_ROWS, 0, STRIP_ROWS};
    Shape shape = shape_of_values(node, 2, false);
    shape.height = ceil_div(node->shape.height, STRIP_ROWS);
    Node *strips = graph_node(graph, "range of strips", shape, run_range, NULL, 1, &input);
    strips->cost = COST_OF_MEASURING_A_RANGE * STRIP_ROWS / ROW_BLOCK * (float)node->shape.width *
                   (float)node->shape.channels;
    input = all_of(strips, all_slices);
    Node *range =
        graph_node(graph, "range", shape_of_values(node, 2, all_slices), run_range, NULL, 1, &input);
    range->whole = true;
    return range;
}

/* The bin that holds the sample at `rank`, which becomes its rank within that bin. */
static uint32_t find_bin(const uint64_t *counts, uint64_t *rank) {
    uint32_t bin = 0;
    for (; *rank >= counts[bin]; bin++)
        *rank -= counts[bin];
    return bin;
}

static uint64_t count_upper_halves(const Tile *in, Tally *tally) {
    uint64_t total = 0, *counts = memset(tally->counts[0], 0, sizeof tally->counts[0]);
    for (size_t row = 0; row < rows_of(in); row++) {
        const float *values = row_as_floats(in, row, tally);
        for (int x = 0, width = in->width; x < width; x++) {
            bool counted = isfinite(values[x]);
            counts[float_order(values[x]) >> BIN_BITS] += counted;
            total += counted;
        }
    }
    return total;
}

static void count_lower_halves(const Tile *in, Tally *tally, const uint32_t upper[2]) {
    memset(tally->counts, 0, sizeof tally->counts);
    for (size_t row = 0; row < rows_of(in); row++) {
        const float *values = row_as_floats(in, row, tally);
        for (int x = 0, width = in->width; x < width; x++) {
            uint32_t key = float_order(values[x]);
            for (int end = RANGE_LOW; end <= RANGE_HIGH; end++)
                if (key >> BIN_BITS == upper[end])
                    tally->counts[end][key % BINS]++;
        }
    }
}

/* Selects both ends exactly, by half a key a pass. The upper half holds all of an 8-bit value. */
static void run_trimmed_range(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    Tally *tally = scratch;
    float *range = out->rows[0];
    uint64_t total = count_upper_halves(in, tally);
    if (total == 0) {
        memcpy(range, (float[]){INFINITY, -INFINITY}, 2 * sizeof *range);
        return;
    }
    /* The nudge keeps 29% of 100 from falling to 28. */
    uint64_t left_out =
        (uint64_t)fmin((double)total * *(const double *)node->params + 1e-9, (double)(total - 1) / 2);
    uint64_t ranks[] = {left_out, total - 1 - left_out};
    uint32_t upper[] = {find_bin(tally->counts[0], &ranks[0]), find_bin(tally->counts[0], &ranks[1])};
    if (in->type != SAMPLE_U8)
        count_lower_halves(in, tally, upper);
    for (int end = RANGE_LOW; end <= RANGE_HIGH; end++)
        range[end] = float_of_order(upper[end] << BIN_BITS |
                                    (in->type == SAMPLE_U8 ? 0 : find_bin(tally->counts[end], &ranks[end])));
}

static Node *tallying(Graph *graph, const char *name, Shape shape, TileFunction *run, double parameter,
                      const Input *inputs, int count) {
    Node *node =
        graph_node(graph, name, shape, run, graph_copy(graph, &parameter, sizeof parameter), count, inputs);
    node->scratch_size = tally_size;
    node->whole = true;
    return node;
}

static void run_flattening(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    const float rounding = 2e-6F, *range = in->rows[0];
    float low = range[RANGE_LOW], high = range[RANGE_HIGH];
    bool is_flat = low <= high && high - low < rounding * fmaxf(fabsf(low), fabsf(high));
    memcpy(out->rows[0], (float[]){low, is_flat ? low : high}, 2 * sizeof low);
}

static Node *without_rounding(Graph *graph, Node *range) {
    Input input = input_of(range, SAMPLE_F32);
    Node *node = graph_node(graph, "range", range->shape, run_flattening, NULL, 1, &input);
    node->whole = true;
    return node;
}

Node *statistics_range(Graph *graph, Node *node, double tails, bool all_slices, bool computed) {
    if (computed)
        return without_rounding(graph, statistics_range(graph, node, tails, all_slices, false));
    if (tails == 0)
        return full_range(graph, node, all_slices);
    Input input = all_of(node, all_slices);
    return tallying(graph, "range without tails", shape_of_values(node, 2, all_slices), run_trimmed_range,
                    tails, &input, 1);
}

/* Midway between the two occupied bins that the best split falls between. */
static double best_split(const uint64_t *counts, int bins) {
    double total = 0, sum = 0, below = 0, sum_below = 0, best = -1, split = 0;
    for (int bin = 0; bin < bins; bin++) {
        total += (double)counts[bin];
        sum += (double)counts[bin] * bin;
    }
    for (int bin = 0, previous = 0; bin < bins; bin++) {
        if (counts[bin] == 0)
            continue;
        if (below > 0) {
            double gap = sum_below / below - (sum - sum_below) / (total - below);
            double variance = below * (total - below) * gap * gap;
            split = variance > best ? (previous + bin) / 2.0 : split;
            best = fmax(best, variance);
        }
        below += (double)counts[bin];
        sum_below += (double)counts[bin] * bin;
        previous = bin;
    }
    return split;
}

static void run_otsu(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    Tally *tally = scratch;
    const float *range = in[1].rows[0];
    float *level = out->rows[0];
    double low = range[RANGE_LOW], span = range[RANGE_HIGH] - low;
    if (!(span > 0)) {
        *level = (float)*(const double *)node->params;
        return;
    }
    int bins = in->type == SAMPLE_F32 ? BINS : (int)span + 1;
    double scale = (bins - 1) / span, first_edge = low - 0.5 / scale;
    uint64_t *counts = memset(tally->counts[0], 0, bins * sizeof *counts);
    for (size_t row = 0; row < rows_of(in); row++) {
        const float *values = row_as_floats(in, row, tally);
        for (int x = 0, width = in->width; x < width; x++)
            if (isfinite(values[x]))
                counts[(int)((values[x] - first_edge) * scale)]++;
    }
    double split = low + best_split(counts, bins) / scale;
    /* Rounding up could put the level on the upper class's first value. */
    *level = (float)split > split ? nextafterf((float)split, -INFINITY) : (float)split;
}

Node *statistics_otsu(Graph *graph, Node *node, double if_flat, bool all_slices, bool computed) {
    Input inputs[] = {all_of(node, all_slices),
                      all_of(statistics_range(graph, node, 0, all_slices, computed), false)};
    return tallying(graph, "Otsu's level", shape_of_values(node, 1, all_slices), run_otsu, if_flat, inputs,
                    2);
}

Node *statistics_spread(Graph *graph, Node *measured, int index, const Node *node) {
    Node *spread = measured;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        if (axis == AXIS_X || shape_length(spread->shape, axis) != shape_length(node->shape, axis))
            spread = move_along(graph, spread, axis, axis == AXIS_X ? index : 0, 0,
                                shape_length(node->shape, axis), (Edge){0});
    return spread;
}

Node *statistics_stretch(Graph *graph, Node *node, Node *range, double white, bool has_tails) {
    Node *inputs[] = {node, statistics_spread(graph, range, RANGE_LOW, node),
                      statistics_spread(graph, range, RANGE_HIGH, node)};
    Node *stretched =
        pointwise_nodes(graph, "stretch", POINT_STRETCH, inputs, 3, (PointConstants){{(float)white}});
    /* Whole numbers that differ do so by at least 1. A flat image stays as it is. */
    double most = !has_tails                       ? white
                  : node->shape.type != SAMPLE_F32 ? 2 * white * node->bounds.magnitude
                                                   : INFINITY;
    node_set_bounds(stretched, (Bounds){fmax(most, node->bounds.magnitude), node->bounds.may_be_nan});
    return stretched;
}
