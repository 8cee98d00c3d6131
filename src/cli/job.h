/* Carrying out one task: from its reader, through a graph for each run of pages, to its writers. */
#pragma once

#include "cli/budget.h"
#include "cli/tasks.h"
#include "engine/engine.h"

typedef struct {
    int threads;
    Budget *budget; /* shared by the jobs that run at once */
    RunOptions run; /* its progress is of the whole task */
} JobOptions;

/* With --explain, prints the plans instead of running them. */
bool job_run(const Tasks *tasks, int task, const JobOptions *options, Error *error);

/* Fills in the task's part of tasks->pages, reading only headers, and in silence. */
void job_count_pages(const Tasks *tasks, int task);
