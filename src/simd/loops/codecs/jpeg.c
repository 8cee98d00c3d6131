/* A vector's even and odd bytes are worked on apart, as 16-bit numbers, so that nothing crosses lanes. */
#include "simd/jpeg.h"

#include "base/bytes.h"
#include "base/sizes.h"
#include "simd/loops/vector.h"

typedef uint8_t HalfBytes __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE Shorts alternate(Bytes bytes, bool odd) {
    return (Shorts)(odd != HOST_IS_BIG_ENDIAN ? (Words)bytes >> 8 : (Words)bytes & UINT8_MAX);
}

INLINE Bytes interleaved(const Shorts halves[2]) {
    return (Bytes)((Words)halves[HOST_IS_BIG_ENDIAN] | (Words)halves[!HOST_IS_BIG_ENDIAN] << 8);
}

INLINE Shorts saturated(Shorts value) {
#ifdef X86
    return (Shorts)X86(min_epi16)(X86(max_epi16)((X86Integers)value, X86(set1_epi16)(0)),
                                  X86(set1_epi16)(UINT8_MAX));
#else
    return ((value & (value > 0)) | (value > UINT8_MAX)) & UINT8_MAX;
#endif
}

/* (a * a_weight + b * b_weight + bias) >> shift, with 32 bits between. */
INLINE Shorts weigh(Shorts a, int16_t a_weight, Shorts b, int16_t b_weight, int bias, int shift) {
#ifdef X86
    Shorts weights = (Shorts)X86(unpacklo_epi16)(X86(set1_epi16)(a_weight), X86(set1_epi16)(b_weight));
    Ints low = pair_sums((Shorts)X86(unpacklo_epi16)((X86Integers)a, (X86Integers)b), weights);
    Ints high = pair_sums((Shorts)X86(unpackhi_epi16)((X86Integers)a, (X86Integers)b), weights);
    return (Shorts)X86(packs_epi32)((X86Integers)((low + bias) >> shift),
                                    (X86Integers)((high + bias) >> shift));
#else
    typedef int32_t Wide __attribute__((vector_size(2 * VECTOR_BYTES)));
    Wide sum = __builtin_convertvector(a, Wide) * a_weight + __builtin_convertvector(b, Wide) * b_weight;
    return __builtin_convertvector((sum + bias) >> shift, Shorts);
#endif
}

/* Times `weight` / 2^15, rounded. */
INLINE Shorts scaled(Shorts value, int16_t weight) {
#if VECTOR_BYTES >= 32
    return (Shorts)X86(mulhrs_epi16)((X86Integers)value, X86(set1_epi16)(weight));
#else
    return weigh(value, weight, value, 0, 1 << 14, 15);
#endif
}

/* JFIF's matrix in units of 2^-15. Weights must fit 16 bits, so whole parts are added apart: 1.402 is 1 +
 * 0.402, and 1.772 is 2 - 0.228. Green takes -0.344 and -0.714. */
static void to_rgb(uint8_t *const rgb[3], const uint8_t *const ycc[3], int count) {
    for (int x = 0; x < count; x += VECTOR_BYTES) {
        Shorts out[3][2];
        UNROLLED
        for (int odd = 0; odd < 2; odd++) {
            Shorts y = alternate(load_bytes(ycc[0] + x), odd),
                   cb = alternate(load_bytes(ycc[1] + x), odd) - 128,
                   cr = alternate(load_bytes(ycc[2] + x), odd) - 128;
            out[0][odd] = saturated(y + cr + scaled(cr, 13172));
            out[1][odd] = saturated(y + weigh(cb, -11277, cr, -23401, 1 << 14, 15));
            out[2][odd] = saturated(y + cb + cb + scaled(cb, -7471));
        }
        UNROLLED
        for (int c = 0; c < 3; c++)
            store_bytes(rgb[c] + x, interleaved(out[c]));
    }
}

