#include "simd/loops/bytes/pixels.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "simd/bytes.h"

#if VECTOR_BYTES >= 32

enum { WIDTH = 32, WORDS = WIDTH / 2, BLOCK_VECTORS = ROW_BLOCK / WORDS };

INLINE Whole words_at(const uint8_t *bytes) {
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)bytes));
}

/* `low` and `high` are the words that unpacking made of one vector of bytes. */
INLINE void store_unpacked(void *to, Whole low, Whole high) {
    _mm256_storeu_si256(to, _mm256_permute2x128_si256(low, high, 0x20));
    _mm256_storeu_si256((Whole *)to + 1, _mm256_permute2x128_si256(low, high, 0x31));
}

/* Calls a body whose last parameter is a blur's radius, with that as a constant, so that its loops unroll. */
#define RADIUS_CASE(radius, body, ...)                                                                       \
    case radius:                                                                                             \
        body(__VA_ARGS__, radius);                                                                           \
        break;
// clang-format off
#define WITH_RADIUS(radius, ...) \
    switch (radius) { \
        RADIUS_CASE(1, __VA_ARGS__) RADIUS_CASE(2, __VA_ARGS__) RADIUS_CASE(3, __VA_ARGS__) \
        RADIUS_CASE(4, __VA_ARGS__) RADIUS_CASE(5, __VA_ARGS__) RADIUS_CASE(6, __VA_ARGS__) \
        RADIUS_CASE(7, __VA_ARGS__) RADIUS_CASE(8, __VA_ARGS__) RADIUS_CASE(9, __VA_ARGS__) \
        RADIUS_CASE(LONGEST_FLAT_RADIUS, __VA_ARGS__) \
    default: abort(); \
    }
// clang-format on

INLINE Whole plus_term(Whole sum, Whole mean, Whole weight) {
    sum = _mm256_add_epi16(sum, _mm256_mulhi_epu16(mean, weight));
    /* This keeps the compiler from regrouping the sum, which would hold more terms than there are registers.
     */
    __asm__("" : "+x"(sum));
    return sum;
}

/* Half of each sample, with 8 bits after the point, so that two add up to their mean. */
INLINE Whole halves_at(const void *row, ptrdiff_t x) {
    return _mm256_slli_epi16(words_at((const uint8_t *)row + x), 7);
}

/* Two windows of rows slide apart from the centres, with one load each for a term. */
INLINE void blur_down_by(uint16_t *sums, ptrdiff_t pitch, int count, void *const *rows, const Whole *weights,
                         int radius) {
    for (ptrdiff_t x = 0; x < count; x += WORDS) {
        Whole above[BLURRED_ROWS], below[BLURRED_ROWS], totals[BLURRED_ROWS];
        UNROLLED
        for (int i = 0; i < BLURRED_ROWS; i++) {
            above[i] = below[i] = halves_at(rows[i], x);
            totals[i] = _mm256_mulhi_epu16(_mm256_add_epi16(above[i], below[i]), weights[0]);
        }
        UNROLLED
        for (int distance = 1; distance <= radius; distance++) {
            UNROLLED
            for (int i = 0; i < BLURRED_ROWS - 1; i++) {
                above[BLURRED_ROWS - 1 - i] = above[BLURRED_ROWS - 2 - i];
                below[i] = below[i + 1];
            }
            above[0] = halves_at(rows[-distance], x);
            below[BLURRED_ROWS - 1] = halves_at(rows[BLURRED_ROWS - 1 + distance], x);
            UNROLLED
            for (int i = 0; i < BLURRED_ROWS; i++)
                totals[i] = plus_term(totals[i], _mm256_add_epi16(above[i], below[i]), weights[distance]);
        }
        UNROLLED
        for (int i = 0; i < BLURRED_ROWS; i++)
            _mm256_storeu_si256((void *)(sums + i * pitch + x), totals[i]);
    }
}

/* A BlurPass in vectors. */
typedef struct {
    Whole weights[LONGEST_BLUR_RADIUS + 1], beyond[MOST_RINGS], bias;
    ptrdiff_t rings;
} Spread;

static void spread_pass(Spread *spread, const BlurPass *pass) {
    spread->rings = pass->radius / RING_DISTANCES + 1;
    for (int i = 0; i < spread->rings * RING_DISTANCES; i++)
        spread->weights[i] = _mm256_set1_epi16((int16_t)pass->weights[i]);
    for (int i = 0; i < spread->rings; i++)
        spread->beyond[i] = _mm256_set1_epi16((int16_t)pass->beyond[i]);
    spread->bias = _mm256_set1_epi16((int16_t)pass->bias);
}

