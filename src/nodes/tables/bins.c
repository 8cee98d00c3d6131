/* The table of `histogram`. */
#include <math.h>
#include <string.h>

#include "nodes/histogram.h"
#include "nodes/statistics.h"
#include "nodes/tables/tables.h"

enum {
    WORD_VALUES = UINT16_MAX + 1,
    SAMPLES_A_BIN = 8 /* that make a strip worth clearing and adding up its bins for */
};

typedef struct {
    TableSink sink;
    Bins bins;
} Histogram;

/* What a strip holds, and a total. */
typedef struct {
    double low, high;
    double counts[]; /* channel by channel */
} Tally;

static size_t tally_size(const Node *node) {
    const Histogram *histogram = node->params;
    return sizeof(Tally) + sizeof(double) * histogram->bins.count * node->inputs->node->shape.channels;
}

/* A range that the samples leave empty gets a width of 1. */
static void set_ends(Tally *tally, Bins bins, const float *range) {
    tally->low = bins.low;
    tally->high = bins.high;
    if (!range)
        return;
    bool has_samples = range[RANGE_LOW] <= range[RANGE_HIGH];
    if (isnan(bins.low))
        tally->low = has_samples ? range[RANGE_LOW] : 0;
    if (isnan(bins.high))
        tally->high = has_samples ? range[RANGE_HIGH] : 0;
    if (tally->low < tally->high)
        return;
    if (isnan(bins.low) && isnan(bins.high))
        tally->low -= 0.5;
    if (isnan(bins.high))
        tally->high = tally->low + 1;
    else
        tally->low = tally->high - 1;
}

static double edge_of(const Tally *tally, int count, int bin) {
    return bin == count ? tally->high : tally->low + bin * ((tally->high - tally->low) / count);
}

/* The bins' edges, and then for whole numbers a tally of each value. */
static size_t sorting_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    size_t tallies = node->inputs->type == SAMPLE_F32 ? 0 : histogram_counting_bytes(node->inputs->type);
    return ((size_t)((const Histogram *)node->params)->bins.count + 1) * sizeof(double) + tallies;
}

typedef struct {
    Bins bins;
    const double *edges;
    double scale; /* bins for each unit */
} Sorter;

/* The product may round across an edge, so the edges that the table shows have the last word. */
static inline void add_samples(double *counts, const Sorter *sorter, double value, double how_many) {
    const double *edges = sorter->edges;
    int last = sorter->bins.count - 1;
    if (value >= edges[0] && value < edges[last + 1]) {
        int bin = int_min((int)((value - edges[0]) * sorter->scale), last);
        counts[bin - (value < edges[bin]) + (value >= edges[bin + 1])] += how_many;
    } else if (value < edges[0] && !sorter->bins.bounds_low) {
        counts[0] += how_many;
    } else if (value == edges[last + 1] || (value > edges[last + 1] && !sorter->bins.bounds_high)) {
        counts[last] += how_many;
    }
}

/* Each value is sorted once, however often it occurs. */
static void count_whole_numbers(double *counts, const Sorter *sorter, const Tile *in, int channel,
                                uint32_t *tallies) {
    int values = histogram_count_values(tallies, tile_rows(in, 0, channel), in->height, in->width, in->type);
    for (int value = 0; value < values; value++)
        if (tallies[value] > 0)
            add_samples(counts, sorter, value, tallies[value]);
}

static void count_floats(double *counts, Sorter sorter, const Tile *in, int channel) {
    for (int y = 0; y < in->height; y++) {
        const float *samples = tile_rows(in, 0, channel)[y];
        for (int x = 0; x < in->width; x++)
            add_samples(counts, &sorter, samples[x], 1);
    }
}

static void sum_up(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    Bins bins = ((const Histogram *)node->params)->bins;
    Tally *part = node_extend(node, out->held, tally_size(node));
    if (!part)
        return;
    set_ends(part, bins, node->input_count > 1 ? *in[1].rows : NULL);
    double *edges = scratch;
    for (int bin = 0; bin <= bins.count; bin++)
        edges[bin] = edge_of(part, bins.count, bin);
    Sorter sorter = {bins, edges, bins.count / (part->high - part->low)};
    for (int channel = 0; channel < in->channels; channel++) {
        double *counts = part->counts + (size_t)channel * bins.count;
        if (in->type == SAMPLE_F32)
            count_floats(counts, sorter, in, channel);
        else
            count_whole_numbers(counts, &sorter, in, channel, (uint32_t *)(edges + bins.count + 1));
    }
}

static void merge(const Node *node, int page, Range rows, const Buffer *held) {
    int count = ((const Histogram *)node->params)->bins.count, channels = node->inputs->node->shape.channels;
    const Tally *part = held->data;
    Buffer *buffer = table_total(node, page);
    Tally *total = buffer->size ? buffer->data : node_extend(node, buffer, tally_size(node));
    if (!total)
        return;
    for (size_t i = 0; i < (size_t)channels * count; i++)
        total->counts[i] += part->counts[i];
    if (!table_is_due(node, page, rows))
        return;
    for (int channel = 0; channel < channels; channel++)
        for (int bin = 0; bin < count; bin++)
            table_add_row(node, page,
                          (double[]){channel, edge_of(part, count, bin), edge_of(part, count, bin + 1),
                                     total->counts[(size_t)channel * count + bin]});
    buffer->size = 0;
}

void table_of_bins(Graph *graph, Tabulation how, Node *node, Bins bins) {
    static const char *const columns[] = {"channel", "low", "high", "count", NULL};
    Histogram *histogram = graph_copy(graph, &(Histogram){{how}, bins}, sizeof *histogram);
    bool needs_range = isnan(bins.low) || isnan(bins.high);
    Input inputs[2];
    if (needs_range) {
        inputs[1] = input_of(statistics_range(graph, node, 0, how.is_3d, false), SAMPLE_F32);
        inputs[1].reach[AXIS_X] = reach_all(2);
        inputs[1].reach[AXIS_Y] = reach_all(1);
        if (how.is_3d)
            inputs[1].reach[AXIS_Z] = reach_all(1);
        node = graph_second_pass(graph, node);
    }
    bool tallies_words = node->shape.type == SAMPLE_U16 &&
                         (int64_t)node->shape.width * node->shape.height >= SAMPLES_A_BIN * WORD_VALUES;
    inputs[0] =
        input_of(node, node->shape.type == SAMPLE_U8 || tallies_words ? node->shape.type : SAMPLE_F32);
    Node *sink =
        table_sink(graph, "count in bins", &histogram->sink, columns, sum_up, merge, 1 + needs_range, inputs);
    sink->scratch_size = sorting_scratch;
    sink->block_height = int_max(
        sink->block_height, SAMPLES_A_BIN * (tallies_words ? WORD_VALUES : bins.count) / sink->block_width);
    sink->takes_views = inputs->type != SAMPLE_F32;
}
