/* For percentiles, strips also count their samples in bins. A whole number has a bin of its own. A float's
 * bin is the upper half of its key, so floats are kept too, to be selected among those of one bin at the end.
 */
#include <math.h>
#include <string.h>

#include "base/samples.h"
#include "nodes/histogram.h"
#include "nodes/pointwise.h"
#include "nodes/rank/rank.h"
#include "nodes/tables/select.h"
#include "nodes/tables/tables.h"
#include "simd/summaries.h"

enum { PLAIN_COLUMNS = 7, HALF_KEY_BITS = 16 };

/* A total's buffers: a Tally for each channel; each strip's keys, as Runs; and room to select in. */
enum { TALLIES, RUNS, CANDIDATES };

typedef struct {
    TableSink sink;
    Percentiles percentiles;
    SampleType type;
    size_t bin_count; /* 0 without percentiles */
} Stats;

/* A strip holds one for each channel, and then for floats a Run for each channel. */
typedef struct {
    Moments moments;
    uint64_t bins[];
} Tally;

typedef struct {
    uint32_t channel, count;
    uint32_t keys[];
} Run;

static size_t tally_size(const Stats *stats) {
    return sizeof(Tally) + stats->bin_count * sizeof(uint64_t);
}

static Tally *tally_in(const Stats *stats, const Buffer *buffer, int channel) {
    return (Tally *)((char *)buffer->data + channel * tally_size(stats));
}

static bool start_tallies(const Node *node, Buffer *buffer) {
    int channels = node->inputs->node->shape.channels;
    if (!node_extend(node, buffer, channels * tally_size(node->params)))
        return false;
    for (int channel = 0; channel < channels; channel++)
        tally_in(node->params, buffer, channel)->moments = NO_MOMENTS;
    return true;
}

static const float *mask_row(const Node *node, const Tile *in, int row) {
    return node->input_count > 1 ? in[1].rows[row % tile_row_count(&in[1])] : NULL;
}

static size_t counting_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return histogram_counting_bytes(node->inputs->type);
}

static void count_whole_numbers(uint64_t *bins, const Tile *in, int channel, uint32_t *counts) {
    int values = histogram_count_values(counts, tile_rows(in, 0, channel), in->height, in->width, in->type);
    for (int value = 0; value < values; value++)
        bins[value] += counts[value];
}

static void count_floats(const Node *node, const Tile *in, int channel, Buffer *held) {
    const Stats *stats = node->params;
    Run *run = NULL;
    if (stats->type == SAMPLE_F32) {
        size_t count = (size_t)tally_in(stats, held, channel)->moments.count;
        if (!(run = node_extend(node, held, sizeof *run + count * sizeof *run->keys)))
            return;
        *run = (Run){(uint32_t)channel, (uint32_t)count};
    }
    uint64_t *bins = tally_in(stats, held, channel)->bins;
    uint32_t *key = run ? run->keys : NULL;
    int lowest = sample_lowest(stats->type);
    for (int row = channel * in->height; row < (channel + 1) * in->height; row++) {
        const float *samples = in->rows[row], *mask = mask_row(node, in, row);
        for (int x = 0, width = in->width; x < width; x++) {
            if (isnan(samples[x]) || (mask && !(fabsf(mask[x]) > 0)))
                continue;
            if (key) {
                *key = float_order(samples[x]);
                bins[*key++ >> HALF_KEY_BITS]++;
            } else {
                bins[(int)samples[x] - lowest]++;
            }
        }
    }
}

static void sum_up(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Stats *stats = node->params;
    if (!start_tallies(node, out->held))
        return;
    const SummaryLoops *loops = summary_loops();
    for (int row = 0; row < tile_row_count(in); row++) {
        Moments own = in->type == SAMPLE_F32
                          ? loops->moments(in->rows[row], mask_row(node, in, row), in->width)
                          : loops->whole_moments(in->rows[row], in->width, in->type);
        moments_add(&tally_in(stats, out->held, row / in->height)->moments, own);
    }
    for (int channel = 0; stats->bin_count > 0 && channel < in->channels; channel++) {
        if (in->type == SAMPLE_F32)
            count_floats(node, in, channel, out->held);
        else
            count_whole_numbers(tally_in(stats, out->held, channel)->bins, in, channel, scratch);
    }
}

