/* PNG's row filters. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "simd/level.h"

typedef enum { ROW_NONE, ROW_SUB, ROW_UP, ROW_AVERAGE, ROW_PAETH, ROW_FILTER_COUNT } RowFilter;

enum {
    UNFILTER_ROWS = 16, /* are undone together, so fewer take as long */
    PNG_ROW_SLACK = 32,
};

/* A row has `bytes` bytes, and a pixel `step` of them, 1 to 8. `above` is the unfiltered row before, all
 * zeros at the top. Every row may be read PNG_ROW_SLACK bytes past its end. */
typedef struct {
    /* From rows that each start with a valid RowFilter, to packed rows. */
    void (*unfilter)(uint8_t *to, const uint8_t *from, const uint8_t *above, size_t bytes, int step,
                     int rows);
    /* May write PNG_ROW_SLACK bytes past the end. Returns a cost: lower tends to compress better. */
    uint64_t (*filter)(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t bytes, int step,
                       RowFilter filter);
} PngLoops;

SIMD_FAMILY(PngLoops, png_loops)
