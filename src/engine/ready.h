/* The tasks whose inputs are done, in a queue for each pool, so that finding one costs no scan. */
#pragma once

#include "engine/buffers.h"

typedef struct {
    int *tasks; /* a heap, with the earliest on top */
    int count;
} Queue;

typedef struct {
    const Plan *plan;
    int *waiting;         /* by task: how many of those it needs are not done; TAKEN once it has begun */
    int *first_dependent; /* by task, in `dependents` */
    int *dependents;
    Queue *queues; /* two a pool, and two for tasks that need no new buffer; the second is for serial ones */
    int *room;     /* of all queues */
    int lookahead; /* how far past the oldest task others may run */
} Ready;

/* The tasks before `oldest` are done, and no other has begun. Needs ready_close() whatever the result. */
bool ready_open(Ready *ready, const Plan *plan, int oldest);
void ready_close(Ready *ready);

/* The earliest task that has room to begin, but one of a serial chain first: nothing else can make up its
 * delay. NONE if there is none. */
int ready_peek(const Ready *ready, const Buffers *buffers, int oldest);
/* Takes a part of what ready_peek() gave. */
void ready_take(Ready *ready, int task, bool has_more_parts);
/* Takes the append that waits only for `task`, to be done straight after it; or returns NONE. */
int ready_take_follower(Ready *ready, int task);
void ready_finish(Ready *ready, int task);
