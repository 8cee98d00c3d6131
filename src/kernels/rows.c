#include "kernels/rows.h"

#include <math.h>
#include <string.h>

#include "base/paths.h"

bool rows_fail(const Rows *table, const char *format, ...) {
    const GridSource *source = table->source;
    Error cause = {0};
    FAIL_WITH_ARGUMENTS(&cause, format);
    if (source->is_inline)
        return fail(source->error, "%s: %s", source->name, cause.message);
    return fail(source->error, "%s: line %zu: %s", source->name, table->line, cause.message);
}

static bool refuse_word(const Rows *table, Span word) {
    if (!span_is_utf8(word))
        return rows_fail(table, "not UTF-8 text; save the file as UTF-8");
    if (span_is(word, "..."))
        return rows_fail(table, "'...' stands for cells that were left out; save the whole array");
    return rows_fail(table, "'%.*s' is not a number%s", SHOWN(word),
                     table->count == 0 && table->header_allowed && is_letter(*word.at)
                         ? "; if this line is a title, start it with #"
                         : "");
}

static bool check_cell(Rows *table, const Cell *cell) {
    switch (cell->kind) {
    case CELL_EMPTY:
        return rows_fail(table, "cell %zu is empty; write 0 for no weight", table->row_cells + 1);
    case CELL_WORD:
        return refuse_word(table, cell->text);
    case CELL_INFINITE:
        return rows_fail(table, "'%.*s' is infinite, or too large for a float", SHOWN(cell->text));
    case CELL_DIVIDES_BY_ZERO:
        return rows_fail(table, "'%.*s' divides by zero", SHOWN(cell->text));
    case CELL_UNCLEAR_COMMA:
        return rows_fail(table,
                         "the comma in '%.*s' is ambiguous: write decimals with a point, and "
                         "thousands without a mark",
                         SHOWN(cell->text));
    default:
        break;
    }
    if (cell->decimal_mark && table->decimal_mark && cell->decimal_mark != table->decimal_mark)
        return rows_fail(table,
                         "'%.*s' is ambiguous, since the numbers hold both points and commas; write "
                         "decimals with a point, and thousands without a mark",
                         SHOWN(cell->text));
    if (cell->decimal_mark)
        table->decimal_mark = cell->decimal_mark;
    return true;
}

bool rows_add(Rows *table, Cells *cells) {
    for (Cell cell; cells_next(cells, &cell); table->row_cells++, table->count++) {
        if (!check_cell(table, &cell))
            return false;
        if (table->count == MAX_KERNEL_CELLS + LONGEST_VIPS_HEADER)
            return rows_fail(table, OVER_CELL_LIMIT);
        if (table->count < LONGEST_VIPS_HEADER)
            table->first[table->count] = cell.value;
        if (table->count >= table->skipped && table->count - table->skipped < table->room)
            table->values[table->count - table->skipped] = cell.value;
    }
    if (cells->split_by_blank && cells->tight_comma.at && !cells->is_loose)
        return rows_fail(table,
                         "the comma in '%.*s' is ambiguous where spaces split cells too: write "
                         "decimals with a point, or put a space after each comma",
                         SHOWN(cells->tight_comma));
    if (cells->split_by_blank && cells->split_by_semicolon)
        return rows_fail(table, "both spaces and semicolons split the cells; write numbers without spaces "
                                "or, if a semicolon ends a row, put the matrix in [brackets]");
    return true;
}

static bool refuse_ragged(const Rows *table, size_t row, size_t cells, size_t wanted) {
    return rows_fail(table, "row %zu has %zu cell%s, but the row before it has %zu", row, cells,
                     cells == 1 ? "" : "s", wanted);
}

static bool header_gives_width(const Rows *table) {
    return table->header_allowed && !table->has_dropped_headings && table->source->header != HEADER_NO &&
           table->first_cells >= 2 && table->first_cells <= LONGEST_VIPS_HEADER &&
           table->first[0] == (double)table->width;
}

bool rows_end_row(Rows *table) {
    size_t cells = table->row_cells, before = table->width;
    if (cells == 0)
        return true;
    table->width = cells;
    table->row_cells = 0;
    table->slice_rows++;
    if (++table->rows == 1) {
        table->first_cells = cells;
        table->first_line = table->line;
        return true;
    }
    if (table->rows == 2)
        table->second_line = table->line;
    return cells == before || (table->rows == 2 && header_gives_width(table)) ||
           refuse_ragged(table, table->rows, cells, before);
}

bool rows_end_slice(Rows *table) {
    if (!rows_end_row(table))
        return false;
    size_t rows = table->slice_rows;
    if (rows == 0)
        return true;
    if (++table->slices > 1 && rows != table->height)
        return rows_fail(table, "slice %zu has %zu row%s, but the slice before it has %zu", table->slices,
                         rows, rows == 1 ? "" : "s", table->height);
    table->height = rows;
    table->slice_rows = 0;
    return true;
}

bool rows_find_header(Rows *table, bool *found) {
    HeaderChoice choice = table->source->header;
    bool could_be_row = table->first_cells == table->width;
    *found = header_gives_width(table) && table->slices == 1 && table->rows > 1 &&
             table->first[1] == (double)(table->rows - 1);
    table->line = table->first_line;
    bool is_named_for_vips =
        path_has_extension(table->source->name, "mat") || path_has_extension(table->source->name, "con");
    if (*found && could_be_row && choice == HEADER_UNSAID && !is_named_for_vips)
        return rows_fail(table,
                         "this could be a row, or a libvips header for the %zux%zu cells below; add "
                         "header=no or header=yes",
                         table->width, table->rows - 1);
    if (!*found && choice == HEADER_YES && !table->has_dropped_headings)
        return rows_fail(
            table,
            "header=yes, but this is neither 'W H [scale [offset]]' for the rows below, nor column numbers");
    if (*found || could_be_row)
        return true;
    table->line = table->second_line;
    return rows_fail(table,
                     "row 2 has %zu cell%s, but the row before it has %zu, and as a libvips header "
                     "does not fit the %zu rows below",
                     table->width, table->width == 1 ? "" : "s", table->first_cells, table->rows - 1);
}
