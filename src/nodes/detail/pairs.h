/* Means of neighbours that weigh by their likeness to the centre. Two pixels, or the patches around them, are
 * as alike from either end, so one map of weights serves an offset and its opposite. */
#pragma once

#include "nodes/detail/detail.h"

typedef struct {
    int at[AXIS_COUNT];
    float power; /* of 2, by which its distance weakens it */
} PairOffset;

typedef struct {
    const PairOffset *offsets; /* one of each two opposites: see pair_leads() */
    size_t count;
    int radius[AXIS_COUNT], patch[AXIS_COUNT];
    Likeness likeness;
    /* Otherwise single pixels are compared, and one that lacks any channel takes no part. */
    bool compares_patches;
} Pairs;

/* Whether the offset comes after the centre in reading order. */
static inline bool pair_leads(const int at[AXIS_COUNT]) {
    if (at[AXIS_Z] != 0)
        return at[AXIS_Z] > 0;
    return at[AXIS_Y] != 0 ? at[AXIS_Y] > 0 : at[AXIS_X] > 0;
}

typedef struct {
    /* First, for whoever reads the parameters of a NODE_BILATERAL or a NODE_MEANS. */
    union {
        Bilateral bilateral;
        Means means;
    } definition;
    Pairs pairs;
} PairedMean;

/* The caller sets its kind and its cost. */
Node *pairs_node(Graph *graph, const char *name, Shape shape, const Input *input, const PairedMean *mean);
