/* Bilinear interpolation of packed pixels and of planes. Each output's four corners come in two loads. The
 * same positions serve for taking the nearest pixel. */
#include "simd/loops/bytes/pixels.h"

#include <math.h>

#include "base/samples.h"
#include "base/sizes.h"
#include "simd/loops/pairs.h"
#include "simd/loops/transpose.h"
#include "simd/warp.h"

#if VECTOR_BYTES == 32

enum { WARPED = 8, WARP_BITS = 14, FURTHEST_OFFSET = 64, ROWS_AHEAD = 3 };

/* Along one axis, for eight outputs: the first tap of each, and how far past it the output lies. */
typedef struct {
    int32_t taps[WARPED];
    __m256 past;
} Positions;

/* They lie at `start` plus `offsets`, which are small enough to be exact to 1e-5. Along a line, its ends are
 * its extremes. False if a tap leaves the source. */
INLINE bool find_positions(Positions *found, double start, __m256 offsets, int length) {
    double reach = offsets[WARPED - 1], margin = 1e-3;
    if (!(fabs(reach) < FURTHEST_OFFSET && start + (reach < 0 ? reach : 0) >= margin &&
          start + (reach < 0 ? 0 : reach) < length - 1 - margin))
        return false;
    int whole = (int)start;
    __m256 position = offsets + (float)(start - whole), below = _mm256_floor_ps(position);
    found->past = position - below;
    _mm256_storeu_si256((void *)found->taps,
                        _mm256_add_epi32(_mm256_cvtps_epi32(below), _mm256_set1_epi32(whole)));
    return true;
}

/* Eight bytes from each. */
INLINE __m128i two_loads(const void *low, const void *high) {
    return (__m128i)_mm_loadh_pi((__m128)_mm_loadl_epi64(low), high);
}

/* The two pixels at a tap in the low 8 bytes, and the two below them in the high 8. */
INLINE __m128i corners_at(void *const *rows, int32_t x, int32_t y, ptrdiff_t size) {
    return two_loads((const uint8_t *)rows[y] + size * x, (const uint8_t *)rows[y + 1] + size * x);
}

/* Of outputs `i` and `i + 4`, one in each half. */
INLINE Whole corners_of_two(void *const *rows, const Positions *across, const Positions *down, int i,
                            ptrdiff_t size) {
    return _mm256_set_m128i(corners_at(rows, across->taps[i + 4], down->taps[i + 4], size),
                            corners_at(rows, across->taps[i], down->taps[i], size));
}

/* Three of the four weights are rounded and the last is what remains, so a flat image stays flat. */
INLINE void interpolate_rgb(uint8_t *out, void *const *rows, const Positions *across, const Positions *down) {
    const float one = 1 << WARP_BITS;
    __m256 right = across->past * one, lower_right = right * down->past;
    Whole w01 = _mm256_cvtps_epi32(right - lower_right), w11 = _mm256_cvtps_epi32(lower_right),
          w10 = _mm256_cvtps_epi32(down->past * one - lower_right);
    Whole w00 = _mm256_sub_epi32(_mm256_set1_epi32(1 << WARP_BITS),
                                 _mm256_add_epi32(_mm256_add_epi32(w01, w10), w11));
    Whole upper = _mm256_blend_epi16(w00, _mm256_slli_epi32(w01, 16), 0xaa),
          lower = _mm256_blend_epi16(w10, _mm256_slli_epi32(w11, 16), 0xaa);
    const Whole upper_order = IN_BOTH_HALVES(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1);
    const Whole lower_order = IN_BOTH_HALVES(8, -1, 11, -1, 9, -1, 12, -1, 10, -1, 13, -1, -1, -1, -1, -1);
    Whole totals[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        Whole corners = corners_of_two(rows, across, down, i, 3);
        Whole own = _mm256_set1_epi32(0x03020100 + 0x04040404 * i); /* spreads each half's pair i */
        Whole sum = _mm256_add_epi32(
            _mm256_madd_epi16(_mm256_shuffle_epi8(corners, upper_order), _mm256_shuffle_epi8(upper, own)),
            _mm256_madd_epi16(_mm256_shuffle_epi8(corners, lower_order), _mm256_shuffle_epi8(lower, own)));
        totals[i] =
            _mm256_srai_epi32(_mm256_add_epi32(sum, _mm256_set1_epi32(1 << (WARP_BITS - 1))), WARP_BITS);
    }
    Whole bytes = packed_pixels(totals);
    _mm_storeu_si128((void *)out, _mm256_castsi256_si128(bytes));
    store_four_pixels(out + 12, _mm256_extracti128_si256(bytes, 1));
}

