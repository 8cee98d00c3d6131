#include "simd/summaries.h"

#include "base/sizes.h"
#include "simd/loops/elementary.h"

/* A sum in doubles for each lane. A compiler would keep one of Doubles in memory, where each term waits for
 * the last. */
typedef double HalfDoubles __attribute__((vector_size(VECTOR_BYTES)));
typedef struct {
    HalfDoubles halves[2];
} LaneSums;

INLINE LaneSums widened(Floats values) {
    Doubles all = WIDEN(values);
    LaneSums wide;
    memcpy(&wide, &all, sizeof wide);
    return wide;
}

INLINE double sum_of_lanes(LaneSums sums) {
    double total = 0;
    for (int i = 0; i < LANES; i++)
        total += sums.halves[i / (LANES / 2)][i % (LANES / 2)];
    return total;
}

INLINE Ints present(const float *in, const float *mask, int x, int count) {
    Ints counts = ~is_nan(load(in + x)) & (lane_numbers() + x < count);
    return mask ? counts & (absolute(load(mask + x)) > 0) : counts;
}

/* In two passes: the spread is summed about the mean, since a sum of squares less a squared sum would cancel.
 */
static Moments moments(const float *in, const float *mask, int count) {
    Floats least = splat(INFINITY), greatest = splat(-INFINITY);
    Ints counts = {0};
    LaneSums sums = {0}, spreads = {0};
    for (int x = 0; x < count; x += LANES) {
        Ints here = present(in, mask, x, count);
        Floats value = choose(here, load(in + x), splat(NAN));
        least = smaller(value, least);
        greatest = larger(value, greatest);
        counts -= here;
        LaneSums terms = widened(choose(here, value, splat(0)));
        for (int i = 0; i < 2; i++)
            sums.halves[i] += terms.halves[i];
    }
    Moments total = NO_MOMENTS;
    total.sum = sum_of_lanes(sums);
    for (int i = 0; i < LANES; i++) {
        total.count += counts[i];
        total.least = least[i] < total.least ? least[i] : total.least;
        total.greatest = greatest[i] > total.greatest ? greatest[i] : total.greatest;
    }
    for (int x = 0; total.count > 0 && x < count; x += LANES) {
        Ints here = present(in, mask, x, count);
        LaneSums values = widened(choose(here, load(in + x), splat(0))),
                 ones = widened(choose(here, splat(1), splat(0)));
        for (int i = 0; i < 2; i++) {
            HalfDoubles gap = values.halves[i] - ones.halves[i] * (total.sum / total.count);
            spreads.halves[i] += gap * gap;
        }
    }
    total.spread = sum_of_lanes(spreads);
    return total;
}

/* Sums of whole numbers are exact, so here nothing can cancel. For so few samples, the count times the sum of
 * squares fits 64 bits, and that sum fits 32 for bytes. */
enum { MOST_WHOLE_SAMPLES = 1 << 15 };

#define FEW_WHOLE_MOMENTS(name, Sample, Squares)                                                             \
    static Moments name(const Sample *in, int count) {                                                       \
        Sample least = *in, greatest = *in;                                                                  \
        uint32_t sum = 0;                                                                                    \
        Squares squares = 0;                                                                                 \
        for (int x = 0; x < count; x++) {                                                                    \
            least = in[x] < least ? in[x] : least;                                                           \
            greatest = in[x] > greatest ? in[x] : greatest;                                                  \
            sum += in[x];                                                                                    \
            squares += (Squares)in[x] * in[x];                                                               \
        }                                                                                                    \
        uint64_t scaled_spread = (uint64_t)count * squares - (uint64_t)sum * sum;                            \
        return (Moments){count, least, greatest, sum, (double)scaled_spread / count};                        \
    }

FEW_WHOLE_MOMENTS(few_byte_moments, uint8_t, uint32_t)
FEW_WHOLE_MOMENTS(few_word_moments, uint16_t, uint64_t)

static Moments whole_moments(const void *in, int count, SampleType type) {
    Moments total = NO_MOMENTS;
    for (int x = 0; x < count; x += MOST_WHOLE_SAMPLES) {
        int few = int_min(count - x, MOST_WHOLE_SAMPLES);
        moments_add(&total, type == SAMPLE_U8 ? few_byte_moments((const uint8_t *)in + x, few)
                                              : few_word_moments((const uint16_t *)in + x, few));
    }
    return total;
}

INLINE Moments streak_moments_typed(const void *in, int start, int end, SampleType type) {
    Moments total = NO_MOMENTS;
    if (type == SAMPLE_F32) {
        for (const float *at = (const float *)in + start; at < (const float *)in + end; at++) {
            total.least = *at < total.least ? *at : total.least;
            total.greatest = *at > total.greatest ? *at : total.greatest;
            total.count += !isnan(*at);
            total.sum += isnan(*at) ? 0 : *at;
        }
        return total;
    }
    int least = INT32_MAX, greatest = 0;
    int64_t sum = 0;
    for (int x = start; x < end; x++) {
        int value = type == SAMPLE_U8 ? ((const uint8_t *)in)[x] : ((const uint16_t *)in)[x];
        least = int_min(value, least);
        greatest = int_max(value, greatest);
        sum += value;
    }
    return (Moments){end - start, least, greatest, (double)sum};
}

