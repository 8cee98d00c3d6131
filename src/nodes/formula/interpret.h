/* Running a compiled formula on a tile. */
#pragma once

#include "nodes/formula/compile.h"

typedef struct {
    int y, z;
    int start; /* of its samples in the window's row, once that is dealt out by stride */
} WindowCell;

typedef struct {
    Formula written; /* before the compiler changed any term */
    Formula formula;
    Program program;
    const FormulaLoops *loops;
    int chunk;                                  /* samples that each instruction takes at a time */
    size_t register_floats;                     /* of all rows that lie in scratch */
    int origin[AXIS_COUNT], stride[AXIS_COUNT]; /* of the anchors, in the input */
    WindowCell *cells;
    size_t cell_count;
    float *table; /* for each cell, the values of the program's tabled rows */
    /* With a stride along x, each row is dealt into lines of every stride-th sample, so that loops run on
     * neighbouring floats. */
    int window_width, line_count, line_pitch;
} FormulaParams;

size_t formula_row_floats(const FormulaParams *params, RowKind kind); /* that it takes in scratch */
size_t formula_scratch_size(const Node *node, int width, int height);
TileFunction formula_tile;
