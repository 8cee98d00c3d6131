#include "simd/running.h"

#include "base/sizes.h"
#include "simd/loops/vector.h"

/* GCC makes no vector loop of this where it is written within the next function. */
__attribute__((noinline)) static void add_four_rows(int32_t *restrict columns, int count, const uint8_t *a,
                                                    const uint8_t *b, const uint8_t *c, const uint8_t *d) {
    for (int x = 0; x < count; x++)
        columns[x] += (uint16_t)(a[x] + b[x] + c[x] + d[x]);
}

/* Bytes are added up in 16 bits, which takes half the work, and four rows at a time. Returns how many rows
 * that was. */
static int add_byte_rows(int32_t *restrict columns, int count, void *const *rows, int row_count) {
    row_count -= row_count % 4;
    for (int y = 0; y < row_count; y += 4)
        add_four_rows(columns, count, rows[y], rows[y + 1], rows[y + 2], rows[y + 3]);
    return row_count;
}

static void add_rows(int32_t *restrict columns, int count, void *const *rows, int row_count,
                     SampleType type) {
    for (int y = type == SAMPLE_U8 ? add_byte_rows(columns, count, rows, row_count) : 0; y < row_count; y++) {
        const void *row = rows[y];
        if (type == SAMPLE_U8)
            for (int x = 0; x < count; x++)
                columns[x] += ((const uint8_t *)row)[x];
        else if (type == SAMPLE_U16)
            for (int x = 0; x < count; x++)
                columns[x] += ((const uint16_t *)row)[x];
        else
            for (int x = 0; x < count; x++)
                columns[x] += (int32_t)((const float *)row)[x];
    }
}

static void slide(int32_t *restrict columns, int count, const void *entering, const void *leaving,
                  SampleType type) {
    if (type == SAMPLE_U8)
        for (int x = 0; x < count; x++)
            columns[x] += ((const uint8_t *)entering)[x] - ((const uint8_t *)leaving)[x];
    else
        for (int x = 0; x < count; x++)
            columns[x] += ((const uint16_t *)entering)[x] - ((const uint16_t *)leaving)[x];
}

typedef uint32_t Four __attribute__((vector_size(16)));

INLINE Four four_at(const int32_t *from) {
    Four four;
    memcpy(&four, from, sizeof four);
    return four;
}

/* Each sum is the one before it, plus the column that enters, less the one that leaves. Four such changes are
 * added up at once, by shifting them one lane and then two, so only one addition in four is serial. */
static void sum_along(float *restrict out, int count, const int32_t *columns, int size, float weight) {
    int32_t first = 0, sums[ROW_BLOCK];
    for (int x = 0; x < size; x++)
        first += columns[x];
    Four before = (Four){0} + (uint32_t)first;
    for (int x = 0; x < count; x += ROW_BLOCK) {
        UNROLLED
        for (int i = 0; i < ROW_BLOCK; i += 4) {
            Four changes = four_at(columns + x + i + size) - four_at(columns + x + i);
            Four totals = changes + (Four){0, changes[0], changes[1], changes[2]};
            totals += (Four){0, 0, totals[0], totals[1]};
            Four own = before + totals - changes;
            memcpy(sums + i, &own, sizeof own);
            before += totals[3];
        }
        for (int i = 0; i < ROW_BLOCK; i++)
            out[x + i] = (float)sums[i] * weight;
    }
}

const RunningLoops SIMD_TABLE(running_loops) = {add_rows, slide, sum_along};
