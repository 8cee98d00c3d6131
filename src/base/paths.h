/* What every layer knows about file names. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

static inline bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

/* What messages call a file. */
static inline const char *input_title(const char *path) {
    return is_standard_stream(path) ? "standard input" : path;
}

static inline const char *output_title(const char *path) {
    return is_standard_stream(path) ? "standard output" : path;
}

const char *path_base(const char *path);
/* `extension` has no dot. Letter case is free. */
bool path_has_extension(const char *path, const char *extension);
/* Whether a path lies within a folder, and is not the folder itself. Both are resolved. */
bool path_is_below(const char *path, const char *folder);
Span path_stem(const char *path); /* all but the extension and its dot */
Span path_directory(const char *path);
/* The path's base name in another folder. For free(); NULL when memory runs out. */
char *path_in_directory(const char *directory, const char *path);
