/* What a command asks for. A job is one input, or with --stack all of them. Each job has the same slots
 * to write: one for every `save`, and last the main output. Names are made when needed and never kept. */
#pragma once

#include "cli/inputs.h"
#include "pipeline/pipeline.h"

typedef enum { NAMING_NONE, NAMING_FILE, NAMING_DIRECTORY, NAMING_TEMPLATE, NAMING_IN_PLACE } Naming;

typedef struct {
    const Options *options;
    const Pipeline *pipeline;
    const Inputs *inputs;
    int count;
    int slot_count;
    Naming naming;        /* of the main output */
    const char *path;     /* -o's, which for a table is standard output by default */
    bool has_table;       /* for its main output */
    bool replaces_inputs; /* by --in-place, or by an -o that names the one input */
    bool shows_picture, shows_bars;
    char *store_path;      /* `path`, if that names a store */
    bool shards_one_store; /* --shard shares out its chunks, and not the jobs */
    char **loads;          /* by job, then as the pipeline lists them */
    int *pages;            /* by job, then slot; NULL unless some slot is a file per page */
} Jobs;

/* Needs jobs_free() whatever the result. */
bool jobs_init(Jobs *jobs, const Options *options, const Pipeline *pipeline, Inputs *inputs, Error *error);
void jobs_free(Jobs *jobs);

static inline int main_slot(const Jobs *jobs) {
    return jobs->slot_count - 1;
}

static inline const char *job_input(const Jobs *jobs, int job) {
    return jobs->inputs->names[job];
}

static inline int job_input_count(const Jobs *jobs) {
    return jobs->options->given[OPTION_STACK] ? jobs->inputs->count : 1;
}

static inline bool job_is_in_shard(const Jobs *jobs, int job) {
    return jobs->shards_one_store || in_shard(jobs->options, job);
}

static inline Span usual_extension(const Format *format) {
    return (Span){format->extensions, format->extensions + strcspn(format->extensions, " ")};
}

/* The input's name, or for standard input a path to the regular file behind it, if there is one. */
const char *input_path(const char *input);

/* Whether all jobs give their rows to one file. */
static inline bool jobs_share_table(const Jobs *jobs) {
    return jobs->has_table && jobs->naming == NAMING_FILE;
}

/* NULL if the slot's name is not made from one. */
const char *slot_template(const Jobs *jobs, int slot);
bool slot_is_paged(const Jobs *jobs, int slot);
/* For free(); NULL, with `error` set, when memory runs out. */
char *job_output(const Jobs *jobs, int job, int slot, int page, Error *error);
/* The main output's format; NULL if it is to be the input's. */
const Format *job_format(const Jobs *jobs, const char *output);

/* One file that a job writes. Start from {.job = ...}. */
typedef struct {
    int job, slot, page;
    char *name;
} OutputCursor;

/* Moves to the next file. False after the last, or with `error` set. A caller that stops early frees `name`.
 */
bool job_next_output(const Jobs *jobs, OutputCursor *cursor, Error *error);

/* The files that every job reads: the script, then the pipeline's own. NULL past the last. */
const char *shared_source(const Jobs *jobs, int index);
/* The files that a job's outputs are made from: its inputs, what it loads, then the shared ones. NULL past
 * the last. */
const char *job_source(const Jobs *jobs, int job, int index);
