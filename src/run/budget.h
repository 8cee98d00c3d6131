/* The memory limit, shared by jobs that run at once. A large job waits for room, where a fixed share would
 * refuse a file in a batch that it accepts alone. */
#pragma once

#include <pthread.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    size_t left;
} Budget;

#define BUDGET_OF(bytes)                                                                                     \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, bytes }

/* `bytes` is at most the whole budget, and the caller holds none of it. */
void budget_take(Budget *budget, size_t bytes);
void budget_return(Budget *budget, size_t bytes);
