#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <stdio.h>
#endif

#include "base/sizes.h"

struct timespec system_modified_at(const struct stat *status) {
#ifdef __APPLE__
    return status->st_mtimespec;
#else
    return status->st_mtim;
#endif
}

struct timespec system_changed_at(const struct stat *status) {
#ifdef __APPLE__
    return status->st_ctimespec;
#else
    return status->st_ctim;
#endif
}

bool system_sync_all(int fd) {
#ifdef __linux__
    return syncfs(fd) == 0;
#else
    sync();
    return system_sync(fd);
#endif
}

bool system_exchange(const char *first, const char *second) {
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0;
#elif defined(RENAME_SWAP)
    return renamex_np(first, second, RENAME_SWAP) == 0;
#else
    (void)first, (void)second;
    return false;
#endif
}

bool system_sync(int fd) {
#ifdef __APPLE__
    /* Its fsync() leaves the data in the drive's cache. */
    return fcntl(fd, F_FULLFSYNC) == 0 || fsync(fd) == 0 || errno == EINVAL;
#else
    return fdatasync(fd) == 0 || errno == EINVAL;
#endif
}

void system_start_writing(int fd, size_t offset, size_t size) {
#ifdef SYNC_FILE_RANGE_WRITE
    sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
#else
    (void)fd, (void)offset, (void)size;
#endif
}

locale_t system_utf8_locale(void) {
#ifdef __APPLE__
    return newlocale(LC_CTYPE_MASK, "UTF-8", (locale_t)0);
#else
    return newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
#endif
}

bool system_has_addresses_to_spare(void) {
    struct rlimit limit;
    return sizeof(void *) >= 8 && getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

void system_prefer_huge_pages(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise((char *)memory + lead, size - lead, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

void *system_allocate_large(size_t size) {
    if (size < HUGE_PAGE / 4)
        return malloc(size);
    if (size > PTRDIFF_MAX - HUGE_PAGE)
        return NULL;
    size += -size % HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, size);
    if (memory)
        system_prefer_huge_pages(memory, size);
    return memory;
}

void system_forget_mapped_pages(void *memory, size_t size) {
    madvise(memory, size, MADV_DONTNEED);
}

/* libjpeg frees and allocates its buffers for every piece, and glibc would hand them back to the kernel. */
void system_keep_freed_memory(void) {
#ifdef M_TRIM_THRESHOLD
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
#endif
}
