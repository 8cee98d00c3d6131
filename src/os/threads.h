#pragma once

#include <pthread.h>

/* Calls `run` once on each of up to `threads` threads, numbered from 0, and waits for all. Returns how many
 * there were, which is fewer if the system will not start them. */
int threads_run(int threads, void (*run)(void *context, int thread), void *context);
/* The CPUs that this process may use, by its affinity. */
int threads_allowed_cpus(void);
/* Call it between tasks. A thread that has slept is often woken on another's CPU, and this takes it back to
 * its own. It does nothing unless threads_run() started one thread for each CPU. */
void threads_return_home(void);
/* For a lock that is held only briefly: tries a while before it sleeps. */
void threads_lock(pthread_mutex_t *lock);
