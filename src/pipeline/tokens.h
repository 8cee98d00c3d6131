/* The words and punctuation of a pipeline. */
#pragma once

#include "base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_LINE_BREAK,
    TOKEN_PIPE,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_KEY,    /* the text is without the = */
    TOKEN_WORD,   /* this and those below are values */
    TOKEN_QUOTED, /* the text is without the quotes */
    TOKEN_MATRIX,
} TokenKind;

typedef struct {
    TokenKind kind;
    Span text;
    Excerpt excerpt;
    bool has_variables;   /* so its text no longer lies in the pipeline's */
    bool starts_as_given; /* with a value from the command line */
} Token;

/* Start with `rest` as the whole text, and `start` at its first byte. */
typedef struct {
    const char *start;
    Span rest;
    Token token; /* the current one */
    size_t previous_end;
} Tokens;

bool tokens_advance(Tokens *tokens, Error *error);
/* Takes ${NAME} or ${NAME:-DEFAULT}. Without a default, its `at` is NULL. */
bool take_variable(Span *text, Span *name, Span *fallback);
