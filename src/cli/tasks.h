/* What a command asks for. A task is one input, or with --stack all of them. Each task has the same slots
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
    Naming naming; /* of the main output */
    int *pages;    /* by task, then slot; NULL unless some slot is a file per page */
} Tasks;

/* Refuses outputs that cannot be named or have no format. Needs tasks_free() whatever the result. */
bool tasks_init(Tasks *tasks, const Options *options, const Pipeline *pipeline, const Inputs *inputs,
                Error *error);
void tasks_free(Tasks *tasks);

static inline int main_slot(const Tasks *tasks) {
    return tasks->slot_count - 1;
}

static inline const char *task_input(const Tasks *tasks, int task) {
    return tasks->inputs->names[task];
}

bool slot_is_paged(const Tasks *tasks, int slot);
/* For free(); NULL, with `error` set, when memory runs out. */
char *task_output(const Tasks *tasks, int task, int slot, int page, Error *error);
/* The main output's format; false if it is to be the input's. */
bool task_format(const Tasks *tasks, const char *output, Format *format);

/* One file that a task writes. Start from {.task = ...}. */
typedef struct {
    int task, slot, page;
    char *name;
} OutputCursor;

/* Moves to the next file. False after the last, or with `error` set. A caller that stops early frees `name`.
 */
bool task_next_output(const Tasks *tasks, OutputCursor *cursor, Error *error);

/* The files that every task reads: the script, then the pipeline's own. NULL past the last. */
const char *shared_source(const Tasks *tasks, int index);
/* The files that a task's outputs are made from: its inputs, then the shared ones. NULL past the last. */
const char *task_source(const Tasks *tasks, int task, int index);

/* Whether every output of the task is newer than all its sources. */
bool task_is_fresh(const Tasks *tasks, int task);
