#include "simd/detail.h"

#include "base/sizes.h"
#include "simd/loops/elementary.h"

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

/* Sums differences from the centre, so that a flat area stays exactly flat. */
INLINE void bilateral_of(float *const *out, void *const *in, int plane, const BilateralCell *cells,
                         size_t cell_count, float falloff, int count, bool is_tame, bool skips_nan,
                         int channels) {
    enum { MOST_VECTORS = 4, MOST_JOINT_CHANNELS = 3 };
    const int vectors = channels == 1 ? MOST_VECTORS : VECTOR_REGISTERS / 16;
    for (int x = 0; x < count; x += vectors * LANES) {
        Floats centre[MOST_VECTORS][MOST_JOINT_CHANNELS], sums[MOST_VECTORS][MOST_JOINT_CHANNELS],
            total[MOST_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            total[v] = splat(1);
            UNROLLED
            for (int c = 0; c < channels; c++) {
                centre[v][c] =
                    load((const float *)in[cells->row + c * plane] + cells->column + x + v * LANES);
                sums[v][c] = splat(0);
            }
        }
        for (const BilateralCell *cell = cells + 1; cell < cells + cell_count; cell++) {
            UNROLLED
            for (int v = 0; v < vectors; v++) {
                Floats gaps[MOST_JOINT_CHANNELS], squares = splat(0);
                UNROLLED
                for (int c = 0; c < channels; c++) {
                    gaps[c] = load((const float *)in[cell->row + c * plane] + cell->column + x + v * LANES) -
                              centre[v][c];
                    squares = c == 0 ? in_register(gaps[c] * gaps[c]) : squares + gaps[c] * gaps[c];
                }
                Floats weight = weight_of(cell->power - squares * falloff, is_tame);
                if (skips_nan)
                    weight = choose(is_nan(squares), splat(0), weight);
                total[v] += weight;
                UNROLLED
                for (int c = 0; c < channels; c++)
                    sums[v][c] += weight * (skips_nan ? without_nan(gaps[c]) : gaps[c]);
            }
        }
        UNROLLED
        for (int v = 0; v < vectors; v++)
            UNROLLED
        for (int c = 0; c < channels; c++)
            store(out[c] + x + v * LANES, centre[v][c] + sums[v][c] / total[v]);
    }
}

/* For any number of channels: the sums are kept in the output. */
static void bilateral_plainly(float *const *out, void *const *in, int plane, int channels,
                              const BilateralCell *cells, size_t cell_count, Likeness likeness, int count) {
    for (int x = 0; x < count; x += LANES) {
        Floats total = splat(1);
        for (int c = 0; c < channels; c++)
            store(out[c] + x, splat(0));
        for (const BilateralCell *cell = cells + 1; cell < cells + cell_count; cell++) {
            Floats squares = splat(0), weight = splat(0);
            for (int pass = 0; pass < 2; pass++) {
                for (int c = 0; c < channels; c++) {
                    Floats gap = load((const float *)in[cell->row + c * plane] + cell->column + x) -
                                 load((const float *)in[cells->row + c * plane] + cells->column + x);
                    if (pass == 0)
                        squares += gap * gap;
                    else
                        store(out[c] + x,
                              load(out[c] + x) + weight * (likeness.skips_nan ? without_nan(gap) : gap));
                }
                if (pass == 0)
                    weight = weight_of(cell->power - squares * likeness.falloff, false);
                if (likeness.skips_nan)
                    weight = choose(is_nan(squares), splat(0), weight);
            }
            total += weight;
        }
        for (int c = 0; c < channels; c++)
            store(out[c] + x, load((const float *)in[cells->row + c * plane] + cells->column + x) +
                                  load(out[c] + x) / total);
    }
}

INLINE void bilateral_by_likeness(float *const *out, void *const *in, int plane, const BilateralCell *cells,
                                  size_t cell_count, Likeness likeness, int count, int channels) {
    float falloff = likeness.falloff;
    if (likeness.is_tame && !likeness.skips_nan)
        bilateral_of(out, in, plane, cells, cell_count, falloff, count, true, false, channels);
    else if (likeness.is_tame)
        bilateral_of(out, in, plane, cells, cell_count, falloff, count, true, true, channels);
    else if (!likeness.skips_nan)
        bilateral_of(out, in, plane, cells, cell_count, falloff, count, false, false, channels);
    else
        bilateral_of(out, in, plane, cells, cell_count, falloff, count, false, true, channels);
}

static void bilateral(float *const *out, void *const *in, int plane, int channels, const BilateralCell *cells,
                      size_t cell_count, Likeness likeness, int count) {
    if (channels == 1)
        bilateral_by_likeness(out, in, plane, cells, cell_count, likeness, count, 1);
    else if (channels == 3)
        bilateral_by_likeness(out, in, plane, cells, cell_count, likeness, count, 3);
    else
        bilateral_plainly(out, in, plane, channels, cells, cell_count, likeness, count);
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

static void square_gaps(const PatchRow *row, int count) {
    for (int i = 0; i < row->planes; i++) {
        const float *own = (const float *)row->own[i * row->plane] + row->own_column;
        const float *other = (const float *)row->other[i * row->plane] + row->other_column;
        float *out = row->squares;
        for (int x = 0; x < count; x += LANES) {
            Floats gap = load(own + x) - load(other + x);
            store(out + x, i == 0 ? gap * gap : load(out + x) + gap * gap);
        }
    }
}

/* For a square patch of 5 or 7, whose row is summed in registers: unaligned loads would take longer. */
INLINE void weigh_small_patches(float *out, float *const *ring, const PatchRow *row, int count, int side,
                                bool one_plane) {
    const float *own = (const float *)*row->own + row->own_column,
                *other = (const float *)*row->other + row->other_column;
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
        store(out + x, weight_of(in_register((sum + older) * falloff), true));
    }
}

