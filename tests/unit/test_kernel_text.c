/* Kernel text in every dialect, and what is refused. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "kernels/census.h"
#include "support/grids.h"

#include <cmocka.h> /* last, since it makes fail() a macro */

static LoadedGrid loaded;

static const Grid *load(const char *name, HeaderChoice header, const char *text) {
    arena_free(&loaded.arena);
    return load_text_grid(&loaded, name, header, span_of(text)) ? &loaded.grid : NULL;
}

/* Each slice and row ends in a mark of its own, so that the shape is compared too. */
static void assert_cells(const Grid *grid, const char *text, const char *wanted) {
    if (!grid) {
        fail_msg("%s: %s", text, loaded.error.message);
        return;
    }
    char got[256] = "";
    size_t width = grid->size[grid->rank - 1], area = grid->rank == 3 ? width * grid->size[1] : SIZE_MAX;
    for (size_t i = 0; i < grid->count; i++)
        snprintf(got + strlen(got), sizeof got - strlen(got), "%s%g",
                 i == 0           ? ""
                 : i % area == 0  ? " / "
                 : i % width == 0 ? "; "
                                  : " ",
                 grid->values[i]);
    if (strcmp(got, wanted) != 0)
        fail_msg("%s: read as %s", text, got);
}

static void assert_reads(const char *text, const char *wanted) {
    assert_cells(load("k.txt", HEADER_UNSAID, text), text, wanted);
}

static void assert_refused(HeaderChoice header, const char *text, const char *wanted) {
    if (load("k.txt", header, text) || !strstr(loaded.error.message, wanted))
        fail_msg("%s: wanted '%s', got '%s'", text, wanted, loaded.error.message);
}

