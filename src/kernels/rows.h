/* Cells gathered into rows and slices of equal size. Text is read twice: to measure, and then to store. */
#pragma once

#include "kernels/cells.h"
#include "kernels/grid.h"

enum { LONGEST_VIPS_HEADER = 4 };

/* Start from {source, values, room}. */
typedef struct {
    const GridSource *source;
    double *values;
    size_t room;    /* of `values`; further cells are only counted */
    size_t skipped; /* the cells of a header, which are not stored */
    size_t line;    /* being read, from 1 */
    size_t count;
    size_t rows, slices;          /* finished ones */
    size_t row_cells, slice_rows; /* in those being read */
    size_t width, height;
    /* The first row may be a libvips header: W H [scale [offset]]. */
    bool header_allowed;
    bool has_dropped_headings; /* which are what header=yes meant, then */
    double first[LONGEST_VIPS_HEADER];
    size_t first_cells, first_line, second_line;
    char decimal_mark;
} Rows;

/* Names the file and the line. */
bool rows_fail(const Rows *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds them all to the row being read. Fails on any that is not a number. */
bool rows_add(Rows *table, Cells *cells);
/* Both do nothing if it is empty. */
bool rows_end_row(Rows *table);
bool rows_end_slice(Rows *table);

/* After the last slice: whether the first row is a header. Fails if that is unclear, or the rows differ. */
bool rows_find_header(Rows *table, bool *found);
