/* Reading cgroup limits, from a tree laid out as /proc and /sys are; and starting threads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/machine.h"
#include "os/threads.h"
#include "support/folder.h"

static const char root[] = ".";

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void version_2_takes_the_tightest_ancestor(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/jobs/mine\n");
    put("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
    put("sys/fs/cgroup/jobs/mine/memory.max", "3000000\n");
    put("sys/fs/cgroup/jobs/memory.max", "2000000\n");
    put("sys/fs/cgroup/memory.max", "max\n");
    assert_int_equal(machine_threads(root), 1);
    assert_int_equal(machine_memory(root), 2000000);
}

static void version_1_in_a_container_has_only_the_top(void **state) {
    (void)state;
    put("proc/self/cgroup", "5:cpuset:/x\n4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n0::/\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "200000\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096000\n");
    assert_int_equal(machine_threads(root), 1);
    assert_int_equal(machine_memory(root), 4096000);
}

static void no_limit_leaves_the_machine(void **state) {
    (void)state;
    int cpus = machine_threads(root);
    size_t memory = machine_memory(root);
    put("proc/self/cgroup", "2:memory:/\n1:cpu:/\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(machine_threads(root), cpus);
    assert_int_equal(machine_memory(root), memory);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(machine_threads(root), cpus < 2 ? cpus : 2);
}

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
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_takes_the_tightest_ancestor, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(version_1_in_a_container_has_only_the_top, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(no_limit_leaves_the_machine, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test(each_thread_runs_once_and_all_together),
        cmocka_unit_test(going_home_leaves_no_thread_pinned),
    };
    unsetenv("OMP_NUM_THREADS");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
