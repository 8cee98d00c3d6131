/* Loops that take each 8-bit sample or pixel by itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "simd/level.h"

/* All are NULL at a level that gains nothing by them. */
typedef struct {
    void (*look_up)(uint8_t *out, const uint8_t *in, int count, const uint8_t table[256]);
    /* in * slope + offset, rounded and clipped. Both are within 2^20 of 0. */
    void (*map_linearly)(uint8_t *out, const uint8_t *in, int count, float slope, float offset);
    /* How many bytes are `least` or more. With `has_alpha`, every fourth is left out. */
    int (*count_from)(const uint8_t *in, int count, uint8_t least, bool has_alpha);
    /* Copies every fourth byte. */
    void (*copy_alpha)(uint8_t *out, const uint8_t *in, int count);
    /* The weighted sum of each packed RGB pixel's channels. */
    void (*weigh_channels)(float *out, const uint8_t *pixels, int count, const float weights[3]);
} ToneLoops;

SIMD_FAMILY(ToneLoops, tone_loops)
