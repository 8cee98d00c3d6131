#include "simd/detail.h"

#include "base/sizes.h"
#include "simd/loops/elementary.h"
#include "simd/loops/pairs.h"

/* 2^x for x <= 0. A tame one is within 1e-4 of itself, and stops falling at 2^-100. */
INLINE Floats weight_of(Floats x, bool is_tame) {
    if (!is_tame)
        return exponential(x * (float)M_LN2);
    x = larger(x, splat(-100));
#if VECTOR_BYTES == 64
    Floats rest = _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#else
    Floats whole = vector_floor(x), rest = x - whole;
#endif
    Floats series = 1 + rest * (0.69511679F + rest * (0.22764499F + rest * 0.07706704F));
#if VECTOR_BYTES == 64
    return _mm512_scalef_ps(series, x);
#else
    return (Floats)((Ints)series + __builtin_convertvector(whole, Ints) * (1 << 23));
#endif
}

/* This is a loop of its own, since a longer chain of steps keeps the CPU from overlapping enough vectors. */
static void weights_of(float *powers, int count, bool is_tame) {
    if (is_tame)
        for (int x = 0; x < count; x += LANES)
            store(powers + x, weight_of(load(powers + x), true));
    else
        for (int x = 0; x < count; x += LANES)
            store(powers + x, weight_of(load(powers + x), false));
}

INLINE const float *own_plane(const PatchRow *row, int plane) {
    return (const float *)row->own[plane * row->plane] + row->own_column;
}

INLINE const float *other_plane(const PatchRow *row, int plane) {
    return (const float *)row->other[plane * row->plane] + row->other_column;
}

static void square_gaps(const PatchRow *row, int planes, int count) {
    for (int i = 0; i < planes; i++) {
        const float *own = own_plane(row, i), *other = other_plane(row, i);
        float *out = row->squares;
        for (int x = 0; x < count; x += LANES) {
            Floats gap = load(own + x) - load(other + x);
            store(out + x, i == 0 ? gap * gap : load(out + x) + gap * gap);
        }
    }
}

/* The last plane's gaps are squared here, and those of the others are in row->squares. */
INLINE void pixel_powers(float *out, const PatchRow *row, int count, bool one_plane, bool skips_nan) {
    const float *own = own_plane(row, row->planes - 1), *other = other_plane(row, row->planes - 1);
    const float *others = row->squares, power = row->power, falloff = row->likeness.falloff;
#pragma GCC unroll 4
    for (int x = 0; x < count; x += LANES) {
        Floats gap = load(own + x) - load(other + x);
        Floats squares = in_register(one_plane ? gap * gap : load(others + x) + gap * gap);
        Floats powers = power - squares * falloff;
        store(out + x, skips_nan ? choose(is_nan(squares), splat(-INFINITY), powers) : powers);
    }
}

/* The commonest case. Each round finds the next vectors' powers beside this one's weights, so that neither
 * waits. */
static void weigh_gray_pixels(float *out, const PatchRow *row, int count) {
    enum { VECTORS = 4 };
    const float *own = own_plane(row, 0), *other = other_plane(row, 0);
    const float power = row->power, falloff = row->likeness.falloff;
    Floats powers[VECTORS] = {0};
    for (ptrdiff_t x = -VECTORS * LANES; x < count; x += VECTORS * LANES) {
        UNROLLED
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
            if (x >= 0)
                store(out + x + v * LANES, weight_of(powers[v], true));
            Floats gap = load(own + x + (VECTORS + v) * LANES) - load(other + x + (VECTORS + v) * LANES);
            powers[v] = power - in_register(gap * gap) * falloff;
        }
    }
}

static void weigh_pixels(float *out, const PatchRow *row, int count) {
    if (row->planes == 1 && row->likeness.is_tame && !row->likeness.skips_nan) {
        weigh_gray_pixels(out, row, count);
        return;
    }
    square_gaps(row, row->planes - 1, count);
    if (row->likeness.skips_nan)
        pixel_powers(out, row, count, row->planes == 1, true);
    else if (row->planes == 1)
        pixel_powers(out, row, count, true, false);
    else
        pixel_powers(out, row, count, false, false);
    weights_of(out, count, row->likeness.is_tame);
}

