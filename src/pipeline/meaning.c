#include "pipeline/meaning.h"

static void add_chain(Digest *digest, const Chain *chain);

static void add_numbers(Digest *digest, const int *sizes, int rank, const double *numbers) {
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        digest_add(digest, (uint64_t)sizes[axis]);
        count *= (size_t)sizes[axis];
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &numbers[i], sizeof bits);
        digest_add(digest, bits);
    }
}

static void add_characters(Digest *digest, Span text, bool skips_blanks) {
    while (!span_empty(text))
        if (!skips_blanks || !(take_blank(&text) || take_line_break(&text)))
            digest_add(digest, (unsigned char)*text.at++);
}

/* A matrix counts by its numbers, since its blanks and line breaks are layout and punctuation at once. */
static void add_value(Digest *digest, const Arg *arg) {
    bool is_matrix = !arg->path && span_peek(arg->text) == '[';
    if (arg->branch)
        add_chain(digest, arg->branch);
    else if (is_matrix && arg->kernel)
        add_numbers(digest, arg->kernel->size, AXIS_COUNT, arg->kernel->cells);
    else if (is_matrix && arg->array)
        add_numbers(digest, arg->array->size, arg->array->rank, arg->array->values);
    else
        add_characters(digest, arg->text, arg->expression != NULL);
}

/* Each stage's values are digested apart and summed, so that their order does not count. */
static void add_chain(Digest *digest, const Chain *chain) {
    for (const Stage *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        uint64_t sum = 0;
        for (const Arg *arg = stage->args; arg < stage->args + stage->arg_count; arg++) {
            if (!arg->given)
                continue;
            Digest own = {0};
            digest_add_text(&own, arg->name);
            add_value(&own, arg);
            sum += own.state;
        }
        digest_add_text(digest, stage->filter->name);
        digest_add(digest, sum);
    }
}

void digest_add_pipeline(Digest *digest, const Pipeline *pipeline) {
    add_chain(digest, &pipeline->chain);
}
