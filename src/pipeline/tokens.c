#include "pipeline/tokens.h"

#include "base/sizes.h"

static Excerpt excerpt_of(const Tokens *tokens, const char *at, const char *end) {
    return (Excerpt){(size_t)(at - tokens->start), (size_t)(end - at)};
}

static bool at_gap(Span rest) {
    return span_empty(rest) || take_blank(&rest) || take_line_break(&rest);
}

static bool at_comment(Span rest, bool starts_line) {
    return take(&rest, "#") && (starts_line || at_gap(rest));
}

enum { LONGEST_DEFAULT = 4096 }; /* which bounds the search for a brace that is missing */

/* A default lies on one line. It may hold a placeholder, so its braces nest. */
bool take_variable(Span *text, Span *name, Span *fallback) {
    Span rest = *text;
    *fallback = (Span){0};
    if (!take(&rest, "${"))
        return false;
    *name = take_name(&rest, "");
    if (take(&rest, ":-")) {
        fallback->at = rest.at;
        const char *limit = rest.at + size_min(span_length(rest), LONGEST_DEFAULT);
        for (int depth = 0; rest.at < limit && !is_one_of(*rest.at, "\r\n") && (depth > 0 || *rest.at != '}');
             rest.at++)
            depth += (*rest.at == '{') - (*rest.at == '}');
        fallback->end = rest.at;
    }
    if (span_empty(*name) || !take(&rest, "}"))
        return false;
    *text = rest;
    return true;
}

/* A variable's default may hold anything. */
static void skip_word(Span *rest) {
    Span name, fallback;
    while (!at_gap(*rest) && !is_one_of(*rest->at, "|()[]") && !at_comment(*rest, false))
        if (!take_variable(rest, &name, &fallback))
            rest->at++;
}

static bool scan_quoted(Tokens *tokens, Error *error) {
    Span *rest = &tokens->rest;
    const char *quote = rest->at++;
    while (!span_empty(*rest) && *rest->at != *quote)
        rest->at++;
    if (span_empty(*rest))
        return fail_at(error, excerpt_of(tokens, quote, quote + 1), "this %c is never closed", *quote);
    tokens->token.kind = TOKEN_QUOTED;
    tokens->token.text = (Span){quote + 1, rest->at++};
    return true;
}

static bool scan_matrix(Tokens *tokens, Error *error) {
    Span *rest = &tokens->rest;
    const char *start = rest->at;
    size_t depth = 0;
    do {
        if (span_empty(*rest))
            return fail_at(error, excerpt_of(tokens, start, start + 1), "this [ is never closed");
        char c = *rest->at++;
        depth += c == '[';
        depth -= c == ']';
        if (c == '#')
            take_line(rest);
    } while (depth > 0);
    tokens->token.kind = TOKEN_MATRIX;
    tokens->token.text = (Span){start, rest->at};
    return true;
}

static bool scan_word(Tokens *tokens, bool may_be_key, Error *error) {
    Span *rest = &tokens->rest, ahead = *rest;
    const char *start = rest->at;
    if (take(&ahead, "\u201c") || take(&ahead, "\u201e") || take(&ahead, "\u2018"))
        return fail_at(error, excerpt_of(tokens, start, ahead.at), "this is a curly quote; write \" or '");
    Span name = take_name(&ahead, "-");
    if (may_be_key && !span_empty(name) && take(&ahead, "=")) {
        *rest = ahead;
        tokens->token = (Token){TOKEN_KEY, name};
        return true;
    }
    skip_word(rest);
    tokens->token = (Token){TOKEN_WORD, {start, rest->at}};
    return true;
}

static bool scan(Tokens *tokens, bool may_be_key, Error *error) {
    Span *rest = &tokens->rest;
    TokenKind *kind = &tokens->token.kind;
    if (span_empty(*rest))
        *kind = TOKEN_END;
    else if (take_line_break(rest))
        *kind = TOKEN_LINE_BREAK;
    else if (take(rest, "|"))
        *kind = TOKEN_PIPE;
    else if (take(rest, "("))
        *kind = TOKEN_OPEN;
    else if (take(rest, ")"))
        *kind = TOKEN_CLOSE;
    else if (*rest->at == ']')
        return fail_at(error, excerpt_of(tokens, rest->at, rest->at + 1), "this ] closes nothing");
    else if (*rest->at == '[')
        return scan_matrix(tokens, error);
    else if (is_one_of(*rest->at, "\"'"))
        return scan_quoted(tokens, error);
    else
        return scan_word(tokens, may_be_key, error);
    return true;
}

bool tokens_advance(Tokens *tokens, Error *error) {
    Span *rest = &tokens->rest;
    const char *before = rest->at;
    TokenKind previous = tokens->token.kind;
    tokens->previous_end = (size_t)(before - tokens->start);
    skip_blanks(rest);
    if (at_comment(*rest, before == tokens->start || previous == TOKEN_LINE_BREAK))
        take_line(rest);
    const char *start = rest->at;
    tokens->token = (Token){.text = {start, start}};
    if (!scan(tokens, previous != TOKEN_KEY || start > before, error))
        return false;
    tokens->token.excerpt = excerpt_of(tokens, start, rest->at);
    return true;
}
