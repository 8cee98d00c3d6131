/* Planning and running a graph. */
#pragma once

#include "base/box.h"
#include "engine/graph.h"
#include "engine/timings.h"

typedef struct Plan Plan;

typedef struct {
    Timings *timings; /* added to; may be NULL */
    /* Called by one thread at a time as the work advances; may be NULL. */
    void (*progress)(void *context, double fraction);
    void *context;
    /* With a crew, no thread is started. Before its idle ones help, `may_grow`, unless it is NULL, is asked
     * for plan_memory(). */
    Crew *crew;
    bool (*may_grow)(void *context, size_t total);
} RunOptions;

/* Decides what is fused, the tiles and their order: never by `threads`, which only sizes the memory and must
 * not exceed the workers that the readers and writers were opened for. Lives in the graph. NULL, with
 * graph->error set, on failure, which includes needing more memory than the limit. */
Plan *plan_make(Graph *graph, int threads);
/* The same for one box of the graph's only sink, after graph_hand_over(). Its memory can be given back with
 * arena_rewind(). */
Plan *plan_make_box(Graph *graph, int threads, const ImageBox *box);

/* What such a plan would do. */
typedef struct {
    double work;         /* in Node.cost's units */
    double page_bytes;   /* of the largest page that it stores */
    bool reads_a_stream; /* so no other plan can follow it */
    ImageBox reach;      /* in `source`; empty if it does not read that */
} BoxSurvey;

/* `source`, which may be NULL, is a stored node. For use within graph_try(). */
BoxSurvey box_survey(Graph *graph, const ImageBox *box, const Node *source);

size_t plan_memory(const Plan *plan);
size_t plan_memory_alone(const Plan *plan); /* while one thread runs it */
int plan_threads(const Plan *plan);         /* that it has work and memory for */
bool plan_computes(const Plan *plan, const Node *node);

/* Reads, filters and writes everything. */
bool plan_run(const Plan *plan, const RunOptions *options, Error *error);