static void every_dialect_gives_the_same_kernel(void **state) {
    (void)state;
    static const char *const texts[] = {
        "# weights\n5.000000000000000000e-01 -1.0e+00 2.0E+00\n2.5e-01 4. -3\n",
        "0.5\t-1\t2\n0.25\t4\t-3",
        "\t0.5 \t -1\t2\t\n  0.25\t4 -3 \t# note",
        "\ufeff0.5,-1,2\r\n,,\r\n0.25,4,-3\r\n,,\r\n",
        "sep=;\r\n0,5;-1;2\r\n0,25;4;-3\r\n",
        "Title;;;;\n0,5; -1; 2;;\n0,25; 4; -3;;\n",
        "0,5\t-1\t2\n0,25\t4\t-3\n",
        "\"0.5\",\"-1\",\"2\",\"\"\n\"\",\"\",\"\",\"\"\n\"0.25\",\" 4\",\"-3\",\"\"\n",
        "\"0,5\",-1,2\n\"0,25\",4,-3\n",
        "Edge kernel, 3x2\n\n  1/2, \u22121, +2,\n\n  1/4,  4, \u20133,  # last row\n\nMade by hand\n",
        "3x2: edges\n[Sobel]\nleft,middle,right\n0.5,\t-1,\t2;\n0.25,\t4,\t-3;\n",
        "0.5\u00a0-1\u00a02\r0.25 4 -3\r",
        "0.5 -1 2 # Gl\xe4ttung\n0.25 4 -3\n",
        "[[0.5, -1, 2],\n [0.25, 4, -3]]\n",
        "[[ 0.5  -1.\n   2.  ]\n [ 0.25  4.   -3.  ]]\n",
        "array([[ 0.5 , -1.  ,  2.  ],\n       [ 0.25,  4.  , -3.  ]], dtype=float32)\n",
        "k = np.array([\n    [0.5, -1, 2],  # top\n    [0.25, 4, -3],\n], np.float32)\n",
        "[\n [\n  0.5,\n  -1,\n  2\n ],\n [\n  0.25,\n  4,\n  -3\n ]\n]",
        "{\"kernel\": [[0.5,-1,2],[0.25,4,-3]]}",
        "[0.5, -1, 2],\n[0.25, 4, -3]\n",
        "K = [.5 -1 2; .25 4 -3];\n",
        "[.5,-1,2;\n.25,4,-3]",
        "[.5 -1 2\n .25 4 -3]",
        "K =\n\n    0.5000   -1.0000    2.0000\n    0.2500    4.0000   -3.0000\n",
        "{{0.5, -1, 2},\n {0.25, 4, -3}};\n",
        ("#include <math.h>\n/* 2 rows\n of {3} */\nstatic const float k[2][3] = // 1\n{\n  {.5f, -1.F, 2}, "
         "// top\n"
         "  {1.0f / 4, /* centre */ 4e0f, -3},\n};\n"),
        "double k[2 * 3] = {\r\n  0.5, -1, 2,\r\n  0.25, 4, -3\r\n};\r\n",
        "float[][] k = new float[][] {{0.5f, -1f, 2f}, {0.25f, 4f, -3f}};",
        "Edges {3x2}\n0.5 -1 2\n0.25 4 -3\n",
        "3 2\n0.5 -1 2\n0.25 4 -3\n",
        "3 2 4 0\n2 -4 8\n1 16 -12\n",
        "3x2: 0.5,-1,2\n 0.25,4,-3\n",
        "# magick\n3x2:\n0.5,-1,2  0.25,4,\n-3\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_reads(texts[i], "0.5 -1 2; 0.25 4 -3");
}

static void rows_columns_and_slices(void **state) {
    (void)state;
    assert_reads("7", "7");
    assert_reads("1\n2\n3\n", "1; 2; 3");
    assert_reads("[1; 2; 3]", "1; 2; 3");
    assert_reads("[\n  1,\n  2,\n  3\n]", "1 2 3");
    assert_reads("1 nan NaN", "1 nan nan");
    assert_reads("1 2\n3 4\n---\n5 6\n7 8\n", "1 2; 3 4 / 5 6; 7 8");
    assert_reads("---\nTop\n1,2\n3,4\n---,\nBottom\n5,6\n7,8\n---\n", "1 2; 3 4 / 5 6; 7 8");
    assert_reads("[[[1 2]\n  [3 4]]\n\n [[5 6]\n  [7 8]]]", "1 2; 3 4 / 5 6; 7 8");
    assert_reads("[[[1]], [[2]]]", "1 / 2");
}

static void libvips_headers(void **state) {
    (void)state;
    const char *unclear = "3 1 2\n4 6 8\n";
    assert_refused(HEADER_UNSAID, unclear, "line 1: this could be a row, or a libvips header");
    assert_cells(load("k.txt", HEADER_NO, unclear), unclear, "3 1 2; 4 6 8");
    assert_cells(load("k.txt", HEADER_YES, unclear), unclear, "2 3 4");
    assert_cells(load("k.MAT", HEADER_UNSAID, unclear), unclear, "2 3 4");
    assert_cells(load("k.con", HEADER_NO, unclear), unclear, "3 1 2; 4 6 8");
    assert_reads("3 3 3\n4 6 8\n", "3 3 3; 4 6 8");
    assert_reads("[[3, 1, 2], [4, 6, 8]]", "3 1 2; 4 6 8");
    assert_reads("2 1 2 128\n4 6\n", "2 3");
    assert_true(loaded.grid.bias == 128);
    assert_refused(HEADER_YES, "1 2\n3 4\n", "line 1: header=yes");
    assert_refused(HEADER_NO, "2 1 1\n3 4\n", "line 2: row 2 has 2 cells");
}

static void headings_as_pandas_writes_them(void **state) {
    (void)state;
    static const char *const texts[] = {
        "0,1,2\n5,6,7\n0,1,2\n",
        "\"0\",\"1\",\"2\"\r\n5,6,7\r\n0,1,2\r\n",
        ",0,1,2\n0,5,6,7\n1,0,1,2\n",
        "\t0\t1\t2\n0\t5\t6\t7\n1\t0\t1\t2\n",
        ";0;1;2\n0;5;6;7\n1;0;1;2\n",
        ",a,b,c\nx,5,6,7\ny,0,1,2\n",
        "\ta\tb\tc\n0\t5\t6\t7\n1\t0\t1\t2\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_null(load(i % 2 ? "k.csv" : "k.TSV", HEADER_UNSAID, texts[i]));
        assert_non_null(strstr(loaded.error.message, "header=yes"));
        assert_cells(load("k.csv", HEADER_YES, texts[i]), texts[i], "5 6 7; 0 1 2");
    }
    assert_cells(load("k.csv", HEADER_NO, *texts), *texts, "0 1 2; 5 6 7; 0 1 2");
    assert_reads(*texts, "0 1 2; 5 6 7; 0 1 2");
    assert_cells(load("k.csv", HEADER_UNSAID, "0,1,2\n"), "one row", "0 1 2");
    assert_cells(load("k.csv", HEADER_UNSAID, "0.0,1.0\n2.0,3.0\n"), "floats", "0 1; 2 3");
    assert_cells(load("k.csv", HEADER_YES, "0,1\n2,1\n4,6\n"), "no libvips header", "2 1; 4 6");
    assert_refused(HEADER_YES, ",0,1\n0,5,\n1,6,\n", "line 2: the headings name 3 columns");
}

static void imagemagick_lists(void **state) {
    (void)state;
    assert_reads("2x2+1+0: 1,- nan,4", "1 nan; nan 4");
    assert_true(loaded.grid.has_anchor);
    assert_int_equal(loaded.grid.anchor[0], 1);
    assert_int_equal(loaded.grid.anchor[1], 0);
}

static void mistakes_name_line_and_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "k.txt: the file holds no numbers"},
        {"# only\nwords\n", "holds no numbers"},
        {"1 1 1\n1 1\n1 1 1\n", "k.txt: line 2: row 2 has 2 cells"},
        {"1 1\r\n\r\n1 1\r\n1\r\n", "line 4: row 3 has 1 cell,"},
        {"1,1,1\n1,,1\n", "line 2: cell 2 is empty"},
        {"1\t1\t1\n1\t\t1\n", "line 2: cell 2 is empty"},
        {",1,2\n,3,4\n", "line 1: cell 1 is empty"},
        {"1 1 1\n1 x 1\n", "line 2: 'x' is not a number"},
        {"1 0x10\n", "'0x10' is not a number"},
        {"Sobel 3 by 3\n1 2\n", "start it with #"},
        {"1 1\nx y\n1 1\n", "line 2: words among the rows"},
        {"1 1\n1 1/0\n", "line 2: '1/0' divides by zero"},
        {"-inf inf\n1 1\n", "line 1: '-inf' is infinite"},
        {"1 1e39\n", "too large"},
        {"1,5 2,5\n", "line 1: the comma in '1,5' is ambiguous"},
        {"1,000;0.5\n", "both points and commas"},
        {"\"1,250\",2\n", "ambiguous"},
        {"1 2 1; 2 4 2\n", "[brackets]"},
        {"1,2,#DIV/0!\n3,4,#DIV/0!\n", "'#DIV/0!' is not a number"},
        {"\"\",\"V1\",\"V2\"\n\"1\",5,6\n\"2\",7,8\n", "row labels"},
        {"\x96"
         "1 \x96"
         "2\n1 2\n",
         "line 1: not UTF-8"},
        {"1 2\n---\n1 2\n3 4\n", "slice 2 has 2 rows"},
        {"\n[[1, 2],\n [3, 4]\n", "line 2: this bracket is never closed"},
        {"[1 2 1]/4", "'/4' follows the array"},
        {"np.array([[1, 2]], dtype=float) / 3", "follows the array"},
        {"[[1, 2], 3]", "unevenly"},
        {"gx = [[1, 2]]\ngy = [[3, 4]]\n", "line 2: a second array"},
        {"gx = [1 2];\ngy = [3 4];\n", "line 2: a second array"},
        {"int gx[1][2] = {{1, 2}};\nint gy[1][2] = {{3, 4}};\n", "line 2: a second array"},
        {"int k[2][2] = {1, 2, 3, 4};", "declared 2 cells wide"},
        {"int k[2][2] = {{1, 2}};", "declared with 4 cells"},
        {"/* one\n two */ int k[] = {1,\n 2f3};", "line 3: '2f3' is not a number"},
        {"{{1, 2}, {3, 4}}/16", "follows the array"},
        {"[[[[1]]]]", "over 3 deep"},
        {"[[1, ..., 2]]", "left out"},
        {"2 2 1\n1 1\n", "does not fit the 1 row"},
        {"2 1 0\n1 1\n", "scale is 0"},
        {"3x3: 1,2,3", "the size is 3x3, but 3 values follow"},
        {"2x1+2+0: 1,2", "origin"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(HEADER_UNSAID, cases[i][0], cases[i][1]);
}

