/* Pipeline text to checked stages. */
#pragma once

#include "filters/registry.h"
#include "pipeline/variables.h"
#include "stage/filter.h"

typedef struct {
    Arena arena;
    const char *text; /* what every Excerpt points into; set even if parsing fails */
    size_t length;
    Chain chain;
    int stage_count;    /* branches included */
    const char **reads; /* every kernel, array and image file that the stages read, each once */
    int read_count;
    const char **saves; /* every PARAM_OUTPUT, placeholders and all */
    int save_count;
    const char **loads; /* every PARAM_INPUT, likewise */
    int load_count;
} Pipeline;

/* Paths in `text` are relative to `directory`, or with NULL to the working one. Kernel files are read here,
 * images among them with `options`. Needs pipeline_free() whatever the result. */
bool pipeline_parse(Pipeline *pipeline, const char *text, size_t length, const char *directory,
                    Variables variables, const ReadOptions *options, Error *error);
/* The same for a script file, which is not listed in `reads`. */
bool pipeline_load(Pipeline *pipeline, const char *path, Variables variables, const ReadOptions *options,
                   Error *error);
void pipeline_free(Pipeline *pipeline);

static inline const Filter *pipeline_last_filter(const Pipeline *pipeline) {
    return pipeline->chain.stages[pipeline->chain.count - 1].filter;
}

const Filter *filter_named(const char *name);
/* The filter that a mistyped name most likely meant, or NULL. */
const Filter *filter_nearest(const char *name);
/* How a value of this type is written, for help: "WxH[+X+Y]". */
const char *param_type_syntax(ParamType type);

/* For options that are written as in pipelines. Each takes the whole of `text`. */
bool parse_number(const char *text, double *number);
bool parse_colour(const char *text, double rgb[3]);
