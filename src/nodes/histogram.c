#include "nodes/histogram.h"

#include <math.h>

#include "base/samples.h"
#include "nodes/ledger.h"
#include "simd/detail.h"

enum { BIN_BITS = 16, BINS = 1 << BIN_BITS, ENDS = 2 };
/* A strip is worth clearing and adding up its bins for. */
enum { SAMPLES_A_BIN = 16 };

/* A whole number has a bin of its own. A float's is by its place in the range, or by either half of its key.
 */
typedef enum { BY_VALUE, BY_PLACE, BY_UPPER_HALF, BY_LOWER_HALF } Binning;

typedef struct {
    Binning binning;
    SampleType type;
    int bins; /* of one histogram */
    double tails, if_flat;
} Counting;

/* The ledger. Lower halves have a histogram for each end, after the first one. */
typedef struct {
    uint64_t ranks[ENDS]; /* within `upper` */
    uint32_t upper[ENDS];
    bool is_empty;
    uint64_t counts[];
} Tally;

static int lowest_value(SampleType type) {
    return type == SAMPLE_S16 ? INT16_MIN : 0;
}

static size_t bins_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return (size_t)((const Counting *)node->params)->bins * TONE_TALLIES * sizeof(uint32_t);
}

static void count_floats(uint32_t *bins, const float *values, int width, Binning binning, const Tile *in) {
    const Tally *tally = ledger_memory(in);
    const float *range = binning == BY_PLACE ? *in[LEDGER_INPUTS + 1].rows : (float[]){0, 1};
    double scale = (BINS - 1) / ((double)range[RANGE_HIGH] - range[RANGE_LOW]),
           first_edge = range[RANGE_LOW] - 0.5 / scale;
    for (int x = 0; x < width && range[RANGE_LOW] < range[RANGE_HIGH]; x++) {
        uint32_t key = float_order(values[x]);
        if (!isfinite(values[x]))
            continue;
        if (binning != BY_LOWER_HALF)
            bins[binning == BY_PLACE ? (uint32_t)((values[x] - first_edge) * scale) : key >> BIN_BITS]++;
        for (int end = 0; binning == BY_LOWER_HALF && end < ENDS; end++)
            if (key >> BIN_BITS == tally->upper[end])
                bins[end * BINS + key % BINS]++;
    }
}

static void run_counting(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)out;
    const Counting *counting = node->params;
    const Tile *image = &in[LEDGER_INPUTS];
    bool is_lower = counting->binning == BY_LOWER_HALF;
    int used = counting->bins * (image->type == SAMPLE_U8 ? TONE_TALLIES : is_lower ? ENDS : 1);
    uint32_t *bins = memset(scratch, 0, used * sizeof *bins);
    uint16_t offset = (uint16_t)lowest_value(image->type);
    for (int i = 0, width = image->width; i < tile_row_count(image); i++) {
        const uint16_t *words = image->rows[i];
        if (image->type == SAMPLE_F32)
            count_floats(bins, image->rows[i], width, counting->binning, in);
        else if (image->type == SAMPLE_U8)
            detail_loops()->count_tones(bins, image->rows[i], 0, width, 1, SAMPLE_U8);
        else
            for (int x = 0; x < width; x++)
                bins[words[x] ^ offset]++;
    }
    uint64_t *counts = ((Tally *)ledger_memory(in))->counts;
    for (int i = 0; i < used; i++)
        if (bins[i])
            __atomic_fetch_add(&counts[is_lower ? BINS + i : i % counting->bins], bins[i], __ATOMIC_RELAXED);
}

static void count(Ledger *ledger, Node *node, Node *range, Binning binning) {
    Counting *counting = graph_copy(ledger->graph, ledger->params, sizeof *counting);
    counting->binning = binning;
    Input inputs[] = {input_of(node, node->shape.type), range ? ledger_all_of(ledger, range) : (Input){0}};
    Node *pass = ledger_fill(ledger, "histogram", run_counting, range ? 2 : 1, inputs);
    pass->params = counting;
    pass->scratch_size = bins_scratch;
    pass->block_height = int_max(pass->block_height,
                                 SAMPLES_A_BIN * counting->bins / pass->block_width / node->shape.channels);
}

