/* Which value goes to which parameter. */
#include <string.h>

#include "pipeline/nearest.h"
#include "pipeline/parser.h"

enum { MAX_OPERANDS = 64 };

typedef struct {
    Parser *parser;
    Stage *stage;
    const Filter *filter;
    int param_count;
    Arg *args;
    const Value **values; /* of each arg, or NULL */
    bool *operand_used;
} Matching;

static void offer_keys(const Matching *matching, Nearest *nearest) {
    for (int i = 0; i < matching->param_count; i++)
        nearest_offer(nearest, span_of(matching->filter->params[i].name));
}

static bool refuse_key(const Matching *matching, Token key, const char *complaint) {
    const char *filter = matching->filter->name;
    Nearest nearest = {.typed = key.text};
    offer_keys(matching, &nearest);
    return fail_at(
        matching->parser->error, key.excerpt, "%s: %s '%.*s'%s%s", filter, complaint, SHOWN(key.text),
        nearest.best.at ? nearest_hint(&nearest) : "; see imfilt --help=", nearest.best.at ? "" : filter);
}

static bool refuse_surplus(const Matching *matching, const Value *value) {
    const Filter *filter = matching->filter;
    Error *error = matching->parser->error;
    Excerpt excerpt = value->token.excerpt;
    Span word = value->token.text;
    for (int i = 0; i < matching->param_count; i++) {
        const Param *param = &filter->params[i];
        if (span_is(word, param->name))
            return fail_at(error, excerpt, "%s: write %s=VALUE, without spaces", filter->name, param->name);
        if (!param->positional && choice_index(param->choices, word) >= 0)
            return fail_at(error, excerpt, "%s: too many values; did you mean %s=%.*s?", filter->name,
                           param->name, SHOWN(word));
    }
    for (const Filter *const *other = all_filters; *other; other++)
        if (span_is(word, (*other)->name))
            return fail_at(error, excerpt, "%s: too many values; is a | missing before %s?", filter->name,
                           (*other)->name);
    if (span_is(word, "\\"))
        return fail_at(error, excerpt, "%s: a line break starts the next stage, and needs no \\",
                       filter->name);
    if (span_peek(word) == '#')
        return fail_at(error, excerpt, "%s: too many values; a comment needs a space after its #",
                       filter->name);
    for (int i = 0; i < matching->param_count; i++)
        if (filter->params[i].type == PARAM_EXPRESSION)
            return fail_at(error, excerpt, "%s: too many values; an expression goes in quotes", filter->name);
    return fail_at(error, excerpt, "%s: too many values; see imfilt --help=%s", filter->name, filter->name);
}

/* In `warp from=... to=... bicubic`, the word passes a parameter that may be left out. */
static bool suits_a_later_one(const Matching *matching, int index, Span word) {
    const Param *params = matching->filter->params;
    if (params[index].required || choice_index(params[index].choices, word) >= 0)
        return false;
    for (int i = index + 1; i < matching->param_count; i++)
        if (params[i].positional && !matching->values[i] && choice_index(params[i].choices, word) >= 0)
            return true;
    return false;
}

static bool match_positional(const Matching *matching, const Value *value) {
    for (int i = 0; i < matching->param_count; i++)
        if (matching->filter->params[i].positional && !matching->values[i] &&
            !suits_a_later_one(matching, i, value->token.text)) {
            matching->values[i] = value;
            return true;
        }
    return refuse_surplus(matching, value);
}

static bool match_key(const Matching *matching, const Value *value) {
    Stage *stage = matching->stage;
    Parser *parser = matching->parser;
    Token key = value->key;
    int index = 0;
    while (index < stage->arg_count && !span_is(key.text, matching->args[index].name))
        index++;
    if (index == stage->arg_count) {
        if (!matching->filter->takes_operands)
            return refuse_key(matching, key, "unknown parameter");
        if (index == matching->param_count + MAX_OPERANDS)
            return fail_at(parser->error, key.excerpt, "%s: over the limit of %d operands",
                           matching->filter->name, MAX_OPERANDS);
        const char *name = arena_text(&parser->pipeline->arena, key.text.at, span_length(key.text));
        if (!name)
            return fail_memory(parser->error);
        matching->args[stage->arg_count++].name = name;
    }
    if (matching->values[index])
        return fail_at(parser->error, key.excerpt, "%s: %.*s is given twice", matching->filter->name,
                       SHOWN(key.text));
    matching->values[index] = value;
    return true;
}

static bool bind_one(const Matching *matching, int index, const Param *param, Excerpt name) {
    Arg *arg = &matching->args[index];
    const Value *value = matching->values[index];
    Value fallback = {.token = {TOKEN_WORD, span_of(param->fallback ? param->fallback : ""), name}};
    Binding binding = {matching->parser,      matching->stage, param, value ? value : &fallback, arg,
                       matching->operand_used};
    arg->given = value != NULL;
    arg->excerpt = binding.value->token.excerpt;
    arg->text = binding.value->token.text;
    arg->choices = param->choices;
    arg->choice = -1;
    if (!value && param->required)
        return refuse(&binding, "is missing%s%s", matching->filter->example ? ", as in: " : "",
                      matching->filter->example ? matching->filter->example : "");
    if (!value && !param->fallback)
        return true;
    if (!value && span_peek(fallback.token.text) == '[')
        fallback.token.kind = TOKEN_MATRIX;
    if (!value && span_peek(fallback.token.text) == '"')
        fallback.token =
            (Token){TOKEN_QUOTED, {fallback.token.text.at + 1, fallback.token.text.end - 1}, name};
    return bind_value(&binding);
}

/* Switches go first, since header= decides how a kernel file is read. */
static bool bind_params(const Matching *matching, Excerpt name, bool switches) {
    for (int i = 0; i < matching->param_count; i++) {
        const Param *param = &matching->filter->params[i];
        if ((param->type == PARAM_SWITCH) == switches && !bind_one(matching, i, param, name))
            return false;
    }
    return true;
}

/* An operand that no expression names is most likely a mistyped key. */
static bool bind_operands(const Matching *matching, Excerpt name) {
    for (int i = matching->param_count; i < matching->stage->arg_count; i++) {
        if (!matching->operand_used[i])
            return refuse_key(matching, matching->values[i]->key, "the expression does not use");
        if (!bind_one(matching, i, &(Param){matching->args[i].name, PARAM_OPERAND}, name))
            return false;
    }
    return true;
}

bool bind_arguments(Parser *parser, Stage *stage, Excerpt name, const Value *values) {
    const Filter *filter = stage->filter;
    int count = 0;
    while (filter->params && filter->params[count].name)
        count++;
    int most = count + (filter->takes_operands ? MAX_OPERANDS : 0);
    Matching matching = {parser,
                         stage,
                         filter,
                         count,
                         parser_alloc(parser, most, sizeof(Arg)),
                         parser_alloc(parser, most, sizeof(Value *)),
                         parser_alloc(parser, most, sizeof(bool))};
    if (!matching.args || !matching.values || !matching.operand_used)
        return false;
    for (int i = 0; i < count; i++)
        matching.args[i].name = filter->params[i].name;
    stage->args = matching.args;
    stage->arg_count = count;
    for (const Value *value = values; value; value = value->next)
        if (!(value->key.kind == TOKEN_KEY ? match_key : match_positional)(&matching, value))
            return false;
    return bind_params(&matching, name, true) && bind_params(&matching, name, false) &&
           bind_operands(&matching, name);
}
