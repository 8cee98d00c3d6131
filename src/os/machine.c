#include "os/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/threads.h"

enum { TEXT_SIZE = 4096 };

/* The limit that one cgroup's directory sets, or infinity. */
typedef double LimitReader(const char *directory, bool unified);

/* Leaves `text` empty if the file cannot be read. */
static char *read_setting(const char *directory, const char *name, char text[TEXT_SIZE]) {
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%s/%s", directory, name) < (int)sizeof path;
    int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = 0;
    if (file >= 0) {
        length = read(file, text, TEXT_SIZE - 1);
        close(file);
    }
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* "max", "-1" and a missing file all mean no limit. */
static double limit_in(const char *text) {
    double number = strtod(text, NULL);
    return number > 0 ? number : INFINITY;
}

static double cpu_limit(const char *directory, bool unified) {
    char text[TEXT_SIZE];
    double quota = limit_in(read_setting(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", text));
    if (isinf(quota))
        return quota;
    const char *period =
        unified ? text + strcspn(text, " ") : read_setting(directory, "cpu.cfs_period_us", text);
    return quota / strtod(period, NULL);
}

static double memory_limit(const char *directory, bool unified) {
    char text[TEXT_SIZE];
    return limit_in(read_setting(directory, unified ? "memory.max" : "memory.limit_in_bytes", text));
}

/* A group is bound by its ancestors too. In a container only the top of its path exists. */
static double tightest_limit(const char *root, const char *mount, char *group, LimitReader *read_limit) {
    double limit = INFINITY;
    if (strcmp(group, "/") == 0)
        *group = '\0';
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        char directory[PATH_MAX];
        *slash = '\0';
        snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root, mount, group);
        limit = fmin(limit, read_limit(directory, !*mount));
    }
    return limit;
}

static bool lists(char *controllers, const char *wanted) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* Each line is "ID:CONTROLLERS:GROUP", with no controllers for version 2's one hierarchy. */
static double cgroup_limit(const char *root, const char *controller, LimitReader *read_limit) {
    char text[TEXT_SIZE], *rest = read_setting(root, "proc/self/cgroup", text);
    double limit = INFINITY;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool unified = !*controllers;
        if (unified || lists(controllers, controller))
            limit = fmin(limit, tightest_limit(root, unified ? "" : controller, line, read_limit));
    }
    return limit;
}

int machine_threads(const char *root) {
    const char *setting = getenv("OMP_NUM_THREADS");
    long asked = setting ? strtol(setting, NULL, 10) : 0;
    if (asked > 0)
        return asked < INT_MAX ? (int)asked : INT_MAX;
    return (int)fmax(1, fmin((double)threads_allowed_cpus(), ceil(cgroup_limit(root, "cpu", cpu_limit))));
}

size_t machine_memory(const char *root) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double bytes = fmin(installed, cgroup_limit(root, "memory", memory_limit));
    return bytes > 0 && bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}
