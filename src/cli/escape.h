/* Users' text on its way out. It is taken as UTF-8, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* One character as a terminal may safely show it: itself, or an escape such as \x1b. */
typedef struct {
    size_t bytes; /* that it takes in the text */
    int columns;
    char shown[20];
    int code; /* negative for a byte that is not UTF-8 */
} Glyph;

Glyph glyph_at(const char *text, const char *end); /* for text < end */

void put_safely(FILE *out, const char *text);
void put_json_string(FILE *out, const char *text);
