/* File names with placeholders: {} {.} {/} {//} {/.} and {page}, each also with a substitution, as in
 * {/.:OLD=NEW}. Any other brace is itself. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* For free(); NULL when memory runs out. Where the input lacks an OLD, the placeholder stays as it is
 * written, after its part. So the name is no other input's, until template_suits() fails that one. */
char *template_expand(const char *template, const char *input, int page);
/* Fails if the input's name lacks some OLD. */
bool template_suits(const char *template, const char *input, Error *error);
bool template_uses_input(const char *template);
bool template_uses_page(const char *template);
bool template_starts_in_input_folder(const char *template);
/* Whether a placeholder at its end gives it the input's extension, or one that was made from that. */
bool template_keeps_extension(const char *template);
/* The first pair of braces that is no placeholder, and its length; NULL if there is none. */
const char *template_stray_braces(const char *template, int *length);