/* Each corner weighs by its nearness times its alpha. */
INLINE void interpolate_rgba(uint8_t *out, void *const *rows, const Positions *across,
                             const Positions *down) {
    Floats corners[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        corners[i] = (Floats)corners_of_two(rows, across, down, i, 4);
    transpose_quarters(corners);
    Floats right = across->past, lower = down->past;
    const Floats nearness[] = {(1 - right) * (1 - lower), right * (1 - lower), (1 - right) * lower,
                               right * lower};
    Eight sums = {0};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        Eight corner = eight_of_bytes((Whole)corners[i]);
        Floats weight = in_register(nearness[i] * corner.channels[ALPHA]);
        sums.channels[ALPHA] += weight;
        UNROLLED
        for (int c = 0; c < COLOURS; c++)
            sums.channels[c] += weight * corner.channels[c];
    }
    _mm256_storeu_si256((void *)out, bytes_of_eight(unweighted(sums)));
}

/* Each output's two neighbouring samples in one row, mixed. */
INLINE Floats along_row(void *const *rows, const Positions *across, const Positions *down, SampleType type) {
    const char *from[WARPED];
    UNROLLED
    for (int i = 0; i < WARPED; i++)
        from[i] = (const char *)rows[down->taps[i]] + across->taps[i] * bytes_of(type);
    Floats left, right;
    if (type == SAMPLE_F32) {
        Floats first = (Floats)_mm256_set_m128i(two_loads(from[4], from[5]), two_loads(from[0], from[1]));
        Floats second = (Floats)_mm256_set_m128i(two_loads(from[6], from[7]), two_loads(from[2], from[3]));
        left = EVEN_OF(first, second);
        right = ODD_OF(first, second);
    } else {
        const int bits = 8 * (int)bytes_of(type), mask = (1 << bits) - 1;
        int32_t words[WARPED];
        UNROLLED
        for (int i = 0; i < WARPED; i++)
            memcpy(&words[i], from[i], sizeof words[i]);
        Ints pairs = {words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]};
        left = __builtin_convertvector(pairs & mask, Floats);
        right = __builtin_convertvector(pairs >> bits & mask, Floats);
    }
    return left + (right - left) * across->past;
}

INLINE void interpolate_plane(float *out, void *const *rows, const Positions *across, const Positions *down,
                              SampleType type) {
    Floats upper = along_row(rows, across, down, type), lower = along_row(rows + 1, across, down, type);
    store(out, upper + (lower - upper) * down->past);
}

/* Packed pixels are moved as four bytes, and the next is written over the spare one. */
INLINE void copy_nearest(void *out, ptrdiff_t x, void *const *rows, const Positions *across,
                         const Positions *down, SampleType type) {
    UNROLLED
    for (ptrdiff_t i = 0; i < WARPED; i++) {
        const void *row = rows[down->taps[i]];
        if (type == SAMPLE_PACKED_3)
            memcpy((uint8_t *)out + 3 * (x + i), (const uint8_t *)row + 3 * (ptrdiff_t)across->taps[i],
                   i < WARPED - 1 ? 4 : 3);
        else
            ((float *)out)[x + i] = sample_at(row, (size_t)across->taps[i], type);
    }
}

