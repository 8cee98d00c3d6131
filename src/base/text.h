/* Scanning UTF-8 text. A take_ function moves past what it finds, or leaves the span alone. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct {
    const char *at, *end;
} Span;

/* The arguments of "%.*s", cut to one line of a length that suits a message. */
#define SHOWN(span) span_shown_length(span), (span).at

Span span_of(const char *text);
int span_shown_length(Span span);
bool span_is(Span span, const char *text);
bool spans_equal(Span a, Span b);
bool span_is_utf8(Span span);
Span span_trimmed(Span span);

static inline size_t span_length(Span span) {
    return (size_t)(span.end - span.at);
}

static inline bool span_empty(Span span) {
    return span.at == span.end;
}

/* The first byte, or 0. */
static inline char span_peek(Span span) {
    return span_empty(span) ? (char)0 : *span.at;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/* Never true of 0. */
bool is_one_of(char c, const char *set);

bool take(Span *span, const char *text);
bool take_any_case(Span *span, const char *text);
bool take_one_of(Span *span, const char *set);
/* One tab or space, of any of the kinds that documents and spreadsheets hold, or a byte-order mark. */
bool take_blank(Span *span);
void skip_blanks(Span *span);
bool take_line_break(Span *span);
/* Up to the line break, which stays. */
Span take_line(Span *span);
/* Up to the next comma, which stays. */
Span take_list_item(Span *span);
/* A letter, then letters, digits and any of `also`. Empty if there is none. */
Span take_name(Span *span, const char *also);
bool take_minus(Span *span);
/* A decimal number with an optional sign and exponent. One too large for a double is infinite. */
bool take_number(Span *span, char decimal_mark, double *number);

/* Reads to the end, and adds a NUL. Unless `holds_zeros`, it stops soon after a zero byte. The caller frees
 * the result. */
char *read_text(FILE *file, const char *name, size_t most_megabytes, bool holds_zeros, size_t *length,
                Error *error);

/* For free(); NULL when memory runs out. */
char *text_printed(const char *format, ...) PRINTF_LIKE(1, 2);
