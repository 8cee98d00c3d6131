/* What a mistyped name most likely meant. */
#pragma once

#include "base/choices.h"

/* Start from {.typed = ...} and offer every candidate. */
typedef struct {
    Span typed;
    Span best; /* `at` is NULL while nothing is near */
    int distance;
    char hint[96];
} Nearest;

/* True if `name` is the best so far. */
bool nearest_offer(Nearest *nearest, Span name);
/* `choices` is "a|b|c", or NULL. */
void nearest_offer_choices(Nearest *nearest, const char *choices);
/* "; did you mean NAME?", or "". */
const char *nearest_hint(Nearest *nearest);
