#pragma once

#include <stdbool.h>

#include "base/sizes.h"

/* From `start` up to, not including, `end`. */
typedef struct {
    int start, end;
} Range;

typedef struct {
    Range x, y;
} Region;

typedef struct Shift {
    int x, y;
} Shift;

static inline int range_length(Range range) {
    return range.end - range.start;
}

static inline bool region_is_empty(Region region) {
    return range_length(region.x) <= 0 || range_length(region.y) <= 0;
}

/* Part `index` when `length` is cut into parts of `size`. */
static inline Range range_part(int index, int size, int length) {
    return (Range){index * size, int_min((index + 1) * size, length)};
}

static inline Range range_overlap(Range a, Range b) {
    return (Range){int_max(a.start, b.start), int_min(a.end, b.end)};
}

/* The smallest that holds both. Either may be empty. */
static inline Range range_hull(Range a, Range b) {
    if (range_length(a) <= 0)
        return b;
    if (range_length(b) <= 0)
        return a;
    return (Range){int_min(a.start, b.start), int_max(a.end, b.end)};
}

/* The parts of `size` that a range touches. */
static inline Range range_of_parts(Range range, int size) {
    return (Range){range.start / size, ceil_div(range.end, size)};
}