/* Here the two windows of rows slide together. A ring takes each of them once round its registers. */
static void blur_down_in_rings(uint16_t *sums, ptrdiff_t pitch, int count, void *const *rows,
                               const Spread *spread) {
    _Static_assert((int)RING_DISTANCES == BLURRED_ROWS, "the windows would not come round");
    const ptrdiff_t farthest = spread->rings * RING_DISTANCES - 1;
    for (ptrdiff_t x = 0; x < count; x += WORDS) {
        Whole above[BLURRED_ROWS], below[BLURRED_ROWS], totals[BLURRED_ROWS] = {0};
        /* There are more rows than the CPU follows by itself. Each step fetches ahead in its share of them.
         */
        enum { STEPS_A_LINE = CACHE_LINE / WORDS };
        for (ptrdiff_t y = x / WORDS % STEPS_A_LINE - farthest; y < farthest + BLURRED_ROWS;
             y += STEPS_A_LINE)
            __builtin_prefetch((const char *)rows[y] + x + 2 * CACHE_LINE);
        UNROLLED
        for (int i = 0; i < BLURRED_ROWS - 1; i++) {
            above[i] = halves_at(rows[i - farthest], x);
            below[i + 1] = halves_at(rows[i + 1 + farthest], x);
        }
        for (ptrdiff_t outer = farthest; outer > 0; outer -= RING_DISTANCES) {
            UNROLLED
            for (int i = 0; i < BLURRED_ROWS; i++)
                totals[i] = _mm256_mulhi_epu16(totals[i], spread->beyond[(size_t)outer / RING_DISTANCES]);
            UNROLLED
            for (int k = 0; k < RING_DISTANCES; k++) {
                above[(k + BLURRED_ROWS - 1) % BLURRED_ROWS] =
                    halves_at(rows[BLURRED_ROWS - 1 - (outer - k)], x);
                below[(BLURRED_ROWS - k) % BLURRED_ROWS] = halves_at(rows[outer - k], x);
                UNROLLED
                for (int i = 0; i < BLURRED_ROWS; i++) {
                    Whole mean = _mm256_add_epi16(above[(i + k) % BLURRED_ROWS],
                                                  below[(i + BLURRED_ROWS - k) % BLURRED_ROWS]);
                    totals[i] = plus_term(totals[i], mean, spread->weights[outer - k]);
                }
            }
        }
        UNROLLED
        for (int i = 0; i < BLURRED_ROWS; i++)
            _mm256_storeu_si256((void *)(sums + i * pitch + x), totals[i]);
    }
}

static void blur_down(uint16_t *sums, ptrdiff_t pitch, int count, void *const *rows, const BlurPass *pass) {
    Spread spread;
    spread_pass(&spread, pass);
    if (pass->radius > LONGEST_FLAT_RADIUS)
        blur_down_in_rings(sums, pitch, count, rows, &spread);
    else
        WITH_RADIUS(pass->radius, blur_down_by, sums, pitch, count, rows, spread.weights)
}

/* The excess has 7 bits after its point, and the sum as many fewer as the weight's shift. */
INLINE Whole sharpened(Whole blurred, const uint8_t *samples, Sharpening sharpening) {
    Whole own = _mm256_slli_epi16(words_at(samples), 7);
    Whole excess = _mm256_sub_epi16(own, _mm256_srli_epi16(blurred, 1));
    Whole base =
        _mm256_srl_epi16(_mm256_or_si256(own, _mm256_set1_epi16(64)), _mm_cvtsi32_si128(sharpening.shift));
    Whole sum = _mm256_adds_epi16(base, _mm256_mulhrs_epi16(excess, _mm256_set1_epi16(sharpening.weight)));
    return _mm256_sra_epi16(sum, _mm_cvtsi32_si128(7 - sharpening.shift));
}

INLINE void add_distance(Whole totals[BLOCK_VECTORS], const uint16_t *left, const uint16_t *right,
                         Whole weight) {
    UNROLLED
    for (ptrdiff_t i = 0; i < BLOCK_VECTORS; i++)
        totals[i] = plus_term(
            totals[i], _mm256_avg_epu16(whole_at(left + i * WORDS), whole_at(right + i * WORDS)), weight);
}