/* `count` vectors of outputs from `x` on, in one row of one plane. */
INLINE void interpolate_batch(void *out, ptrdiff_t x, void *const *rows, const Positions *across,
                              const Positions *down, int count, int taps, SampleType type) {
    for (int i = 0; i < count; i++, x += WARPED) {
        if (taps == 1)
            copy_nearest(out, x, rows, &across[i], &down[i], type);
        else if (type == SAMPLE_PACKED_3)
            interpolate_rgb((uint8_t *)out + 3 * x, rows, &across[i], &down[i]);
        else if (type == SAMPLE_PACKED_4)
            interpolate_rgba((uint8_t *)out + 4 * x, rows, &across[i], &down[i]);
        else
            interpolate_plane((float *)out + x, rows, &across[i], &down[i], type);
    }
}

/* Positions are found for a batch of outputs before any is interpolated, so that the loads of pixels never
 * wait for a division. */
INLINE int interpolate_as(void *const *out, const WarpSource *source, const WarpLine *given, int taps, int x,
                          int pixels, SampleType type) {
    enum { BATCH = 32 };
    const ptrdiff_t size = (ptrdiff_t)sample_size(type);
    const __m256 lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    const WarpLine line = *given;
    const bool is_affine = line.w[0] == 1 && line.w[1] == 0;
    const double to_first_tap = taps == 1 ? 0.5 : 0;
    void *const *rows = source->rows;
    __m256 u_offsets = lanes * (float)line.u[1], v_offsets = lanes * (float)line.v[1];
    for (int count = BATCH; count == BATCH;) {
        Positions across[BATCH], down[BATCH];
        count = 0;
        for (int at = x; count < BATCH && at < pixels; at += WARPED, count++) {
            double u = line.u[0] + line.u[1] * at, v = line.v[0] + line.v[1] * at;
            if (!is_affine) {
                double inverse = 1 / (line.w[0] + line.w[1] * at), change = line.w[1] * inverse;
                if (!(fabs(change) * WARPED < 0.5))
                    break;
                u *= inverse;
                v *= inverse;
                __m256 steps = lanes / (1 + lanes * (float)change);
                u_offsets = steps * (float)(line.u[1] * inverse - u * change);
                v_offsets = steps * (float)(line.v[1] * inverse - v * change);
            }
            if (!find_positions(&across[count], u + to_first_tap, u_offsets, source->width) ||
                !find_positions(&down[count], v + to_first_tap, v_offsets, source->height))
                break;
            /* A slanted line meets too many rows for the CPU to foresee. */
            int later_row = int_min(down[count].taps[0] + ROWS_AHEAD, source->height - 1);
            __builtin_prefetch((const uint8_t *)rows[later_row] + size * across[count].taps[0]);
        }
        for (ptrdiff_t channel = 0; channel < source->channels; channel++)
            interpolate_batch(out[channel], x, rows + channel * source->height, across, down, count, taps,
                              type);
        x += count * WARPED;
    }
    return x;
}

static int interpolate(void *const *out, const WarpSource *source, const WarpLine *line, int taps, int x,
                       int pixels, int *stride) {
    *stride = WARPED;
    if (source->type == SAMPLE_PACKED_3)
        return interpolate_as(out, source, line, taps, x, pixels, SAMPLE_PACKED_3);
    if (source->type == SAMPLE_PACKED_4)
        return interpolate_as(out, source, line, taps, x, pixels, SAMPLE_PACKED_4);
    return WITH_TYPE(source->type, interpolate_as, out, source, line, taps, x, pixels);
}

#ifdef BUILD_AVX512
const BilinearLoops SIMD_TABLE(bilinear_loops) = {interpolate}; /* its permutes serve planes better */
#else
const BilinearLoops SIMD_TABLE(bilinear_loops) = {interpolate, .suits_planes = true};
#endif

#else
const BilinearLoops SIMD_TABLE(bilinear_loops) = {0};
#endif
