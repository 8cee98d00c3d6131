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
