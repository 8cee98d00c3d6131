/* One sample of any type, for code that need not be fast. */
#pragma once

#include <stdint.h>

#include "base/image.h"

static inline float sample_at(const void *samples, size_t index, SampleType type) {
    switch (type) {
    case SAMPLE_U8:
        return ((const uint8_t *)samples)[index];
    case SAMPLE_U16:
        return ((const uint16_t *)samples)[index];
    case SAMPLE_S16:
        return ((const int16_t *)samples)[index];
    default:
        return ((const float *)samples)[index];
    }
}
