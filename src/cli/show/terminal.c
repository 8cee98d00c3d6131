#include "cli/show/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/escape.h"

enum { MOST_CELLS = 1000, LARGEST_CELL = 128 };

static int length_from(int own, const char *variable, int usual) {
    const char *text = getenv(variable);
    long given = text ? strtol(text, NULL, 10) : 0;
    if (own > 0)
        return int_min(own, MOST_CELLS);
    return given > 0 && given <= MOST_CELLS ? (int)given : usual;
}

Terminal terminal_find(void) {
    struct winsize size = {0};
    bool is_real = isatty(STDOUT_FILENO) && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    Terminal terminal = {
        length_from(size.ws_col, "COLUMNS", 80), length_from(size.ws_row, "LINES", 24), {8, 16}, is_real};
    if (size.ws_col > 0 && size.ws_row > 0 && size.ws_xpixel >= size.ws_col &&
        size.ws_ypixel >= size.ws_row) {
        terminal.cell[0] = int_min(size.ws_xpixel / size.ws_col, LARGEST_CELL);
        terminal.cell[1] = int_min(size.ws_ypixel / size.ws_row, LARGEST_CELL);
    }
    return terminal;
}

void terminal_put_line(Terminal terminal, const char *text) {
    int used = 0;
    for (const char *end = text + strlen(text); text < end;) {
        Glyph glyph = glyph_at(text, end);
        if ((used += glyph.columns) > terminal.columns)
            break;
        fputs(glyph.shown, stdout);
        text += glyph.bytes;
    }
    putchar('\n');
}
