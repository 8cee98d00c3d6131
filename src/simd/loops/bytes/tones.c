#include "simd/loops/bytes/pixels.h"

#include "simd/tones.h"

#if VECTOR_BYTES >= 32

/* A shuffle looks up 16 entries, and gives 0 for a negative index. Lowering the indices by 16 at each step, a
 * byte takes an entry from every part of its half of the table up to its own. Each part is stored as its
 * difference from the one before, by exclusive or, so those combine to the byte's own entry. */
static void look_up(uint8_t *out, const uint8_t *in, int count, const uint8_t table[256]) {
    enum { PART = 16, PARTS = 8 };
    Whole parts[2][PARTS];
    for (ptrdiff_t i = 0; i < 2 * (ptrdiff_t)PARTS; i++) {
        __m128i own = _mm_loadu_si128((const void *)(table + i * PART));
        if (i % PARTS > 0)
            own ^= _mm_loadu_si128((const void *)(table + (i - 1) * PART));
        parts[i / PARTS][i % PARTS] = _mm256_broadcastsi128_si256(own);
    }
    for (ptrdiff_t x = 0; x < count; x += VECTOR_BYTES) {
        fetch_ahead_of(in + x);
        Whole bytes = whole_at(in + x), index = bytes & _mm256_set1_epi8(INT8_MAX), low = {0}, high = {0};
        UNROLLED
        for (int i = 0; i < PARTS; i++) {
            low ^= _mm256_shuffle_epi8(parts[0][i], index);
            high ^= _mm256_shuffle_epi8(parts[1][i], index);
            index = _mm256_sub_epi8(index, _mm256_set1_epi8(PART));
        }
        _mm256_storeu_si256((void *)(out + x), _mm256_blendv_epi8(low, high, bytes));
    }
}

static void map_linearly(uint8_t *out, const uint8_t *in, int count, float slope, float offset) {
    for (ptrdiff_t x = 0; x < count; x += VECTOR_BYTES) {
        fetch_ahead_of(in + x);
        Whole rounded[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            rounded[i] = _mm256_cvtps_epi32(load_samples(in, x + i * LANES, SAMPLE_U8) * slope + offset);
        Whole bytes = _mm256_packus_epi16(_mm256_packs_epi32(rounded[0], rounded[1]),
                                          _mm256_packs_epi32(rounded[2], rounded[3]));
        _mm256_storeu_si256((void *)(out + x),
                            _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
}

static int count_from(const uint8_t *in, int count, uint8_t least, bool has_alpha) {
    const Bytes ones = (Bytes)((Unsigneds){0} + (has_alpha ? 0x00010101 : 0x01010101));
    Whole sums = {0};
    int x = 0;
    for (; x + VECTOR_BYTES <= count; x += VECTOR_BYTES)
        sums += _mm256_sad_epu8((Whole)((Bytes)(load_bytes(in + x) >= least) & ones), (Whole){0});
    int total = (int)(sums[0] + sums[1] + sums[2] + sums[3]);
    for (; x < count; x++)
        total += (in[x] >= least) & ones[x % VECTOR_BYTES];
    return total;
}

static void copy_alpha(uint8_t *out, const uint8_t *in, int count) {
    const Bytes is_alpha = (Bytes)((Unsigneds){0} + 0xff000000);
    for (ptrdiff_t x = 0; x < count; x += VECTOR_BYTES)
        store_bytes(out + x, (load_bytes(out + x) & ~is_alpha) | (load_bytes(in + x) & is_alpha));
}

static void weigh_channels(float *out, const uint8_t *pixels, int count, const float weights[3]) {
    const Ints reds = (Ints)IN_BOTH_HALVES(0, -128, -128, -128, 3, -128, -128, -128, 6, -128, -128, -128, 9,
                                           -128, -128, -128);
    const float own[COLOURS] = {weights[0], weights[1], weights[2]}; /* so that stores cannot alias them */
#pragma GCC unroll 2
    for (ptrdiff_t x = 0; x < count; x += LANES, pixels += COLOURS * LANES) {
        fetch_ahead_of(pixels);
        Whole eight = _mm256_loadu2_m128i((const void *)(pixels + COLOURS * LANES / 2), (const void *)pixels);
        Floats sum = splat(0);
        UNROLLED
        for (int c = 0; c < COLOURS; c++)
            sum += own[c] * _mm256_cvtepi32_ps(_mm256_shuffle_epi8(eight, (Whole)(reds + c)));
        store(out + x, sum);
    }
}

const ToneLoops SIMD_TABLE(tone_loops) = {look_up, map_linearly, count_from, copy_alpha, weigh_channels};

#else
const ToneLoops SIMD_TABLE(tone_loops) = {0};
#endif
