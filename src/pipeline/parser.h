/* What the parts of the pipeline parser share. */
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/tokens.h"

/* A value as it was written, before its parameter's type gives it a meaning. */
typedef struct Value {
    struct Value *next;
    Token key;   /* TOKEN_END if there is none */
    Token token; /* TOKEN_OPEN for a branch */
    const Chain *branch;
} Value;

typedef struct {
    Pipeline *pipeline;
    const char *directory;
    const ReadOptions *options;
    Tokens tokens;
    int nesting;
    Variables variables;
    bool *variable_used;
    const ImageName *names; /* the latest first */
    Error *error;
} Parser;

/* One value on its way into an Arg. */
typedef struct {
    Parser *parser;
    const Stage *stage;
    const Param *param;
    const Value *value;
    Arg *arg;
    bool *operand_used; /* by index in the stage's args; expressions mark those that they name */
} Binding;

/* Zeroed; records the failure when it returns NULL. */
static inline void *parser_alloc(Parser *parser, size_t count, size_t size) {
    void *memory = arena_alloc(&parser->pipeline->arena, count, size);
    if (!memory)
        fail_memory(parser->error);
    return memory;
}

/* arguments.c: matches a list of values with the filter's parameters, and fills stage->args. */
bool bind_arguments(Parser *parser, Stage *stage, Excerpt name, const Value *values);

/* values.c */
bool bind_value(const Binding *binding);
/* Both begin "FILTER: NAME ", and point at the value. */
bool refuse(const Binding *binding, const char *format, ...) PRINTF_LIKE(2, 3);
bool refuse_syntax(const Binding *binding);

/* numbers.c */
bool take_times(Span *text);
bool bind_scalar(const Binding *binding);
bool bind_list(const Binding *binding);
bool bind_per_axis(const Binding *binding);
bool bind_size(const Binding *binding);
bool bind_region(const Binding *binding);

/* colours.c */
bool bind_colour(const Binding *binding);
bool bind_colours(const Binding *binding);
bool is_colour_list(Span text);
bool bind_fill(const Binding *binding);
bool bind_place(const Binding *binding);
bool check_edge_digits(const Binding *binding); /* once the value of an edge= is bound */

/* files.c */
bool bind_kernel(const Binding *binding);
bool bind_array(const Binding *binding);
bool bind_palette(const Binding *binding);
bool bind_operand(const Binding *binding);
bool bind_output(const Binding *binding);
bool bind_input(const Binding *binding);

/* names.c */
bool bind_name(const Binding *binding);
/* Sets the Arg's `named` if the value is an @NAME. Otherwise it is left to be a file's name. */
bool bind_reference(const Binding *binding);

/* windows.c */
#define WINDOW_SHAPES "disk|diamond|cross|ball"
bool is_window_shape(Span text); /* a size or a named shape, well formed or not */
bool make_window_shape(const Binding *binding, Kernel *kernel);

/* formula_text.c */
bool bind_expression(const Binding *binding);
