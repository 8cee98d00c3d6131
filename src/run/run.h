/* One input through a pipeline to its outputs: a reader, a graph for each section, and writers. */
#pragma once

#include "engine/engine.h"
#include "pipeline/pipeline.h"
#include "run/boxes.h"
#include "run/budget.h"
#include "run/preview.h"
#include "stage/result.h"

/* One section, planned and about to be computed. */
typedef struct {
    const char *file; /* what messages call the input */
    const Reader *reader;
    int section;
    Shape stored; /* before the decoder was asked to shrink it */
    const Build *build;
    const Plan *plan;
    const BoxCut *cut; /* if the plan is that of one box; otherwise NULL */
} Planned;

/* A request has a slot to write for each of the pipeline's saves, and then one for the main output. */
typedef struct {
    const Pipeline *pipeline;
    const char *const *inputs; /* several are the pages of one image; placeholders take the first */
    int input_count;
    const char *output; /* NULL if the pipeline ends in a table, or in its saves */
    Table *table;       /* gets the rows, if it ends in a table */
    Preview *preview;   /* if set, gets small copies of the result */
    bool output_is_template;
    BuildOptions build; /* a NULL format is the input's */
    WriteOptions write; /* its format, workers and warnings are ignored */
    bool is_frame;      /* of a stream */
    int first_page;     /* what {page} and tables count from */
    int threads;
    int likely_threads;       /* of those, how many it can expect in a crew */
    Budget *budget;           /* shared by the requests that run at once; may be NULL */
    RunOptions engine;        /* its progress is of the whole input */
    Moment others_changed_at; /* for a store that is resumed: see BoxJob */
    bool only_plans;
    bool names_no_file; /* `output` only stands in for one, so that a plan can be made */
    void (*inspect)(void *context, const Planned *planned); /* may be NULL */
    void *context;
} Request;

/* `pages`, which may be NULL, gets each slot's count after a success. */
bool run_request(const Request *request, int *pages, Error *error);
/* The same counts from headers alone, and in silence. An input that would fail keeps the counts that it had,
 * so this fails only for want of memory. */
bool run_count_pages(const Request *request, int *pages, Error *error);