#define FOUR_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3
#if VECTOR_BYTES == 64
#define LANES_FROM(n) FOUR_FROM(n), FOUR_FROM((n) + 4), FOUR_FROM((n) + 8), FOUR_FROM((n) + 12)
#elif VECTOR_BYTES == 32
#define LANES_FROM(n) FOUR_FROM(n), FOUR_FROM((n) + 4)
#else
#define LANES_FROM(n) FOUR_FROM(n)
#endif

/* The samples that lie 1, 2 or 4 columns to the left of `now`. */
INLINE Floats earlier(Floats before, Floats now, int columns) {
    if (columns == 1)
        return SHUFFLE(before, now, LANES_FROM(LANES - 1));
    if (columns == 2)
        return SHUFFLE(before, now, LANES_FROM(LANES - 2));
    return SHUFFLE(before, now, LANES_FROM(LANES - 4));
}

/* For a square patch of 5 or 7, whose row is summed in registers: unaligned loads would take longer. */
INLINE void weigh_small_patches(float *out, float *const *ring, const PatchRow *row, int count, int side,
                                bool one_plane) {
    const float *own = own_plane(row, 0), *other = other_plane(row, 0);
    const float *squares = row->squares;
    float *rows[7], falloff = -row->likeness.falloff;
    memcpy(rows, ring, side * sizeof *rows);
    Floats before[3] = {0};
    for (int x = 0; x < count; x += LANES) {
        Floats gap = one_plane ? load(own + x) - load(other + x) : splat(0);
        Floats one = one_plane ? in_register(gap * gap) : load(squares + x);
        Floats two = one + earlier(before[0], one, 1), four = two + earlier(before[1], two, 2);
        Floats rest = side == 5 ? one : two + earlier(before[0], one, 2);
        Floats sum = four + earlier(before[2], rest, 4);
        before[0] = one;
        before[1] = two;
        before[2] = rest;
        store(rows[0] + x, sum);
        if (!out)
            continue;
        Floats older =
            load(rows[1] + x) + load(rows[2] + x); /* apart, so that they need not wait for the newest */
        UNROLLED
        for (int y = 3; y < side; y += 2)
            older += load(rows[y] + x) + load(rows[y + 1] + x);
        store(out + x, (sum + older) * falloff);
    }
}

static void square_present_gaps(const PatchRow *row, int count) {
    for (int x = 0; x < count; x += LANES) {
        Floats squares = splat(0), pairs = splat(0);
        for (int i = 0; i < row->planes; i++) {
            Floats gap = load(own_plane(row, i) + x) - load(other_plane(row, i) + x);
            squares += without_nan(gap * gap);
            pairs += choose(is_nan(gap), splat(0), splat(1));
        }
        store(row->squares + x, squares);
        store(row->squares + row->counts_at + x, pairs);
    }
}

/* Of the patch that ends at column x. The newest row's sum goes into the ring for the patches below. */
INLINE Floats patch_sum(const PatchRow *row, float *const *ring, size_t x, bool needs_all_rows) {
    Floats sum = load(row->squares + x);
    for (int i = 1; i < row->width; i++)
        sum += load(row->squares + x - i);
    store(ring[0] + x, sum);
    for (int y = 1; needs_all_rows && y < row->height; y++)
        sum += load(ring[y] + x);
    return sum;
}

static void weigh_any_patches(float *out, float *const *ring, const PatchRow *row, int count) {
    const float all_pairs = (float)row->planes * (float)row->width * (float)row->height;
    for (int x = row->width - 1; x < count; x += LANES) {
        Floats sum = patch_sum(row, ring, (size_t)x, out);
        /* The pairs that are present stand for the whole patch. */
        if (row->likeness.skips_nan)
            sum *= all_pairs / larger(patch_sum(row, ring, row->counts_at + x, out), splat(1));
        if (out)
            store(out + x, sum * -row->likeness.falloff);
    }
}

