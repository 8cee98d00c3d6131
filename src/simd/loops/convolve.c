#include "simd/convolve.h"

#include <float.h>

#include "simd/loops/columns.h"

/* A block of sums held in registers. Each input vector that is loaded serves all its rows. */
enum { BLOCK_ROWS = 4, BLOCK_VECTORS = VECTOR_REGISTERS / 8, WIDE = 4 };
enum { PREFETCH_BYTES = 1024 };

/* Adds one input row to the block's rows `from` to `to`; weight[-r] is its weight for row r. */
INLINE void add_row(Floats sums[BLOCK_ROWS][BLOCK_VECTORS], const void *row, ptrdiff_t x, const float *weight,
                    int from, int to, SampleType type) {
    Floats values[BLOCK_VECTORS];
    UNROLLED
    for (int v = 0; v < BLOCK_VECTORS; v++)
        values[v] = in_register(load_samples(row, x + v * LANES, type));
    UNROLLED
    for (int r = from; r <= to; r++) {
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            sums[r][v] += weight[-r] * values[v];
    }
}

/* Needs taps >= BLOCK_ROWS - 1. The ends are not padded with zero weights, which would spread NaN. */
INLINE void add_column(Floats sums[BLOCK_ROWS][BLOCK_VECTORS], void *const *in, ptrdiff_t x,
                       const float *weights, ptrdiff_t taps, SampleType type) {
    UNROLLED
    for (int i = 0; i < BLOCK_ROWS - 1; i++)
        add_row(sums, in[i], x, weights + i, 0, i, type);
    for (ptrdiff_t i = BLOCK_ROWS - 1; i < taps; i++)
        add_row(sums, in[i], x, weights + i, 0, BLOCK_ROWS - 1, type);
    UNROLLED
    for (int i = 0; i < BLOCK_ROWS - 1; i++)
        add_row(sums, in[taps + i], x, weights + taps + i, i + 1, BLOCK_ROWS - 1, type);
}

INLINE void window_block(void *const *out, ptrdiff_t x, void *const *in, const Taps *taps, SampleType type) {
    Floats sums[BLOCK_ROWS][BLOCK_VECTORS] = {0};
    const float *weights = taps->weights;
    for (int slice = 0; slice < taps->slices; slice++, in += taps->slice_step)
        for (int column = 0; column < taps->columns; column++, weights += taps->taps)
            add_column(sums, in, x + taps->column_offsets[column], weights, taps->taps, type);
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++) {
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            store((float *)out[r] + x + v * LANES, sums[r][v]);
    }
}

/* The commonest window keeps its weights in registers, which leaves room for one vector of each row. */
INLINE void three_by_three(void *const *out, int width, void *const *in, const Taps *taps) {
    enum { SIDE = 3 };
    Floats weights[SIDE * SIDE];
    const float *rows[BLOCK_ROWS + SIDE - 1];
    float *results[BLOCK_ROWS];
    for (int i = 0; i < SIDE * SIDE; i++)
        weights[i] = splat(taps->weights[i]);
    memcpy(rows, in, sizeof rows);
    memcpy(results, out, sizeof results);
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        Floats sums[BLOCK_ROWS] = {0};
        UNROLLED
        for (int column = 0; column < SIDE; column++) {
            UNROLLED
            for (int y = 0; y < BLOCK_ROWS + SIDE - 1; y++) {
                Floats values = in_register(load(rows[y] + x + column));
                UNROLLED
                for (int r = int_max(y - SIDE + 1, 0); r <= int_min(y, BLOCK_ROWS - 1); r++)
                    sums[r] += weights[column * SIDE + y - r] * values;
            }
        }
        UNROLLED
        for (int r = 0; r < BLOCK_ROWS; r++)
            store(results[r] + x, sums[r]);
    }
}

static bool is_three_by_three(const Taps *taps) {
    return taps->slices == 1 && taps->columns == 3 && taps->taps == 3 && taps->column_offsets[1] == 1 &&
           taps->column_offsets[2] == 2;
}

INLINE void window_rows(void *const *out, int width, void *const *in, const Taps *taps, SampleType type) {
    if (type == SAMPLE_F32 && is_three_by_three(taps))
        three_by_three(out, width, in, taps);
    else
        for (ptrdiff_t x = 0; x < width; x += BLOCK_VECTORS * LANES)
            window_block(out, x, in, taps, type);
}

