/* What work costs, so that algorithms, fusion and tiles can be chosen before any runs.
 *
 * The unit is one multiply-add of a direct weighted sum, for one sample. bench/costs.py sets each estimate
 * beside the time that it took on one thread, in that unit. Only ratios between rival algorithms need be
 * close. Steps on single samples and formulas have their costs beside their definitions, in simd/. */
#pragma once

#define COST_OF_A_COPIED_BYTE 0.5F
#define COST_OF_ROUNDING 3.0F
#define COST_OF_A_PICKED_SAMPLE 16.0F /* from a table, with a stride, or across rows */
#define COST_OF_A_CHANNEL_TERM 2.0F
#define COST_OF_MEASURING_A_RANGE 5.0F
#define COST_OF_THINNING 25.0F

/* Direct sums. */
#define COST_OF_STORING_A_SUM 2.0
#define COST_OF_AN_UNSHARED_TERM 1.3 /* whose load serves one row, not four */
#define COST_OF_DEALING 8.0          /* a sample into its phase, for a stride */
#define SHARE_LEFT_BY_SYMMETRY 0.7F
#define SHARE_LEFT_BY_INTEGERS 0.6F /* an estimate, not timed */
#define SHARE_LEFT_BY_SLIDING 0.2F  /* likewise */
#define SHARE_LEFT_THROUGH_SLICES 0.8F
#define COST_OF_A_MIXED_SUM 4.0 /* beyond its terms, in a layer */

/* From bytes to bytes, in whole numbers. */
#define COST_OF_A_BYTE_TAP 0.3F
#define COST_OF_A_RESAMPLED_PAIR 2.0F /* of taps */
#define COST_OF_WEIGHTING 8.0F        /* a sample by alpha, and dividing its sum again */
#define COST_OF_A_RUNNING_BOX 10.0F

/* Resampling along rows, which turns them into columns and back. */
#define COST_OF_TURNING_AN_OUTPUT 7.0
#define COST_OF_TURNING_AN_INPUT 6.0
#define COST_OF_A_TURNED_TERM 2.0
#define COST_OF_A_SHUFFLED_TERM 2.9  /* which needs no turning */
#define COST_OF_KEEPING_A_SLICE 12.0 /* a float, until a pass along z has read it */

/* One Fourier transform, for each point. */
#define COST_OF_A_BUTTERFLY_LEVEL 2.2
#define COST_OF_MOVING_A_POINT 14.0
#define SLOWDOWN_A_DOUBLING_PAST_THE_CACHE 0.1

/* Least and greatest, for a float; narrower samples cost their share. */
#define COST_OF_VAN_HERK 10.0
#define COST_OF_AN_UNALIGNED_COMPARISON 1.5
#define COST_OF_A_PASS_ALONG_A_ROW 2.0
#define COST_OF_STORING_A_COLUMN 3.0

/* Of typical masks and photographs; their time depends on the samples. */
#define COST_OF_A_DISTANCE 40.0F
#define COST_OF_SEEKING_A_PEAK 15.0F
#define COST_OF_A_BILATERAL_TERM 11.0F
#define COST_OF_COMPARING_PATCHES 15.0F
#define COST_OF_AN_ORDERED_PAIR 4.0F /* in a sorting network */
#define COST_OF_A_PROFILE 60.0F
#define COST_OF_A_MATRIX_PROFILE 8.0F