/* The float at `rank` among the `count` of a channel that lie in `bin`. */
static double select_in_bin(const Node *node, Buffer *total, uint32_t channel, uint32_t bin, size_t count,
                            size_t rank) {
    total[CANDIDATES].size = 0;
    uint32_t *keys = node_extend(node, &total[CANDIDATES], (count + 1) * sizeof *keys), *next = keys;
    for (size_t at = 0; keys && at < total[RUNS].size;) {
        const Run *run = (const Run *)((const char *)total[RUNS].data + at);
        for (uint32_t i = 0; run->channel == channel && i < run->count; i++) {
            *next = run->keys[i];
            next += run->keys[i] >> HALF_KEY_BITS == bin;
        }
        at += sizeof *run + run->count * sizeof *run->keys;
    }
    return keys ? float_of_order(select_key(keys, count, rank)) : NAN;
}

static double percentile(const Node *node, Buffer *total, int channel, double percent) {
    const Stats *stats = node->params;
    const Tally *tally = tally_in(stats, &total[TALLIES], channel);
    double count = tally->moments.count;
    if (count == 0)
        return NAN;
    uint64_t rank = (uint64_t)fmin(count * rank_share(percent), count - 1);
    uint32_t bin = histogram_find_bin(tally->bins, &rank);
    if (stats->type == SAMPLE_F32)
        return select_in_bin(node, total, (uint32_t)channel, bin, tally->bins[bin], rank);
    return (int)bin + sample_lowest(stats->type);
}

static void list_channel(const Node *node, int page, Buffer *total, int channel) {
    const Stats *stats = node->params;
    Moments all = tally_in(stats, &total[TALLIES], channel)->moments;
    double cells[MAX_COLUMNS] = {channel,
                                 all.count,
                                 if_any(all, all.least),
                                 if_any(all, all.greatest),
                                 all.sum / all.count,
                                 sqrt(all.spread / all.count),
                                 if_any(all, all.sum)};
    for (int i = 0; i < stats->percentiles.count; i++)
        cells[PLAIN_COLUMNS + i] = percentile(node, total, channel, stats->percentiles.percents[i]);
    table_add_row(node, page, cells);
}

static void merge(const Node *node, int page, Range rows, const Buffer *held) {
    const Stats *stats = node->params;
    Buffer *total = table_total(node, page);
    int channels = node->inputs->node->shape.channels;
    if (total[TALLIES].size == 0 && !start_tallies(node, &total[TALLIES]))
        return;
    for (int channel = 0; channel < channels; channel++) {
        Tally *all = tally_in(stats, &total[TALLIES], channel);
        const Tally *part = tally_in(stats, held, channel);
        moments_add(&all->moments, part->moments);
        for (size_t bin = 0; bin < stats->bin_count; bin++)
            all->bins[bin] += part->bins[bin];
    }
    size_t runs_size = held->size - total[TALLIES].size;
    void *runs = runs_size > 0 ? node_extend(node, &total[RUNS], runs_size) : NULL;
    if (runs)
        memcpy(runs, tally_in(stats, held, channels), runs_size);
    if (!table_is_due(node, page, rows) || node->graph->has_fault)
        return;
    for (int channel = 0; channel < channels; channel++)
        list_channel(node, page, total, channel);
    total[TALLIES].size = total[RUNS].size = 0;
}

void table_of_stats(Graph *graph, Tabulation how, Node *node, const Input *mask, Percentiles percentiles) {
    const char *columns[MAX_COLUMNS] = {"channel", "count", "min", "max", "mean", "std", "sum"};
    for (int i = 0; i < percentiles.count; i++)
        columns[PLAIN_COLUMNS + i] = percentiles.columns[i];
    Stats *stats = graph_copy(graph, &(Stats){{how}, percentiles, node->shape.type}, sizeof *stats);
    if (percentiles.count > 0)
        stats->bin_count = stats->type == SAMPLE_U8 ? UINT8_MAX + 1 : 1 << HALF_KEY_BITS;
    bool stays_whole = is_unsigned(node) && !mask;
    Input inputs[] = {input_of(node, stays_whole ? stats->type : SAMPLE_F32), mask ? *mask : (Input){0}};
    Node *sink = table_sink(graph, "sum up", &stats->sink, columns, sum_up, merge, mask ? 2 : 1, inputs);
    sink->takes_views = stays_whole;
    sink->scratch_size = stays_whole && stats->bin_count > 0 ? counting_scratch : NULL;
    /* A strip must be worth clearing and adding up its bins for. */
    sink->block_height = int_max(sink->block_height, 8 * (int)stats->bin_count / sink->block_width);
    if (stats->bin_count > 0 && stats->type == SAMPLE_F32)
        graph_check_memory(graph, table_sample_bytes(how, node->shape));
}
