/* The loops of the everyday steps. */
#pragma once

#include <stdint.h>

#include "base/image.h"
#include "simd/point.h"

/* On 8- or 16-bit samples; both constants fit the type. */
typedef void IntegerLoop(void *out, const void *in, int count, int k0, int k1);

/* One operation on each type that it has a loop for. */
typedef struct {
    IntegerLoop *integers[SAMPLE_U16 + 1];
    PointLoop *floats;
} TypedLoop;

enum { NO_EDGE, WEAK_EDGE, STRONG_EDGE };

/* a, b and c are the inputs, and k0, k1, ... the constants. */
typedef struct {
    TypedLoop invert; /* k0 - a */
    TypedLoop clip;   /* a within k0 to k1; NaN stays */
    TypedLoop above;  /* a > k0 ? k1 : 0 */
    PointLoop *absolute;
    PointLoop *divide;  /* a / k0, or 0 if k0 is */
    PointLoop *mask;    /* a * (b / k0) */
    PointLoop *gamma;   /* k0 * (|a| / k0)^k1, with the sign of a */
    PointLoop *stretch; /* takes b to 0 and c to k0; a itself unless b < c */
    PointLoop
        *sauvola_margin; /* how far a lies above the threshold for mean b, mean square c, k = k0, R = k1 */
    PointLoop *guarded_ratio; /* a / b, where magnitudes up to k0 * max(|c|, |d|) count as noise */
    /* Grades the pixels whose gradient is longer than its neighbours' along its own direction. The three rows
     * of `lengths` start one column to the left. */
    void (*thin)(uint8_t *out, void *const *lengths, const float *across, const float *down, int count,
                 float low, float high);
    /* Widens range[0] to range[1] to hold the finite ones among exactly `count` samples. */
    void (*widen_range)(float range[2], const void *in, int count, SampleType type);
} StepLoops;

SIMD_FAMILY(StepLoops, step_loops)
