#include "simd/samples.h"

#include <math.h>

#include "base/sizes.h"
#include "simd/loops/light.h"
#include "simd/loops/transpose.h"

INLINE void widen_as(float *out, const void *in, int count, SampleType type) {
    for (int x = 0; x < count; x += LANES)
        store(out + x, load_samples(in, x, type));
}

static void widen(float *out, const void *in, int count, SampleType type) {
    if (type == SAMPLE_U8)
        widen_as(out, in, count, SAMPLE_U8);
    else if (type == SAMPLE_U16)
        widen_as(out, in, count, SAMPLE_U16);
    else
        widen_as(out, in, count, SAMPLE_S16);
}

/* To the nearest integer, which is out of every sample's range if the value is NaN or huge. */
INLINE Ints rounded(Floats value) {
    value = smaller(splat(1 << 20), value);
#ifdef X86
    return (Ints)X86(cvtps_epi32)(value);
#else
    const Floats shift = splat(3 << 22);
    return (Ints)(larger(value, splat(-(1 << 20))) + shift) - (Ints)shift;
#endif
}

#if VECTOR_BYTES >= 32
INLINE Unsigneds permuted(Unsigneds vector, Ints order) {
#if VECTOR_BYTES == 64
    return (Unsigneds)_mm512_permutexvar_epi32((X86Integers)order, (X86Integers)vector);
#else
    return (Unsigneds)_mm256_permutevar8x32_epi32((X86Integers)vector, (X86Integers)order);
#endif
}
#endif

/* Stores four vectors of integers, saturating. */
INLINE void store_narrow(void *out, const Ints four[4], SampleType type) {
#if VECTOR_BYTES >= 32
    X86Integers a = (X86Integers)four[0], b = (X86Integers)four[1], c = (X86Integers)four[2],
                d = (X86Integers)four[3];
    X86Integers low = type == SAMPLE_U16 ? X86(packus_epi32)(a, b) : X86(packs_epi32)(a, b);
    X86Integers high = type == SAMPLE_U16 ? X86(packus_epi32)(c, d) : X86(packs_epi32)(c, d);
    /* Packing works within 16-byte lanes; a permutation restores the order. */
    Ints order;
    UNROLLED
    for (int i = 0; i < LANES; i++)
        order[i] = type == SAMPLE_U8 ? i % (LANES / 4) * 4 + i / (LANES / 4)
                                     : i % (LANES / 2) / 2 * 4 + i / (LANES / 2) * 2 + i % 2;
    if (type == SAMPLE_U8) {
        store_bytes(out, (Bytes)permuted((Unsigneds)X86(packus_epi16)(low, high), order));
    } else {
        store_bytes(out, (Bytes)permuted((Unsigneds)low, order));
        store_bytes((char *)out + VECTOR_BYTES, (Bytes)permuted((Unsigneds)high, order));
    }
#else
    int32_t values[4 * LANES];
    memcpy(values, four, sizeof values);
    for (int i = 0; i < 4 * LANES; i++) {
        if (type == SAMPLE_U8)
            ((uint8_t *)out)[i] = (uint8_t)int_clamp(values[i], 0, UINT8_MAX);
        else if (type == SAMPLE_U16)
            ((uint16_t *)out)[i] = (uint16_t)int_clamp(values[i], 0, UINT16_MAX);
        else
            ((int16_t *)out)[i] = (int16_t)int_clamp(values[i], INT16_MIN, INT16_MAX);
    }
#endif
}

