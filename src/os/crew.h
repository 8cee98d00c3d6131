/* The threads of a batch. One that has run out of files helps those that have not. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A request for one more thread. Start from {help, context}. */
typedef struct CrewCall {
    void (*help)(void *context);
    void *context;
    struct CrewCall *next;
    bool is_posted;
    int helpers; /* that are in `help` */
} CrewCall;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, returned;
    CrewCall *calls; /* the oldest first */
    int busy;
    atomic_int idle;
} Crew;

#define CREW_INITIALIZER                                                                                     \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER }

/* A thread enters before its own work, and leaves after it. If it `helps`, it first answers calls until all
 * have finished theirs. */
void crew_enter(Crew *crew);
void crew_leave(Crew *crew, bool helps);

static inline bool crew_has_idle(Crew *crew) {
    return atomic_load_explicit(&crew->idle, memory_order_relaxed) > 0;
}

/* May be repeated, for a helper each time. */
void crew_call(Crew *crew, CrewCall *call);
/* Waits until all its helpers have returned. They may not repeat the call once this has begun. */
void crew_withdraw(Crew *crew, CrewCall *call);
