#include "kernels/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/braces.h"
#include "kernels/census.h"
#include "kernels/headings.h"
#include "kernels/rows.h"

enum { MOST_KEPT_CELLS = 4096 }; /* they lie on the stack */

typedef struct {
    Rows table;
    int depth;          /* of the open brackets */
    int cell_depth;     /* at which cells lie; 0 before the first */
    size_t opened_line; /* of the outermost open bracket */
    size_t title_line;  /* of a title that follows rows of the slice being read, or 0 */
    bool is_closed;     /* the slice being read is an array that has ended */
    Headings headings;
    bool is_list; /* ImageMagick's */
    bool has_anchor;
    double size[2], anchor[2];
} Reading;

/* Within a slice, no row may follow a title or a whole array: that is two kernels, or a row of mistakes. */
static bool begin_cells(Reading *reading) {
    if (reading->is_closed)
        return rows_fail(
            &reading->table,
            "a second array starts here; keep one kernel in a file, or start the next slice with ---");
    if (!reading->title_line)
        return true;
    reading->table.line = reading->title_line;
    return rows_fail(&reading->table, "words among the rows of numbers; start a comment with #, and the next "
                                      "slice with ---");
}

static bool read_title(Reading *reading, Span line) {
    Rows *table = &reading->table;
    if (!span_is_utf8(line))
        return rows_fail(table, "not UTF-8 text; save the file as UTF-8");
    if (table->slice_rows > 0 && !reading->title_line)
        reading->title_line = table->line;
    return true;
}

static bool read_plain_line(Reading *reading, Span line, bool starts_with_tab) {
    Rows *table = &reading->table;
    Cells cells = cells_of_row(line), probe = cells;
    if (span_empty(cells.rest))
        return true;
    if (table->slice_rows == 0 && headings_take(&reading->headings, table, cells, starts_with_tab))
        return true;
    bool has_number = false;
    for (Cell cell; !has_number && cells_next(&probe, &cell);)
        has_number = cell.kind != CELL_WORD && cell.kind != CELL_EMPTY;
    if (!has_number)
        return read_title(reading, line);
    if (!begin_cells(reading) || !headings_apply(&reading->headings, table, &cells))
        return false;
    return rows_add(table, &cells) && rows_end_row(table);
}

/* Whether the bracket starts the line, or follows "K = ", "k[3] = ", "np.array(" or a JSON key. */
static bool may_open_array(Span line, const char *bracket) {
    if (bracket == line.at)
        return true;
    while (bracket > line.at + 1 && is_one_of(bracket[-1], " \t"))
        bracket--;
    return is_one_of(bracket[-1], "=(:") && (is_letter(*line.at) || is_one_of(*line.at, "\"{"));
}

/* Moves to the bracket that opens an array, if the line has one. */
static bool find_array(Span *line) {
    const char *bracket = memchr(line->at, '[', span_length(*line));
    while (bracket && !may_open_array(*line, bracket))
        bracket = memchr(bracket + 1, '[', (size_t)(line->end - bracket - 1));
    if (!bracket)
        return false;
    Span after = {bracket, line->end};
    while (take(&after, "[") || take_blank(&after))
        continue;
    Span first = {after.at, after.at};
    while (first.end < after.end && !is_one_of(*first.end, "]; \t,"))
        first.end++;
    Cells cells = cells_of_list(first, false);
    Cell cell;
    /* [Sobel] and "size: [3x3]" are titles. */
    bool is_title =
        cells_next(&cells, &cell) && cell.kind == CELL_WORD && span_peek((Span){first.end, after.end}) == ']';
    if (!is_title)
        line->at = bracket;
    return !is_title;
}

static bool read_bracketed_cells(Reading *reading, Span text, bool ends_line) {
    Rows *table = &reading->table;
    text = span_trimmed(text);
    if (table->row_cells == 0 && reading->depth != reading->cell_depth)
        take(&text, ",");
    Cells cells = cells_of_list(text, false);
    size_t before = table->count;
    if (!rows_add(table, &cells))
        return false;
    if (table->count == before)
        return true;
    if (reading->cell_depth && reading->cell_depth != reading->depth)
        return rows_fail(table, "the brackets are nested unevenly");
    reading->cell_depth = reading->depth;
    /* MATLAB ends a row with the line. NumPy wraps long inner rows, and JSON gives each cell a line. */
    bool goes_on = reading->depth > 1 || (table->count == before + 1 && cells.ends_in_separator);
    return !ends_line || goes_on || rows_end_row(table);
}

