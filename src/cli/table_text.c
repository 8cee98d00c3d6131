#include "cli/table_text.h"

#include <float.h>
#include <math.h>

#include "base/paths.h"
#include "cli/escape.h"

enum { LONGEST_CELL = 64 }; /* a column's name, a number and their punctuation */

void put_table_header(FILE *out, const Table *table, TableStyle style) {
    if (style == TABLE_JSON)
        return;
    fputs("file", out);
    for (int i = 0; i < table->column_count; i++)
        fprintf(out, ",%s", table->columns[i]);
    fputc('\n', out);
}

static void put_csv_text(FILE *out, const char *text, TableStyle style) {
    const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";
    fputs(quote, out);
    for (const char *end = text + strlen(text); text < end;) {
        Glyph glyph = glyph_at(text, end);
        if (*text == '"')
            fputc('"', out);
        if (style == TABLE_CSV_ON_A_TERMINAL)
            fputs(glyph.shown, out);
        else
            fwrite(text, 1, glyph.bytes, out);
        text += glyph.bytes;
    }
    fputs(quote, out);
}

/* What every row starts with. For free(); NULL when memory runs out. */
static char *row_start(const char *file, TableStyle style) {
    bool looks_like_formula = is_one_of(*file, "=+-@\t\r") && !is_standard_stream(file);
    char *name = text_printed("%s%s", looks_like_formula ? "./" : "", file), *start = NULL;
    size_t length;
    FILE *out = name ? open_memstream(&start, &length) : NULL;
    if (out && style == TABLE_JSON) {
        fputs("{\"file\": ", out);
        put_json_string(out, name);
    } else if (out) {
        put_csv_text(out, name, style);
    }
    if (out)
        fclose(out);
    free(name);
    return start;
}

/* Most cells are counts, and printf would take longer than measuring them did. */
static char *print_count(char *to, uint64_t count) {
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + count % 10);
    while (count /= 10);
    size_t length = (size_t)(digits + sizeof digits - first);
    return (char *)memcpy(to, first, length) + length;
}

static char *print_number(char *to, double value, TableStyle style) {
    if (!isfinite(value))
        return stpcpy(to, style == TABLE_JSON ? "null" : isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    if (value >= 0 && value < 0x1p53 && value == (double)(uint64_t)value)
        return print_count(to, (uint64_t)value);
    /* A decimal of a few places prints as itself; the rest take all the digits that a double has. */
    bool is_short = fabs(value) < 1e7 && rint(value * 1e8) / 1e8 == value;
    return to + snprintf(to, LONGEST_CELL / 2, "%.*g", is_short ? DBL_DIG : DBL_DECIMAL_DIG, value);
}

bool put_table_rows(FILE *out, const Table *table, const char *file, TableStyle style) {
    char *start = row_start(file, style);
    const double *cells = table->cells.data;
    for (size_t at = 0; start && at < table->cells.size / sizeof *cells;) {
        char line[MAX_COLUMNS * LONGEST_CELL], *end = line;
        for (int i = 0; i < table->column_count; i++) {
            end = style == TABLE_JSON ? stpcpy(stpcpy(stpcpy(end, ", \""), table->columns[i]), "\": ")
                                      : stpcpy(end, ",");
            end = print_number(end, cells[at++], style);
        }
        stpcpy(end, style == TABLE_JSON ? "}\n" : "\n");
        fputs(start, out);
        fputs(line, out);
    }
    bool succeeded = start && !ferror(out);
    free(start);
    return succeeded;
}
