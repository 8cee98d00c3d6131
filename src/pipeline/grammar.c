/* Stages, the separators between them, and branches. */
#include "base/sizes.h"
#include "pipeline/nearest.h"
#include "pipeline/parser.h"
#include "stage/lengths.h"

typedef struct StageLink {
    struct StageLink *previous;
    Stage stage;
} StageLink;

static bool parse_chain(Parser *parser, Chain *chain);

static bool advance(Parser *parser) {
    return tokens_advance(&parser->tokens, parser->error) &&
           variables_substitute(parser->variables, parser->variable_used, &parser->tokens.token,
                                &parser->pipeline->arena, parser->error);
}

static bool at(const Parser *parser, TokenKind kind) {
    return parser->tokens.token.kind == kind;
}

static bool at_value(const Parser *parser) {
    return parser->tokens.token.kind >= TOKEN_WORD || at(parser, TOKEN_OPEN);
}

static bool at_chain_end(const Parser *parser) {
    return at(parser, TOKEN_END) || at(parser, TOKEN_CLOSE);
}

static Excerpt excerpt_since(const Parser *parser, Excerpt first) {
    return (Excerpt){first.start, parser->tokens.previous_end - first.start};
}

static bool parse_branch(Parser *parser, Value *value) {
    Excerpt open = value->token.excerpt;
    if (++parser->nesting > MAX_NESTING)
        return fail_at(parser->error, open, "nesting is over the limit of %d deep", MAX_NESTING);
    Chain *chain = parser_alloc(parser, 1, sizeof *chain);
    if (!chain || !parse_chain(parser, chain))
        return false;
    if (!at(parser, TOKEN_CLOSE))
        return fail_at(parser->error, open, "this ( is never closed");
    if (chain->count == 0)
        return fail_at(parser->error, open, "these parentheses hold no stage");
    if (!advance(parser))
        return false;
    parser->nesting--;
    value->branch = chain;
    value->token.excerpt = excerpt_since(parser, open);
    return true;
}

static bool parse_value(Parser *parser, Value *value) {
    if (at(parser, TOKEN_KEY)) {
        value->key = parser->tokens.token;
        if (!advance(parser))
            return false;
        if (!at_value(parser))
            return fail_at(parser->error, value->key.excerpt, "%.*s= needs a value", SHOWN(value->key.text));
    }
    value->token = parser->tokens.token;
    return advance(parser) && (value->token.kind != TOKEN_OPEN || parse_branch(parser, value));
}

/* What other tools call a filter, and its name here. */
static const char *const foreign_names[][2] = {
    {"blur", "gaussian"},
    {"gaussblur", "gaussian"},
    {"convolve", "kernel"},
    {"sharpen", "unsharp"},
    {"scale", "resize"},
    {"negate", "invert"},
    {"mean", "box"},
    {"mirror", "flip"},
    {"composite", "over"},
    {"compose", "over"},
    {"overlay", "over"},
    {"watermark", "over"},
    {"border", "pad"},
    {"extent", "pad"},
    {"despeckle", "median"},
    {"denoise", "nlmeans"},
    {"brightness", "gamma"},
    {"brighten", "gamma"},
    {"saturation", "saturate"},
    {"modulate", "saturate"},
    {"hue", "saturate"},
    {"transparent", "key"},
    {"opacity", "alpha"},
    {"colorize", "tint"},
    {"grayscale", "gray"},
    {"greyscale", "gray"},
    {"skeletonize", "skeleton"},
    {"thin", "skeleton"},
    {"register", "align"},
    {"stabilize", "align"},
    {"stitch", "untile"},
    {"dither", "quantize"},
};

static void offer_filters(Nearest *nearest) {
    for (const Filter *const *filter = all_filters; *filter; filter++)
        nearest_offer(nearest, span_of((*filter)->name));
    for (size_t i = 0; i < COUNT_OF(foreign_names); i++)
        if (span_is(nearest->typed, foreign_names[i][0]))
            nearest->best = span_of(foreign_names[i][1]);
}

static const Filter *find_filter(Span name) {
    for (const Filter *const *filter = all_filters; *filter; filter++)
        if (span_is(name, (*filter)->name))
            return *filter;
    return NULL;
}

const Filter *filter_named(const char *name) {
    return find_filter(span_of(name));
}

const Filter *filter_nearest(const char *name) {
    Nearest nearest = {.typed = span_of(name)};
    offer_filters(&nearest);
    return nearest.best.at ? find_filter(nearest.best) : NULL;
}

