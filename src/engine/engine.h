/* Planning and running a graph. */
#pragma once

#include "engine/graph.h"

typedef struct Plan Plan;

/* Seconds, summed over threads. */
typedef struct {
    double decoding, encoding;
    double *stages; /* by Node.stage; the caller's */
    int threads;    /* the most that ran */
} Timings;

typedef struct {
    Timings *timings; /* added to; may be NULL */
    /* Called by one thread at a time as the work advances; may be NULL. */
    void (*progress)(void *context, double fraction);
    void *context;
} RunOptions;

/* Decides what is fused, the tiles and their order: never by `threads`, which only sizes the memory and must
 * not exceed the readers' and writers' lanes. Lives in the graph. NULL, with graph->error set, on failure,
 * which includes needing more memory than the limit. */
Plan *plan_make(Graph *graph, int threads);
size_t plan_memory(const Plan *plan);
int plan_threads(const Plan *plan); /* that it has work and memory for */
bool plan_computes(const Plan *plan, const Node *node);

/* Reads, filters and writes everything. With one thread it starts none, so it may be called from a job. */
bool plan_run(const Plan *plan, const RunOptions *options, Error *error);
