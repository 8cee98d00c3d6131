/* Carrying out one job: from its reader, through a graph for each run of pages, to its writers. */
#pragma once

#include "cli/batch/jobs.h"
#include "engine/engine.h"
#include "run/budget.h"

typedef struct {
    int threads;
    Budget *budget; /* shared by the jobs that run at once */
    RunOptions run; /* its progress is of the whole job */
} RunSettings;

/* With --explain, prints the plans instead of running them. */
bool job_run(const Jobs *jobs, int job, const RunSettings *options, Error *error);

/* Fills in the job's part of jobs->pages, reading only headers, and in silence. */
void job_count_pages(const Jobs *jobs, int job);
