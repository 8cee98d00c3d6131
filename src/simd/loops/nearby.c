/* These use vectors of 32 bytes under AVX-512 too, since the shuffle works within halves of 16. */
#include "simd/nearby.h"

#include "simd/loops/vector.h"

#if VECTOR_BYTES >= 32

INLINE __m256 tap_of(const char *from, const NearbyBundle *bundle) {
    __m256i both = _mm256_loadu2_m128i((const void *)(from + bundle->starts[1]),
                                       (const void *)(from + bundle->starts[0]));
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(both, _mm256_loadu_si256((const void *)bundle->picks)));
}

INLINE void resample_by(float *out, const char *in, ptrdiff_t size, const NearbyBundle *bundles, int count,
                        int taps) {
    for (const NearbyBundle *bundle = bundles; bundle < bundles + count; bundle++, out += 8) {
        __m256 sum = tap_of(in, bundle) * _mm256_loadu_ps(bundle->weights[0]);
        for (int tap = 1; tap < taps; tap++)
            sum =
                _mm256_fmadd_ps(tap_of(in + tap * size, bundle), _mm256_loadu_ps(bundle->weights[tap]), sum);
        _mm256_storeu_ps(out, sum);
    }
}

static void resample(float *out, const void *in, int size, const NearbyBundle *bundles, int count, int taps) {
    if (taps == 2)
        resample_by(out, in, size, bundles, count, 2);
    else
        resample_by(out, in, size, bundles, count, taps);
}

const NearbyLoops SIMD_TABLE(nearby_loops) = {resample};
#else
const NearbyLoops SIMD_TABLE(nearby_loops) = {0};
#endif
