#include "formats/fits/cards.h"

#include <math.h>
#include <stdio.h>

#include "base/choices.h"

enum { VALUE_AT = 10, KEY_ROOM = 32 };

Span card_key(const char *card) {
    Span key = {card, card + KEY_LENGTH};
    while (!span_empty(key) && key.end[-1] == ' ')
        key.end--;
    return key;
}

static bool key_matches(Span key, Span pattern) {
    for (; !span_empty(pattern); pattern.at++) {
        char next = span_peek(key);
        if (*pattern.at == '*')
            return true;
        if (*pattern.at == '?') {
            key.at += is_letter(next);
        } else if (*pattern.at == '#' && is_digit(next)) {
            while (is_digit(span_peek(key)))
                key.at++;
        } else if (*pattern.at != '#' && next == *pattern.at) {
            key.at++;
        } else {
            return false;
        }
    }
    return span_empty(key);
}

bool card_matches(const char *card, const char *patterns) {
    for (const char *pattern = patterns; pattern; pattern = choice_next(pattern))
        if (key_matches(card_key(card), (Span){pattern, pattern + choice_length(pattern)}))
            return true;
    return false;
}

static Span value_of(const char *card) {
    if (!card || card[KEY_LENGTH] != '=')
        return span_of("");
    return span_trimmed((Span){card + KEY_LENGTH + 1, card + CARD_SIZE});
}

/* An exponent may start with D. */
double card_number(const char *card, double otherwise) {
    char text[CARD_SIZE];
    Span value = value_of(card);
    for (size_t i = 0; i < span_length(value); i++)
        text[i] = (char)(is_one_of(value.at[i], "Dd") ? 'E' : value.at[i]);
    double number;
    return take_number(&(Span){text, text + span_length(value)}, '.', &number) && isfinite(number)
               ? number
               : otherwise;
}

Span card_text(const char *card) {
    Span value = value_of(card);
    const char *end = take(&value, "'") ? memchr(value.at, '\'', span_length(value)) : NULL;
    return end ? span_trimmed((Span){value.at, end}) : span_of("");
}

/* Numbers end in column 30 where they fit, and text starts in column 11. */
static void write_card(char *card, Span key, const char *value, Span comment) {
    char text[2 * CARD_SIZE];
    int length = snprintf(text, sizeof text, "%-8.*s= %*s %.*s", (int)span_length(key), key.at,
                          *value == '\'' ? 0 : 20, value, (int)span_length(comment), comment.at);
    memset(card, ' ', CARD_SIZE);
    memcpy(card, text, size_min((size_t)length, CARD_SIZE));
}

void card_set_number(char *card, double number) {
    char value[KEY_ROOM];
    int length = snprintf(value, sizeof value, "%.16G", number + 0.0);
    if (!strpbrk(value, ".E"))
        snprintf(value + length, sizeof value - (size_t)length, ".0");
    const char *slash = memchr(card + VALUE_AT, '/', CARD_SIZE - VALUE_AT);
    write_card(card, card_key(card), value, slash ? (Span){slash, card + CARD_SIZE} : span_of(""));
}

static char *find(const Cards *cards, const char *key) {
    for (size_t i = 0; i < card_count(cards); i++)
        if (span_is(card_key(card_at(cards, i)), key))
            return card_at(cards, i);
    return NULL;
}

char *cards_find(const Cards *cards, const char *key, ...) {
    char name[KEY_ROOM];
    va_list arguments;
    va_start(arguments, key);
    vsnprintf(name, sizeof name, key, arguments);
    va_end(arguments);
    return find(cards, name);
}

bool cards_have(const Cards *cards, const char *patterns) {
    for (size_t i = 0; i < card_count(cards); i++)
        if (card_matches(card_at(cards, i), patterns))
            return true;
    return false;
}

void cards_add(Cards *cards, const char *card) {
    buffer_append(&cards->text, card, CARD_SIZE, cards->error);
}

void cards_add_value(Cards *cards, const char *key, const char *value) {
    char card[CARD_SIZE];
    write_card(card, span_of(key), value, span_of(""));
    cards_add(cards, card);
}

void cards_set(Cards *cards, double number, const char *key, ...) {
    char name[KEY_ROOM];
    va_list arguments;
    va_start(arguments, key);
    vsnprintf(name, sizeof name, key, arguments);
    va_end(arguments);
    if (!find(cards, name))
        cards_add_value(cards, name, "0");
    char *card = find(cards, name);
    if (card)
        card_set_number(card, number);
}

/* A long text goes on in further cards, which share its fate. */
void cards_remove(Cards *cards, const char *patterns, bool matching) {
    size_t kept = 0;
    bool goes = false;
    for (size_t i = 0; i < card_count(cards); i++) {
        if (!card_matches(card_at(cards, i), "CONTINUE"))
            goes = card_matches(card_at(cards, i), patterns) == matching;
        if (!goes)
            memmove(card_at(cards, kept++), card_at(cards, i), CARD_SIZE);
    }
    cards->text.size = kept * CARD_SIZE;
}
