/* Rank filters for large windows: what a window holds is kept up to date as it slides over a block. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "simd/level.h"

enum { BYTE_BINS = 256, FEWEST_BYTE_BINS = 64, BUCKETS = 64, SCANNED_AT_ONCE = 64 };

/* A box over rows of bytes. */
typedef struct {
    void *const *rows;    /* from the block's first input row on */
    ptrdiff_t slice_step; /* in `rows` */
    int left;             /* the block's first input column */
    int size[3], rank;
    int width, height; /* of the block's output */
    void *histograms;  /* aligned; for each input column, a counter a bin */
} BoxSlide;

static inline int counter_size(size_t cells) {
    if (cells <= UINT8_MAX)
        return 1;
    return cells <= UINT16_MAX ? 2 : 4;
}

/* The ordinal of a sample is its index among the sorted samples of its block. A bucket is a range of 2^shift
 * ordinals; there are at most BUCKETS. */
typedef struct {
    int shift;
    const uint16_t *x, *y; /* by ordinal, and padded to a multiple of SCANNED_AT_ONCE */
} Buckets;

/* Cells in a line, as offsets in a plane of ordinals: the first, and the one after the last. */
typedef struct {
    int first, past;
} CellStreak;

/* A window of any shape over a plane of ordinals. */
typedef struct {
    const uint32_t *ordinals;
    int pitch;
    const CellStreak *across, *down; /* each covers the window */
    int across_count, down_count, rank;
    int width, height;
    uint64_t *members; /* a bit an ordinal, all clear */
} ShapeSlide;

enum { FARTHEST_IN_DISK = 1 << 13 }; /* a padding's coordinates, so that no square overflows */

/* A flat window that holds the cells within a distance of its centre. */
typedef struct {
    int radius, squared_distance;
    const int16_t (*where)[2]; /* x and y by ordinal, and padded to a multiple of SCANNED_AT_ONCE */
    int32_t *pivots, *counts;  /* for each output column, with the usual slack */
} Disk;

typedef struct {
    /* Writes exactly the block's outputs, from column `slide->left` on. */
    /* With bins for the values from `lowest` on: FEWEST_BYTE_BINS, twice that, or all. It stops at the first
     * row whose results these do not settle, and returns how many rows it made. */
    int (*box_of_bytes)(void *const *out, const BoxSlide *slide, int lowest, int bins);
    /* The rows hold each sample's bucket. These two write the ordinals of the results, row after row. */
    void (*box_of_ordinals)(uint32_t *out, const BoxSlide *slide, const Buckets *buckets);
    void (*shape_of_ordinals)(uint32_t *out, const ShapeSlide *slide);
    void (*disk_of_ordinals)(uint32_t *out, const ShapeSlide *slide,
                             const Disk *disk); /* needs no `members` */
} SlidingLoops;

SIMD_FAMILY(SlidingLoops, sliding_loops)
