/* The row filters against their definitions, at every instruction set. */
#include "support/image_files.h"

#include <stdlib.h>
#include <string.h>

#include "simd/png.h"

static int predict(RowFilter filter, int left, int up, int corner) {
    int estimate = left + up - corner;
    int to_left = abs(estimate - left), to_up = abs(estimate - up), to_corner = abs(estimate - corner);
    int paeth = to_left <= to_up && to_left <= to_corner ? left : to_up <= to_corner ? up : corner;
    const int predictions[] = {0, left, up, (left + up) / 2, paeth};
    return predictions[filter];
}

static void filter_plainly(uint8_t *to, const uint8_t *row, const uint8_t *above, int bytes, int step,
                           RowFilter filter) {
    for (int x = 0; x < bytes; x++)
        to[x] = (uint8_t)(row[x] - predict(filter, x < step ? 0 : row[x - step], above[x],
                                           x < step ? 0 : above[x - step]));
}

static const PngLoops *loops_of(void **state) {
    SimdLevel level = *(const SimdLevel *)*state;
    if (level > simd_best_level())
        skip();
    simd_limit(level);
    return png_loops();
}

/* `filters` has a bit for each that may be used. */
static void check_rows(const PngLoops *loops, int width, int step, int rows, unsigned filters) {
    int bytes = width * step;
    Raster image =
        raster_noise(image_info(bytes, rows + 1, 1, SAMPLE_U8, COLOUR_GRAY, false), (uint32_t)(bytes + rows));
    Raster filtered = raster_new(image_info(bytes + 1, rows, 1, SAMPLE_U8, COLOUR_GRAY, false));
    Raster got = raster_new(image.info);
    for (int y = 0; y < rows; y++) {
        const uint8_t *above = image.pixels + y * bytes;
        RowFilter filter = above[0] % ROW_FILTER_COUNT;
        while (!(filters >> filter & 1))
            filter = (filter + 1) % ROW_FILTER_COUNT;
        uint8_t *line = filtered.pixels + y * (bytes + 1);
        line[0] = (uint8_t)filter;
        filter_plainly(line + 1, above + bytes, above, bytes, step, filter);
        loops->filter(got.pixels, above + bytes, above, (size_t)bytes, step, filter);
        assert_memory_equal(got.pixels, line + 1, (size_t)bytes);
    }
    uint8_t *end = got.pixels + rows * bytes;
    *end = 77;
    loops->unfilter(got.pixels, filtered.pixels, image.pixels, (size_t)bytes, step, rows);
    assert_memory_equal(got.pixels, image.pixels + bytes, (size_t)(rows * bytes));
    assert_int_equal(*end, 77);
    raster_free(&image);
    raster_free(&filtered);
    raster_free(&got);
}

static void any_shape_and_mix_of_filters(void **state) {
    const PngLoops *loops = loops_of(state);
    static const int widths[] = {1, 2, 15, 16, 17, 31, 32, 33, 101}, heights[] = {1, 2, 15, 16, 17, 50};
    for (int step = 1; step <= 8; step++)
        for (int w = 0; w < 9; w++)
            for (int h = 0; h < 6; h++) {
                check_rows(loops, widths[w], step, heights[h], ~0u);
                check_rows(loops, widths[w], step, heights[h], 1u << ROW_NONE | 1u << ROW_UP);
            }
}

static void paeth_for_every_three_bytes(void **state) {
    const PngLoops *loops = loops_of(state);
    uint8_t row[512 + PNG_ROW_SLACK] = {0}, above[sizeof row] = {0}, got[sizeof row], wanted[512];
    for (int pair = 0; pair < 256 * 256; pair++) {
        for (int i = 0; i < 256; i++) {
            row[2 * i] = (uint8_t)i;
            above[2 * i] = (uint8_t)pair;
            above[2 * i + 1] = (uint8_t)(pair >> 8);
        }
        loops->filter(got, row, above, sizeof wanted, 1, ROW_PAETH);
        filter_plainly(wanted, row, above, sizeof wanted, 1, ROW_PAETH);
        assert_true(memcmp(got, wanted, sizeof wanted) == 0);
    }
}

static void cost_ignores_what_follows_the_row(void **state) {
    const PngLoops *loops = loops_of(state);
    uint8_t row[40 + PNG_ROW_SLACK], got[sizeof row];
    memset(row, 254, sizeof row);
    assert_int_equal(loops->filter(got, row, row, 40, 1, ROW_NONE), 2 * 32);
    memset(row + 40, 100, PNG_ROW_SLACK);
    assert_int_equal(loops->filter(got, row, row, 40, 1, ROW_NONE), 2 * 32);
}

int main(void) {
    int failures = 0;
    for (SimdLevel level = 0; level < SIMD_LEVEL_COUNT; level++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(any_shape_and_mix_of_filters, &level),
            cmocka_unit_test_prestate(paeth_for_every_three_bytes, &level),
            cmocka_unit_test_prestate(cost_ignores_what_follows_the_row, &level),
        };
        failures += cmocka_run_group_tests_name(simd_level_name(level), tests, NULL, NULL);
    }
    return failures != 0;
}
