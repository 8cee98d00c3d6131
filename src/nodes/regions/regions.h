/* Connected regions, distances and floods, on images of one channel. Labels are floats. */
#pragma once

#include "nodes/footprint.h"

enum { MAX_LABEL = 1 << 24 }; /* up to which floats hold every whole number */

#define NOT_LABELS                                                                                           \
    "labels are whole numbers from 0 to 16,777,216, not %g; make them with `label`, and resize them with "   \
    "`nearest`"
#define TOO_MANY_LABELS "there are more regions than the limit of 16,777,216"

static inline bool is_label(float value) {
    return value >= 0 && value <= MAX_LABEL && value == (float)(int)value;
}

typedef struct {
    bool is_3d, has_diagonals;
} Connectivity;

typedef struct {
    Connectivity connectivity;
    double least_area, most_area;
    bool drops_border;
    bool only_marks; /* every region that stays is 1 */
} Labelling;

/* 8 bits: 1 where `node` is 0, or with `zeros` false where it is neither 0 nor NaN. */
Node *region_mask(Graph *graph, Node *node, bool zeros);
/* Numbers the regions of equal value, other than 0 and NaN, in reading order. */
Node *region_labels(Graph *graph, Node *node, Labelling labelling);
/* `node` has 8 bits. 1 in those regions of each page, other than 0 and with diagonals, where some sample is
 * `seed`. */
Node *region_seeded(Graph *graph, Node *node, int seed);
/* `mask` is from region_mask(). 8 bits: 1 on the lines that it thins to. */
Node *region_skeleton(Graph *graph, Node *mask);

/* To the nearest 0; within each page if the spacing along z is 0. */
Node *region_distance(Graph *graph, Node *node, const double spacing[AXIS_COUNT]);

typedef struct {
    Connectivity connectivity;
    Input seeds;
    bool numbers_seeds; /* each seed that is not NaN takes the next label */
    const Input *mask;  /* may be NULL */
} Flood;

/* Pixels of `relief` that are NaN count as outside the mask. */
Node *region_watershed(Graph *graph, Node *relief, Flood flood);

/* The sample at each peak, and NaN elsewhere. With `classes`, which may be NULL, only cells of the same class
 * compete. */
Node *region_peaks(Graph *graph, Node *node, Node *classes, const Kernel *window, double floor);

/* Fails if the pixels of a page or volume cannot be indexed by 31 bits. */
void region_check_count(Graph *graph, double pixels);