static Ledger open_tally(Graph *graph, const Node *node, Counting counting, int histograms, bool all_slices) {
    counting.type = node->shape.type;
    counting.bins = counting.type == SAMPLE_U8 ? TONE_BINS : BINS;
    return ledger_open(graph, node->shape, all_slices,
                       sizeof(Tally) + (size_t)histograms * counting.bins * sizeof(uint64_t), true,
                       graph_copy(graph, &counting, sizeof counting));
}

/* The bin that holds the sample at `rank`, which becomes its rank within that bin. */
static uint32_t find_bin(const uint64_t *counts, uint64_t *rank) {
    uint32_t bin = 0;
    for (; *rank >= counts[bin]; bin++)
        *rank -= counts[bin];
    return bin;
}

static void run_finding_ends(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)out, (void)scratch;
    const Counting *counting = node->params;
    Tally *tally = ledger_memory(in);
    uint64_t total = 0;
    for (int bin = 0; bin < counting->bins; bin++)
        total += tally->counts[bin];
    tally->is_empty = total == 0;
    /* The nudge keeps 29% of 100 from falling to 28. */
    uint64_t left_out = (uint64_t)fmin((double)total * counting->tails + 1e-9, (double)(total - 1) / 2);
    for (int end = 0; end < ENDS && !tally->is_empty; end++) {
        tally->ranks[end] = end == RANGE_LOW ? left_out : total - 1 - left_out;
        tally->upper[end] = find_bin(tally->counts, &tally->ranks[end]);
    }
}

static void run_range(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    SampleType type = ((const Counting *)node->params)->type;
    const Tally *tally = ledger_memory(in);
    float *range = out->rows[0];
    for (size_t end = 0; end < ENDS; end++) {
        uint64_t rank = tally->ranks[end];
        range[end] = tally->is_empty      ? (end == RANGE_LOW ? INFINITY : -INFINITY)
                     : type != SAMPLE_F32 ? (float)((int)tally->upper[end] + lowest_value(type))
                                          : float_of_order(tally->upper[end] << BIN_BITS |
                                                           find_bin(tally->counts + (1 + end) * BINS, &rank));
    }
}

Node *histogram_range(Graph *graph, Node *node, double tails, bool all_slices) {
    bool is_float = node->shape.type == SAMPLE_F32;
    Ledger ledger = open_tally(graph, node, (Counting){.tails = tails}, is_float ? 1 + ENDS : 1, all_slices);
    count(&ledger, node, NULL, is_float ? BY_UPPER_HALF : BY_VALUE);
    ledger_revise(&ledger, "range without tails", run_finding_ends, 1);
    if (is_float)
        count(&ledger, node, NULL, BY_LOWER_HALF);
    return ledger_values(&ledger, "range without tails", run_range, ENDS, NULL);
}

/* Midway between the two occupied bins that the best split falls between; below 0 without two. */
static double best_split(const uint64_t *counts, int bins) {
    double total = 0, sum = 0, below = 0, sum_below = 0, best = -1, split = -1;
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
    (void)scratch;
    const Counting *counting = node->params;
    const float *range = counting->type == SAMPLE_F32 ? *in[LEDGER_INPUTS].rows : NULL;
    double split = best_split(((const Tally *)ledger_memory(in))->counts, counting->bins);
    float *level = out->rows[0];
    if (split < 0) {
        *level = (float)counting->if_flat;
        return;
    }
    split = range ? range[RANGE_LOW] + split * ((double)range[RANGE_HIGH] - range[RANGE_LOW]) / (BINS - 1)
                  : split + lowest_value(counting->type);
    /* Rounding up could put the level on the upper class's first value. */
    *level = (float)split > split ? nextafterf((float)split, -INFINITY) : (float)split;
}

Node *histogram_otsu(Graph *graph, Node *node, Node *range, double if_flat, bool all_slices) {
    Ledger ledger = open_tally(graph, node, (Counting){.if_flat = if_flat}, 1, all_slices);
    count(&ledger, node, range, range ? BY_PLACE : BY_VALUE);
    return ledger_values(&ledger, "Otsu's level", run_otsu, 1, range);
}
