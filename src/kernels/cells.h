/* The cells of one row of kernel text. */
#pragma once

#include "base/text.h"

typedef enum {
    CELL_NUMBER, /* or nan */
    CELL_EMPTY,
    CELL_WORD,
    CELL_INFINITE,
    CELL_DIVIDES_BY_ZERO,
    CELL_UNCLEAR_COMMA,
} CellKind;

typedef struct {
    CellKind kind;
    Span text;
    double value;
    char decimal_mark; /* the one that it holds, or 0 */
} Cell;

typedef struct {
    Span rest;
    const char *separators; /* besides spaces */
    bool is_loose;          /* commas always split, and a run of separators is one */
    bool ends_in_separator;
    bool split_by_blank, split_by_semicolon;
    Span tight_comma; /* a comma between digits that split cells, with its neighbours */
} Cells;

/* Commas split cells, unless tabs or semicolons do. */
Cells cells_of_row(Span row);
/* Within brackets, or after ImageMagick's size. Empty cells are found only if `is_loose` is false. */
Cells cells_of_list(Span list, bool is_loose);
/* False at the end. Separators after the last cell make no empty cells. */
bool cells_next(Cells *cells, Cell *cell);

/* Without its comment and outer blanks. */
Span line_content(Span line);