INLINE void store_blurred(uint8_t *out, Whole totals[BLOCK_VECTORS], const Sharpening *sharpening,
                          const uint8_t *samples) {
    UNROLLED
    for (ptrdiff_t i = 0; i < BLOCK_VECTORS; i++)
        totals[i] = sharpening ? sharpened(totals[i], samples + i * WORDS, *sharpening)
                               : _mm256_srli_epi16(_mm256_add_epi16(totals[i], _mm256_set1_epi16(128)), 8);
    UNROLLED
    for (ptrdiff_t i = 0; i < BLOCK_VECTORS; i += 2)
        _mm256_storeu_si256((void *)(out + i * WORDS),
                            _mm256_permute4x64_epi64(_mm256_packus_epi16(totals[i], totals[i + 1]), 0xd8));
}

INLINE void blur_along_by(uint8_t *out, int count, const uint16_t *sums, ptrdiff_t step, const Whole *weights,
                          Whole bias, const Sharpening *sharpening, const uint8_t *samples, int radius) {
    for (ptrdiff_t x = 0; x < count; x += ROW_BLOCK) {
        Whole totals[BLOCK_VECTORS];
        const uint16_t *left = sums + x, *right = left;
        UNROLLED
        for (ptrdiff_t i = 0; i < BLOCK_VECTORS; i++)
            totals[i] = plus_term(bias, whole_at(left + i * WORDS), weights[0]);
        UNROLLED
        for (int distance = 1; distance <= radius; distance++) {
            left -= step;
            right += step;
            __asm__("" : "+r"(left), "+r"(right)); /* or each term would get pointers of its own, in memory */
            add_distance(totals, left, right, weights[distance]);
        }
        store_blurred(out + x, totals, sharpening, samples + x);
    }
}

static void blur_along_in_rings(uint8_t *out, int count, const uint16_t *sums, ptrdiff_t step,
                                const Spread *spread, const Sharpening *sharpening, const uint8_t *samples) {
    const ptrdiff_t farthest = spread->rings * RING_DISTANCES - 1;
    for (ptrdiff_t x = 0; x < count; x += ROW_BLOCK) {
        Whole totals[BLOCK_VECTORS] = {0};
        const uint16_t *left = sums + x - farthest * step, *right = sums + x + farthest * step;
        for (ptrdiff_t outer = farthest; outer > 0; outer -= RING_DISTANCES) {
            UNROLLED
            for (int i = 0; i < BLOCK_VECTORS; i++)
                totals[i] = _mm256_mulhi_epu16(totals[i], spread->beyond[(size_t)outer / RING_DISTANCES]);
            UNROLLED
            for (int k = 0; k < RING_DISTANCES; k++, left += step, right -= step) {
                __asm__("" : "+r"(left), "+r"(right));
                add_distance(totals, left, right, spread->weights[outer - k]);
            }
        }
        UNROLLED
        for (int i = 0; i < BLOCK_VECTORS; i++)
            totals[i] = _mm256_add_epi16(totals[i], spread->bias);
        store_blurred(out + x, totals, sharpening, samples + x);
    }
}

static void blur_along(uint8_t *out, int count, const uint16_t *sums, int step, const BlurPass *pass,
                       const Sharpening *sharpening, const uint8_t *samples) {
    Spread spread;
    spread_pass(&spread, pass);
    if (pass->radius > LONGEST_FLAT_RADIUS)
        blur_along_in_rings(out, count, sums, step, &spread, sharpening, samples);
    else
        WITH_RADIUS(pass->radius, blur_along_by, out, count, sums, step, spread.weights, spread.bias,
                    sharpening, samples)
}

static void sum_down(int16_t *restrict sums, int count, void *const *restrict rows, int row_count,
                     const ByteTaps *taps, int index) {
    const int16_t(*weights)[2] = taps->weights + (size_t)index * taps->pairs;
    const int dropped = taps->bits - RESAMPLED_BITS;
    const Whole zero = _mm256_setzero_si256(), half = _mm256_set1_epi32(1 << (dropped - 1));
    for (ptrdiff_t x = 0; x < count; x += WIDTH) {
        Whole totals[4] = {half, half, half, half};
        for (int row = 0; row < row_count; row += 2) {
            /* An odd last row is paired with itself, whose second weight is 0. */
            Whole upper = whole_at((const uint8_t *)rows[row] + x),
                  lower = whole_at((const uint8_t *)rows[int_min(row + 1, row_count - 1)] + x);
            Whole both[] = {_mm256_unpacklo_epi8(upper, lower), _mm256_unpackhi_epi8(upper, lower)};
            Whole pair = pair_everywhere(weights[row / 2]);
            UNROLLED
            for (int i = 0; i < 4; i++) {
                Whole words =
                    i % 2 ? _mm256_unpackhi_epi8(both[i / 2], zero) : _mm256_unpacklo_epi8(both[i / 2], zero);
                totals[i] = _mm256_add_epi32(totals[i], _mm256_madd_epi16(words, pair));
            }
        }
        UNROLLED
        for (int i = 0; i < 4; i++)
            totals[i] = _mm256_sra_epi32(totals[i], _mm_cvtsi32_si128(dropped));
        store_unpacked(sums + x, _mm256_packs_epi32(totals[0], totals[1]),
                       _mm256_packs_epi32(totals[2], totals[3]));
    }
}

