/* A vector of outputs reads a short run of a few rows. So each row is loaded once and permuted, with no
 * gather. */
#include "simd/warp.h"

#include "base/sizes.h"
#include "simd/loops/elementary.h"

/* A slanted line meets too many rows for the CPU to foresee, so those of later lines are asked for early. */
enum { ROWS_AHEAD = 2 };

/* Sample `index` of the two vectors, which lie side by side. */
INLINE Floats picked(Floats low, Floats high, Ints index) {
#if VECTOR_BYTES == 64
    return _mm512_permutex2var_ps(low, (__m512i)index, high);
#elif VECTOR_BYTES == 32
    return choose(index < LANES, _mm256_permutevar8x32_ps(low, (__m256i)index),
                  _mm256_permutevar8x32_ps(high, (__m256i)index));
#else
    float both[2 * LANES];
    store(both, low);
    store(both + LANES, high);
    return (Floats){both[index[0]], both[index[1]], both[index[2]], both[index[3]]};
#endif
}

typedef struct {
    int first, span; /* of the samples that the vector's taps touch */
    Ints index;      /* each lane's first tap, from `first` */
    Floats weights[MOST_TAPS];
} Taps;

/* A vector's places are `start` plus `offsets`. Along a line, its ends are its extremes. False if the taps do
 * not fit. */
INLINE bool find_taps(Taps *found, double start, Floats offsets, int length, int taps) {
    float reach = offsets[LANES - 1];
    start += taps == 1 ? 0.5 : 1 - taps / 2.0;
    double low = reach < 0 ? start + reach : start;
    if (!(low >= 0 && low < length && fabsf(reach) + (float)taps < 2 * LANES - 1))
        return false;
    found->first = (int)low;
    Floats position = larger(offsets + (float)(start - found->first), splat(0));
    found->index = __builtin_convertvector(position, Ints);
    found->span = taps + (reach < 0 ? found->index[0] : found->index[LANES - 1]);
    Floats t = position - __builtin_convertvector(found->index, Floats);
    UNROLLED
    for (int i = 0; i < taps; i++) {
        if (taps == 1)
            found->weights[i] = splat(1);
        else if (taps == 2)
            found->weights[i] = i ? t : 1 - t;
        else
            found->weights[i] = CUBIC_WEIGHT(i, t);
    }
    return found->first + found->span <= length;
}

INLINE Floats weighted(const Floats *values, const Floats *weights, int taps) {
    if (taps == 1)
        return *values;
    if (taps == 2)
        return values[0] + (values[1] - values[0]) * weights[1];
    Floats sum = values[1];
    UNROLLED
    for (int i = 0; i < MOST_TAPS; i++)
        sum += (values[i] - values[1]) * weights[i];
    return sum;
}

INLINE Floats interpolated(void *const *rows, const Taps *across, const Taps *down, int taps,
                           SampleType type) {
    Floats lines[MOST_TAPS] = {0};
#if VECTOR_BYTES == 64
    /* As 16-bit words, both taps of a row come from one permute. */
    if (taps == 2 && type != SAMPLE_F32) {
        __m512i pairs = (__m512i)(across->index + ((across->index + 1) << 16)), found[2] = {0};
        __mmask16 is_above = 0;
        for (int row = 0; row < down->span; row++) {
            const void *from = (const char *)rows[row] + (size_t)across->first * bytes_of(type);
            __m512i both = _mm512_permutexvar_epi16(
                pairs, type == SAMPLE_U8 ? _mm512_cvtepu8_epi16(_mm256_loadu_si256(from))
                                         : _mm512_loadu_si512(from));
            found[1] = _mm512_mask_mov_epi32(found[1], is_above, both);
            is_above = _mm512_cmpeq_epi32_mask((__m512i)down->index, _mm512_set1_epi32(row));
            found[0] = _mm512_mask_mov_epi32(found[0], is_above, both);
        }
        UNROLLED
        for (int i = 0; i < 2; i++)
            lines[i] = weighted((Floats[]){__builtin_convertvector((Ints)found[i] & 0xffff, Floats),
                                           _mm512_cvtepi32_ps(_mm512_srli_epi32(found[i], 16))},
                                across->weights, 2);
        return weighted(lines, down->weights, 2);
    }
#endif
    for (int row = 0; row < down->span; row++) {
        Floats low = load_samples(rows[row], across->first, type),
               high = load_samples(rows[row], across->first + LANES, type);
        Floats values[MOST_TAPS];
        UNROLLED
        for (int i = 0; i < taps; i++)
            values[i] = picked(low, high, across->index + i);
        Floats value = weighted(values, across->weights, taps);
        UNROLLED
        for (int i = 0; i < taps; i++)
            lines[i] = choose(down->index == row - i, value, lines[i]);
    }
    return weighted(lines, down->weights, taps);
}

/* Only each vector's first position needs double precision. */
INLINE int interpolate_with(void *const *out, const WarpSource *source, const WarpLine *line, int x,
                            int count, int taps, SampleType type) {
    const Floats lanes = __builtin_convertvector(lane_numbers(), Floats);
    const bool is_affine = line->w[0] == 1 && line->w[1] == 0;
    Floats u_offsets = lanes * (float)line->u[1], v_offsets = lanes * (float)line->v[1];
    for (; x < count; x += LANES) {
        double u = line->u[0] + line->u[1] * x, v = line->v[0] + line->v[1] * x;
        if (!is_affine) {
            double w = line->w[0] + line->w[1] * x, change = line->w[1] / w;
            if (!(fabs(change) * LANES < 0.5))
                break;
            u /= w;
            v /= w;
            Floats steps = lanes / (1 + lanes * (float)change);
            u_offsets = steps * (float)(line->u[1] / w - u * change);
            v_offsets = steps * (float)(line->v[1] / w - v * change);
        }
        Taps across, down;
        if (!find_taps(&across, u, u_offsets, source->width, taps) ||
            !find_taps(&down, v, v_offsets, source->height, taps))
            break;
        int later_row = int_min(down.first + down.span + ROWS_AHEAD, source->height - 1);
        for (int channel = 0; channel < source->channels; channel++) {
            void *const *rows = source->rows + (size_t)channel * source->height;
            __builtin_prefetch((const char *)rows[later_row] + (across.first + LANES) * bytes_of(type));
            store((float *)out[channel] + x, interpolated(rows + down.first, &across, &down, taps, type));
        }
    }
    return x;
}

static int interpolate(void *const *out, const WarpSource *source, const WarpLine *line, int taps, int x,
                       int count, int *stride) {
    *stride = LANES;
    if (taps == 1)
        return WITH_TYPE(source->type, interpolate_with, out, source, line, x, count, 1);
    return taps == 2 ? WITH_TYPE(source->type, interpolate_with, out, source, line, x, count, 2)
                     : WITH_TYPE(source->type, interpolate_with, out, source, line, x, count, MOST_TAPS);
}

const WarpLoops SIMD_TABLE(warp_loops) = {interpolate};
