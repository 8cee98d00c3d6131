/* The names that `as` gives to images, and the @NAME that stands for one. */
#include <unistd.h>

#include "pipeline/nearest.h"
#include "pipeline/parser.h"

static bool is_name(Span text) {
    return !span_empty(take_name(&text, "-")) && span_empty(text);
}

bool bind_name(const Binding *binding) {
    Parser *parser = binding->parser;
    Span text = binding->value->token.text;
    take(&text, "@");
    if (!is_name(text))
        return refuse_syntax(binding);
    ImageName *name = parser_alloc(parser, 1, sizeof *name);
    if (!name)
        return false;
    *name = (ImageName){parser->names, text, binding->arg->excerpt.start};
    binding->arg->named = parser->names = name;
    return true;
}

/* A stage's values are bound after all its branches are parsed, so the names of those further on are known by
 * then. They do not count. */
bool bind_reference(const Binding *binding) {
    Span text = binding->value->token.text;
    if (!take(&text, "@") || !is_name(text))
        return true;
    Nearest nearest = {.typed = text};
    for (const ImageName *name = binding->parser->names; name; name = name->earlier) {
        if (name->position > binding->arg->excerpt.start)
            continue;
        if (spans_equal(name->text, text)) {
            binding->arg->named = name;
            return true;
        }
        nearest_offer(&nearest, name->text);
    }
    if (access(binding->arg->path, F_OK) == 0)
        return true;
    return refuse(binding, "is @%.*s, but no earlier stage is `as %.*s`%s", SHOWN(text), SHOWN(text),
                  nearest_hint(&nearest));
}
