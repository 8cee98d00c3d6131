/* Starts threads. A whole job can take less than a scheduler tick or two, so how they start matters. */
#include <omp.h>
#include <sched.h>

#include "engine/engine.h"

#ifdef CPU_SET
typedef struct {
    cpu_set_t allowed;
    int first; /* the starting thread's CPU, or -1 to leave placement to the kernel */
} Places;

/* In a virtual machine Linux often leaves two busy threads on one CPU for 10 ms, beside an idle one. With as
 * many threads as CPUs there is only one sensible placement, so it is made at once. */
static Places find_places(int threads) {
    Places places = {.first = -1};
    if (omp_get_proc_bind() == omp_proc_bind_false &&
        sched_getaffinity(0, sizeof places.allowed, &places.allowed) == 0 &&
        CPU_COUNT(&places.allowed) == threads)
        places.first = sched_getcpu();
    return places;
}

static void take_place(const Places *places, int thread) {
    if (places->first < 0)
        return;
    int cpu = places->first;
    for (int passed = 0; passed < thread; passed += CPU_ISSET(cpu, &places->allowed) != 0)
        cpu = (cpu + 1) % CPU_SETSIZE;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static void leave_place(const Places *places) {
    if (places->first >= 0)
        sched_setaffinity(0, sizeof places->allowed, &places->allowed);
}
#else
typedef int Places;
#define find_places(threads) 0
#define take_place(places, thread) (void)(places)
#define leave_place(places) (void)(places)
#endif

/* A waiting OpenMP thread spins for milliseconds, on the CPU that the thread it waits for may need. libgomp
 * has no call to stop that, but it sleeps instead once a team outnumbers the CPUs. The extra member is idle.
 */
static int team_that_sleeps(int threads) {
#ifdef KMP_VERSION_MAJOR
    kmp_set_blocktime(0);
    return threads;
#else
    return threads + (threads == omp_get_num_procs());
#endif
}

void engine_run_threads(int threads, void (*run)(void *context, int thread), void *context) {
    if (threads <= 1) {
        run(context, 0);
        return;
    }
    Places places = find_places(threads);
#pragma omp parallel num_threads(team_that_sleeps(threads))
    {
        int thread = omp_get_thread_num();
        if (thread < threads) {
            take_place(&places, thread);
            run(context, thread);
            leave_place(&places);
        }
    }
}