static void weigh_patches(float *out, float *const *ring, const PatchRow *row, int count) {
    bool is_small =
        !row->likeness.skips_nan && row->width == row->height && (row->width == 5 || row->width == 7);
    if (row->likeness.skips_nan)
        square_present_gaps(row, count);
    else if (!is_small || row->planes > 1)
        square_gaps(row, row->planes, count);
    if (!is_small)
        weigh_any_patches(out, ring, row, count);
    else if (row->width == 5 && row->planes == 1)
        weigh_small_patches(out, ring, row, count, 5, true);
    else if (row->width == 5)
        weigh_small_patches(out, ring, row, count, 5, false);
    else if (row->planes == 1)
        weigh_small_patches(out, ring, row, count, 7, true);
    else
        weigh_small_patches(out, ring, row, count, 7, false);
    if (out)
        weights_of(out, count, row->likeness.is_tame);
}

INLINE void add_neighbours_as(float *sums, float *totals, const float *centre, const WeightedRow *neighbours,
                              int neighbour_count, int count, bool has_totals, bool skips_nan) {
    enum { VECTORS = 4 };
    for (ptrdiff_t x = 0; x < count; x += VECTORS * LANES) {
        Floats own[VECTORS], sum[VECTORS], total[VECTORS];
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            own[v] = load(centre + x + v * LANES);
            sum[v] = load(sums + x + v * LANES);
            total[v] = has_totals ? load(totals + x + v * LANES) : splat(0);
        }
        for (const WeightedRow *row = neighbours; row < neighbours + neighbour_count; row++) {
            UNROLLED
            for (int v = 0; v < VECTORS; v++) {
                Floats weight = in_register(load(row->weights + x + v * LANES));
                Floats drop = own[v] - load(row->samples + x + v * LANES);
                if (skips_nan) {
                    weight = choose(is_nan(drop), splat(0), weight);
                    drop = without_nan(drop);
                }
                sum[v] -= weight * drop;
                total[v] += weight;
            }
        }
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            store(sums + x + v * LANES, sum[v]);
            if (has_totals)
                store(totals + x + v * LANES, total[v]);
        }
    }
}

static void add_neighbours(float *sums, float *totals, const float *centre, const WeightedRow *neighbours,
                           int neighbour_count, bool skips_nan, int count) {
    if (skips_nan)
        add_neighbours_as(sums, totals, centre, neighbours, neighbour_count, count, true, true);
    else if (totals)
        add_neighbours_as(sums, totals, centre, neighbours, neighbour_count, count, true, false);
    else
        add_neighbours_as(sums, totals, centre, neighbours, neighbour_count, count, false, false);
}

static void end_means(float *out, const float *centre, const float *sums, const float *totals, int count) {
    for (int x = 0; x < count; x += LANES)
        store(out + x, load(centre + x) + load(sums + x) / (1 + load(totals + x)));
}

INLINE Floats tone_of(const void *in, int x, float scale, SampleType type) {
    return smaller(splat(TONE_BINS - 1), larger(splat(0), load_samples(in, x, type) * scale));
}

INLINE void count_tones_typed(uint32_t *bins, const void *in, int first, int count, float scale,
                              SampleType type) {
    for (int x = 0; x < count; x += LANES) {
        Floats tone = tone_of(in, first + x, scale, type);
        Ints counts = ~is_nan(tone) & (lane_numbers() + x < count) & 1;
        Ints bin = __builtin_convertvector(without_nan(tone) + 0.5F, Ints);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            bins[i % TONE_TALLIES * TONE_BINS + bin[i]] += (uint32_t)counts[i];
    }
}

static void count_tones(uint32_t *bins, const void *in, int first, int count, float scale, SampleType type) {
    if (type != SAMPLE_U8 || scale != 1) {
        WITH_TYPE(type, count_tones_typed, bins, in, first, count, scale);
        return;
    }
    const uint8_t *at = (const uint8_t *)in + first, *end = at + count;
    enum { AT_ONCE = 32 };
    for (; end - at >= AT_ONCE; at += AT_ONCE) {
        fetch_ahead_of(at);
        UNROLLED
        for (ptrdiff_t i = 0; i < AT_ONCE; i++)
            bins[i % TONE_TALLIES * TONE_BINS + at[i]]++;
    }
    while (at < end)
        bins[*at++]++;
}

