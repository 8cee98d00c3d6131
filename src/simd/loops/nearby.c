#include "simd/loops/bytes/pixels.h"

#include "simd/nearby.h"

#if VECTOR_BYTES >= 32

/* The shuffle that widens the first tap of eight outputs to 32 bits, from each four's own 16 bytes. */
INLINE Whole picks_for(const int *first, int size) {
    Whole own = whole_at(first);
    Ints offsets = (Ints)own - (Ints)_mm256_shuffle_epi32(own, 0);
    if (size == 1)
        return (Whole)(offsets | (int32_t)0x80808000);
    return (Whole)((offsets << 1 | offsets << 9) | (int32_t)0x80800100);
}

INLINE void resample_by(void *const *out, int width, void *const *in, int origin, NearbyTaps taps, int index,
                        int tap_count, ptrdiff_t size) {
    const char *rows[NEARBY_ROWS] = {in[0], in[1], in[2], in[3]};
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        const int *first = taps.first + index + x;
        ptrdiff_t low = (first[0] - origin) * size, high = (first[NEARBY_OUTPUTS] - origin) * size;
        Whole picks = picks_for(first, (int)size);
        Floats sums[NEARBY_ROWS] = {0};
        for (ptrdiff_t tap = 0; tap < tap_count; tap++, low += size, high += size) {
            Floats weights = load(taps.weights + tap * taps.pitch + index + x);
            UNROLLED
            for (int r = 0; r < NEARBY_ROWS; r++) {
                Whole both =
                    _mm256_loadu2_m128i((const void *)(rows[r] + high), (const void *)(rows[r] + low));
                sums[r] += weights * _mm256_cvtepi32_ps(_mm256_shuffle_epi8(both, picks));
            }
        }
        UNROLLED
        for (int r = 0; r < NEARBY_ROWS; r++)
            store((float *)out[r] + x, sums[r]);
    }
}

/* One load serves both of two taps of bytes. */
static void interpolate(void *const *out, int width, void *const *in, int origin, NearbyTaps taps,
                        int index) {
    const char *rows[NEARBY_ROWS] = {in[0], in[1], in[2], in[3]};
    float *results[NEARBY_ROWS] = {out[0], out[1], out[2], out[3]};
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        const int *first = taps.first + index + x;
        ptrdiff_t low = first[0] - origin, high = first[NEARBY_OUTPUTS] - origin;
        Whole left = picks_for(first, 1), right = (Whole)((Ints)left + 1);
        Floats left_weights = load(taps.weights + index + x),
               right_weights = load(taps.weights + taps.pitch + index + x);
        UNROLLED
        for (int r = 0; r < NEARBY_ROWS; r++) {
            Whole both = _mm256_loadu2_m128i((const void *)(rows[r] + high), (const void *)(rows[r] + low));
            Floats sum = in_register(left_weights * _mm256_cvtepi32_ps(_mm256_shuffle_epi8(both, left)));
            store(results[r] + x, sum + right_weights * _mm256_cvtepi32_ps(_mm256_shuffle_epi8(both, right)));
        }
    }
}

static void resample(void *const *out, int width, void *const *in, int origin, int size,
                     const NearbyTaps *taps, int index) {
    if (size == 2)
        resample_by(out, width, in, origin, *taps, index, taps->taps, 2);
    else if (taps->taps == 2)
        interpolate(out, width, in, origin, *taps, index);
    else
        resample_by(out, width, in, origin, *taps, index, taps->taps, 1);
}

const NearbyLoops SIMD_TABLE(nearby_loops) = {resample};
#else
const NearbyLoops SIMD_TABLE(nearby_loops) = {0};
#endif
