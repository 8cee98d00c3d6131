/* A vector of floats holds two pixels, one in each half. Along rows those are of two rows, so that a step to
 * the next pixel is a step to the next vector. */
#include "simd/loops/bytes/pixels.h"

#include "base/sizes.h"
#include "simd/loops/mirrored.h"
#include "simd/loops/transpose.h"
#include "simd/rgba.h"

#if VECTOR_BYTES == 32

enum { PIXEL = 4 }; /* bytes, or numbers in a row of sums */

INLINE __m128i four_at(const void *row, ptrdiff_t x) {
    return _mm_loadu_si128((const void *)((const uint8_t *)row + PIXEL * x));
}

/* As 16-bit words. */
INLINE Whole weighted(__m128i four) {
    Whole words = _mm256_cvtepu8_epi16(four);
    Whole alphas =
        _mm256_shuffle_epi8(words, IN_BOTH_HALVES(6, 7, 6, 7, 6, 7, -1, -1, 14, 15, 14, 15, 14, 15, -1, -1));
    return _mm256_mullo_epi16(words, alphas | _mm256_set1_epi64x(1LL << 48));
}

/* Each half of the result is the four pixels that the same halves of `sums` held. */
INLINE Eight means_of(Floats sums[4]) {
    transpose_quarters(sums);
    return unweighted((Eight){{sums[0], sums[1], sums[2], sums[3]}});
}

INLINE void store_in_two_rows(void *const rows[2], ptrdiff_t x, Whole pixels) {
    _mm256_storeu2_m128i((void *)((uint8_t *)rows[1] + PIXEL * x), (void *)((uint8_t *)rows[0] + PIXEL * x),
                         pixels);
}

/* Four columns from `x` on, as the pixels 0 and 2 of each row in `even`, and 1 and 3 in `odd`. */
INLINE void weigh_columns(Floats *even, Floats *odd, void *const *in, int count, ptrdiff_t x, __m128i most) {
    for (int i = 0; i < count; i++) {
        Whole words = weighted(_mm_min_epu8(four_at(in[i], x), most)), zero = {0};
        even[i] = _mm256_cvtepi32_ps(_mm256_unpacklo_epi16(words, zero));
        odd[i] = _mm256_cvtepi32_ps(_mm256_unpackhi_epi16(words, zero));
    }
}

/* Stores two pixels that lie two apart, for each pair of rows. */
INLINE void sum_column(Floats *pairs, ptrdiff_t pitch, const Floats *column, int height, const float *weights,
                       int radius) {
    for (int y = 0; y < height; y += RGBA_ROWS) {
        Floats sums[RGBA_ROWS];
        sum_block(sums, RGBA_ROWS, (Line){.vectors = column + y + radius}, weights, radius, false,
                  SAMPLE_F32);
        UNROLLED
        for (int i = 0; i < RGBA_ROWS; i += 2, pairs += pitch) {
            pairs[0] = _mm256_permute2f128_ps(sums[i], sums[i + 1], 0x20);
            pairs[2] = _mm256_permute2f128_ps(sums[i], sums[i + 1], 0x31);
        }
    }
}

static void blur_down(Floats *pairs, ptrdiff_t pitch, int width, int height, void *const *in,
                      const RgbaBlur *blur) {
    enum { LINE_PIXELS = CACHE_LINE / PIXEL };
    const float *weights = blur->down;
    int radius = blur->down_radius, count = height + 2 * radius, padded = round_up(height, RGBA_ROWS);
    Floats *even = pairs + padded / 2 * pitch, *odd = even + padded + 2 * radius;
    __m128i most = _mm_set1_epi32(blur->sharpening != 0 ? 0x01ffffff : -1);
    for (int i = count; i < padded + 2 * radius; i++)
        even[i] = odd[i] = splat(0);
    for (ptrdiff_t x = 0; x < width; x += 4) {
        /* These are more rows than the CPU follows by itself. */
        for (int i = 0; x % LINE_PIXELS == 0 && i < count; i++)
            __builtin_prefetch((const uint8_t *)in[i] + PIXEL * (x + LINE_PIXELS));
        weigh_columns(even, odd, in, count, x, most);
        sum_column(pairs + x, pitch, even, height, weights, radius);
        sum_column(pairs + x + 1, pitch, odd, height, weights, radius);
    }
}

INLINE Eight sharpened(Eight means, Eight own, float amount) {
    Ints is_visible = own.channels[ALPHA] > 0;
    UNROLLED
    for (int c = 0; c < COLOURS; c++) {
        Floats sharp = own.channels[c] + amount * (own.channels[c] - means.channels[c]);
        own.channels[c] = (Floats)((Ints)sharp & is_visible);
    }
    return own;
}

/* Each sum takes the place of its first term. To divide them in the same loop would make a chain of steps too
 * long for the CPU to overlap with the next. `centres` are the input's rows that the output rows lie on. */