/* The same sums for two rows, as the upper one plus a share of their difference. `share` has 15 bits. */
static void blend_down(int16_t *sums, int count, const uint8_t *upper, const uint8_t *lower, int share) {
    const Whole weight = _mm256_set1_epi16((int16_t)share);
    for (ptrdiff_t x = 0; x < count; x += WORDS) {
        fetch_ahead_of(upper + x);
        fetch_ahead_of(lower + x);
        Whole from = _mm256_slli_epi16(words_at(upper + x), RESAMPLED_BITS);
        Whole to = _mm256_slli_epi16(words_at(lower + x), RESAMPLED_BITS);
        _mm256_storeu_si256((void *)(sums + x),
                            _mm256_add_epi16(from, _mm256_mulhrs_epi16(_mm256_sub_epi16(to, from), weight)));
    }
}

static void resample_down(int16_t *sums, int count, void *const *rows, int row_count, const ByteTaps *taps,
                          int index) {
    const int16_t *first = taps->weights[(size_t)index * taps->pairs];
    if (row_count == 2 && taps->bits <= 15 && first[0] > 0 && first[1] >= 0)
        blend_down(sums, count, rows[0], rows[1], first[1] << (15 - taps->bits));
    else
        sum_down(sums, count, rows, row_count, taps, index);
}

/* A vector's halves serve two rows. Each takes two neighbouring pixels, and puts like channels side by side.
 */
INLINE void add_taps(Whole *upper, Whole *lower, const int16_t *from, ptrdiff_t pitch,
                     const int16_t (*weights)[2], int pairs) {
    const Whole order = IN_BOTH_HALVES(0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11, -1, -1, -1, -1);
#pragma GCC unroll 4
    for (int k = 0; k < pairs; k++, from += 6) {
        Whole pair = pair_everywhere(weights[k]);
        Whole first = _mm256_loadu2_m128i((const void *)(from + pitch), (const void *)from);
        Whole second =
            _mm256_loadu2_m128i((const void *)(from + 3 * pitch), (const void *)(from + 2 * pitch));
        *upper = _mm256_add_epi32(*upper, _mm256_madd_epi16(_mm256_shuffle_epi8(first, order), pair));
        *lower = _mm256_add_epi32(*lower, _mm256_madd_epi16(_mm256_shuffle_epi8(second, order), pair));
    }
}

INLINE void resample_along_by(void *const *out, int pixels, const int16_t *sums, ptrdiff_t pitch, int origin,
                              ByteTaps taps, int index, int pairs) {
    const int dropped = taps.bits + RESAMPLED_BITS;
    uint8_t *rows[RESAMPLED_ROWS] = {out[0], out[1], out[2], out[3]};
    for (int x = 0; x < pixels; x += 4) {
        Whole totals[2][4];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            ptrdiff_t own = index + int_min(x + i, pixels - 1);
            Whole upper = _mm256_set1_epi32(1 << (dropped - 1)), lower = upper;
            add_taps(&upper, &lower, sums + 3 * (ptrdiff_t)(taps.first[own] - origin), pitch,
                     taps.weights + own * pairs, pairs);
            totals[0][i] = _mm256_sra_epi32(upper, _mm_cvtsi32_si128(dropped));
            totals[1][i] = _mm256_sra_epi32(lower, _mm_cvtsi32_si128(dropped));
        }
        UNROLLED
        for (ptrdiff_t i = 0; i < 2; i++) {
            Whole bytes = packed_pixels(totals[i]);
            store_four_pixels(rows[2 * i] + 3 * (ptrdiff_t)x, _mm256_castsi256_si128(bytes));
            store_four_pixels(rows[2 * i + 1] + 3 * (ptrdiff_t)x, _mm256_extracti128_si256(bytes, 1));
        }
    }
}

