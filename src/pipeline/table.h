/* Cells gathered into rows and slices of equal size. Text is read twice: to measure, and then to store. */
#pragma once

#include "pipeline/cells.h"
#include "pipeline/grid.h"

enum { LONGEST_VIPS_HEADER = 4 };

/* Start from {source}, with `values` too on the second reading. */
typedef struct {
    const GridSource *source;
    double *values;
    size_t skipped; /* the cells of a header, which `values` has no room for */
    size_t line;    /* being read, from 1 */
    size_t count;
    size_t rows, slices;          /* finished ones */
    size_t row_cells, slice_rows; /* in those being read */
    size_t width, height;
    /* The first row may be a libvips header: W H [scale [offset]]. */
    bool header_allowed;
    double first[LONGEST_VIPS_HEADER];
    size_t first_cells, first_line, second_line;
    char decimal_mark;
} Table;

/* Names the file and the line. */
bool table_fail(const Table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds them all to the row being read. Fails on any that is not a number. */
bool table_add(Table *table, Cells *cells);
/* Both do nothing if it is empty. */
bool table_end_row(Table *table);
bool table_end_slice(Table *table);

/* After the last slice: whether the first row is a header. Fails if that is unclear, or the rows differ. */
bool table_find_header(Table *table, bool *found);
