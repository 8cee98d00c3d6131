/* Undoing a filter is serial along a row, since each pixel is predicted from the one to its left. So the
 * vectors here run down sixteen rows, each a pixel behind the row above it: on that slanted front, every
 * pixel's neighbours are already known. Wider vectors would need more rows than stay in cache. */
#include "simd/png.h"

#include "simd/loops/light.h"
#include "simd/loops/vector.h"

enum { SIDE = UNFILTER_ROWS, MAX_STEP = 8 };

typedef uint8_t Strip __attribute__((vector_size(SIDE)));

INLINE Strip load_strip(const uint8_t *from) {
    Strip strip;
    memcpy(&strip, from, SIDE);
    return strip;
}

INLINE void store_strip(uint8_t *to, Strip strip) {
    memcpy(to, &strip, SIDE);
}

INLINE Strip pick(Strip mask, Strip yes, Strip no) {
    return no ^ (mask & (yes ^ no));
}

#ifdef __x86_64__
#define SSE(name, a, b) ((Strip)_mm_##name((__m128i)(a), (__m128i)(b)))
#define LESSER(a, b) SSE(min_epu8, a, b)
#define GREATER(a, b) SSE(max_epu8, a, b)
#define EXCESS(a, b) SSE(subs_epu8, a, b)
#define ZIP_LOW(a, b) SSE(unpacklo_epi8, a, b)
#define ZIP_HIGH(a, b) SSE(unpackhi_epi8, a, b)
#define MEAN(a, b) (SSE(avg_epu8, a, b) - (((a) ^ (b)) & 1))
#ifdef __SSSE3__
#define SLIDE(a, b) ((Strip)_mm_alignr_epi8((__m128i)(b), (__m128i)(a), 1))
#else
#define SLIDE(a, b) ((Strip)(_mm_srli_si128((__m128i)(a), 1) | _mm_slli_si128((__m128i)(b), SIDE - 1)))
#endif
#else
#undef SHUFFLE /* these are of bytes */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Strip){__VA_ARGS__})
#endif
#define LESSER(a, b) pick((Strip)((a) < (b)), a, b)
#define GREATER(a, b) pick((Strip)((a) > (b)), a, b)
#define EXCESS(a, b) (GREATER(a, b) - (b))
#define ZIP_LOW(a, b) SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
#define ZIP_HIGH(a, b) SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
#define MEAN(a, b) (((a) & (b)) + (((a) ^ (b)) >> 1))
#define SLIDE(a, b) SHUFFLE(a, b, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
#endif

typedef uint64_t Halves __attribute__((vector_size(SIDE)));

/* Two numbers that add up to the sum of the bytes. */
INLINE Halves sums_of(Strip strip) {
#ifdef __x86_64__
    return (Halves)_mm_sad_epu8((__m128i)strip, _mm_setzero_si128());
#else
    unsigned sum = 0;
    for (int i = 0; i < SIDE; i++)
        sum += strip[i];
    return (Halves){sum};
#endif
}

/* Paeth's predictor (1991) within eight bits. The corner wins only in the middle third between its two
 * neighbours; nearer to one of them, or beyond it, the other wins. */
INLINE Strip paeth(Strip left, Strip up, Strip corner) {
    Strip low = LESSER(left, up), high = GREATER(left, up);
    Strip to_low = EXCESS(corner, low), to_high = EXCESS(high, corner);
    Strip near_low = (Strip)(EXCESS(to_low, EXCESS(to_high, to_low)) == 0);
    Strip near_high = (Strip)(EXCESS(to_high, EXCESS(to_low, to_high)) == 0);
    return pick(near_low, high, pick(near_high, low, corner));
}

/* Zipping the upper half with the lower turns the bits of a byte's row and column round by one. Four times
 * exchanges them. */
INLINE void transpose(Strip tile[SIDE]) {
    UNROLLED
    for (int round = 0; round < 4; round++) {
        Strip zipped[SIDE];
        UNROLLED
        for (int i = 0; i < SIDE / 2; i++) {
            zipped[2 * i] = ZIP_LOW(tile[i], tile[i + SIDE / 2]);
            zipped[2 * i + 1] = ZIP_HIGH(tile[i], tile[i + SIDE / 2]);
        }
        UNROLLED
        for (int i = 0; i < SIDE; i++)
            tile[i] = zipped[i];
    }
}