static void resample_along(void *const *out, int pixels, const int16_t *sums, ptrdiff_t pitch, int origin,
                           const ByteTaps *taps, int index) {
    if (taps->pairs == 1)
        resample_along_by(out, pixels, sums, pitch, origin, *taps, index, 1);
    else if (taps->pairs == 2)
        resample_along_by(out, pixels, sums, pitch, origin, *taps, index, 2);
    else if (taps->pairs == 3)
        resample_along_by(out, pixels, sums, pitch, origin, *taps, index, 3);
    else if (taps->pairs == 4)
        resample_along_by(out, pixels, sums, pitch, origin, *taps, index, 4);
    else
        resample_along_by(out, pixels, sums, pitch, origin, *taps, index, taps->pairs);
}

/* Eight outputs from `index` on, in each row. */
INLINE void sum_gray(Whole totals[RESAMPLED_ROWS], const int16_t *sums, ptrdiff_t pitch, int origin,
                     GrayTaps gray, ptrdiff_t index, int pairs) {
    const int dropped = gray.taps.bits + RESAMPLED_BITS, *first = gray.taps.first + index;
    Whole own = whole_at(first), offsets = _mm256_sub_epi32(own, _mm256_shuffle_epi32(own, 0));
    /* A pair is the four bytes from twice its offset on. */
    Whole spread =
        _mm256_shuffle_epi8(offsets, IN_BOTH_HALVES(0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12));
    Whole picks = _mm256_add_epi8(_mm256_add_epi8(spread, spread), _mm256_set1_epi32(0x03020100));
    const int16_t *low = sums + (first[0] - origin), *high = sums + (first[GRAY_NEIGHBOURS] - origin);
    UNROLLED
    for (int r = 0; r < RESAMPLED_ROWS; r++)
        totals[r] = _mm256_set1_epi32(1 << (dropped - 1));
    for (ptrdiff_t k = 0; k < pairs; k++, low += 2, high += 2) {
        Whole weights = whole_at(gray.taps.weights + k * gray.pitch + index);
        UNROLLED
        for (ptrdiff_t r = 0; r < RESAMPLED_ROWS; r++) {
            Whole both =
                _mm256_loadu2_m128i((const void *)(high + r * pitch), (const void *)(low + r * pitch));
            totals[r] =
                _mm256_add_epi32(totals[r], _mm256_madd_epi16(_mm256_shuffle_epi8(both, picks), weights));
        }
    }
    UNROLLED
    for (int r = 0; r < RESAMPLED_ROWS; r++)
        totals[r] = _mm256_sra_epi32(totals[r], _mm_cvtsi32_si128(dropped));
}

INLINE void resample_gray_by(void *const *out, int pixels, const int16_t *sums, ptrdiff_t pitch, int origin,
                             GrayTaps gray, int index, int pairs) {
    const Whole order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    uint8_t *rows[RESAMPLED_ROWS] = {out[0], out[1], out[2], out[3]};
    for (ptrdiff_t x = 0; x < pixels; x += WORDS) {
        Whole left[RESAMPLED_ROWS], right[RESAMPLED_ROWS];
        sum_gray(left, sums, pitch, origin, gray, index + x, pairs);
        sum_gray(right, sums, pitch, origin, gray, index + x + WORDS / 2, pairs);
        UNROLLED
        for (int r = 0; r < RESAMPLED_ROWS; r += 2) {
            Whole bytes = _mm256_packus_epi16(_mm256_packs_epi32(left[r], right[r]),
                                              _mm256_packs_epi32(left[r + 1], right[r + 1]));
            _mm256_storeu2_m128i((void *)(rows[r + 1] + x), (void *)(rows[r] + x),
                                 _mm256_permutevar8x32_epi32(bytes, order));
        }
    }
}

static void resample_gray(void *const *out, int pixels, const int16_t *sums, ptrdiff_t pitch, int origin,
                          const GrayTaps *gray, int index) {
    if (gray->taps.pairs == 1)
        resample_gray_by(out, pixels, sums, pitch, origin, *gray, index, 1);
    else
        resample_gray_by(out, pixels, sums, pitch, origin, *gray, index, gray->taps.pairs);
}

/* With AVX-512, a vector holds as many floats as these loops take words, so rings are unlikely to gain. That
 * has not been timed. */
#ifdef BUILD_AVX512
enum { LONGEST_WORTH_IT = LONGEST_FLAT_RADIUS };
#else
enum { LONGEST_WORTH_IT = LONGEST_BLUR_RADIUS };
#endif

const ByteLoops SIMD_TABLE(byte_loops) = {blur_down,      blur_along,    resample_down,
                                          resample_along, resample_gray, LONGEST_WORTH_IT};

#else
const ByteLoops SIMD_TABLE(byte_loops) = {0};
#endif
