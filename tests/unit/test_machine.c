/* Reading cgroup limits, from a tree laid out as /proc and /sys are. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/machine.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_takes_the_tightest_ancestor, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(version_1_in_a_container_has_only_the_top, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(no_limit_leaves_the_machine, enter_scratch_folder,
                                        leave_scratch_folder),
    };
    unsetenv("OMP_NUM_THREADS");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
