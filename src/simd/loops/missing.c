#include "simd/missing.h"

#include <math.h>

#include "simd/loops/vector.h"

static void uncover(void *out, const void *in, const void *cover, int count, int level, SampleType type) {
    bool is_bytes = type == SAMPLE_U8;
    Bytes levels = is_bytes ? (Bytes){0} + (uint8_t)level : (Bytes)((Words){0} + (uint16_t)level);
    for (ptrdiff_t at = 0; at < count * bytes_of(type); at += VECTOR_BYTES) {
        Bytes covers = load_bytes((const char *)cover + at);
        Bytes is_clear = is_bytes ? (Bytes)(covers == 0) : (Bytes)((Words)covers == 0);
        store_bytes((char *)out + at, (load_bytes((const char *)in + at) & ~is_clear) | (levels & is_clear));
    }
}

static void uncover_packed(void *out, const void *in, int count, int level) {
    int32_t alpha;
    memcpy(&alpha, (const uint8_t[]){0, 0, 0, UINT8_MAX}, sizeof alpha);
    const Ints alphas = (Ints){0} + alpha, filler = (Ints)((Bytes){0} + (uint8_t)level) & ~alphas;
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        Ints pixels = (Ints)load_bytes((const uint32_t *)in + x), is_clear = (pixels & alphas) == 0;
        store_bytes((uint32_t *)out + x, (Bytes)((pixels & ~is_clear) | (filler & is_clear)));
    }
}

/* Each lane has its own number of values, and so its own rank, which rules out a sorting network. Instead the
 * lanes narrow a range from `low` to `high` that holds the answer. Both ends are always values of the window,
 * so a pass drops about half of those between them, and never fewer than one. */
static Floats ranked_among_numbers(const float *const *cells, int cell_count, int x, Ints wanted,
                                   double share) {
    Floats low = splat(INFINITY), high = splat(-INFINITY);
    Ints present = {0};
    for (int i = 0; i < cell_count; i++) {
        Floats value = load(cells[i] + x);
        present -= ~is_nan(value); /* a true lane is -1 */
        low = choose(value < low, value, low);
        high = choose(value > high, value, high);
    }
    Ints rank;
    for (int i = 0; i < LANES; i++) {
        int index = (int)(present[i] * share);
        rank[i] = index < present[i] ? index : present[i] - 1;
    }
    for (Ints open = wanted & (low < high); any_lane(open); open &= low < high) {
        /* The middle must lie below `high`, which rounding or an infinite end can prevent. */
        Floats middle = 0.5F * low + 0.5F * high;
        middle = choose((middle >= low) & (middle < high), middle, low);
        Floats greatest_below = low, least_above = high;
        Ints count_below = {0};
        for (int i = 0; i < cell_count; i++) {
            Floats value = load(cells[i] + x);
            Ints is_below = value <= middle;
            count_below -= is_below;
            greatest_below = choose(is_below & (value > greatest_below), value, greatest_below);
            least_above = choose((value > middle) & (value < least_above), value, least_above);
        }
        high = choose(open & (count_below > rank), greatest_below, high);
        low = choose(open & (count_below <= rank), least_above, low);
    }
    return choose(present > 0, low, splat(NAN));
}

static void rank_present(float *out, const float *const *cells, int cell_count, const float *affected,
                         double share, int count) {
    for (int x = 0; x < count; x += LANES) {
        Ints wanted = (load(affected + x) != 0) & (lane_numbers() + x < count);
        if (any_lane(wanted))
            store(out + x,
                  choose(wanted, ranked_among_numbers(cells, cell_count, x, wanted, share), load(out + x)));
    }
}

INLINE void weigh_as(float *out, const void *colours, const void *alphas, int count, float scale,
                     SampleType type) {
    for (int x = 0; x < count; x += LANES)
        store(out + x, load_samples(colours, x, type) * load_samples(alphas, x, type) * scale);
}

static void weigh(float *out, const void *colours, const void *alphas, int count, float scale,
                  SampleType type) {
    if (type == SAMPLE_U8)
        weigh_as(out, colours, alphas, count, scale, SAMPLE_U8);
    else
        weigh_as(out, colours, alphas, count, scale, SAMPLE_U16);
}

const MissingLoops SIMD_TABLE(missing_loops) = {uncover, uncover_packed, rank_present, weigh};
