/* Each strip counts in bins of its own, and then adds them to the ledger's with atomic additions, whose order
 * does not matter.
 *
 * The ends of a range are exact samples even for floats, which have too many values for one histogram. They
 * are found by radix selection on keys that are ordered as the floats are. One pass counts the upper halves
 * of the keys, which gives that of each end. A second counts the lower halves, of only those keys that share
 * it. */
#include "nodes/histogram.h"

#include <assert.h>
#include <math.h>

#include "base/samples.h"
#include "nodes/ledger.h"
#include "simd/detail.h"

enum { BIN_BITS = 16, BINS = 1 << BIN_BITS, ENDS = 2, TRIANGLE_BINS = 256 };
/* A strip is worth clearing and adding up its bins for. */
enum { SAMPLES_A_BIN = 16 };

/* A whole number has a bin of its own. A float's is by how far along the range it lies, or by either half of
 * its key. */
typedef enum { BY_VALUE, BY_FRACTION, BY_UPPER_HALF, BY_LOWER_HALF } Binning;

typedef struct {
    Binning binning;
    SampleType type;
    int bins; /* of one histogram */
    double tails, if_flat;
    LevelMethod method;
} Counting;

/* The ledger. Lower halves have a histogram for each end, after the first one. */
typedef struct {
    uint64_t ranks[ENDS]; /* within `upper` */
    uint32_t upper[ENDS];
    bool is_empty;
    uint64_t counts[];
} Tally;

/* Bytes take turns among several histograms, which are added up afterwards. */
size_t histogram_counting_bytes(SampleType type) {
    return (type == SAMPLE_U8 ? TONE_TALLIES * TONE_BINS : BINS) * sizeof(uint32_t);
}

static void count_bytes(uint32_t *bins, void *const *rows, int count, int width) {
    for (int i = 0; i < count; i++)
        detail_loops()->count_tones(bins, rows[i], 0, width, 1, SAMPLE_U8);
    for (int i = TONE_BINS; i < TONE_TALLIES * TONE_BINS; i++)
        bins[i % TONE_BINS] += bins[i];
}

int histogram_count_values(uint32_t *bins, void *const *rows, int count, int width, SampleType type) {
    memset(bins, 0, histogram_counting_bytes(type));
    if (type == SAMPLE_U8) {
        count_bytes(bins, rows, count, width);
        return TONE_BINS;
    }
    /* Flipping the top bit of a signed sample counts from the lowest value. */
    uint16_t offset = (uint16_t)sample_lowest(type);
    for (int i = 0; i < count; i++) {
        const uint16_t *words = rows[i];
        for (int x = 0; x < width; x++)
            bins[words[x] ^ offset]++;
    }
    return BINS;
}

static int float_bins(const Counting *counting) {
    return counting->bins * (counting->binning == BY_LOWER_HALF ? ENDS : 1);
}

static size_t bins_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    const Counting *counting = node->params;
    if (counting->type != SAMPLE_F32)
        return histogram_counting_bytes(counting->type);
    return float_bins(counting) * sizeof(uint32_t);
}

/* For floats: the first bin's middle, and the width of each. Otsu's many bins have the range's ends in the
 * middles of the first and the last. The triangle's few divide the range. */
typedef struct {
    double first, width;
} Spacing;

static Spacing spacing_of(const Counting *counting, const float *range) {
    double low = range[RANGE_LOW], length = range[RANGE_HIGH] - low;
    if (counting->method == LEVEL_OTSU)
        return (Spacing){low, length / (counting->bins - 1)};
    return (Spacing){low + length / counting->bins / 2, length / counting->bins};
}

static void count_by_fraction(uint32_t *bins, const float *values, int width, const Counting *counting,
                              const float *range) {
    if (!(range[RANGE_LOW] < range[RANGE_HIGH]))
        return;
    Spacing spacing = spacing_of(counting, range);
    detail_loops()->count_fractions(bins, values, width, spacing.first - spacing.width / 2, 1 / spacing.width,
                                    counting->bins - 1);
}

static void count_upper_halves(uint32_t *bins, const float *values, int width) {
    for (int x = 0; x < width; x++)
        if (isfinite(values[x]))
            bins[float_order(values[x]) >> BIN_BITS]++;
}

static void count_lower_halves(uint32_t *bins, const float *values, int width, const Tally *tally) {
    for (int x = 0; x < width; x++) {
        if (!isfinite(values[x]))
            continue;
        uint32_t key = float_order(values[x]);
        for (int end = 0; end < ENDS; end++)
            if (key >> BIN_BITS == tally->upper[end])
                bins[end * BINS + key % BINS]++;
    }
}

static void count_floats(uint32_t *bins, const float *values, int width, const Counting *counting,
                         const Tile *in) {
    if (counting->binning == BY_FRACTION)
        count_by_fraction(bins, values, width, counting, *in[LEDGER_INPUTS + 1].rows);
    else if (counting->binning == BY_UPPER_HALF)
        count_upper_halves(bins, values, width);
    else
        count_lower_halves(bins, values, width, ledger_memory(in));
}