static bool refuse_name(Parser *parser, Token name) {
    if (name.kind == TOKEN_KEY)
        return fail_at(parser->error, name.excerpt,
                       "expected a filter, not %.*s=; a stage's values go on its own line, after its name",
                       SHOWN(name.text));
    if (name.kind != TOKEN_WORD)
        return fail_at(parser->error, name.excerpt, "expected a filter's name%s",
                       name.kind == TOKEN_QUOTED ? ", without quotes" : "");
    if (span_peek(name.text) == '@')
        return fail_at(parser->error, name.excerpt,
                       "expected a filter; to go on with that image, write load %.*s", SHOWN(name.text));
    Nearest nearest = {.typed = name.text};
    offer_filters(&nearest);
    if (!nearest.best.at && parser->nesting > 0 && parser->pipeline->text[name.excerpt.start - 1] == '(')
        return fail_at(parser->error, name.excerpt,
                       "unknown filter '%.*s'; parentheses hold a pipeline, and an expression goes in quotes",
                       SHOWN(name.text));
    return fail_at(parser->error, name.excerpt, "unknown filter '%.*s'%s", SHOWN(name.text),
                   nearest.best.at ? nearest_hint(&nearest) : "; imfilt --list names them all");
}

static bool parse_stage(Parser *parser, Stage *stage) {
    Token name = parser->tokens.token;
    stage->filter = name.kind == TOKEN_WORD ? find_filter(name.text) : NULL;
    if (!stage->filter) {
        refuse_name(parser, name);
        return false;
    }
    stage->index = ++parser->pipeline->stage_count;
    if (stage->index > MAX_STAGES)
        return fail_at(parser->error, name.excerpt, "the pipeline is over the limit of 1,000 stages");
    if (!advance(parser))
        return false;
    Value *values = NULL;
    for (Value **last = &values; at_value(parser) || at(parser, TOKEN_KEY); last = &(*last)->next)
        if (!(*last = parser_alloc(parser, 1, sizeof **last)) || !parse_value(parser, *last))
            return false;
    stage->excerpt = excerpt_since(parser, name.excerpt);
    return bind_arguments(parser, stage, name.excerpt, values);
}

/* Each side of a | needs a stage or a line break. */
static bool skip_separators(Parser *parser, bool after_stage) {
    bool pipe_may_follow = after_stage;
    while (at(parser, TOKEN_PIPE) || at(parser, TOKEN_LINE_BREAK)) {
        Token separator = parser->tokens.token;
        bool is_pipe = separator.kind == TOKEN_PIPE;
        if (is_pipe && !pipe_may_follow)
            return fail_at(parser->error, separator.excerpt, "a stage is missing before this |");
        if (!advance(parser))
            return false;
        if (is_pipe && at_chain_end(parser))
            return fail_at(parser->error, separator.excerpt, "a stage is missing after this |");
        pipe_may_follow = !is_pipe;
    }
    return true;
}

/* The stages are linked as they come, and copied into an array once their count is known. Only then do they
 * stay where they are, so only then are they prepared. */
static bool parse_chain(Parser *parser, Chain *chain) {
    StageLink *last = NULL;
    int count = 0;
    if (!skip_separators(parser, false))
        return false;
    for (; !at_chain_end(parser); count++) {
        StageLink *link = parser_alloc(parser, 1, sizeof *link);
        if (!link || !parse_stage(parser, &link->stage) || !skip_separators(parser, true))
            return false;
        link->previous = last;
        last = link;
    }
    Stage *stages = parser_alloc(parser, count, sizeof *stages);
    if (!stages)
        return false;
    for (int i = count; last; last = last->previous)
        stages[--i] = last->stage;
    *chain = (Chain){count, stages};
    for (Stage *stage = stages; stage < stages + count; stage++) {
        if (filter_makes_table(stage->filter) && (parser->nesting > 0 || stage < stages + count - 1))
            return fail_at(parser->error, stage->excerpt,
                           "%s gives a table, so it must be the pipeline's last stage; to keep an image too, "
                           "put `save PATH` before it",
                           stage->filter->name);
        /* A stage with lengths in units is prepared for each image, once they are in pixels. */
        if (stage->filter->prepare && !stage_has_lengths(stage) &&
            !stage->filter->prepare(stage, &parser->pipeline->arena, parser->error))
            return false;
    }
    return true;
}

static bool parse_text(Parser *parser) {
    Chain *chain = &parser->pipeline->chain;
    if (!advance(parser) || !parse_chain(parser, chain))
        return false;
    if (at(parser, TOKEN_CLOSE))
        return fail_at(parser->error, parser->tokens.token.excerpt, "this ) closes nothing");
    return chain->count > 0 || fail(parser->error, "the pipeline is empty; to only convert a file, use copy");
}

bool pipeline_parse(Pipeline *pipeline, const char *text, size_t length, const char *directory,
                    Variables variables, const ReadOptions *options, Error *error) {
    *pipeline = (Pipeline){.text = ""};
    if (memchr(text, 0, length))
        return fail(error, "the pipeline is not UTF-8 text");
    const char *copy = arena_text(&pipeline->arena, text, length);
    if (!copy)
        return fail_memory(error);
    pipeline->text = copy;
    pipeline->length = length;
    Span whole = {copy, copy + length};
    Parser parser = {pipeline, directory, options, {copy, whole}, .variables = variables, .error = error};
    parser.variable_used = parser_alloc(&parser, (size_t)variables.count, sizeof(bool));
    return parser.variable_used && parse_text(&parser) &&
           variables_check_used(variables, parser.variable_used, whole, error);
}