INLINE Shorts load_shorts(const uint8_t *from) {
#if VECTOR_BYTES == 64
    return (Shorts)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
#elif VECTOR_BYTES == 32
    return (Shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
#else
    HalfBytes half;
    memcpy(&half, from, sizeof half);
    return __builtin_convertvector(half, Shorts);
#endif
}

static void upsample(uint8_t *out, const uint8_t *near, const uint8_t *far, int count, int bias,
                     int odd_bias) {
    for (int x = 0; x < count; x += VECTOR_BYTES / 2) {
        Shorts column[3];
        UNROLLED
        for (int i = 0; i < 3; i++)
            column[i] = 3 * load_shorts(near + x + i - 1) + load_shorts(far + x + i - 1);
        Shorts halves[] = {(3 * column[1] + column[0] + (int16_t)bias) >> 4,
                           (3 * column[1] + column[2] + (int16_t)odd_bias) >> 4};
        store_bytes(out + 2 * x, interleaved(halves));
    }
}

/* By component, for the even and the odd pixels. Weights that sum to one or none apply to differences, so
 * two products do for three. They are JFIF's, in units of 2^-16. */
INLINE void convert(Shorts ycc[3][2], const uint8_t *const rgb[3], int x) {
    UNROLLED
    for (int odd = 0; odd < 2; odd++) {
        Shorts r = alternate(load_bytes(rgb[0] + x), odd), g = alternate(load_bytes(rgb[1] + x), odd),
               b = alternate(load_bytes(rgb[2] + x), odd);
        ycc[0][odd] = g + weigh(r - g, 19595, b - g, 7471, 1 << 15, 16);
        ycc[1][odd] = weigh(b - r, 11059, b - g, 21709, (128 << 16) + 32767, 16);
        ycc[2][odd] = weigh(r - g, 27439, b - r, -5329, (128 << 16) + 32767, 16);
    }
}

static void from_rgb(uint8_t *const ycc[3], const uint8_t *const rgb[3], int count) {
    for (int x = 0; x < count; x += VECTOR_BYTES) {
        Shorts row[3][2];
        convert(row, rgb, x);
        UNROLLED
        for (int c = 0; c < 3; c++)
            store_bytes(ycc[c] + x, interleaved(row[c]));
    }
}

static void from_rgb_halved(uint8_t *const luma[2], uint8_t *const chroma[2], const uint8_t *const rgb[6],
                            int count) {
    /* A mean of four is rounded with 1 and 2 in turn, as in libjpeg, so that halves do not all go one way. */
    Shorts bias = {0};
    UNROLLED
    for (int i = 0; i < 2 * LANES; i++)
        bias[i] = (int16_t)(1 + i % 2);
    for (int x = 0; x < count; x += VECTOR_BYTES) {
        Shorts sums[] = {bias, bias};
        UNROLLED
        for (int y = 0; y < 2; y++) {
            Shorts row[3][2];
            convert(row, rgb + 3 * y, x);
            store_bytes(luma[y] + x, interleaved(row[0]));
            sums[0] += row[1][0] + row[1][1];
            sums[1] += row[2][0] + row[2][1];
        }
        UNROLLED
        for (int c = 0; c < 2; c++) {
            HalfBytes means = __builtin_convertvector(sums[c] >> 2, HalfBytes);
            memcpy(chroma[c] + x / 2, &means, sizeof means);
        }
    }
}

/* A byte for each lane. Without AVX-512, GCC would narrow them one by one. */
INLINE void store_clipped(uint8_t *to, Ints values) {
#if VECTOR_BYTES == 32
    __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)values),
                                    _mm256_extracti128_si256((__m256i)values, 1));
    _mm_storel_epi64((void *)to, _mm_packus_epi16(words, words));
#else
    typedef uint8_t QuarterBytes __attribute__((vector_size(VECTOR_BYTES / 4)));
    QuarterBytes bytes =
        __builtin_convertvector((values & (values > 0)) | (values > UINT8_MAX), QuarterBytes);
    memcpy(to, &bytes, sizeof bytes);
#endif
}

/* The shrunken block is a weighted sum of its first coefficients, two of them at a time. */
INLINE void expand_block(uint8_t samples[MOST_BLOCK_SAMPLES], const int16_t *block, const BlockBasis *basis,
                         int vectors) {
    /* Unsigned, since a damaged file's sums may wrap. */
    Unsigneds sums[MOST_BLOCK_SAMPLES / LANES] = {0};
    for (int k = 0; k < basis->pairs; k++) {
        int32_t pair;
        memcpy(&pair, block + 2 * k, sizeof pair);
        /* Only chroma is expanded to so many samples, and most of its coefficients are 0. */
        if (vectors >= 4 && pair == 0)
            continue;
        UNROLLED
        for (int i = 0; i < vectors; i++)
            sums[i] += (Unsigneds)pair_sums((Shorts)(pair + (Ints){0}),
                                            (Shorts)load_bytes(basis->weights[k] + i * LANES));
    }
    UNROLLED
    for (int i = 0; i < vectors; i++)
        store_clipped(samples + i * LANES, (Ints)(sums[i] + (uint32_t)basis->offset) >> BASIS_SHIFT);
}

INLINE void expand_sized(uint8_t *out, size_t stride, int out_step, const int16_t *blocks, int step,
                         int count, const BlockBasis *basis, int width, int height) {
    for (; count > 0; count--, out += out_step, blocks += step) {
        uint8_t samples[MOST_BLOCK_SAMPLES];
        if (width == 1)
            *samples = (uint8_t)int_clamp((*blocks * ***basis->weights + basis->offset) >> BASIS_SHIFT, 0,
                                          UINT8_MAX);
        else
            expand_block(samples, blocks, basis, ceil_div(width * height, LANES));
        UNROLLED
        for (int y = 0; y < height; y++)
            memcpy(out + y * stride, samples + y * width, (size_t)width);
    }
}

static void expand_blocks(uint8_t *out, size_t stride, int out_step, const int16_t *blocks, int step,
                          int count, const BlockBasis *basis) {
    UNROLLED
    for (int shift = 0; shift < 4; shift++) {
        int width = 1 << shift;
        if (basis->width == width && basis->height == width)
            expand_sized(out, stride, out_step, blocks, step, count, basis, width, width);
        else if (basis->width == width)
            expand_sized(out, stride, out_step, blocks, step, count, basis, width, width / 2);
    }
}

const JpegLoops SIMD_TABLE(jpeg_loops) = {to_rgb, upsample, from_rgb, from_rgb_halved, expand_blocks};
