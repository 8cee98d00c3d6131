#include "base/template.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"

typedef enum { WHOLE, STEM, BASE, DIRECTORY, BASE_STEM, PAGE, NO_PLACEHOLDER } Part;

/* A placeholder, or else one byte. */
typedef struct {
    Part part;
    Span text;
    Span old, replacement; /* empty without a substitution */
} Piece;

static Piece piece_at(const char *text) {
    static const char *const names[] = {"", ".", "/", "//", "/.", "page"};
    Piece plain = {NO_PLACEHOLDER, {text, text + 1}}, piece = plain;
    if (*text != '{')
        return plain;
    const char *end = text + 1 + strcspn(text + 1, ":{}");
    Span name = {text + 1, end};
    if (*end == ':') {
        piece.old = (Span){end + 1, end + 1 + strcspn(end + 1, "={}")};
        if (span_empty(piece.old) || *piece.old.end != '=')
            return plain;
        end = piece.old.end + 1 + strcspn(piece.old.end + 1, "{}");
        piece.replacement = (Span){piece.old.end + 1, end};
    }
    for (Part part = WHOLE; part < NO_PLACEHOLDER && *end == '}'; part++)
        if (span_is(name, names[part]))
            return (Piece){part, {text, end + 1}, piece.old, piece.replacement};
    return plain;
}

static Span value_of(Piece piece, const char *input, const char *page) {
    if (piece.part == NO_PLACEHOLDER)
        return piece.text;
    if (piece.part == PAGE)
        return span_of(page);
    if (piece.part == DIRECTORY)
        return path_directory(input);
    const char *start = piece.part == BASE || piece.part == BASE_STEM ? path_base(input) : input;
    return piece.part == STEM || piece.part == BASE_STEM ? path_stem(start) : span_of(start);
}

/* NULL if it is not there. */
static const char *last_place_of(Span part, Span text) {
    for (size_t end = span_length(text); end >= span_length(part); end--)
        if (memcmp(text.at + end - span_length(part), part.at, span_length(part)) == 0)
            return text.at + end - span_length(part);
    return NULL;
}

static size_t put(char *name, size_t length, Span text) {
    if (name)
        memcpy(name + length, text.at, span_length(text));
    return length + span_length(text);
}

/* Returns the length, and with NULL for `name` only measures. */
static size_t expand_into(char *name, const char *template, const char *input, const char *page) {
    size_t length = 0;
    for (Piece piece; *template; template = piece.text.end) {
        piece = piece_at(template);
        Span value = value_of(piece, input, page);
        const char *old = span_empty(piece.old) ? NULL : last_place_of(piece.old, value);
        if (old) {
            length = put(name, length, (Span){value.at, old});
            length = put(name, length, piece.replacement);
            value.at = old + span_length(piece.old);
        }
        length = put(name, length, value);
        if (!old && !span_empty(piece.old) && piece.part != PAGE)
            length = put(name, length, piece.text);
    }
    return length;
}

char *template_expand(const char *template, const char *input, int page) {
    char number[16];
    snprintf(number, sizeof number, "%04d", page);
    char *name = calloc(expand_into(NULL, template, input, number) + 1, 1);
    if (name)
        expand_into(name, template, input, number);
    return name;
}

bool template_suits(const char *template, const char *input, Error *error) {
    for (Piece piece; *template; template = piece.text.end) {
        piece = piece_at(template);
        if (piece.part < PAGE && !span_empty(piece.old) &&
            !last_place_of(piece.old, value_of(piece, input, "")))
            return fail(error, "%s: the name has no '%.*s' for %.*s to replace", input, SHOWN(piece.old),
                        SHOWN(piece.text));
    }
    return true;
}

static bool uses_parts(const char *template, Part first, Part last) {
    for (Piece piece; *template; template = piece.text.end) {
        piece = piece_at(template);
        if (piece.part >= first && piece.part <= last)
            return true;
    }
    return false;
}

bool template_uses_input(const char *template) {
    return uses_parts(template, WHOLE, BASE_STEM);
}

bool template_uses_page(const char *template) {
    return uses_parts(template, PAGE, PAGE);
}

bool template_starts_in_input_folder(const char *template) {
    Part part = piece_at(template).part;
    return part == WHOLE || part == STEM || part == DIRECTORY;
}

const char *template_stray_braces(const char *template, int *length) {
    for (const char *at = template; (at = strchr(at, '{')); at++) {
        *length = (int)strcspn(at + 1, "{}") + 2;
        if (at[*length - 1] == '}' && piece_at(at).part == NO_PLACEHOLDER)
            return at;
    }
    return NULL;
}

bool template_keeps_extension(const char *template) {
    const char *last = strrchr(template, '{');
    Piece piece = piece_at(last ? last : template);
    return (piece.part == WHOLE || piece.part == BASE) && !*piece.text.end;
}
