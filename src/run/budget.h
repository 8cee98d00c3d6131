/* The memory limit, shared by requests that run at once. A large one waits for room, where a fixed share
 * would refuse a file in a batch that it accepts alone. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t left;
    bool has_grower;
} Budget;

#define BUDGET_OF(bytes)                                                                                     \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, bytes }

/* Start from {budget}, which may be NULL. */
typedef struct {
    Budget *budget;
    size_t held;
    bool is_growing;
} Share;

/* Each waits until the share is `total` bytes, at most the whole budget. A plan grows before its size is
 * known; only one share at a time does so, since two could each wait for what the other holds. */
void share_grow(Share *share, size_t total);
void share_settle(Share *share, size_t total);
void share_return(Share *share);
/* Grows a settled share only if there is room now. */
bool share_try(Share *share, size_t total);