static void blur_along(void *const out[2], int width, Floats *pair, void *const centres[2], RgbaBlur blur) {
    void *const rows[] = {out[0], out[1]};
    for (ptrdiff_t x = 0; x < width; x += 4) {
        Floats sums[4];
        Line line = {.vectors = pair + x + blur.along_radius};
        sum_block(sums, 4, line, blur.along, blur.along_radius, false, SAMPLE_F32);
        UNROLLED
        for (int i = 0; i < 4; i++)
            pair[x + i] = sums[i];
    }
    for (ptrdiff_t x = 0; x < width; x += 4) {
        ptrdiff_t centre = x + blur.along_radius;
        Eight result = means_of((Floats[]){pair[x], pair[x + 1], pair[x + 2], pair[x + 3]});
        if (blur.sharpening != 0) {
            Whole own = _mm256_set_m128i(four_at(centres[1], centre), four_at(centres[0], centre));
            result = sharpened(result, eight_of_bytes(own), blur.sharpening);
        }
        store_in_two_rows(rows, x, bytes_of_eight(result));
    }
}

static void blur_tile(void *const *out, int width, int height, void *const *in, const RgbaBlur *blur,
                      void *scratch) {
    int inputs = width + 2 * blur->along_radius;
    ptrdiff_t pitch = (ptrdiff_t)rgba_pitch(inputs) / PIXEL;
    Floats *pairs = scratch;
    blur_down(pairs, pitch, inputs, height, in, blur);
    for (int y = 0; y < height; y += 2) {
        /* An odd last row is paired with one that is not there, whose results go to the scratch's spare end.
         */
        bool is_alone = y + 1 == height;
        void *const *centres = in + y + blur->down_radius;
        blur_along((void *[]){out[y], is_alone ? pairs + (y / 2 + 1) * pitch : out[y + 1]}, width,
                   pairs + y / 2 * pitch, (void *[]){centres[0], centres[!is_alone]}, *blur);
    }
}

static void weigh(uint16_t *out, const uint8_t *in, int pixels) {
    for (ptrdiff_t x = 0; x < pixels; x += 4)
        _mm256_storeu_si256((void *)(out + PIXEL * x), weighted(four_at(in, x)));
}

static void resample_along(void *const *out, int pixels, const float *sums, ptrdiff_t pitch, int origin,
                           const Resampling *given, int index) {
    const Resampling table = *given;
    for (int x = 0; x < pixels; x += 4) {
        Floats upper[4], lower[4];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            ptrdiff_t own = index + int_min(x + i, pixels - 1);
            const float *weight = table.weights + own * table.pitch;
            const float *from = sums + PIXEL * (ptrdiff_t)(table.first[own] - origin);
            upper[i] = lower[i] = splat(0);
            for (int tap = table.first[own]; tap <= table.last[own]; tap++, weight++, from += PIXEL) {
                upper[i] += *weight * _mm256_loadu2_m128(from + pitch, from);
                lower[i] += *weight * _mm256_loadu2_m128(from + 3 * pitch, from + 2 * pitch);
            }
        }
        store_in_two_rows(out, x, bytes_of_eight(means_of(upper)));
        store_in_two_rows(out + 2, x, bytes_of_eight(means_of(lower)));
    }
}

static void slide(int32_t *columns, int pixels, const uint8_t *entering, const uint8_t *leaving) {
    const Whole zero = {0};
    for (ptrdiff_t x = 0; x < pixels; x += 4) {
        Whole added = weighted(four_at(entering, x)), taken = leaving ? weighted(four_at(leaving, x)) : zero;
        Ints low = (Ints)_mm256_unpacklo_epi16(added, zero) - (Ints)_mm256_unpacklo_epi16(taken, zero);
        Ints high = (Ints)_mm256_unpackhi_epi16(added, zero) - (Ints)_mm256_unpackhi_epi16(taken, zero);
        Ints *sums = (Ints *)(columns + PIXEL * x);
        sums[0] += (Ints)_mm256_permute2x128_si256((Whole)low, (Whole)high, 0x20);
        sums[1] += (Ints)_mm256_permute2x128_si256((Whole)low, (Whole)high, 0x31);
    }
}

/* A box's sum may pass 32 bits, but a double holds it exactly. */
static void box_along(uint8_t *out, int pixels, const int32_t *columns, int size, float area) {
    const __m128i *column = (const void *)columns;
    __m256d sum = {0};
    for (int x = 0; x < size; x++)
        sum += _mm256_cvtepi32_pd(column[x]);
    for (ptrdiff_t x = 0; x < pixels; x += 8) {
        __m128 each[8];
        UNROLLED
        for (int i = 0; i < 8; i++) {
            each[i] = _mm256_cvtpd_ps(sum);
            sum += _mm256_cvtepi32_pd(_mm_sub_epi32(column[x + i + size], column[x + i]));
        }
        Floats sums[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] = _mm256_set_m128(each[i + 4], each[i]);
        Eight means = means_of(sums);
        means.channels[ALPHA] *= 1 / area;
        _mm256_storeu_si256((void *)(out + PIXEL * x), bytes_of_eight(means));
    }
}

const RgbaLoops SIMD_TABLE(rgba_loops) = {blur_tile, weigh, resample_along, slide, box_along};

#else
const RgbaLoops SIMD_TABLE(rgba_loops) = {0};
#endif
