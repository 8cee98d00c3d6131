/* File names with placeholders: {} {.} {/} {//} {/.} and {page}. Any other brace is itself. */
#pragma once

#include <stdbool.h>

/* For free(); NULL when memory runs out. */
char *template_expand(const char *template, const char *input, int page);
bool template_uses_input(const char *template);
bool template_uses_page(const char *template);
/* Whether a placeholder at its end gives it the input's extension. */
bool template_keeps_extension(const char *template);
/* The first pair of braces that is no placeholder, and its length; NULL if there is none. */
const char *template_stray_braces(const char *template, int *length);
