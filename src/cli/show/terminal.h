/* The terminal that --show draws in. */
#pragma once

#include "base/error.h"

typedef struct {
    int columns, lines;
    int cell[2];  /* a character's width and height, in pixels */
    bool is_real; /* not a pipe or a file */
} Terminal;

/* Standard output's. COLUMNS and LINES stand in for one that has no size. */
Terminal terminal_find(void);
/* Prints as much of the text as fits on one line, safely. */
void terminal_put_line(Terminal terminal, const char *text);
