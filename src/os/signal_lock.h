/* A lock that a signal handler may take too. Signals are blocked while it is held, so that the handler never
 * waits for the thread that it interrupted. */
#pragma once

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

/* `earlier_mask` may be NULL if the lock is never released. */
static inline void signal_lock(atomic_flag *lock, sigset_t *earlier_mask) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, earlier_mask);
    while (atomic_flag_test_and_set(lock))
        poll(NULL, 0, 1);
}

static inline void signal_unlock(atomic_flag *lock, const sigset_t *earlier_mask) {
    atomic_flag_clear(lock);
    pthread_sigmask(SIG_SETMASK, earlier_mask, NULL);
}
