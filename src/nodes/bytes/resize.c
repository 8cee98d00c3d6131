/* Resampling of packed RGB, or of gray. A few output rows at a time are summed down the columns, and then
 * along the rows.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/bytes/passes.h"
#include "nodes/bytes/sums.h"
#include "nodes/costs.h"
#include "nodes/linear/resample.h"
#include "simd/bytes.h"

/* With more bits or more gain, a sum along a row could overflow 32 bits. */
enum { MOST_BITS = 16 };
enum { MOST_PAIRS = 32 }; /* of taps; far more than the tolerance allows */
static const double most_gain = 1.6;

typedef struct {
    ByteSum sum; /* first, so that build() can find the rest */
    const Node *last;
    ResizePasses passes;
    ByteTaps down, along;
    GrayTaps gray; /* `along` again, for one channel */
} Resize;

/* Of all the outputs along one axis. */
typedef struct {
    double error, gain; /* the greatest, for samples from 0 to 1 */
} Worst;

static int count_at(const Resampling *table, int i) {
    return table->last[i] - table->first[i] + 1;
}

static ByteTaps size_taps(const Resampling *table, int length) {
    ByteTaps taps = {table->first, .bits = MOST_BITS};
    float largest = 0;
    for (int i = 0; i < length; i++) {
        taps.pairs = int_max(taps.pairs, ceil_div(count_at(table, i), 2));
        const float *weights = table->weights + (size_t)i * table->pitch;
        for (int k = 0; k < count_at(table, i); k++)
            if (fabsf(weights[k]) > largest)
                largest = fabsf(weights[k]);
    }
    while (taps.bits > 0 && ldexp(largest, taps.bits) >= INT16_MAX - 1)
        taps.bits--;
    return taps;
}

/* Each weight goes to the nearest whole number. Then those that were nearest to going the other way do so,
 * until the sum is 1 again. Returns the sum of the excesses, in the same unit. */
static double round_weights(int16_t *rounded, const float *weights, int count, int bits) {
    float one = (float)(1 << bits), lacks[2 * MOST_PAIRS] = {0};
    long missing = 1L << bits;
    for (int k = 0; k < count; k++) {
        rounded[k] = (int16_t)lrintf(weights[k] * one);
        lacks[k] = weights[k] * one - (float)rounded[k];
        missing -= rounded[k];
    }
    if (labs(missing) > count)
        return INFINITY;
    for (int step = missing > 0 ? 1 : -1; missing != 0; missing -= step) {
        int best = 0;
        float most = -INFINITY;
        for (int k = 0; k < count; k++) {
            float lack = (float)step * lacks[k];
            best = lack > most ? k : best;
            most = lack > most ? lack : most;
        }
        rounded[best] = (int16_t)(rounded[best] + step);
        lacks[best] -= (float)step;
    }
    double excess = 0;
    for (int k = 0; k < count; k++)
        excess += (fabsf(lacks[k]) - lacks[k]) / 2;
    return excess;
}

static Worst round_taps(Graph *graph, ByteTaps *taps, const Node *pass, Axis axis) {
    const Resampling *table = pass->params;
    int length = shape_length(pass->shape, axis);
    *taps = size_taps(table, length);
    if (taps->pairs > MOST_PAIRS || taps->bits <= RESAMPLED_BITS)
        return (Worst){INFINITY};
    int16_t *rounded = graph_alloc(graph, (size_t)length * taps->pairs, sizeof *taps->weights);
    taps->weights = (const void *)rounded;
    Worst worst = {0};
    for (int i = 0; i < length; i++, rounded += 2 * (ptrdiff_t)taps->pairs) {
        const float *weights = table->weights + (size_t)i * table->pitch;
        double gain = 0, excess = round_weights(rounded, weights, count_at(table, i), taps->bits);
        for (int k = 0; k < count_at(table, i); k++)
            gain += fabsf(weights[k]);
        worst.error = fmax(worst.error, excess / (1 << taps->bits));
        worst.gain = fmax(worst.gain, gain);
    }
    return worst;
}

static bool suits_gray_loop(const ByteTaps *along, int length) {
    for (int i = 0; i < length; i++)
        if (along->first[int_min(i + GRAY_NEIGHBOURS, length) - 1] - along->first[i] > GRAY_SPREAD)
            return false;
    return true;
}

