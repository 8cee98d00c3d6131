/* From floats to the samples that a file stores, counting what that loses. */
#pragma once

#include <stdatomic.h>

#include "engine/graph.h"

/* Complete once the plan has run. Alpha counts only towards `clipped`. */
typedef struct {
    _Atomic uint64_t clipped;
    _Atomic uint64_t collisions;         /* samples that are present, but are stored as the no-data value */
    atomic_bool saw_signal, kept_signal; /* a sample other than 0, before and after */
} NarrowingCounts;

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

Node *narrow_counting(Graph *graph, Node *node, const Narrowing *narrowing);
/* Rounds and clips to an integer type. */
Node *narrow_plainly(Graph *graph, Node *node, SampleType type);
/* Scales as `narrowing` says, and puts `value` for NaN; the result is still floats. */
Node *narrow_nan_to(Graph *graph, Node *node, const Narrowing *narrowing, float value);
/* `node` unchanged, but the run fails at a label over `most`. */
Node *narrow_labels(Graph *graph, Node *node, double most);
