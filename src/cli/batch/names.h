/* File names: templates, and telling when two names mean one file. Results are for free(), and NULL when
 * memory runs out. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/paths.h"

char *name_in_directory(const char *directory, const char *input);

/* Fills in {} {.} {/} {//} {/.} and {page}. Any other brace is itself. */
char *template_expand(const char *template, const char *input, int page);
bool template_uses_input(const char *template);
bool template_uses_page(const char *template);
/* The first pair of braces that is no placeholder, and its length; NULL if there is none. */
const char *template_stray_braces(const char *template, int *length);

/* Text that is the same for two paths when writing one would replace the other, through symbolic links and
 * directories that are yet to be made. Hard links differ: replacing one leaves the other alone. */
char *file_identity(const char *path);