INLINE int narrow_as(void *out, const float *in, int count, float scale, SampleType type) {
    const int bits = type == SAMPLE_U8 ? 8 : 16;
    const uint32_t lowest = type == SAMPLE_S16 ? (uint32_t)INT16_MIN : 0;
    Ints clipped = {0};
    for (int x = 0; x < count; x += 4 * LANES) {
        Ints four[4];
        Unsigneds seen = {0};
        UNROLLED
        for (int i = 0; i < 4; i++) {
            Floats value = load(in + x + i * LANES) * scale;
            four[i] = rounded(type == SAMPLE_S16 ? without_nan(value) : value);
            seen |= (Unsigneds)four[i] - lowest;
        }
        store_narrow((char *)out + x * (bits / 8), four, type);
        if (!any_bits((Bytes)(seen >> bits)))
            continue;
        UNROLLED
        for (int i = 0; i < 4; i++)
            clipped -=
                (((Unsigneds)four[i] - lowest) >> bits != 0) & (lane_numbers() < count - x - i * LANES);
    }
    int total = 0;
    for (int i = 0; i < LANES && any_bits((Bytes)clipped); i++)
        total += clipped[i];
    return total;
}

static int narrow(void *out, const float *in, int count, float scale, SampleType type) {
    if (type == SAMPLE_U8)
        return narrow_as(out, in, count, scale, SAMPLE_U8);
    return type == SAMPLE_U16 ? narrow_as(out, in, count, scale, SAMPLE_U16)
                              : narrow_as(out, in, count, scale, SAMPLE_S16);
}

static int count_within(const float *in, int count, float low, float high) {
    Ints counts = {0};
    int x = 0;
#pragma GCC unroll 4
    for (; x + LANES <= count; x += LANES)
        counts -= (load(in + x) >= low) & (load(in + x) <= high);
    if (x < count)
        counts -= (load(in + x) >= low) & (load(in + x) <= high) & (lane_numbers() < count - x);
    int total = 0;
    for (int i = 0; i < LANES; i++)
        total += counts[i];
    return total;
}

static void binarise(uint8_t *out, const float *in, int count, float level) {
    for (int x = 0; x < count; x += 4 * LANES) {
        Ints four[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            four[i] = (load(in + x + i * LANES) >= level) & UINT8_MAX;
        store_narrow(out + x, four, SAMPLE_U8);
    }
}

#if VECTOR_BYTES >= 32
/* Picks, from 16-byte chunk `chunk` of interleaved pixels, the bytes of `channel`; or when merging, the
 * reverse. It folds to a constant. */
INLINE __m256i byte_order(int chunk, int channel, int channels, int size, bool merging) {
    int8_t order[16] = {0};
    UNROLLED
    for (int i = 0; i < 16; i++) {
        int in_pixels = (i / size * channels + channel) * size + i % size, sample = (16 * chunk + i) / size;
        if (merging)
            order[i] = (int8_t)(sample % channels == channel ? sample / channels * size + i % size : -1);
        else
            order[i] = (int8_t)(in_pixels / 16 == chunk ? in_pixels % 16 : -1);
    }
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)order));
}

/* Moves 32 bytes of each plane at a time; returns how many pixels that covered. */
INLINE int shuffle_pixels(char *const *planes, char *pixels, int count, int channels, int size,
                          bool merging) {
    __m256i orders[4][4];
    UNROLLED
    for (int i = 0; i < channels * channels; i++)
        orders[i / channels][i % channels] =
            merging ? byte_order(i / channels, i % channels, channels, size, true)
                    : byte_order(i % channels, i / channels, channels, size, false);
    int at = 0;
    for (; at + 32 <= count * size; at += 32, pixels += 32 * channels) {
        __m256i from[4];
        UNROLLED
        for (int i = 0; i < channels; i++)
            from[i] = merging ? _mm256_loadu_si256((void *)(planes[i] + at))
                              : _mm256_loadu2_m128i((void *)(pixels + 16 * (channels + i)),
                                                    (void *)(pixels + 16 * i));
        UNROLLED
        for (int i = 0; i < channels; i++) {
            __m256i to = _mm256_setzero_si256();
            UNROLLED
            for (int k = 0; k < channels; k++)
                to |= _mm256_shuffle_epi8(from[k], orders[i][k]);
            if (merging)
                _mm256_storeu2_m128i((void *)(pixels + 16 * (channels + i)), (void *)(pixels + 16 * i), to);
            else
                _mm256_storeu_si256((void *)(planes[i] + at), to);
        }
    }
    return at / size;
}
#endif