static GrayTaps gray_taps(Graph *graph, const ByteTaps *along, int length) {
    ptrdiff_t pitch = length + SPARE_GRAY_OUTPUTS;
    const int *first = resample_padded_firsts(graph, along->first, length, pitch);
    int16_t(*weights)[2] = graph_alloc(graph, (size_t)pitch * along->pairs, sizeof *weights);
    for (ptrdiff_t i = 0; i < length; i++)
        for (int k = 0; k < along->pairs; k++)
            memcpy(weights[k * pitch + i], along->weights[i * along->pairs + k], sizeof *weights);
    return (GrayTaps){{first, (const void *)weights, along->pairs, along->bits}, pitch};
}

/* Numbers in a row of sums for that many outputs. It has room for the taps of no weight. */
static size_t sums_pitch(const Resize *resize, int inputs) {
    return size_round_up(resize->last->shape.channels * ((size_t)inputs + 2 * (size_t)resize->along.pairs) +
                             ROW_BLOCK,
                         ROW_BLOCK);
}

static size_t resize_scratch(const Node *node, int width, int height) {
    (void)height;
    const Resize *resize = node->params;
    int inputs = resample_widest_read(resize->passes.along, width);
    return RESAMPLED_ROWS * sums_pitch(resize, inputs) * sizeof(int16_t);
}

static void compute_resize(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Resize *resize = node->params;
    const Resampling *down = resize->passes.down->params;
    const ByteLoops *loops = byte_loops();
    ptrdiff_t pitch = (ptrdiff_t)sums_pitch(resize, in->width);
    int channels = resize->last->shape.channels;
    int16_t *sums = scratch;
    for (int top = 0; top < out->height; top += RESAMPLED_ROWS) {
        /* In a short last block, the spare rows repeat the last one. */
        void *rows[RESAMPLED_ROWS];
        for (int i = 0; i < RESAMPLED_ROWS; i++) {
            int y = int_min(top + i, out->height - 1), index = out->y + y;
            rows[i] = out->rows[y];
            loops->resample_down(sums + i * pitch, channels * in->width,
                                 in->rows + down->first[index] - in->y, count_at(down, index), &resize->down,
                                 index);
        }
        if (channels == 1)
            loops->resample_gray(rows, out->width, sums, pitch, in->x, &resize->gray, out->x);
        else
            loops->resample_along(rows, out->width, sums, pitch, in->x, &resize->along, out->x);
    }
}

static Node *build_resize(Graph *graph, const ByteSum *sum, Node *bytes) {
    const Resize *resize = (const Resize *)sum;
    Input input = resize_window(&resize->passes, bytes);
    Node *node = graph_node(graph, "resample in whole numbers", shape_in_bytes(resize->last->shape, bytes),
                            compute_resize, (void *)resize, 1, &input);
    float widening = (float)bytes->shape.width / (float)node->shape.width;
    node->scratch_size = resize_scratch;
    node->rows_at_once = RESAMPLED_ROWS;
    node->takes_views = true;
    node->cost = COST_OF_A_RESAMPLED_PAIR * (float)resize->last->shape.channels *
                 (widening * (float)resize->down.pairs + (float)resize->along.pairs);
    return node;
}

const ByteSum *byte_resize_of(Graph *graph, const Node *last) {
    Resize resize = {.last = last};
    bool is_gray = last->shape.channels == 1;
    if (!(is_gray || last->shape.channels == 3) || !find_resize_passes(last, &resize.passes) ||
        resize.passes.input->shape.type != SAMPLE_U8)
        return NULL;
    Worst down = round_taps(graph, &resize.down, resize.passes.down, AXIS_Y);
    Worst along = round_taps(graph, &resize.along, resize.passes.along, AXIS_X);
    /* The first pass's error goes through the second, whose samples span the first's gain. */
    double error = (UINT8_MAX * down.error + ldexp(0.5, -RESAMPLED_BITS)) * along.gain +
                   UINT8_MAX * down.gain * along.error;
    if (!(error <= byte_tolerance) || down.gain > most_gain || along.gain > most_gain)
        return NULL;
    if (is_gray && !suits_gray_loop(&resize.along, last->shape.width))
        return NULL;
    if (is_gray)
        resize.gray = gray_taps(graph, &resize.along, last->shape.width);
    resize.sum = (ByteSum){resize.passes.input, !is_gray, resize.passes.overshoots, build_resize};
    return graph_copy(graph, &resize, sizeof resize);
}