static void square_present_gaps(const PatchRow *row, int count) {
    for (int x = 0; x < count; x += LANES) {
        Floats squares = splat(0), pairs = splat(0);
        for (int i = 0; i < row->planes; i++) {
            Floats gap = load((const float *)row->own[i * row->plane] + row->own_column + x) -
                         load((const float *)row->other[i * row->plane] + row->other_column + x);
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
            store(out + x, weight_of(in_register(sum * -row->likeness.falloff), row->likeness.is_tame));
    }
}

static void weigh_patches(float *out, float *const *ring, const PatchRow *row, int count) {
    bool is_small = row->likeness.is_tame && !row->likeness.skips_nan && row->width == row->height &&
                    (row->width == 5 || row->width == 7);
    if (row->likeness.skips_nan)
        square_present_gaps(row, count);
    else if (!is_small || row->planes > 1)
        square_gaps(row, count);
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
}

INLINE void add_pair_as(float *sums, float *totals, const float *centre, const float *const neighbours[2],
                        const float *const weights[2], bool skips_nan, int count) {
    const float *ahead = neighbours[0], *behind = neighbours[1], *weights_ahead = weights[0],
                *weights_behind = weights[1];
    for (int x = 0; x < count; x += LANES) {
        Floats own = load(centre + x), first = load(weights_ahead + x), second = load(weights_behind + x);
        Floats first_gap = load(ahead + x) - own, second_gap = load(behind + x) - own;
        if (skips_nan) {
            first = choose(is_nan(first_gap), splat(0), first);
            second = choose(is_nan(second_gap), splat(0), second);
            first_gap = without_nan(first_gap);
            second_gap = without_nan(second_gap);
        }
        Floats sum = load(sums + x) + first * first_gap;
        store(sums + x, sum + second * second_gap);
        if (totals)
            store(totals + x, load(totals + x) + (first + second));
    }
}

static void add_pair(float *sums, float *totals, const float *centre, const float *const neighbours[2],
                     const float *const weights[2], bool skips_nan, int count) {
    if (skips_nan)
        add_pair_as(sums, totals, centre, neighbours, weights, true, count);
    else
        add_pair_as(sums, totals, centre, neighbours, weights, false, count);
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
    /* One load serves eight samples, since the counting needs all the loads that the CPU can do. */
    for (uint64_t eight; end - at >= (ptrdiff_t)sizeof eight; at += sizeof eight) {
        memcpy(&eight, at, sizeof eight);
        UNROLLED
        for (int i = 0; i < 8; i++)
            bins[i % TONE_TALLIES * TONE_BINS + (eight >> 8 * i & UINT8_MAX)]++;
    }
    while (at < end)
        bins[*at++]++;
}

static void blend(float *out, const float *from, const float *to, float share, int count) {
    for (int i = 0; i < count; i += LANES)
        store(out + i, load(from + i) + (load(to + i) - load(from + i)) * share);
}

INLINE Floats looked_up(const float *table, Ints bins) {
#if VECTOR_BYTES == 64
    /* Eight two-register permutes beat a gather, which microcode has slowed on many CPUs. */
    __m512 parts[TONE_BINS / 32];
    UNROLLED
    for (int i = 0; i < TONE_BINS / 32; i++)
        parts[i] = _mm512_permutex2var_ps(load(table + 32 * i), (__m512i)bins, load(table + 32 * i + LANES));
    UNROLLED
    for (int step = 1; step < TONE_BINS / 32; step *= 2) {
        __mmask16 upper = _mm512_test_epi32_mask((__m512i)bins, _mm512_set1_epi32(32 * step));
        UNROLLED
        for (int i = 0; i < TONE_BINS / 32; i += 2 * step)
            parts[i] = _mm512_mask_mov_ps(parts[i], upper, parts[i + step]);
    }
    return parts[0];
#else
    Floats values = {0};
    UNROLLED
    for (int i = 0; i < LANES; i++)
        values[i] = table[bins[i]];
    return values;
#endif
}

INLINE Floats across_tile(const float *curves, Ints bins, Floats share) {
    return looked_up(curves, bins) + looked_up(curves + TONE_BINS, bins) * share;
}

INLINE void map_tones_typed(float *out, const void *in, int first, int count, const float *curves,
                            float scale, const float *shares, bool is_whole, SampleType type) {
    for (int x = first; x < first + count; x += LANES) {
        Floats tone = is_whole ? load_samples(in, x, type) : tone_of(in, x, scale, type),
               share = load(shares + x);
        Ints bins = __builtin_convertvector(is_whole ? tone : without_nan(tone), Ints);
        Floats value = across_tile(curves, bins, share);
        if (!is_whole)
            value += (across_tile(curves, bins - (bins < TONE_BINS - 1), share) - value) *
                     (tone - __builtin_convertvector(bins, Floats));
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

const DetailLoops SIMD_TABLE(detail_loops) = {bilateral,   weigh_patches, add_pair, end_means,
                                              count_tones, blend,         map_tones};
