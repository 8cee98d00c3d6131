/* Makes a store a box of chunks at a time, so that memory follows the chunk and the window and not the slice.
 * Every box gives the samples of one whole run (see engine/extents.c). So the boxes may follow the memory and
 * the threads at hand, and differ from shard to shard. */
#pragma once

#include "engine/engine.h"
#include "formats/store.h"
#include "stage/build.h"

/* How a run is cut, for --explain. */
typedef struct {
    int size[AXIS_COUNT]; /* of a box, in the output's samples */
    double count;
    double work_share;  /* of all boxes together, where the whole image in one piece is 1 */
    bool is_held_whole; /* a stage needs whole pages or volumes, so smaller boxes would not help */
} BoxCut;

typedef struct {
    Build *build;
    const Node *sink; /* the graph's only one */
    Writer *writer;
    const PieceLayout *layout;
    int threads;
    int shard, shard_count; /* a count of 0 is no sharing */
    bool resumes;
    Moment others_changed_at; /* of all that the result is made from, but for the input if that is a store */
    /* Gets each plan, and the shares of all the work that are done before and after it. */
    bool (*run)(void *context, const Plan *plan, double from, double to);
    void *context;
} BoxJob;

/* The plan of a typical box, which lives in the graph. NULL on failure. */
const Plan *boxes_explain(const BoxJob *job, BoxCut *cut);
/* Writes the job's share of the chunks. `is_whole` says whether the store now has them all, and is this job's
 * to finish. */
bool boxes_run(const BoxJob *job, bool *is_whole);
