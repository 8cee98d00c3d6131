/* Weighted sums along one axis, with weights of its own for each output. */
#pragma once

#include "nodes/footprint.h"
#include "simd/convolve.h"

typedef struct {
    int length, pitch;
    int *first, *last;
    float *weights;
} AxisWeights;

/* Zeroed, for `length` outputs of at most `pitch` taps each. */
AxisWeights axis_weights_new(Graph *graph, int length, int pitch);
/* Stores output i's `count` weights, scaled to sum 1. */
void axis_weights_set(const AxisWeights *table, int i, int first, const double *weights, int count);
/* The transposed map, onto `inputs` samples. */
AxisWeights axis_weights_transposed(Graph *graph, const AxisWeights *table, int inputs);

/* In Node.cost's units, for each output. */
double resample_cost(const AxisWeights *table, Axis axis, int inputs, SampleType type);
/* The most inputs that `width` neighbouring outputs of a resampling along x read. */
int resample_widest_read(const Node *across, int width);
/* A copy of `first` with its last entry repeated up to `padded`, for loops that read whole vectors of it. */
const int *resample_padded_firsts(Graph *graph, const int *first, int length, ptrdiff_t padded);
/* A NODE_RESAMPLE, whose parameters are a Resampling. */
Node *resample(Graph *graph, Node *node, Axis axis, const AxisWeights *table, Edge edge);

enum { MOST_ROWS_MADE = 2 };
/* Of a pass down the columns: makes output `index` of one channel, and the next too if that is quicker and
 * more than one is `wanted`. Returns how many. */
int resample_next_rows(const Resampling *table, const Tile *in, int channel, void *const *out, int index,
                       int wanted);
