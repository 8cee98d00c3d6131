/* Lists of choices, "a|b|c". NULL is the empty list. */
#pragma once

#include <string.h>

#include "base/text.h"

static inline int choice_length(const char *word) {
    return (int)strcspn(word, "|");
}

/* NULL after the last. */
static inline const char *choice_next(const char *word) {
    const char *bar = strchr(word, '|');
    return bar ? bar + 1 : NULL;
}

/* The position of `wanted`, or -1. */
static inline int choice_index(const char *choices, Span wanted) {
    size_t length = span_length(wanted);
    for (int index = 0; choices; index++, choices = choice_next(choices))
        if ((size_t)choice_length(choices) == length && memcmp(choices, wanted.at, length) == 0)
            return index;
    return -1;
}

/* An enum and its choices from one list of X(CONSTANT, "word"), so that they cannot fall out of step. */
#define CHOICE_CONSTANT(constant, word) constant,
#define CHOICE_WORD(constant, word) "|" word
#define CHOICES_OF(EACH) (&EACH(CHOICE_WORD)[1])
