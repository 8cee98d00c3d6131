/* .npy files of every type and order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/sizes.h"
#include "support/grids.h"

#include <cmocka.h> /* last, since it makes fail() a macro */

#define BYTES(literal) literal, sizeof(literal) - 1

static LoadedGrid loaded;
static uint8_t file[512];
static size_t file_size;

static bool load(int version, const char *type, const char *order, const char *shape, const void *values,
                 size_t size) {
    size_t lead = version == 1 ? 10 : 12;
    memset(file, 0, sizeof file);
    snprintf((char *)file, sizeof file, "\x93NUMPY%c", version);
    file[8] = snprintf((char *)file + lead, 200, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }   \n",
                       type, order, shape);
    memcpy(file + lead + file[8], values, size);
    file_size = lead + file[8] + size;
    arena_free(&loaded.arena);
    return load_npy_grid(&loaded, file, file_size);
}

static void every_type(void **state) {
    (void)state;
    static const struct {
        const char *type, *bytes;
        size_t size;
        double value;
    } cases[] = {
        {"'|b1'", BYTES("\x01"), 1},
        {"'|u1'", BYTES("\xfe"), 254},
        {"'|i1'", BYTES("\xfe"), -2},
        {"'<u2'", BYTES("\x01\xff"), 65281},
        {"'>i2'", BYTES("\x80\x00"), -32768},
        {"'<i4'", BYTES("\xfd\xff\xff\xff"), -3},
        {"'>u4'", BYTES("\x80\0\0\x01"), 2147483649.0},
        {"'<i8'", BYTES("\xfb\xff\xff\xff\xff\xff\xff\xff"), -5},
        {"'>i8'", BYTES("\x80\0\0\0\0\0\0\0"), -0x1p63},
        {"'>u8'", BYTES("\x80\0\0\0\0\0\0\0"), 0x1p63},
        {"'<f2'", BYTES("\x00\xbe"), -1.5},
        {"'>f2'", BYTES("\x00\x01"), 0x1p-24},
        {"'>f4'", BYTES("\x3e\x80\0\0"), 0.25},
        {"'<f8'", BYTES("\x9a\x99\x99\x99\x99\x99\xb9\x3f"), 0.1},
        {"'>c8'", BYTES("\x40\x40\0\0\0\0\0\0"), 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(load(1 + i % 3, cases[i].type, "False", "(1,)", cases[i].bytes, cases[i].size));
        if (loaded.grid.values[0] != cases[i].value)
            fail_msg("%s gave %g", cases[i].type, loaded.grid.values[0]);
    }
}

static void both_memory_orders(void **state) {
    (void)state;
    const uint8_t by_rows[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const uint8_t by_columns[] = {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11};
    for (int fortran = 0; fortran < 2; fortran++) {
        assert_true(
            load(1, "'|u1'", fortran ? "True" : "False", "(2, 2L, 3)", fortran ? by_columns : by_rows, 12));
        assert_int_equal(loaded.grid.rank, 3);
        assert_memory_equal(loaded.grid.size, ((int[]){2, 2, 3}), 3 * sizeof(int));
        for (int i = 0; i < 12; i++)
            assert_true(loaded.grid.values[i] == i);
    }
}

static void what_is_refused_says_why(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"'|O'", "(1,)", "plain numbers"},
        {"[('a', '<f4')]", "(1,)", "plain numbers"},
        {"'<U3'", "(1,)", "plain numbers"},
        {"'<f3'", "(1,)", "3 bytes"},
        {"'<b4'", "(1,)", "4 bytes"},
        {"'>c8'", "(1,)", "complex"},
        {"'>f4'", "(2,)", "index 1 is inf"},
        {"'|u1'", "(0, 3)", "empty"},
        {"'|u1'", "(-1,)", "corrupt"},
        {"'|u1'", "(9,)", "truncated"},
        {"'|u1'", "(1,1,1,1,1,1)", "limit of 5 axes"},
        {"'|u1'", "(4097, 4096)", "4096x4096"},
        {"'|u1'", "(4096, 4096)", "--max-memory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(1, cases[i][0], "False", cases[i][1], BYTES("\0\0\0\0\x7f\x80\0\0")));
        if (!strstr(loaded.error.message, cases[i][2]))
            fail_msg("wanted '%s', got '%s'", cases[i][2], loaded.error.message);
    }
}

static void every_truncation_fails(void **state) {
    (void)state;
    assert_true(load(2, "'<u2'", "False", "()", BYTES("\x07\0")));
    assert_true(loaded.grid.rank == 0 && loaded.grid.values[0] == 7);
    for (size_t kept = 1; kept < file_size; kept++) {
        arena_free(&loaded.arena);
        assert_false(load_npy_grid(&loaded, file, kept));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type),
        cmocka_unit_test(both_memory_orders),
        cmocka_unit_test(what_is_refused_says_why),
        cmocka_unit_test(every_truncation_fails),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&loaded.arena);
    return failures;
}