static void count_fractions(uint32_t *bins, const float *in, int count, double start, double scale,
                            int last) {
    enum { AT_ONCE = 256 };
    for (int done = 0; done < count; done += AT_ONCE) {
        int32_t numbers[AT_ONCE];
        int own = int_min(count - done, AT_ONCE), left_out = 0;
        for (int x = 0; x < own; x += LANES) {
            Floats values = load(in + done + x);
            Ints is_counted = (absolute(values) < INFINITY) & (lane_numbers() < own - x);
            Doubles places = (WIDEN(choose(is_counted, values, splat((float)start))) - start) * scale;
            Ints bin = __builtin_convertvector(places, Ints) & is_counted;
            Ints is_beyond = bin > last;
            store_bytes(numbers + x, (Bytes)((bin & ~is_beyond) | (last & is_beyond)));
            left_out += __builtin_popcount(lane_bits(~is_counted & (lane_numbers() < own - x)));
        }
#pragma GCC unroll 8
        for (int x = 0; x < own; x++)
            bins[numbers[x]]++;
        bins[0] -= (uint32_t)left_out;
    }
}

static void blend(float *out, const float *from, const float *to, float share, int count) {
    for (int i = 0; i < count; i += LANES)
        store(out + i, load(from + i) + (load(to + i) - load(from + i)) * share);
}

typedef uint64_t Pairs __attribute__((vector_size(VECTOR_BYTES)));

/* One load fetches a bin's value and rise. This gives them for two lanes in every four, from `first` on. Bins
 * come from `bytes`, if there are any. */
INLINE Floats pairs_at(const float *curves, const uint8_t *bytes, Ints bins, int first) {
    Pairs pairs = {0};
    UNROLLED
    for (int i = 0; i < LANES / 2; i++) {
        int lane = first + i / 2 * 4 + i % 2;
        uint64_t pair;
        memcpy(&pair, curves + 2 * (ptrdiff_t)(bytes ? bytes[lane] : bins[lane]), sizeof pair);
        pairs[i] = pair;
    }
    return (Floats)pairs;
}

INLINE Floats across_tile(const float *curves, const uint8_t *bytes, Ints bins, Floats share) {
    Floats first = pairs_at(curves, bytes, bins, 0), second = pairs_at(curves, bytes, bins, 2);
    return EVEN_OF(first, second) + ODD_OF(first, second) * share;
}

INLINE Floats between_bins(const float *curves, Floats tone, Floats share) {
    Ints bins = __builtin_convertvector(without_nan(tone), Ints);
    Floats low = across_tile(curves, NULL, bins, share);
    Floats high = across_tile(curves, NULL, bins - (bins < TONE_BINS - 1), share);
    return low + (high - low) * (tone - __builtin_convertvector(bins, Floats));
}

INLINE void map_tones_typed(float *out, const void *in, int first, int count, const float *curves,
                            float scale, const float *shares, bool is_whole, SampleType type) {
    for (int x = first; x < first + count; x += LANES) {
        Floats share = load(shares + x);
        Floats value = is_whole ? across_tile(curves, (const uint8_t *)in + x, (Ints){0}, share)
                                : between_bins(curves, tone_of(in, x, scale, type), share);
        if (first + count - x >= LANES)
            store(out + x, value);
        else
            memcpy(out + x, &value, (size_t)(first + count - x) * sizeof(float));
    }
}

static void map_tones(float *out, const void *in, int first, int count, const float *curves, float scale,
                      const float *shares, SampleType type) {
    if (type == SAMPLE_U8 && scale == 1)
        map_tones_typed(out, in, first, count, curves, scale, shares, true, SAMPLE_U8);
    else
        WITH_TYPE(type, map_tones_typed, out, in, first, count, curves, scale, shares, false);
}

const DetailLoops SIMD_TABLE(detail_loops) = {weigh_pixels, weigh_patches,   add_neighbours, end_means,
                                              count_tones,  count_fractions, blend,          map_tones};
