/* What this process may use. `root` is put before /proc and /sys: "" but in tests. */
#pragma once

#include <stddef.h>

/* OMP_NUM_THREADS, else the CPUs that affinity and the cgroup's quota allow. */
int machine_threads(const char *root);
/* Bytes: the machine's, or the cgroup's limit if that is less. */
size_t machine_memory(const char *root);
