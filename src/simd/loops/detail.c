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
                         size_t cell_count, float falloff, int count, bool is_tame, int channels) {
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
                total[v] += weight;
                UNROLLED
                for (int c = 0; c < channels; c++)
                    sums[v][c] += weight * gaps[c];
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
                              const BilateralCell *cells, size_t cell_count, float falloff, int count) {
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
                        store(out[c] + x, load(out[c] + x) + weight * gap);
                }
                weight = pass == 0 ? weight_of(cell->power - squares * falloff, false) : weight;
            }
            total += weight;
        }
        for (int c = 0; c < channels; c++)
            store(out[c] + x, load((const float *)in[cells->row + c * plane] + cells->column + x) +
                                  load(out[c] + x) / total);
    }
}

static void bilateral(float *const *out, void *const *in, int plane, int channels, const BilateralCell *cells,
                      size_t cell_count, Likeness likeness, int count) {
    if (channels == 1 && likeness.is_tame)
        bilateral_of(out, in, plane, cells, cell_count, likeness.falloff, count, true, 1);
    else if (channels == 1)
        bilateral_of(out, in, plane, cells, cell_count, likeness.falloff, count, false, 1);
    else if (channels == 3 && likeness.is_tame)
        bilateral_of(out, in, plane, cells, cell_count, likeness.falloff, count, true, 3);
    else if (channels == 3)
        bilateral_of(out, in, plane, cells, cell_count, likeness.falloff, count, false, 3);
    else
        bilateral_plainly(out, in, plane, channels, cells, cell_count, likeness.falloff, count);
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
    return columns == 1   ? SHUFFLE(before, now, LANES_FROM(LANES - 1))
           : columns == 2 ? SHUFFLE(before, now, LANES_FROM(LANES - 2))
                          : SHUFFLE(before, now, LANES_FROM(LANES - 4));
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

static void weigh_any_patches(float *out, float *const *ring, const PatchRow *row, int count) {
    for (int x = row->width - 1; x < count; x += LANES) {
        Floats sum = load(row->squares + x);
        for (int i = 1; i < row->width; i++)
            sum += load(row->squares + x - i);
        store(ring[0] + x, sum);
        for (int y = 1; out && y < row->height; y++)
            sum += load(ring[y] + x);
        if (out)
            store(out + x, weight_of(in_register(sum * -row->likeness.falloff), row->likeness.is_tame));
    }
}

static void weigh_patches(float *out, float *const *ring, const PatchRow *row, int count) {
    bool is_small =
        row->likeness.is_tame && row->width == row->height && (row->width == 5 || row->width == 7);
    if (!is_small || row->planes > 1)
        square_gaps(row, count);
    if (!is_small)
        weigh_any_patches(out, ring, row, count);
    else if (row->width == 5)
        row->planes == 1 ? weigh_small_patches(out, ring, row, count, 5, true)
                         : weigh_small_patches(out, ring, row, count, 5, false);
    else
        row->planes == 1 ? weigh_small_patches(out, ring, row, count, 7, true)
                         : weigh_small_patches(out, ring, row, count, 7, false);
}

static void add_pair(float *sums, float *totals, const float *centre, const float *const neighbours[2],
                     const float *const weights[2], int count) {
    const float *ahead = neighbours[0], *behind = neighbours[1], *weights_ahead = weights[0],
                *weights_behind = weights[1];
    for (int x = 0; x < count; x += LANES) {
        Floats own = load(centre + x), first = load(weights_ahead + x), second = load(weights_behind + x);
        Floats sum = load(sums + x) + first * (load(ahead + x) - own);
        store(sums + x, sum + second * (load(behind + x) - own));
        if (totals)
            store(totals + x, load(totals + x) + (first + second));
    }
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
    for (; end - at >= TONE_TALLIES; at += TONE_TALLIES) {
        UNROLLED
        for (int i = 0; i < TONE_TALLIES; i++)
            bins[i * TONE_BINS + at[i]]++;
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
