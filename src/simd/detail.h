/* Loops that smooth by likeness, and that equalise locally. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/image.h"
#include "simd/level.h"

/* A weight is 2 to the power of minus `falloff` times a sum of squared differences. */
typedef struct {
    float falloff;
    bool is_tame;   /* no difference is so large that a weight of 2^-100 would matter */
    bool skips_nan; /* NaN takes no part, instead of spreading */
} Likeness;

/* A row of each of `planes` planes, `plane` apart in their table, and the row that it is compared with. */
typedef struct {
    void *const *own, *const *other;
    int plane, planes, own_column, other_column;
    int width, height; /* of the patch */
    Likeness likeness;
    float power;    /* of 2, that every weight is multiplied by */
    float *squares; /* scratch for a row */
    /* When NaN is skipped, `squares` and each row of sums have counts of the pairs of numbers this far on. */
    size_t counts_at;
} PatchRow;

typedef struct {
    const float *samples, *weights;
} WeightedRow;

enum { TONE_BINS = 256, TONE_TALLIES = 8 /* so that equal neighbours need not wait for each other */ };

typedef struct {
    /* The weight of each pixel against the other. */
    void (*weigh_pixels)(float *out, const PatchRow *row, int count);
    /* Non-local means. Sums a row of squared differences over the patch's width into ring[0]. Then, unless
     * `out` is NULL, gives the weight for the sum of the patch's height of rows in `ring`. Column x is of the
     * patch that ends there. */
    void (*weigh_patches)(float *out, float *const *ring, const PatchRow *row, int count);
    /* Adds neighbours' differences from the centre, by their weights. With `totals`, adds those too. */
    void (*add_neighbours)(float *sums, float *totals, const float *centre, const WeightedRow *neighbours,
                           int neighbour_count, bool skips_nan, int count);
    void (*end_means)(float *out, const float *centre, const float *sums, const float *totals, int count);

    /* Adds exactly `count` samples from `first` on, times `scale`, to the nearest bins of TONE_TALLIES sets.
     * NaN is left out. */
    void (*count_tones)(uint32_t *bins, const void *in, int first, int count, float scale, SampleType type);
    /* Adds exactly `count` samples to bins (sample - start) * scale, rounded down and at most `last`. None is
     * below `start`, and those that are not finite are left out. */
    void (*count_fractions)(uint32_t *bins, const float *in, int count, double start, double scale, int last);
    /* from + (to - from) * share */
    void (*blend)(float *out, const float *from, const float *to, float share, int count);
    /* `curves` has a pair for each bin: its value, and its rise across the tile, of which sample x lies at
     * `shares[x]`. Writes exactly `count` samples from `first` on. */
    void (*map_tones)(float *out, const void *in, int first, int count, const float *curves, float scale,
                      const float *shares, SampleType type);
} DetailLoops;

SIMD_FAMILY(DetailLoops, detail_loops)
