/* Weighted sums along one axis, with weights of its own for each output. */
#pragma once

#include "filters/window.h"
#include "simd/convolve.h"

typedef struct {
    int length, pitch;
    int *first, *last;
    float *weights;
} Table;

/* Zeroed, for `length` outputs of at most `pitch` taps each. */
Table table_new(Graph *graph, int length, int pitch);
/* Stores output i's `count` weights, scaled to sum 1. */
void table_set(const Table *table, int i, int first, const double *weights, int count);
/* The transposed map, onto `inputs` samples. */
Table table_transposed(Graph *graph, const Table *table, int inputs);

/* In Node.cost's units, for each output. */
double resample_cost(const Table *table, Axis axis, int inputs);
Node *resample(Graph *graph, Node *node, Axis axis, const Table *table, Edge edge);
