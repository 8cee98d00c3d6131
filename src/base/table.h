/* The rows of numbers that one input gives. */
#pragma once

#include "base/buffer.h"

enum { MAX_COLUMNS = 128 };

/* Start from {0}, and free() `cells.data`. */
typedef struct Table {
    int column_count;
    const char *columns[MAX_COLUMNS];
    bool ends_with_unit; /* the last cell of a row is a unit of length, as its size in metres */
    Buffer cells;        /* doubles, row by row */
    Error verdict;       /* a limit that the rows break; they are written all the same */
    /* If set, it takes the rows away whenever they pile up, so that `cells` stays small. It is called from
     * any thread, but one call at a time. */
    bool (*drain)(struct Table *table, Error *error);
} Table;
