/* Loops that sum samples up, in double precision. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "base/image.h"
#include "simd/level.h"

/* Of the samples that are not NaN. Start from NO_MOMENTS. */
typedef struct {
    double count, least, greatest, sum;
    double spread; /* the sum of squared differences from the mean */
} Moments;

#define NO_MOMENTS ((Moments){.least = INFINITY, .greatest = -INFINITY})

typedef enum { DIFFERS_AT_ALL = 1, DIFFERS_BEYOND_LIMIT = 2 } Difference;

typedef struct {
    /* Of exactly `count` samples, where `mask`, which may be NULL, is neither 0 nor NaN. */
    Moments (*moments)(const float *in, const float *mask, int count);
    /* The same without a mask, for unsigned samples. */
    Moments (*whole_moments)(const void *in, int count, SampleType type);
    /* The same without a mask or the spread, for streaks that are often short. */
    Moments (*streak_moments)(const void *in, int start, int end, SampleType type);
    /* Adds up |a - b * numerator / denominator|, for exactly `count` samples: `count` is of those compared,
     * and `spread` sums squares. Sets the Difference bits of `differs`. */
    void (*add_differences)(Moments *total, int32_t *differs, const float *a, const float *b, int count,
                            double numerator, double denominator, float limit);

    /* Across rows, sample by sample. With `skips_nan` false, a NaN spreads. */
    /* `scratch` holds `depth` vectors. */
    void (*median)(float *out, const float *const *rows, int depth, bool skips_nan, int count,
                   float *scratch);
    /* Merges samples into `total`, which is rows of counts, means and spreads. With `parts`, `in` is such
     * rows too. */
    void (*merge_spreads)(float *const total[3], const float *const in[3], bool parts, bool skips_nan,
                          int count);
} SummaryLoops;

SIMD_FAMILY(SummaryLoops, summary_loops)

/* All but the spread. */
static inline void moments_add_totals(Moments *total, Moments part) {
    total->count += part.count;
    total->sum += part.sum;
    total->least = part.least < total->least ? part.least : total->least;
    total->greatest = part.greatest > total->greatest ? part.greatest : total->greatest;
}

static inline void moments_add(Moments *total, Moments part) {
    if (total->count > 0 && part.count > 0) {
        double gap = part.sum / part.count - total->sum / total->count;
        total->spread += gap * gap * total->count * part.count / (total->count + part.count);
    }
    total->spread += part.spread;
    moments_add_totals(total, part);
}

/* `value`, or NaN for a statistic of nothing. */
static inline double if_any(Moments moments, double value) {
    return moments.count > 0 ? value : NAN;
}
