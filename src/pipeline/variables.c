#include "pipeline/variables.h"

#include <string.h>

#include "pipeline/nearest.h"

static Span defined_name(const char *definition) {
    Span text = span_of(definition);
    return take_name(&text, "");
}

bool is_definition(const char *text) {
    Span name = defined_name(text);
    return !span_empty(name) && *name.end == '=';
}

/* Empty if it has none. */
static Span value_of(Variables variables, bool *used, Span name) {
    Span value = span_of("");
    for (int i = 0; i < variables.count; i++) {
        Span own = defined_name(variables.definitions[i]);
        if (spans_equal(own, name)) {
            used[i] = true;
            value = span_of(own.end + 1);
        }
    }
    return value;
}

static bool is_number(Span text) {
    double number;
    return take_number(&text, '.', &number) && span_empty(text);
}

/* With NULL for `to`, it only measures. */
static bool expand_into(char *to, size_t *length, Variables variables, bool *used, Token *token,
                        Error *error) {
    *length = 0;
    for (Span rest = token->text, name, fallback; !span_empty(rest);) {
        Span part = {rest.at, rest.at + 1};
        bool is_first = rest.at == token->text.at;
        if (token->kind == TOKEN_MATRIX && *rest.at == '#') {
            part = take_line(&rest);
        } else if (take_variable(&rest, &name, &fallback)) {
            part = value_of(variables, used, name);
            token->has_variables = true;
            token->starts_as_given |= is_first && !span_empty(part);
            if (span_empty(part) && !fallback.at)
                return fail_at(error, token->excerpt,
                               "%.*s has no value; give -D %.*s=VALUE, or write ${%.*s:-DEFAULT}",
                               SHOWN(name), SHOWN(name), SHOWN(name));
            if (span_empty(part))
                part = fallback;
            if (token->kind == TOKEN_MATRIX && !is_number(part))
                return fail_at(error, token->excerpt, "%.*s stands for one number of a matrix, and is '%.*s'",
                               SHOWN(name), SHOWN(part));
        } else {
            rest.at++;
        }
        if (to)
            memcpy(to + *length, part.at, span_length(part));
        *length += span_length(part);
    }
    return true;
}

bool variables_substitute(Variables variables, bool *used, Token *token, Arena *arena, Error *error) {
    size_t length;
    if (token->kind < TOKEN_WORD)
        return true;
    if (!expand_into(NULL, &length, variables, used, token, error))
        return false;
    if (!token->has_variables)
        return true;
    char *text = arena_alloc(arena, length + 1, 1);
    if (!text)
        return fail_memory(error);
    expand_into(text, &length, variables, used, token, error);
    token->text = (Span){text, text + length};
    return true;
}

static bool refuse_unused(Span unused, Span text, Error *error) {
    Nearest nearest = {.typed = unused};
    for (Span name, fallback; !span_empty(text);) {
        if (take_variable(&text, &name, &fallback))
            nearest_offer(&nearest, name);
        else
            text.at++;
    }
    return fail(error, "-D %.*s: the pipeline has no ${%.*s}%s", SHOWN(unused), SHOWN(unused),
                nearest.best.at ? nearest_hint(&nearest) : "; in a shell, put the pipeline in single quotes");
}

bool variables_check_used(Variables variables, const bool *used, Span text, Error *error) {
    for (int i = 0; i < variables.count; i++)
        if (!used[i])
            return refuse_unused(defined_name(variables.definitions[i]), text, error);
    return true;
}
