#include "kernels/cells.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/sizes.h"

/* What a spreadsheet saves for a formula that failed looks like a comment. */
static bool at_formula_error(Span text) {
    static const char *const errors[] = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (take(&text, errors[i]))
            return true;
    return false;
}

Span line_content(Span line) {
    const char *hash = memchr(line.at, '#', span_length(line));
    if (hash && !at_formula_error((Span){hash, line.end}))
        line.end = hash;
    return span_trimmed(line);
}

static bool holds(Span text, char c) {
    return memchr(text.at, c, span_length(text)) != NULL;
}

static bool has_loose_comma(Span row) {
    while (!span_empty(row))
        if (*row.at++ == ',' && take_blank(&row))
            return true;
    return false;
}

static Cells cells_of(Span text) {
    Cells cells = {span_trimmed(text), ","};
    Span *rest = &cells.rest;
    cells.ends_in_separator = !span_empty(*rest) && rest->end[-1] == ',';
    for (;;) {
        while (!span_empty(*rest) && is_one_of(rest->end[-1], ",; \t"))
            rest->end--;
        /* An empty cell as a CSV writer that quotes everything saves it. */
        if (span_length(*rest) < 2 || !span_is((Span){rest->end - 2, rest->end}, "\"\""))
            return cells;
        rest->end -= 2;
    }
}

Cells cells_of_row(Span row) {
    Cells cells = cells_of(row);
    if (holds(cells.rest, ';'))
        cells.separators = has_loose_comma(cells.rest) ? ";," : ";";
    else if (holds(cells.rest, '\t') && !has_loose_comma(cells.rest))
        cells.separators = "\t";
    return cells;
}

Cells cells_of_list(Span list, bool is_loose) {
    Cells cells = cells_of(list);
    cells.is_loose = is_loose;
    return cells;
}

static bool take_special(Span text, Cell *cell) {
    if (!take_minus(&text))
        take(&text, "+");
    if (take_any_case(&text, "nan")) {
        cell->kind = CELL_NUMBER;
        cell->value = NAN;
    } else if (take_any_case(&text, "infinity") || take_any_case(&text, "inf") || take(&text, "\u221e")) {
        cell->kind = CELL_INFINITE;
    } else {
        return false;
    }
    return span_empty(text);
}

static void evaluate(Cell *cell) {
    Span text = cell->text;
    char mark = holds(text, ',') ? ',' : '.';
    double divisor = 1;
    if (span_empty(text)) {
        cell->kind = CELL_EMPTY;
    } else if (!take_number(&text, mark, &cell->value)) {
        if (!take_special(text, cell))
            cell->kind = CELL_WORD;
    } else if ((take(&text, "/") && !take_number(&text, mark, &divisor)) || !span_empty(text)) {
        cell->kind = CELL_WORD;
    } else if (divisor == 0) {
        cell->kind = CELL_DIVIDES_BY_ZERO;
    } else {
        cell->value /= divisor;
        cell->kind = fits_float(cell->value) ? CELL_NUMBER : CELL_INFINITE;
        cell->decimal_mark = holds(cell->text, mark) ? mark : (char)0;
    }
}

/* In a file of comma-separated values, "1,250" is as likely to be a thousand and more. */
static bool may_group_thousands(Span text) {
    take_minus(&text);
    const char *comma = memchr(text.at, ',', span_length(text));
    return comma && *text.at != '0' && comma - text.at <= 3 && text.end - comma == 4;
}

static bool take_quoted(Span *rest, Span *inside) {
    char quote = span_peek(*rest);
    const char *close = is_one_of(quote, "\"'") ? memchr(rest->at + 1, quote, span_length(*rest) - 1) : NULL;
    if (!close)
        return false;
    *inside = span_trimmed((Span){rest->at + 1, close});
    rest->at = close + 1;
    return true;
}

static Span take_bare(Cells *cells) {
    Span *rest = &cells->rest;
    const char *start = rest->at;
    /* The bulk of a numeral needs none of the slower tests. */
    while (is_digit(span_peek(*rest)) || span_peek(*rest) == '.')
        rest->at++;
    for (Span ahead = *rest;
         !span_empty(ahead) && !is_one_of(*ahead.at, cells->separators) && !take_blank(&ahead);)
        rest->at = ++ahead.at;
    return (Span){start, rest->at};
}

static bool skip_padding(Cells *cells) {
    const char *start = cells->rest.at;
    while (!is_one_of(span_peek(cells->rest), cells->separators) && take_blank(&cells->rest))
        continue;
    return cells->rest.at > start;
}

/* Also notes how the cells were split, since only the whole row shows whether "1,5" was one number or two. */
static void take_separator(Cells *cells, Span before) {
    Span *rest = &cells->rest;
    if (span_peek(*rest) == ',' && span_length(*rest) > 1 && is_digit(rest->at[1]) && !span_empty(before) &&
        is_digit(rest->at[-1]) && !holds(before, '.') && !cells->tight_comma.at) {
        Span after = {rest->at + 1, rest->end};
        while (is_digit(span_peek(after)))
            after.at++;
        cells->tight_comma = (Span){before.at, after.at};
    }
    bool padded = skip_padding(cells);
    cells->split_by_semicolon |= span_peek(*rest) == ';';
    if (!take_one_of(rest, cells->separators))
        cells->split_by_blank |= padded;
    do
        skip_padding(cells);
    while (cells->is_loose && take(rest, ","));
}

bool cells_next(Cells *cells, Cell *cell) {
    if (span_empty(cells->rest))
        return false;
    *cell = (Cell){0};
    bool quoted = take_quoted(&cells->rest, &cell->text);
    if (!quoted)
        cell->text = take_bare(cells);
    evaluate(cell);
    if (cell->kind == CELL_NUMBER && quoted && cells->separators[0] == ',' && may_group_thousands(cell->text))
        cell->kind = CELL_UNCLEAR_COMMA;
    if (cells->is_loose && span_is(cell->text, "-"))
        *cell = (Cell){CELL_NUMBER, cell->text, NAN};
    take_separator(cells, cell->text);
    return true;
}