INLINE void move_sample(char *planar, char *interleaved, int size, bool merging) {
    memcpy(merging ? interleaved : planar, merging ? planar : interleaved, (size_t)size);
}

INLINE void move_few_channels(void *const *planes, char *pixels, int count, int channels, int size,
                              bool merging) {
    char *rows[4];
    UNROLLED
    for (int channel = 0; channel < channels; channel++)
        rows[channel] = planes[channel];
    ptrdiff_t x = 0;
#if VECTOR_BYTES >= 32
    x = shuffle_pixels(rows, pixels, count, channels, size, merging);
#endif
    for (; x < count; x++) {
        UNROLLED
        for (int channel = 0; channel < channels; channel++)
            move_sample(rows[channel] + x * size, pixels + (x * channels + channel) * size, size, merging);
    }
}

/* Floats in whole squares of pixels and channels. Returns how many pixels that covered. */
INLINE int turn_squares(void *const *planes, float *pixels, int count, int channels, bool merging) {
    ptrdiff_t x = 0;
    for (; channels >= LANES && x + LANES <= count; x += LANES)
        for (int next = 0; next < channels; next += LANES) {
            int first = int_min(next, channels - LANES);
            Floats square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                square[i] =
                    load(merging ? (float *)planes[first + i] + x : pixels + (x + i) * channels + first);
            transpose_square(square);
            UNROLLED
            for (int i = 0; i < LANES; i++)
                store(merging ? pixels + (x + i) * channels + first : (float *)planes[first + i] + x,
                      square[i]);
        }
    return (int)x;
}

INLINE void move_pixels(void *const *planes, char *pixels, int count, int channels, bool merging, int size) {
    enum { PIXELS_AT_ONCE = 64 }; /* so that many channels stay in the cache */
    if (channels == 2)
        move_few_channels(planes, pixels, count, 2, size, merging);
    else if (channels == 3)
        move_few_channels(planes, pixels, count, 3, size, merging);
    else if (channels == 4)
        move_few_channels(planes, pixels, count, 4, size, merging);
    else
        for (int start = size == 4 ? turn_squares(planes, (float *)pixels, count, channels, merging) : 0;
             start < count; start += PIXELS_AT_ONCE)
            for (int channel = 0; channel < channels; channel++) {
                char *plane = planes[channel];
                for (ptrdiff_t x = start; x < int_min(start + PIXELS_AT_ONCE, count); x++)
                    move_sample(plane + x * size, pixels + (x * channels + channel) * size, size, merging);
            }
}

/* Calls a body whose parameter after `...` is a sample size, with that size as a constant. */
#define WITH_SIZE(size, body, ...)                                                                           \
    ((size) == 1 ? body(__VA_ARGS__, 1) : (size) == 2 ? body(__VA_ARGS__, 2) : body(__VA_ARGS__, 4))

static void split(void *const *planes, const void *pixels, int count, int channels, size_t size) {
    if (channels == 1)
        memcpy(*planes, pixels, count * size);
    else
        WITH_SIZE(size, move_pixels, planes, (char *)pixels, count, channels, false);
}

static void merge(void *pixels, void *const *planes, int count, int channels, size_t size) {
    if (channels == 1)
        memcpy(pixels, *planes, count * size);
    else
        WITH_SIZE(size, move_pixels, planes, pixels, count, channels, true);
}

