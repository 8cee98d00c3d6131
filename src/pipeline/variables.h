/* The variables in a pipeline's text. */
#pragma once

#include "base/arena.h"
#include "pipeline/tokens.h"

/* What -D gives. Each definition is NAME=VALUE, and a later one of a name wins. */
typedef struct {
    const char *const *definitions;
    int count;
} Variables;

bool is_definition(const char *text);

/* Puts values into the token's text, which stays one token. Sets `used`, by definition. */
bool variables_substitute(Variables variables, bool *used, Token *token, Arena *arena, Error *error);
/* A definition that nothing uses is most likely mistyped. `text` is the pipeline's. */
bool variables_check_used(Variables variables, const bool *used, Span text, Error *error);
