/* For filters that are defined sample by sample. */
#pragma once

#include "support/evaluate.h"

#include <string.h>

/* Sets `result` to a picture of `result_shape` whose samples are `value`, an expression in x, y, z and c. */
#define DEFINE_PICTURE(result, result_shape, value)                                                          \
    Picture result = picture_new(result_shape);                                                              \
    FOR_EACH_SAMPLE (result)                                                                                 \
    *picture_at(result, x, y, z, c) = (value)

/* The sample of `picture` at x, y, z and c. */
#define HERE(picture) (*picture_at(picture, x, y, z, c))

/* The pipeline keeps the shape of `in`, and gives `value`. */
#define ASSERT_MAPS(pipeline, in, value, tolerance)                                                          \
    do {                                                                                                     \
        DEFINE_PICTURE(wanted, (in).shape, value);                                                           \
        assert_gives(pipeline, in, wanted, tolerance);                                                       \
    } while (0)

/* Noise of an odd size, with two pages. */
static inline Picture odd_noise(int channels, SampleType type) {
    return picture_noise(
        picture_shape(random_int(4, 100) * 2 + 1, random_int(4, 20) * 2 + 1, 2, channels, type));
}

#define FOR_EACH_TYPE(type) for (SampleType type = SAMPLE_U8; (type) <= SAMPLE_S16; (type)++)

#define assert_refused(pipeline, picture, text)                                                              \
    assert_non_null(strstr(evaluate_failure(pipeline, picture), text))