/* Picks for as long as each vector of outputs comes from one vector of inputs, and returns how many. */
INLINE int pick_nearby(char *out, const char *in, const int *indices, int count, int size) {
    int x = 0;
#if VECTOR_BYTES >= 32
    const int held = VECTOR_BYTES / size;
    for (; size <= 2 && x + 4 * LANES <= count; x += 4 * LANES) {
        Ints four[4], beyond = {0};
        UNROLLED
        for (int i = 0; i < 4; i++) {
            int first = indices[x + i * LANES];
            if (first + held > indices[count - 1])
                return x; /* the row may end there */
            Ints offsets = ((Ints)load_bytes(indices + x + i * LANES) - first) * size;
            Unsigneds words = permuted((Unsigneds)load_bytes(in + (ptrdiff_t)first * size), offsets >> 2);
            four[i] = (Ints)(words >> (Unsigneds)(offsets & 3) * 8) & (size == 1 ? UINT8_MAX : UINT16_MAX);
            beyond |= offsets;
        }
        if (any_bits((Bytes)(beyond & -VECTOR_BYTES)))
            break;
        store_narrow(out + x * size, four, size == 1 ? SAMPLE_U8 : SAMPLE_U16);
    }
#else
    (void)out, (void)in, (void)indices, (void)count, (void)size;
#endif
    return x;
}

INLINE void pick_sized(char *restrict out, const char *in, const int *indices, int count, ptrdiff_t size) {
#pragma GCC unroll 8
    for (int x = pick_nearby(out, in, indices, count, (int)size); x < count; x++)
        memcpy(out + x * size, in + indices[x] * size, (size_t)size);
}

/* One move of four bytes is quicker than two of fewer. The next sample is written over the spare byte. */
static void pick_triples(char *restrict out, const char *in, const int *indices, ptrdiff_t count,
                         ptrdiff_t next_row) {
    enum { AT_ONCE = 8 };
    ptrdiff_t x = 0;
    for (; x + AT_ONCE < count; x += AT_ONCE) {
        __builtin_prefetch(in + next_row + 3 * (ptrdiff_t)indices[x], 0, 2);
        UNROLLED
        for (ptrdiff_t i = x; i < x + AT_ONCE; i++)
            memcpy(out + 3 * i, in + 3 * (ptrdiff_t)indices[i], 4);
    }
    for (; x < count; x++)
        memcpy(out + 3 * x, in + 3 * (ptrdiff_t)indices[x], 3);
}

static void pick(void *out, const void *in, const int *indices, int count, size_t size, ptrdiff_t next_row) {
    if (size == 3)
        pick_triples(out, in, indices, count, next_row);
    else
        WITH_SIZE(size, pick_sized, out, in, indices, count);
}

INLINE void stride_by(char *restrict out, const char *restrict in, ptrdiff_t step, int count,
                      ptrdiff_t size) {
    for (int x = 0; x < count; x++)
        memcpy(out + x * size, in + x * step * size, (size_t)size);
}

/* Constant steps let the compiler use shuffles. */
INLINE void stride_sized(char *out, const char *in, int step, int count, int size) {
    if (step == -1)
        stride_by(out, in, -1, count, size);
    else if (step == 2)
        stride_by(out, in, 2, count, size);
    else if (step == 3)
        stride_by(out, in, 3, count, size);
    else if (step == 4)
        stride_by(out, in, 4, count, size);
    else
        stride_by(out, in, step, count, size);
}

static void stride_triples(char *restrict out, const char *in, ptrdiff_t step, ptrdiff_t count) {
#pragma GCC unroll 8
    for (ptrdiff_t x = 0; x < count - 1; x++)
        memcpy(out + 3 * x, in + 3 * x * step, 4);
    memcpy(out + 3 * (count - 1), in + 3 * (count - 1) * step, 3);
}

static void stride(void *out, const void *in, int step, int count, size_t size) {
    if (step == 1)
        memcpy(out, in, count * size);
    else if (size == 3)
        stride_triples(out, in, step, count);
    else
        WITH_SIZE(size, stride_sized, out, in, step, count);
}