INLINE void add_taps(Floats sums[WIDE], void *const *in, ptrdiff_t step, ptrdiff_t x, const float *weights,
                     int taps, bool prefetches, SampleType type) {
    const ptrdiff_t size = bytes_of(type);
    for (int tap = 0; tap < taps; tap++, in += step) {
        for (ptrdiff_t line = 0; prefetches && line < WIDE * LANES * size; line += CACHE_LINE)
            __builtin_prefetch((const char *)*in + x * size + line + PREFETCH_BYTES);
        UNROLLED
        for (int v = 0; v < WIDE; v++)
            sums[v] += weights[tap] * load_samples(*in, x + v * LANES, type);
    }
}

enum { PART_TERMS = 64 };

/* With what its additions rounded away. */
typedef struct {
    Floats value, lost;
} Total;

/* Empties `parts`. */
INLINE void carry(Total *totals, Floats *parts, int count) {
    UNROLLED
    for (int v = 0; v < count; v++) {
        Floats value = totals[v].value + parts[v];
        totals[v] = (Total){value, totals[v].lost + ((totals[v].value - value) + parts[v])};
        parts[v] = splat(0);
    }
}

/* An infinity turns what is lost into NaN. */
INLINE Floats total_of(Total total) {
    return total.value + choose(absolute(total.lost) <= FLT_MAX, total.lost, splat(0));
}

INLINE void long_window_row(float *out, int width, void *const *in, const Taps *taps, SampleType type) {
    for (ptrdiff_t x = 0; x < width; x += WIDE * LANES) {
        Floats sums[WIDE] = {0};
        Total totals[WIDE] = {0};
        const float *weights = taps->weights;
        for (int slice = 0, terms = 0; slice < taps->slices; slice++) {
            for (int column = 0; column < taps->columns; column++) {
                for (int done = 0, count; done < taps->taps; done += count, weights += count) {
                    count = int_min(taps->taps - done, PART_TERMS);
                    add_taps(sums, in + slice * taps->slice_step + done * taps->tap_step, taps->tap_step,
                             x + taps->column_offsets[column], weights, count, false, type);
                    if ((terms += count) >= PART_TERMS) {
                        carry(totals, sums, WIDE);
                        terms = 0;
                    }
                }
            }
        }
        carry(totals, sums, WIDE);
        UNROLLED
        for (int v = 0; v < WIDE; v++)
            store(out + x + v * LANES, total_of(totals[v]));
    }
}

INLINE void window_row(float *out, int width, void *const *in, const Taps *taps, SampleType type) {
    for (ptrdiff_t x = 0; x < width; x += WIDE * LANES) {
        Floats sums[WIDE] = {0};
        const float *weights = taps->weights;
        for (int slice = 0; slice < taps->slices; slice++)
            for (int column = 0; column < taps->columns; column++, weights += taps->taps)
                add_taps(sums, in + slice * taps->slice_step, taps->tap_step,
                         x + taps->column_offsets[column], weights, taps->taps, false, type);
        store_vectors(out + x, sums, WIDE);
    }
}

INLINE void window_as(void *const *out, int width, int height, void *const *in, const Taps *taps,
                      SampleType type) {
    int y = 0;
    for (; y < height && taps->slices * taps->columns * taps->taps > LONGEST_PLAIN_SUM; y++)
        long_window_row(out[y], width, in + y * taps->row_step, taps, type);
    if (taps->row_step == 1 && taps->tap_step == 1 && taps->taps >= BLOCK_ROWS - 1)
        for (; y + BLOCK_ROWS <= height; y += BLOCK_ROWS)
            window_rows(out + y, width, in + y, taps, type);
    for (; y < height; y++)
        window_row(out[y], width, in + y * taps->row_step, taps, type);
}

static void window(void *const *out, int width, int height, void *const *in, SampleType type,
                   const Taps *taps) {
    Taps own = *taps; /* so that stores cannot alias it */
    WITH_TYPE(type, window_as, out, width, height, in, &own);
}

/* A few rows at a time over the whole width: a prefetcher cannot follow a hundred at once. */
static int rows_at_a_time(int rows) {
    enum { MOST_STREAMS = 12 };
    return ceil_div(rows, ceil_div(rows, MOST_STREAMS));
}

INLINE void across_rows_as(float *out, int width, void *const *in, ptrdiff_t step, const float *weights,
                           int taps, SampleType type) {
    int each = rows_at_a_time(taps);
    for (int done = 0; done < taps; done += each) {
        for (ptrdiff_t x = 0; x < width; x += WIDE * LANES) {
            Floats sums[WIDE];
            UNROLLED
            for (int v = 0; v < WIDE; v++)
                sums[v] = done > 0 ? load(out + x + v * LANES) : splat(0);
            add_taps(sums, in + done * step, step, x, weights + done, int_min(each, taps - done), true, type);
            store_vectors(out + x, sums, WIDE);
        }
    }
}

