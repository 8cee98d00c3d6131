/* The tasks whose inputs are done, and the rule for which of them may begin.
 *
 * Each task counts those that it still waits for, and joins a heap when none is left, as in Kahn's
 * topological sort (1962). Whether it may then begin depends on its pool having a spare buffer. So there are
 * heaps for each pool, and a pool that is used up is passed over at once, however many tasks wait for it.
 *
 * The oldest unfinished task may always begin: all that it needs comes before it and so is done, and its
 * buffer is among those that the budget found `needed`. That is why the work can never be stuck. */
#pragma once

#include "engine/buffers.h"

/* A binary heap, with the earliest task on top. */
typedef struct {
    int *tasks;
    int count;
} TaskHeap;

/* Serial tasks form chains in which each waits for the one before: the reads of a stream, or the appends to a
 * file. Unpacking is the slower half of such a read, so it goes before all else. */
typedef struct {
    TaskHeap unpacking, serial, parallel;
} PoolHeaps;

typedef struct {
    const Plan *plan;
    int *waiting;         /* by task: how many of those it needs are not done; TAKEN once it has begun */
    int *first_dependent; /* by task, in `dependents` */
    int *dependents;
    PoolHeaps *heaps; /* by pool, and one more for the tasks that need no new buffer */
    int *room;        /* of all heaps */
    int lookahead;    /* how far past the oldest task others may run */
} Ready;

/* The tasks before `oldest` are done, and no other has begun. Needs ready_close() whatever the result. */
bool ready_open(Ready *ready, const Plan *plan, int oldest);
void ready_close(Ready *ready);

/* The earliest task that has room to begin, but unpacking and then other serial work first: nothing else can
 * make up its delay. NONE if there is none. */
int ready_peek(const Ready *ready, const Buffers *buffers, int oldest);
/* Takes a part of what ready_peek() gave. */
void ready_take(Ready *ready, int task, bool has_more_parts);
/* Takes the append that waits only for `task`, to be done straight after it; or returns NONE. */
int ready_take_follower(Ready *ready, int task);
void ready_finish(Ready *ready, int task);