/* Stores the low `size` bytes of each lane. */
INLINE void store_low(char *to, Unsigneds lanes, int size) {
    typedef uint8_t LowBytes __attribute__((vector_size(LANES)));
    typedef uint16_t LowWords __attribute__((vector_size(2 * LANES)));
    LowWords words = __builtin_convertvector(lanes, LowWords);
    LowBytes bytes = __builtin_convertvector(words, LowBytes); /* in one step, GCC goes lane by lane */
    if (size == 1)
        memcpy(to, &bytes, sizeof bytes);
    else if (size == 2)
        memcpy(to, &words, sizeof words);
    else
        memcpy(to, &lanes, sizeof lanes);
}

/* Transposes 32-bit words, each of which holds one, two or four phases. */
INLINE void deal_sized(char *out, ptrdiff_t pitch, const char *in, int length, int step, int phases,
                       int size) {
    const int in_word = 4 / size;
    for (ptrdiff_t x = 0; x * step < length; x += LANES) {
        for (int first = 0; first < phases; first += LANES * in_word) {
            Floats square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                square[i] = (Floats)load_bytes(in + size_min((x + i) * step + first, length - 1) * size);
            transpose_square(square);
            UNROLLED
            for (int i = 0; i < LANES * in_word; i++) {
                if (first + i >= phases)
                    break;
                store_low(out + ((first + i) * pitch + x) * size,
                          (Unsigneds)square[i / in_word] >> i % in_word * size * 8, size);
            }
        }
    }
}

static void deal(void *out, int pitch, const void *in, int length, int step, int phases, size_t size) {
    if (step > 4 && step * size >= 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        WITH_SIZE(size, deal_sized, out, pitch, in, length, step, phases);
        return;
    }
    for (int phase = 0; phase < phases; phase++)
        stride((char *)out + size * phase * pitch, (const char *)in + size * phase, step,
               ceil_div(length - phase, step), size);
}

static void range_of_bytes(float range[2], const uint8_t *in, int count) {
    uint8_t lows[CACHE_LINE], highs[CACHE_LINE] = {0}, low = UINT8_MAX, high = 0;
    memset(lows, UINT8_MAX, sizeof lows);
    int x = 0;
    for (; x + CACHE_LINE <= count; x += CACHE_LINE) {
        fetch_ahead_of(in + x);
        for (int i = 0; i < CACHE_LINE; i++) {
            lows[i] = in[x + i] < lows[i] ? in[x + i] : lows[i];
            highs[i] = in[x + i] > highs[i] ? in[x + i] : highs[i];
        }
    }
    for (int i = 0; i < CACHE_LINE; i++) {
        low = lows[i] < low ? lows[i] : low;
        high = highs[i] > high ? highs[i] : high;
    }
    for (; x < count; x++) {
        low = in[x] < low ? in[x] : low;
        high = in[x] > high ? in[x] : high;
    }
    range[0] = fminf(range[0], low);
    range[1] = fmaxf(range[1], high);
}

INLINE void range_of(float range[2], const void *in, int count, SampleType type) {
    Floats low = splat(range[0]), high = splat(range[1]);
    for (int x = 0; x < count; x += LANES) {
        Floats v = load_samples(in, x, type);
        v = choose((lane_numbers() < count - x) & (absolute(v) < INFINITY), v, splat(NAN));
        low = smaller(v, low);
        high = larger(v, high);
    }
    for (int i = 0; i < LANES; i++) {
        range[0] = low[i] < range[0] ? low[i] : range[0];
        range[1] = high[i] > range[1] ? high[i] : range[1];
    }
}

static void widen_range(float range[2], const void *in, int count, SampleType type) {
    if (type == SAMPLE_U8)
        range_of_bytes(range, in, count);
    else if (type == SAMPLE_S16)
        range_of(range, in, count, SAMPLE_S16);
    else
        WITH_TYPE(type, range_of, range, in, count);
}

const SampleLoops SIMD_TABLE(sample_loops) = {widen, narrow, count_within, binarise, split,
                                              merge, pick,   stride,       deal,     widen_range};
