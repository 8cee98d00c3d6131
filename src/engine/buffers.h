/* The memory of one run: a workspace a thread, and the pools of bands. */
#pragma once

#include "engine/plan.h"

typedef struct {
    char *free; /* a list through the buffers' first bytes */
    int ahead;  /* buffers held by tasks that began out of order */
} PoolState;

typedef struct {
    char *block, *unused;
    PoolState *pools;
} Buffers;

bool buffers_open(Buffers *buffers, const Plan *plan);
void buffers_close(Buffers *buffers);
char *buffers_workspace(const Buffers *buffers, const Plan *plan, int thread);
/* The plan's counts guarantee that there is one. */
char *buffers_take(Buffers *buffers, const Plan *plan, int pool);
void buffers_give(Buffers *buffers, const Plan *plan, int pool, char *band);