static bool read_bracket(Reading *reading, char bracket) {
    Rows *table = &reading->table;
    if (bracket == '[' && ++reading->depth > AXIS_COUNT)
        return rows_fail(table, "the brackets are nested over 3 deep; save the array as .npy");
    if (bracket == ']' && --reading->depth == 1 && reading->cell_depth == AXIS_COUNT)
        return rows_end_slice(table);
    return rows_end_row(table);
}

/* What may follow an array: the end of the call or statement that it was printed in. */
static bool read_array_end(Reading *reading, Span *line) {
    while (take_one_of(line, ",;)}") || take_blank(line))
        continue;
    Span rest = *line;
    Span name = take_name(&rest, ".");
    if (!span_empty(name) && (take(&rest, "=") || span_peek(rest) == ')') &&
        !memchr(rest.at, '/', span_length(rest)) && !memchr(rest.at, '*', span_length(rest)))
        line->at = line->end;
    if (span_empty(*line) || *line->at == '[')
        return true;
    return rows_fail(&reading->table,
                     "'%.*s' follows the array; to scale a kernel, use scale= or normalize=yes",
                     SHOWN(*line));
}

/* `is_named` says that a name came before the line's first bracket. */
static bool read_bracketed_line(Reading *reading, Span line, bool is_named) {
    reading->table.header_allowed = false;
    /* Bare rows in brackets add up to one array, but a name starts another. */
    reading->is_closed |= is_named && reading->table.slice_rows > 0;
    while (!span_empty(line)) {
        if (reading->depth == 0 && !begin_cells(reading))
            return false;
        if (reading->depth == 0)
            reading->opened_line = reading->table.line;
        Span text = {line.at, line.at};
        while (!span_empty(line) && !is_one_of(*line.at, "[];"))
            text.end = ++line.at;
        if (!read_bracketed_cells(reading, text, span_empty(line)))
            return false;
        if (!span_empty(line) && !read_bracket(reading, *line.at++))
            return false;
        if (reading->depth > 0)
            continue;
        reading->is_closed = reading->cell_depth > 1;
        if (!read_array_end(reading, &line))
            return false;
    }
    return true;
}

/* WxH[+X+Y]: and then a number or nothing, since a title may begin so too. */
static bool take_list_size(Reading *reading, Span *line) {
    Span rest = *line;
    double *size = reading->size, *anchor = reading->anchor;
    if (!take_number(&rest, '.', &size[0]) || !take_one_of(&rest, "xX") || !take_number(&rest, '.', &size[1]))
        return false;
    reading->has_anchor = span_peek(rest) == '+';
    if (reading->has_anchor && !(take_number(&rest, '.', &anchor[0]) && take_number(&rest, '.', &anchor[1])))
        return false;
    skip_blanks(&rest);
    if (!take(&rest, ":"))
        return false;
    Cells cells = cells_of_list(rest, true);
    Cell cell;
    if (cells_next(&cells, &cell) && cell.kind == CELL_WORD)
        return false;
    *line = rest;
    reading->opened_line = reading->table.line;
    return true;
}

static bool is_slice_break(Span line) {
    line = cells_of_row(line).rest;
    take(&line, "\"");
    if (!take(&line, "---"))
        return false;
    while (take_one_of(&line, "-\""))
        continue;
    return span_empty(line);
}

static bool read_line(Reading *reading, Span whole_line) {
    Span line = line_content(whole_line);
    if (!reading->is_list && reading->table.count == 0 && reading->depth == 0)
        reading->is_list = take_list_size(reading, &line);
    if (reading->is_list) {
        Cells cells = cells_of_list(line, true);
        return rows_add(&reading->table, &cells);
    }
    if (is_slice_break(line)) {
        reading->title_line = 0;
        reading->is_closed = false;
        reading->headings = (Headings){0};
        return rows_end_slice(&reading->table);
    }
    const char *start = line.at;
    if (reading->depth > 0 || find_array(&line))
        return read_bracketed_line(reading, line, line.at > start);
    return read_plain_line(reading, line, span_peek(whole_line) == '\t');
}

