/* From floats to the samples that a file stores, counting what that loses. */
#pragma once

#include <stdatomic.h>

#include "engine/graph.h"

/* Complete once the plan has run. Alpha counts only towards `clipped`. */
typedef struct {
    _Atomic uint64_t clipped;
    _Atomic uint64_t negative, not_numbers; /* among the samples of rows that were clipped */
    atomic_bool saw_signal, kept_signal;    /* a sample other than 0, before and after */
} NarrowingCounts;

/* The parameters of NODE_NARROWING and NODE_ROUNDING. */
typedef struct {
    SampleType type;
    float scale;
    float level;   /* if above 0, the result is 255 from there up, and else 0 */
    float highest; /* of a 16-bit result; 0 for the type's own */
    bool excuses;  /* samples from `excused[0]` to `excused[1]` do not count as clipped */
    float excused[2];
    int colours;
    NarrowingCounts *counts;
} Narrowing;

/* For a node that takes the place of a narrowing. `counts` may be NULL. */
void narrow_count_clipped(NarrowingCounts *counts, uint64_t too_large, uint64_t negative);
Node *narrow_counting(Graph *graph, Node *node, const Narrowing *narrowing);
/* Rounds and clips to an integer type. */
Node *narrow_plainly(Graph *graph, Node *node, SampleType type);
/* Scales as `narrowing` says, and puts `marker` for NaN. A number that would be stored as the marker moves to
 * the next one that the type holds. The result is still floats. */
Node *narrow_nan_to(Graph *graph, Node *node, const Narrowing *narrowing, float marker);
/* `node` unchanged, but the run fails at a label over `most`, with `way_out` for advice. */
Node *narrow_labels(Graph *graph, Node *node, double most, const char *way_out);
