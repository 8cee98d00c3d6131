/* The memory of one run: a workspace a thread, and the pools of bands. */
#pragma once

#include "engine/plan.h"

typedef struct {
    char *free; /* a list through the buffers' first bytes */
    int made;
    int ahead; /* buffers held by tasks that began out of order */
} PoolState;

/* It is handed out from its start as bands are first wanted, so that spare ones cost no real memory. */
typedef struct {
    char *start, *unused;
} Block;

typedef struct {
    Block own, shared; /* for one thread, and for all further ones */
    bool is_one_block;
    PoolState *pools;
} Buffers;

/* With `is_alone`, only for one thread, until buffers_share(). */
bool buffers_open(Buffers *buffers, const Plan *plan, bool is_alone);
bool buffers_share(Buffers *buffers, const Plan *plan);
void buffers_close(Buffers *buffers);
char *buffers_workspace(const Buffers *buffers, const Plan *plan, int thread);
/* The plan's counts guarantee that there is one. */
char *buffers_take(Buffers *buffers, const Plan *plan, int pool);
void buffers_give(Buffers *buffers, const Plan *plan, int pool, char *band);