#ifdef X86
/* Most streaks are shorter than two vectors, so a loop for the rest would cost more than all else. */
static Moments byte_streak_moments(const uint8_t *in, int count) {
    enum { WIDTH = 16, STEP = 2 * WIDTH };
    const __m128i places = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), zero = {0};
    __m128i least = ~zero, greatest = zero, sums = zero;
    for (int x = 0; x < count; x += STEP) {
        UNROLLED
        for (int part = 0; part < STEP; part += WIDTH) {
            __m128i counts = _mm_cmpgt_epi8(_mm_set1_epi8((char)(int_min(count - x, STEP) - part)), places);
            __m128i bytes = _mm_loadu_si128((const void *)(in + x + part)) & counts;
            least = _mm_min_epu8(least, bytes | ~counts);
            greatest = _mm_max_epu8(greatest, bytes);
            sums += _mm_sad_epu8(bytes, zero);
        }
    }
    /* The least of the complements is the complement of the greatest, so both ends are folded at once. */
    __m128i ends = _mm_min_epu8(_mm_unpacklo_epi64(least, ~greatest), _mm_unpackhi_epi64(least, ~greatest));
    UNROLLED
    for (int bits = 32; bits >= 8; bits /= 2)
        ends = _mm_min_epu8(ends, _mm_srli_epi64(ends, bits));
    return (Moments){count, (uint8_t)ends[0], (uint8_t)~ends[1], (double)(sums[0] + sums[1])};
}
#endif

static Moments streak_moments(const void *in, int start, int end, SampleType type) {
#ifdef X86
    if (type == SAMPLE_U8)
        return byte_streak_moments((const uint8_t *)in + start, end - start);
#endif
    return WITH_TYPE(type, streak_moments_typed, in, start, end);
}

static void add_differences(Moments *total, int32_t *differs, const float *a, const float *b, int count,
                            double numerator, double denominator, float limit) {
    Floats greatest = splat(0);
    Ints counts = {0};
    LaneSums squares = {0};
    for (int x = 0; x < count; x += LANES) {
        Floats ours = load(a + x), theirs = load(b + x);
        Ints compared = ~(is_nan(ours) & is_nan(theirs)) & (lane_numbers() + x < count);
        Floats gap = absolute(numerator == denominator
                                  ? ours - theirs
                                  : NARROW(WIDEN(ours) - WIDEN(theirs) * numerator / denominator));
        /* Equal infinities do not differ, and a NaN differs infinitely from a number. */
        gap = choose(is_nan(gap), choose(ours == theirs, splat(0), splat(INFINITY)), gap);
        gap = choose(compared, gap, splat(0));
        counts -= compared;
        greatest = larger(gap, greatest);
        LaneSums gaps = widened(gap);
        for (int i = 0; i < 2; i++)
            squares.halves[i] += gaps.halves[i] * gaps.halves[i];
        Ints flags = ((gap > 0) & (int)DIFFERS_AT_ALL) | ((gap > limit) & (int)DIFFERS_BEYOND_LIMIT);
        store_bytes(differs + x, load_bytes(differs + x) | (Bytes)flags);
    }
    total->spread += sum_of_lanes(squares);
    for (int i = 0; i < LANES; i++) {
        total->count += counts[i];
        total->greatest = greatest[i] > total->greatest ? greatest[i] : total->greatest;
    }
}

/* Batcher's merge exchange, as in Knuth's Algorithm 5.2.2M, which needs no power of two. Each lane is sorted
 * by itself. */
static void sort_vectors(float *vectors, int count) {
    int top = 1;
    while (2 * top < count)
        top *= 2;
    for (int block = top; block > 0; block /= 2) {
        for (int reach = top, gap = block, side = 0;; gap = reach - block, reach /= 2, side = block) {
            for (int i = side; i + gap < count; i += (i + 1) % block ? 1 : block + 1) {
                float *low = vectors + (size_t)i * LANES, *high = low + (size_t)gap * LANES;
                Floats a = load(low), b = load(high);
                store(low, smaller(a, b));
                store(high, larger(a, b));
            }
            if (reach == block)
                break;
        }
    }
}

static void median(float *out, const float *const *rows, int depth, bool skips_nan, int count,
                   float *scratch) {
    for (int x = 0; x < count; x += LANES) {
        Ints counts = {0};
        for (int z = 0; z < depth; z++) {
            Floats value = load(rows[z] + x);
            counts -= ~is_nan(value);
            /* NaN becomes infinity and so sorts last. A lane's median lies among its first `counts` values.
             */
            store(scratch + (size_t)z * LANES, smaller(value, splat(INFINITY)));
        }
        sort_vectors(scratch, depth);
        for (int i = 0; i < LANES; i++) {
            int n = counts[i];
            out[x + i] =
                n == 0 || (n < depth && !skips_nan)
                    ? NAN
                    : (float)(((double)scratch[(n - 1) / 2 * LANES + i] + scratch[n / 2 * LANES + i]) / 2);
        }
    }
}

/* The update of Chan, Golub and LeVeque (1979), which for a single sample is Welford's (1962). */
static void merge_spreads(float *const total[3], const float *const in[3], bool parts, bool skips_nan,
                          int count) {
    for (int x = 0; x < count; x += LANES) {
        Floats mean = load(in[parts] + x), more = parts ? load(in[0] + x) : splat(1);
        if (skips_nan && !parts) {
            more = choose(is_nan(mean), splat(0), more);
            mean = without_nan(mean);
        }
        Floats had = load(total[0] + x), gap = mean - load(total[1] + x),
               share = more / larger(had + more, splat(1));
        store(total[0] + x, had + more);
        store(total[1] + x, load(total[1] + x) + gap * share);
        store(total[2] + x,
              load(total[2] + x) + (parts ? load(in[2] + x) : splat(0)) + gap * share * (gap * had));
    }
}

const SummaryLoops SIMD_TABLE(summary_loops) = {moments,         whole_moments, streak_moments,
                                                add_differences, median,        merge_spreads};