/* The word in row 3 shows how far the parser got. */
/* Up to 4,096 numbers are kept from the first reading, and a header's count among those. */
static void long_texts_give_every_cell(void **state) {
    (void)state;
    for (int width = 4090; width <= 4098; width++) {
        static char text[6 * 4100];
        int length = snprintf(text, sizeof text, "%d 1 2\n", width);
        for (int x = 0; x < width; x++)
            length += snprintf(text + length, sizeof text - length, "%d ", x);
        const Grid *grid = load("k.txt", HEADER_UNSAID, text);
        assert_non_null(grid);
        assert_int_equal(grid->count, width);
        for (int x = 0; x < width; x++)
            assert_true(grid->values[x] == x / 2.0);
    }
}

static void too_many_cells_are_refused_before_parsing(void **state) {
    (void)state;
    const size_t line = (size_t)2 * 4096, rows = 4097;
    char *text = calloc(line * rows + 1, 1);
    assert_non_null(text);
    for (size_t i = 0; i < line * rows; i++)
        text[i] = i % 2 == 0 ? '1' : i % line == line - 1 ? '\n' : ' ';
    text[3 * line - 2] = 'x';
    assert_refused(HEADER_UNSAID, text, "k.txt: over the limit");
    text[line * (rows - 1)] = '#';
    assert_refused(HEADER_UNSAID, text, "line 3");
    free(text);
    assert_refused(HEADER_UNSAID, "5000x5000: 1,2\nx", "k.txt: over the limit");
}