static void compute_counting(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)out;
    const Counting *counting = node->params;
    const Tile *image = &in[LEDGER_INPUTS];
    bool is_lower = counting->binning == BY_LOWER_HALF;
    assert(image->type == counting->type);
    uint32_t *bins = scratch;
    int used = float_bins(counting);
    if (image->type == SAMPLE_F32) {
        memset(bins, 0, used * sizeof *bins);
        for (int i = 0; i < tile_row_count(image); i++)
            count_floats(bins, image->rows[i], image->width, counting, in);
    } else {
        used = histogram_count_values(bins, image->rows, tile_row_count(image), image->width, image->type);
    }
    uint64_t *counts = ((Tally *)ledger_memory(in))->counts;
    for (int i = 0; i < used; i++)
        if (bins[i])
            __atomic_fetch_add(&counts[is_lower ? BINS + i : i], bins[i], __ATOMIC_RELAXED);
}

static void count(Ledger *ledger, Node *node, Node *range, Binning binning) {
    Counting *counting = graph_copy(ledger->graph, ledger->params, sizeof *counting);
    counting->binning = binning;
    Input inputs[] = {input_of(node, node->shape.type), range ? ledger_all_of(ledger, range) : (Input){0}};
    Node *pass = ledger_fill(ledger, "histogram", compute_counting, range ? 2 : 1, inputs);
    pass->params = counting;
    pass->scratch_size = bins_scratch;
    pass->takes_views = node->shape.type != SAMPLE_F32; /* the passes over floats rely on one another */
    pass->block_height = int_max(pass->block_height,
                                 SAMPLES_A_BIN * counting->bins / pass->block_width / node->shape.channels);
}

static Ledger open_tally(Graph *graph, const Node *node, Counting counting, int histograms, bool all_slices) {
    counting.type = node->shape.type;
    counting.bins = counting.type == SAMPLE_U8 ? TONE_BINS : BINS;
    if (counting.type == SAMPLE_F32 && counting.method == LEVEL_TRIANGLE)
        counting.bins = TRIANGLE_BINS;
    return ledger_open(graph, node->shape, all_slices,
                       sizeof(Tally) + (size_t)histograms * counting.bins * sizeof(uint64_t), true,
                       graph_copy(graph, &counting, sizeof counting));
}

uint32_t histogram_find_bin(const uint64_t *counts, uint64_t *rank) {
    uint32_t bin = 0;
    for (; *rank >= counts[bin]; bin++)
        *rank -= counts[bin];
    return bin;
}

static void compute_finding_ends(const Node *node, const Tile *in, const Tile *out, void *scratch) {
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
        tally->upper[end] = histogram_find_bin(tally->counts, &tally->ranks[end]);
    }
}

static float value_at_end(const Tally *tally, size_t end, SampleType type) {
    if (tally->is_empty)
        return end == RANGE_LOW ? INFINITY : -INFINITY;
    if (type != SAMPLE_F32)
        return (float)((int)tally->upper[end] + sample_lowest(type));
    uint64_t rank = tally->ranks[end];
    uint32_t lower = histogram_find_bin(tally->counts + (1 + end) * BINS, &rank);
    assert(lower < BINS);
    return float_of_order(tally->upper[end] << BIN_BITS | lower);
}

static void compute_range(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    float *range = out->rows[0];
    for (size_t end = 0; end < ENDS; end++)
        range[end] = value_at_end(ledger_memory(in), end, ((const Counting *)node->params)->type);
}

Node *histogram_range(Graph *graph, Node *node, double tails, bool all_slices) {
    bool is_float = node->shape.type == SAMPLE_F32;
    Ledger ledger = open_tally(graph, node, (Counting){.tails = tails}, is_float ? 1 + ENDS : 1, all_slices);
    count(&ledger, node, NULL, is_float ? BY_UPPER_HALF : BY_VALUE);
    ledger_revise(&ledger, "range without tails", compute_finding_ends, 1);
    if (is_float)
        count(&ledger, node, NULL, BY_LOWER_HALF);
    return ledger_values(&ledger, "range without tails", compute_range, ENDS, NULL);
}

static void compute_level(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Counting *counting = node->params;
    const float *range = counting->type == SAMPLE_F32 ? *in[LEDGER_INPUTS].rows : NULL;
    double split =
        level_in_histogram(counting->method, ((const Tally *)ledger_memory(in))->counts, counting->bins);
    float *level = out->rows[0];
    if (split < 0) {
        *level = (float)counting->if_flat;
        return;
    }
    if (range)
        split = spacing_of(counting, range).first + split * spacing_of(counting, range).width;
    else
        split += sample_lowest(counting->type);
    /* Rounding up could put the level on the upper class's first value. */
    *level = (float)split > split ? nextafterf((float)split, -INFINITY) : (float)split;
}

Node *histogram_level(Graph *graph, Node *node, Node *range, LevelMethod method, double if_flat,
                      bool all_slices) {
    Ledger ledger = open_tally(graph, node, (Counting){.if_flat = if_flat, .method = method}, 1, all_slices);
    count(&ledger, node, range, range ? BY_FRACTION : BY_VALUE);
    return ledger_values(&ledger, method == LEVEL_OTSU ? "Otsu's level" : "the triangle's level",
                         compute_level, 1, range);
}