/* As linear interpolation needs. The CPU follows two rows by itself. */
INLINE void across_two_rows(float *out, int width, const void *upper, const void *lower, const float *weights,
                            SampleType type) {
    const float first = weights[0], second = weights[1];
    for (ptrdiff_t x = 0; x < width; x += WIDE * LANES) {
        Floats sums[WIDE];
        UNROLLED
        for (int v = 0; v < WIDE; v++)
            sums[v] = first * load_samples(upper, x + v * LANES, type) +
                      second * load_samples(lower, x + v * LANES, type);
        store_vectors(out + x, sums, WIDE);
    }
}

static void across_rows(float *out, int width, void *const *in, ptrdiff_t step, SampleType type,
                        const float *weights, int taps) {
    if (taps > LONGEST_PLAIN_SUM)
        window((void *[]){out}, width, 1, in, type, &(Taps){weights, 1, 1, taps, 0, 1, step, (int[]){0}});
    else if (taps == 2)
        WITH_TYPE(type, across_two_rows, out, width, in[0], in[step], weights);
    else
        WITH_TYPE(type, across_rows_as, out, width, in, step, weights, taps);
}

INLINE void slide_down_as(void *const *out, int width, int height, void *const *in, int taps,
                          SampleType type) {
    for (int y = 1; y < height; y++) {
        const void *leaving = in[y - 1], *entering = in[y - 1 + taps];
        const float *above = out[y - 1];
        float *row = out[y];
        for (ptrdiff_t x = 0; x < width; x += LANES)
            store(row + x,
                  load(above + x) + (load_samples(entering, x, type) - load_samples(leaving, x, type)));
    }
}

static void slide_down(void *const *out, int width, int height, void *const *in, SampleType type, int taps) {
    WITH_TYPE(type, slide_down_as, out, width, height, in, taps);
}

enum { RUN_VECTORS = 8, MOST_SHARED = 4 };

/* Taps a whole vector apart read the same unaligned vectors, so `shared` of them are added together. */
INLINE void add_shared_taps(Floats *sums, int vectors, const float *in, const float *weights, int shared) {
    Floats weight[MOST_SHARED];
    UNROLLED
    for (int k = 0; k < shared; k++)
        weight[k] = splat(weights[k * LANES]);
    UNROLLED
    for (int i = 0; i < vectors + shared - 1; i++) {
        Floats value = shared > 1 ? in_register(load(in + i * LANES)) : load(in + i * LANES);
        UNROLLED
        for (int k = 0; k < shared; k++)
            if (i - k >= 0 && i - k < vectors)
                sums[i - k] += weight[k] * value;
    }
}

INLINE void along_run(float *out, const float *in, const float *weights, int taps, int vectors,
                      bool is_long) {
    Floats sums[RUN_VECTORS] = {0};
    Total totals[RUN_VECTORS] = {0};
    for (; taps > 0; taps -= MOST_SHARED * LANES, in += MOST_SHARED * LANES, weights += MOST_SHARED * LANES) {
        ptrdiff_t phase = 0;
        UNROLLED
        for (int shared = MOST_SHARED; shared > 0; shared--)
            for (ptrdiff_t end = int_min(taps - (shared - 1) * LANES, LANES); phase < end; phase++)
                add_shared_taps(sums, vectors, in + phase, weights + phase, shared);
        if (is_long)
            carry(totals, sums, vectors);
    }
    for (int v = 0; is_long && v < vectors; v++)
        sums[v] = total_of(totals[v]);
    store_vectors(out, sums, vectors);
}

static void along_rows(void *const *out, int width, int height, void *const *in, const float *weights,
                       int taps) {
    for (int y = 0; y < height; y++) {
        float *to = out[y];
        const float *from = in[y];
        ptrdiff_t x = 0;
        for (; taps > LONGEST_PLAIN_SUM && x < width; x += RUN_VECTORS / 2 * LANES)
            along_run(to + x, from + x, weights, taps, RUN_VECTORS / 2, true);
        for (; x + RUN_VECTORS * LANES - ROW_BLOCK < width && x < width; x += RUN_VECTORS * LANES)
            along_run(to + x, from + x, weights, taps, RUN_VECTORS, false);
        if (RUN_VECTORS * LANES > ROW_BLOCK && x < width)
            along_run(to + x, from + x, weights, taps, RUN_VECTORS / 2, false);
    }
}

