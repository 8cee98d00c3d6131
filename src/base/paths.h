/* What every layer knows about file names. */
#pragma once

#include <stdbool.h>
#include <string.h>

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

/* Whether a placeholder at its end gives an output's template the input's extension. */
static inline bool template_keeps_extension(const char *template) {
    const char *last = strrchr(template, '{');
    return last && (strcmp(last, "{}") == 0 || strcmp(last, "{/}") == 0);
}