/* Row r is lane SIDE - 1 - r, so that SLIDE hands each row the one above it. */
typedef struct {
    /* Paeth's predictor with some neighbours zeroed is None, Sub or Up. */
    Strip uses_left, uses_up, uses_corner, averages;
    /* The results for a tile's columns and the rows above them, after the last few of the tile before. */
    Strip done[MAX_STEP + SIDE], up[MAX_STEP + SIDE];
} Front;

/* Undoes the filters on SIDE bytes of each of SIDE rows. The steps lead from a row to the next one's bytes.
 */
static void advance(Front *restrict front, uint8_t *to, ptrdiff_t to_step, const uint8_t *from,
                    ptrdiff_t from_step, const uint8_t *above, ptrdiff_t step) {
    Strip tile[SIDE];
    UNROLLED
    for (int row = 0; row < SIDE; row++)
        tile[SIDE - 1 - row] = load_strip(from + row * from_step);
    transpose(tile);
    Strip *done = front->done + MAX_STEP, *ups = front->up + MAX_STEP;
    UNROLLED
    for (int x = 0; x < SIDE; x++) {
        /* Each row is a pixel behind the one above, so what that one finished a pixel ago is this one's `up`.
         */
        Strip left = done[x - step], up = ups[x] = SLIDE(left, load_strip(above + x));
        Strip guess = paeth(left & front->uses_left, up & front->uses_up, ups[x - step] & front->uses_corner);
        tile[x] = done[x] = tile[x] + (guess | (MEAN(left, up) & front->averages));
    }
    UNROLLED
    for (int x = -MAX_STEP; x < 0; x++) {
        done[x] = done[x + SIDE];
        ups[x] = ups[x + SIDE];
    }
    transpose(tile);
    UNROLLED
    for (int row = 0; row < SIDE; row++)
        store_strip(to + row * to_step, tile[SIDE - 1 - row]);
}

/* Copies what lies within a row of `bytes` bytes, of the strip that starts at `x`. */
static void copy_within(uint8_t *row, ptrdiff_t bytes, ptrdiff_t x, uint8_t *strip, bool to_row) {
    ptrdiff_t first = x > 0 ? x : 0, end = x + SIDE < bytes ? x + SIDE : bytes;
    if (first < end)
        memcpy(to_row ? row + first : strip + first - x, to_row ? strip + first - x : row + first,
               (size_t)(end - first));
}

/* For a tile that sticks out of the rows. Zeros to their left come out as the zeros that PNG assumes there.
 */
static void advance_at_edge(Front *front, uint8_t *to, const uint8_t *from, const uint8_t *above,
                            ptrdiff_t bytes, ptrdiff_t step, int rows, ptrdiff_t x) {
    uint8_t tile[SIDE * SIDE];
    for (int row = 0; row < SIDE; row++) {
        store_strip(tile + row * SIDE, (Strip){0}); /* all at once, it would take 512-bit stores */
        if (row < rows)
            copy_within((uint8_t *)from + row * (bytes + 1) + 1, bytes, x - row * step, tile + row * SIDE,
                        false);
    }
    advance(front, tile, SIDE, tile, SIDE, above + (x < bytes ? x : 0), step);
    for (int row = 0; row < rows; row++)
        copy_within(to + row * bytes, bytes, x - row * step, tile + row * SIDE, true);
}

static void unfilter_slanted(uint8_t *to, const uint8_t *from, const uint8_t *above, ptrdiff_t bytes,
                             ptrdiff_t step, int rows) {
    Strip filters = {0};
    for (int row = 0; row < rows; row++)
        filters[SIDE - 1 - row] = from[row * (bytes + 1)];
    Strip is_paeth = (Strip)(filters == (uint8_t)ROW_PAETH);
    Front front = {is_paeth | (Strip)(filters == (uint8_t)ROW_SUB),
                   is_paeth | (Strip)(filters == (uint8_t)ROW_UP), is_paeth,
                   (Strip)(filters == (uint8_t)ROW_AVERAGE)};
    ptrdiff_t lag = (rows - 1) * step;
    for (ptrdiff_t x = 0; x < bytes + lag; x += SIDE) {
        if (rows == SIDE && x >= lag && x + SIDE <= bytes)
            advance(&front, to + x, bytes - step, from + 1 + x, bytes + 1 - step, above + x, step);
        else
            advance_at_edge(&front, to, from, above, bytes, step, rows, x);
    }
}

