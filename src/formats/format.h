/* The file formats, and what each can hold. */
#pragma once

#include <stdbool.h>

typedef enum { FORMAT_PNG, FORMAT_JPEG, FORMAT_TIFF, FORMAT_PNM, FORMAT_CSV, FORMAT_COUNT } Format;

typedef struct {
    const char *name;       /* as -t spells it */
    const char *extensions; /* lower case, split by spaces */
    bool holds_alpha, holds_16_bits, holds_pages;
    bool holds_real_numbers; /* float and signed samples */
    bool holds_cmyk;         /* otherwise the writer turns it into RGB */
    const char *title;       /* as messages spell it */
    bool holds_profile;
    bool holds_white; /* below 65535, at 16 bits */
    int most_palette_colours;
    bool holds_palette_alpha;
} FormatFacts;

const FormatFacts *format_facts(Format format);
bool format_from_name(const char *name, Format *format);
bool format_from_extension(const char *path, Format *format); /* in any letter case */
/* The title of a well-known format that the path's extension names, but that is not written; or NULL. */
const char *format_unwritable(const char *path);
