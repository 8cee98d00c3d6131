/* The cards of a FITS header: lines of 80 characters, each with a key and perhaps a value. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

enum { CARD_SIZE = 80, KEY_LENGTH = 8, FITS_BLOCK = 2880 };

/* Start from {.error}, and free `text.data`. A failure to add a card sticks in `error`. */
typedef struct {
    Buffer text;
    Error *error;
} Cards;

static inline size_t card_count(const Cards *cards) {
    return cards->text.size / CARD_SIZE;
}

static inline char *card_at(const Cards *cards, size_t index) {
    return (char *)cards->text.data + index * CARD_SIZE;
}

Span card_key(const char *card);
/* Patterns are split by bars. In one, # is any digits, ? is a letter or nothing, and * is any ending. */
bool card_matches(const char *card, const char *patterns);
double card_number(const char *card, double otherwise); /* accepts NULL */
Span card_text(const char *card);                       /* within the quotes; empty for NULL */
void card_set_number(char *card, double number);

/* The key is formatted. NULL if there is no such card. */
char *cards_find(const Cards *cards, const char *key, ...) PRINTF_LIKE(2, 3);
bool cards_have(const Cards *cards, const char *patterns);
void cards_add(Cards *cards, const char *card);
/* `value` is as a card spells it. */
void cards_add_value(Cards *cards, const char *key, const char *value);
/* Replaces the card, or adds one. */
void cards_set(Cards *cards, double number, const char *key, ...) PRINTF_LIKE(3, 4);
/* Removes those that match, or with `matching` false, all others. */
void cards_remove(Cards *cards, const char *patterns, bool matching);
