/* Starting a team of threads, and keeping each to its CPU. */
#include "os/threads.h"

#include "support/evaluate.h" /* it excuses the leak in LLVM's OpenMP */

#include <sched.h>
#include <stdatomic.h>

enum { MOST_THREADS = 9, MEETINGS = 2 };

typedef struct {
    int threads, started;
    atomic_int calls[MOST_THREADS], arrived;
} Meeting;

/* It returns only if all the threads are in it at once. */
static void meet(void *context, int thread) {
    Meeting *meeting = context;
    meeting->calls[thread]++;
    meeting->arrived++;
    while (meeting->arrived < meeting->threads)
        sched_yield();
}

/* A thread's first team is started in another way than its later ones. */
static void *hold_meetings(void *argument) {
    for (Meeting *meeting = argument; meeting < (Meeting *)argument + MEETINGS; meeting++)
        meeting->started = threads_run(meeting->threads, meet, meeting);
    return NULL;
}

static void each_thread_runs_once_and_all_together(void **state) {
    (void)state;
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        Meeting meetings[MEETINGS] = {{threads}, {threads}};
        pthread_t caller;
        assert_int_equal(pthread_create(&caller, NULL, hold_meetings, meetings), 0);
        assert_int_equal(pthread_join(caller, NULL), 0);
        for (const Meeting *meeting = meetings; meeting < meetings + MEETINGS; meeting++) {
            assert_int_equal(meeting->started, threads);
            for (int thread = 0; thread < MOST_THREADS; thread++)
                assert_int_equal(meeting->calls[thread], thread < threads);
        }
    }
}

#ifdef __linux__
typedef struct {
    cpu_set_t allowed;
    atomic_int pinned;
} Crowding;

/* All threads go to one CPU, so all but one have to go home. */
static void crowd_together(void *context, int thread) {
    (void)thread;
    Crowding *crowding = context;
    int first = 0;
    while (!CPU_ISSET(first, &crowding->allowed))
        first++;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    sched_setaffinity(0, sizeof cpus, &crowding->allowed);
    threads_return_home();
    crowding->pinned +=
        sched_getaffinity(0, sizeof cpus, &cpus) != 0 || !CPU_EQUAL(&cpus, &crowding->allowed);
}
#endif

static void going_home_leaves_no_thread_pinned(void **state) {
    (void)state;
#ifdef __linux__
    Crowding crowding = {0};
    assert_int_equal(sched_getaffinity(0, sizeof crowding.allowed, &crowding.allowed), 0);
    /* A caller's first team is still being placed as it starts, so only the second is judged. */
    threads_run(2, meet, &(Meeting){2});
    threads_run(CPU_COUNT(&crowding.allowed), crowd_together, &crowding);
    assert_int_equal(crowding.pinned, 0);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {PICTURE_TEST(each_thread_runs_once_and_all_together),
                                       PICTURE_TEST(going_home_leaves_no_thread_pinned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