static bool read_lines(Reading *reading, Span text) {
    Rows *table = &reading->table;
    table->header_allowed = true;
    do {
        table->line++;
        if (!read_line(reading, take_line(&text)))
            return false;
        if (reading->is_list && reading->size[0] * reading->size[1] > MAX_KERNEL_CELLS)
            return grid_refuse_oversized(table->source);
    } while (take_line_break(&text) && !span_empty(text));
    if (reading->depth > 0 || reading->is_list)
        table->line = reading->opened_line;
    if (reading->depth > 0)
        return rows_fail(table, "this bracket is never closed");
    if (table->count == 0)
        return fail(table->source->error, "%s: %s holds no numbers", table->source->name,
                    table->source->is_inline ? "the matrix" : "the file");
    return rows_end_slice(table);
}

static bool shape_list(const Reading *reading, Grid *grid) {
    const Rows *table = &reading->table;
    const double *size = reading->size, *anchor = reading->anchor;
    if (size[0] * size[1] != (double)table->count || size[0] < 1 || size[0] != floor(size[0]) ||
        size[1] != floor(size[1]))
        return rows_fail(table, "the size is %gx%g, but %zu values follow", size[0], size[1], table->count);
    grid->nan_means_zero = true;
    grid->has_anchor = reading->has_anchor;
    for (int axis = 0; grid->has_anchor && axis < 2; axis++) {
        if (anchor[axis] < 0 || anchor[axis] >= size[axis] || anchor[axis] != floor(anchor[axis]))
            return rows_fail(table, "the origin %+g%+g is not a cell of the kernel", anchor[0], anchor[1]);
        grid->anchor[axis] = (int)anchor[axis];
    }
    return grid_shape(table->source, grid, 1, (size_t)size[1], (size_t)size[0]);
}

static bool shape_rows(Rows *table, Grid *grid, double *scale) {
    bool has_header;
    if (!rows_find_header(table, &has_header))
        return false;
    *scale = has_header && table->first_cells > 2 ? table->first[2] : 1;
    grid->bias = has_header && table->first_cells > 3 ? table->first[3] : 0;
    if (*scale == 0 || isnan(*scale) || isnan(grid->bias))
        return rows_fail(table, "the libvips header's scale is 0, or it holds nan");
    return grid_shape(table->source, grid, table->slices, table->height - has_header, table->width);
}

/* The text is read to measure it and find its header. If it has too many cells to keep meanwhile, it is read
 * again to store them. */
static bool read_grid(const GridSource *source, Span text, Grid *grid) {
    double kept[MOST_KEPT_CELLS];
    Reading measured = {{source, kept, MOST_KEPT_CELLS}};
    double scale = 1;
    if (!read_lines(&measured, text) ||
        !(measured.is_list ? shape_list(&measured, grid) : shape_rows(&measured.table, grid, &scale)))
        return false;
    size_t skipped = measured.table.count - grid->count;
    if (measured.table.count <= MOST_KEPT_CELLS)
        memcpy(grid->values, kept + skipped, grid->count * sizeof *kept);
    else if (!read_lines(&(Reading){{source, grid->values, grid->count, skipped}}, text))
        return false;
    for (size_t i = 0; i < grid->count; i++)
        grid->values[i] /= scale;
    return grid_check_range(source, grid);
}

/* C fills a short array up with zeros, and cuts a flat list into rows, but the text shows neither. */
static bool check_declared(const GridSource *source, const Grid *grid, Declared declared) {
    int width = grid->size[grid->rank - 1];
    if (declared.cells > 0 && declared.cells != (double)grid->count)
        return fail(source->error, "%s: the array is declared with %g cells, but %zu are written",
                    source->name, declared.cells, grid->count);
    if (declared.width > 0 && declared.width != width)
        return fail(
            source->error,
            "%s: the array is declared %g cells wide, but its rows have %d; give each row its own braces",
            source->name, declared.width, width);
    return true;
}

bool grid_from_text(const GridSource *source, Span text, Grid *grid) {
    if (span_length(text) >= CENSUS_LEAST_BYTES && census_add(&(Census){0}, text))
        return grid_refuse_oversized(source);
    const char *brace = braces_find(text);
    if (!brace)
        return read_grid(source, text, grid);
    char *room = malloc(span_length(text));
    if (!room)
        return fail_memory(source->error);
    Declared declared;
    bool read = read_grid(source, braces_rewrite(text, brace, room, &declared), grid) &&
                check_declared(source, grid, declared);
    free(room);
    return read;
}