static Floats long_column_sum(const Floats *column, const float *weights, ptrdiff_t taps) {
    Total total = {0};
    for (ptrdiff_t tap = 0; tap < taps;) {
        Floats sum = splat(0);
        for (ptrdiff_t end = tap + PART_TERMS < taps ? tap + PART_TERMS : taps; tap < end; tap++)
            sum += weights[tap] * column[tap];
        carry(&total, &sum, 1);
    }
    return total_of(total);
}

INLINE Floats resample_column(const Floats *columns, const Resampling *table, int output, bool is_long) {
    const float *weights = table->weights + (size_t)output * table->pitch;
    const Floats *column = columns + table->first[output];
    ptrdiff_t last = table->last[output] - table->first[output];
    if (is_long)
        return long_column_sum(column, weights, last + 1);
    Floats sum = in_register(weights[0] * column[0]);
    for (ptrdiff_t tap = 1; tap <= last; tap++)
        sum += weights[tap] * column[tap];
    return sum;
}

INLINE void resample_rows_as(void *const *out, int start, int width, int height, void *const *in,
                             SampleType type, const Resampling *table, void *scratch, bool is_long) {
    Resampling own = *table;
    int in_start = own.first[start], in_width = own.last[start + width - 1] + 1 - in_start;
    for (int y = 0; y < height; y += LANES) {
        int rows = int_min(LANES, height - y);
        WITH_TYPE(type, columns_of, scratch, in + y, rows, in_width);
        for (int x = 0; x < width; x += LANES) {
            Floats square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                square[i] = resample_column((Floats *)scratch - in_start, &own,
                                            start + int_min(x + i, width - 1), is_long);
            store_columns(out + y, rows, x, square);
        }
    }
}

static void resample_rows(void *const *out, int start, int width, int height, void *const *in,
                          SampleType type, const Resampling *table, void *scratch) {
    if (table->pitch > LONGEST_PLAIN_SUM)
        resample_rows_as(out, start, width, height, in, type, table, scratch, true);
    else
        resample_rows_as(out, start, width, height, in, type, table, scratch, false);
}

/* Adds rows `start` to `end` to two outputs. Rows count from the first one's first. */
INLINE void add_to_pair(void *const *out, int index, int width, void *const *in, const Resampling *table,
                        int start, int end, SampleType type) {
    const float *upper = table->weights + (size_t)index * table->pitch, *lower = upper + table->pitch;
    int first = table->first[index], lower_first = table->first[index + 1] - first;
    /* Both outputs have the rows from `shared` to `after`. */
    int shared = int_clamp(lower_first, start, end),
        after = int_clamp(table->last[index] + 1 - first, start, end);
    for (ptrdiff_t x = 0; x < width; x += WIDE * LANES) {
        Floats sums[2][WIDE];
        UNROLLED
        for (int i = 0; i < 2 * WIDE; i++)
            sums[i / WIDE][i % WIDE] =
                start > 0 ? load((float *)out[i / WIDE] + x + i % WIDE * LANES) : splat(0);
        add_taps(sums[0], in + start, 1, x, upper + start, shared - start, false, type);
        for (ptrdiff_t row = shared; row < after; row++) {
            UNROLLED
            for (int v = 0; v < WIDE; v++) {
                Floats value = in_register(load_samples(in[row], x + v * LANES, type));
                sums[0][v] += upper[row] * value;
                sums[1][v] += lower[row - lower_first] * value;
            }
        }
        add_taps(sums[1], in + after, 1, x, lower + after - lower_first, end - after, true, type);
        store_vectors((float *)out[0] + x, sums[0], WIDE);
        store_vectors((float *)out[1] + x, sums[1], WIDE);
    }
}

INLINE void resample_pair_as(void *const *out, int index, int width, void *const *in, const Resampling *table,
                             SampleType type) {
    enum { MOST_AT_ONCE = 32 };
    int rows = table->last[index + 1] + 1 - table->first[index];
    int each = rows > MOST_AT_ONCE ? rows_at_a_time(rows) : rows;
    for (int start = 0; start < rows; start += each)
        add_to_pair(out, index, width, in, table, start, int_min(start + each, rows), type);
}

static void resample_pair(void *const *out, int index, int width, void *const *in, SampleType type,
                          const Resampling *table) {
    WITH_TYPE(type, resample_pair_as, out, index, width, in, table);
}

const ConvolveLoops SIMD_TABLE(convolve_loops) = {window,     along_rows,    across_rows,
                                                  slide_down, resample_rows, resample_pair};