/* For a row that does not look to its left. */
static void unfilter_straight(uint8_t *to, const uint8_t *from, const uint8_t *above, size_t bytes) {
    uint8_t uses_up = *from++ == ROW_UP ? UINT8_MAX : 0;
    size_t x = 0;
    for (; x + SIDE <= bytes; x += SIDE)
        store_strip(to + x, load_strip(from + x) + (load_strip(above + x) & uses_up));
    for (; x < bytes; x++)
        to[x] = (uint8_t)(from[x] + (above[x] & uses_up));
}

static void unfilter(uint8_t *to, const uint8_t *from, const uint8_t *above, size_t bytes, int step,
                     int rows) {
    while (rows > 0) {
        int group = rows < SIDE ? rows : SIDE;
        bool straight = true;
        for (int row = 0; row < group; row++)
            straight &= from[row * (bytes + 1)] == ROW_NONE || from[row * (bytes + 1)] == ROW_UP;
        if (straight)
            for (int row = 0; row < group; row++)
                unfilter_straight(to + row * bytes, from + row * (bytes + 1),
                                  row ? to + (row - 1) * bytes : above, bytes);
        else
            unfilter_slanted(to, from, above, (ptrdiff_t)bytes, step, group);
        to += group * bytes;
        from += group * (bytes + 1);
        above = to - bytes;
        rows -= group;
    }
}

INLINE Strip residual(const uint8_t *row, const uint8_t *above, ptrdiff_t step, RowFilter filter) {
    Strip left = load_strip(row - step), up = load_strip(above);
    switch (filter) {
    case ROW_SUB:
        return load_strip(row) - left;
    case ROW_UP:
        return load_strip(row) - up;
    case ROW_AVERAGE:
        return load_strip(row) - MEAN(left, up);
    case ROW_PAETH:
        return load_strip(row) - paeth(left, up, load_strip(above - step));
    default:
        return load_strip(row);
    }
}

/* The cost is the sum of the residuals' magnitudes as signed bytes, the measure that the PNG specification
 * suggests. It leaves out the last strip, which may hold bytes from beyond the row. */
INLINE uint64_t filter_with(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t bytes, int step,
                            RowFilter filter) {
    /* The first strip is filtered from a copy that has zeros to its left. */
    uint8_t starts[2][MAX_STEP + SIDE] = {{0}};
    store_strip(starts[0] + MAX_STEP, load_strip(row));
    store_strip(starts[1] + MAX_STEP, load_strip(above));
    Strip strip = residual(starts[0] + MAX_STEP, starts[1] + MAX_STEP, step, filter);
    store_strip(to, strip);
    Halves cost = {0};
    for (size_t x = SIDE; x < bytes; x += SIDE) {
        cost += sums_of(LESSER(strip, -strip));
        strip = residual(row + x, above + x, step, filter);
        store_strip(to + x, strip);
    }
    return cost[0] + cost[1];
}

static uint64_t filter_row(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t bytes, int step,
                           RowFilter filter) {
    switch (filter) {
    case ROW_SUB:
        return filter_with(to, row, above, bytes, step, ROW_SUB);
    case ROW_UP:
        return filter_with(to, row, above, bytes, step, ROW_UP);
    case ROW_AVERAGE:
        return filter_with(to, row, above, bytes, step, ROW_AVERAGE);
    case ROW_PAETH:
        return filter_with(to, row, above, bytes, step, ROW_PAETH);
    default:
        return filter_with(to, row, above, bytes, step, ROW_NONE);
    }
}

const PngLoops SIMD_TABLE(png_loops) = {unfilter, filter_row};
