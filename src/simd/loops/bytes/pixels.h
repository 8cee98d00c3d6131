/* Packed pixels in vectors of 32 bytes. Shuffles of bytes work within halves of 16, so loops on such pixels
 * keep this width under AVX-512 too. Include it before any other header of the loops. */
#pragma once

#define AT_MOST_32_BYTES
#include "simd/loops/vector.h"

#if VECTOR_BYTES == 32

typedef __m256i Whole;

#define IN_BOTH_HALVES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

INLINE Whole whole_at(const void *from) {
    return _mm256_loadu_si256(from);
}

/* Each half of a vector holds one pixel's three channels and a spare number. Gives four pixels in each half's
 * first 12 bytes. */
INLINE Whole packed_pixels(const Whole four[4]) {
    Whole bytes =
        _mm256_packus_epi16(_mm256_packs_epi32(four[0], four[1]), _mm256_packs_epi32(four[2], four[3]));
    return _mm256_shuffle_epi8(bytes, IN_BOTH_HALVES(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
}

INLINE void store_four_pixels(uint8_t *to, __m128i pixels) {
    int32_t rest = _mm_extract_epi32(pixels, 2);
    _mm_storel_epi64((void *)to, pixels);
    memcpy(to + 8, &rest, sizeof rest);
}

enum { COLOURS = 3, ALPHA = 3 };

/* Eight RGBA pixels, with a vector for each channel. */
typedef struct {
    Floats channels[4];
} Eight;

INLINE Eight eight_of_bytes(Whole pixels) {
    Eight eight;
    UNROLLED
    for (int c = 0; c < 4; c++)
        eight.channels[c] = __builtin_convertvector((Ints)((Unsigneds)pixels >> 8 * c & UINT8_MAX), Floats);
    return eight;
}

/* Rounds and clips. Packing clips too, but a colour that was divided by a faint alpha may not fit 32 bits. */
INLINE Whole bytes_of_eight(Eight eight) {
    Whole rounded[4];
    UNROLLED
    for (int c = 0; c < 4; c++)
        rounded[c] =
            _mm256_cvtps_epi32(c == ALPHA ? eight.channels[c] : smaller(eight.channels[c], splat(UINT8_MAX)));
    Whole planes = _mm256_packus_epi16(_mm256_packs_epi32(rounded[0], rounded[1]),
                                       _mm256_packs_epi32(rounded[2], rounded[3]));
    return _mm256_shuffle_epi8(planes, IN_BOTH_HALVES(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
}

/* Divides sums of weighted colour by those of alpha. As in floats, a pixel that is as good as clear gets 0.
 */
INLINE Eight unweighted(Eight sums) {
    const float least_alpha = 1e-12F * UINT8_MAX;
    Floats alpha = sums.channels[ALPHA];
    Floats inverse = (Floats)((Ints)(1 / alpha) & (absolute(alpha) > least_alpha));
    UNROLLED
    for (int c = 0; c < COLOURS; c++)
        sums.channels[c] *= inverse;
    return sums;
}

#endif
