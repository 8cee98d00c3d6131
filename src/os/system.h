/* The small calls that each system spells in its own way. */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

struct timespec system_modified_at(const struct stat *status);
struct timespec system_changed_at(const struct stat *status);
/* Waits until the file's content is on the disk. Leaves the cause of a failure in errno. */
bool system_sync(int fd);
bool system_sync_all(int fd); /* the same for all files on its file system */
/* Swaps two names in one step. False where the system or the file system cannot. */
bool system_exchange(const char *first, const char *second);
locale_t system_utf8_locale(void);
/* False under `ulimit -v`, where a mapping or a stack could take the addresses that the work needs. */
bool system_has_addresses_to_spare(void);

enum { HUGE_PAGE = 2 << 20 };

/* As malloc(), but in huge pages from a quarter of one up. Clearing one takes less time than that many small
 * faults. */
void *system_allocate_large(size_t size);

/* A hint, for the whole huge pages that lie within it. */
void system_prefer_huge_pages(void *memory, size_t size);
/* A hint too. `memory` starts on a page. */
void system_forget_mapped_pages(void *memory, size_t size);
void system_start_writing(int fd, size_t offset, size_t size); /* to the disk, without waiting */
void system_keep_freed_memory(void);