static void the_census_counts_cells_wherever_the_text_is_cut(void **state) {
    (void)state;
    static const char *const six_cells[] = {
        "1 2 3\n4 5 6\n",
        "-1.5e-3\t+2\t1/9\r\n\u22124\t.5\t6.\r\n",
        "1,2,3,4,5,6,\n",
        "0,5;1,5/2,5;3\n4;5;6;\n",
        "\"0,5\",\"1,5\",\"2\"\n3, 4, 5\n",
        "k2 = array([[1, 2, 3],\n [4, 5, 6]], dtype=float32)\n",
        "[1 2 3; 4 5 6]\n",
        "3x2+1+0: 1,2,3,4,5,6\n",
        "3x3 \"slice 1\"\n# [7 8]: 9\n1 2 3 # 7\n---\nslice2 # [7\n4 5 6\n",
    };
    for (size_t i = 0; i < sizeof six_cells / sizeof *six_cells; i++) {
        Span text = span_of(six_cells[i]);
        for (const char *cut = text.at; cut <= text.end; cut++) {
            Census census = {0};
            assert_false(census_add(&census, (Span){text.at, cut}));
            assert_false(census_add(&census, (Span){cut, text.end}));
            assert_int_equal(census.cells, 6);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dialect_gives_the_same_kernel),
        cmocka_unit_test(rows_columns_and_slices),
        cmocka_unit_test(libvips_headers),
        cmocka_unit_test(headings_as_pandas_writes_them),
        cmocka_unit_test(imagemagick_lists),
        cmocka_unit_test(mistakes_name_line_and_cause),
        cmocka_unit_test(long_texts_give_every_cell),
        cmocka_unit_test(too_many_cells_are_refused_before_parsing),
        cmocka_unit_test(the_census_counts_cells_wherever_the_text_is_cut),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&loaded.arena);
    return failures;
}
