#include "os/mapping.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "os/system.h"

enum { MOST_MAPPINGS = 1024 };

typedef struct {
    int holds;
    bool is_resident;
} Stretch;

/* The handler of SIGBUS looks at all mappings, so they are never freed, and it reads only atomic members. */
struct Mapping {
    atomic_bool is_taken, is_lost;
    _Atomic(unsigned char *) bytes; /* on a stretch's boundary, which lets the kernel map large pages */
    atomic_size_t size;
    void *reserved;
    int fd;
    pthread_mutex_t lock; /* over the rest */
    Stretch *stretches;
    size_t idle[IDLE_STRETCHES]; /* the numbers of those that were let go, and may be held again */
    size_t idle_count;
};

static Mapping mappings[MOST_MAPPINGS];
static struct sigaction earlier_action;

static bool map_zeros(void *at, size_t size) {
    return mmap(at, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* The read that faulted is tried again on return, and finds a zero. Any other fault goes to the earlier
 * action, which also takes a signal that was sent. */
static void survive_lost_page(int number, siginfo_t *info, void *context) {
    (void)context;
    for (Mapping *mapping = mappings; mapping < mappings + MOST_MAPPINGS; mapping++) {
        unsigned char *bytes = mapping->bytes;
        if (!bytes || (uintptr_t)info->si_addr - (uintptr_t)bytes >= mapping->size)
            continue;
        mapping->is_lost = true;
        if (map_zeros(bytes, mapping->size))
            return;
    }
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

/* A test harness puts its own handlers back between cases, so this is checked for each mapping. */
static bool catch_lost_pages(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct sigaction action = {.sa_sigaction = survive_lost_page, .sa_flags = SA_SIGINFO}, present;
    pthread_mutex_lock(&lock);
    bool is_caught =
        sigaction(SIGBUS, NULL, &present) == 0 &&
        (present.sa_sigaction == survive_lost_page || sigaction(SIGBUS, &action, &earlier_action) == 0);
    pthread_mutex_unlock(&lock);
    return is_caught;
}

static Mapping *take_mapping(void) {
    for (Mapping *mapping = mappings; mapping < mappings + MOST_MAPPINGS; mapping++)
        if (!atomic_exchange(&mapping->is_taken, true))
            return mapping;
    return NULL;
}

/* With one stretch for finding a boundary, and one for the zeros. */
static size_t reserved_size(size_t size) {
    return size_round_up(size, MAPPED_STRETCH) + (size_t)2 * MAPPED_STRETCH;
}

static bool map_file(Mapping *mapping) {
    void *reserved = mmap(NULL, reserved_size(mapping->size), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return false;
    mapping->reserved = reserved;
    unsigned char *bytes = (unsigned char *)reserved + -(uintptr_t)reserved % MAPPED_STRETCH;
    mapping->bytes = bytes;
    return mmap(bytes, mapping->size, PROT_READ, MAP_SHARED | MAP_FIXED, mapping->fd, 0) != MAP_FAILED;
}

static void give_back(const Mapping *mapping, size_t first_stretch, size_t end) {
    system_forget_mapped_pages(mapping->bytes + first_stretch * MAPPED_STRETCH,
                               (end - first_stretch) * MAPPED_STRETCH);
}

#ifdef __linux__
static long faults_so_far(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_minflt + usage.ru_majflt : 0;
}

/* Nothing tells the size of the cache's pages. But where they are small, one fault maps no more than 64 KB.
 */
static bool has_large_page_at(const Mapping *mapping, size_t offset) {
    enum { PROBED = 64 << 10 };
    offset -= offset % (2 * (size_t)PROBED);
    volatile const unsigned char *bytes = mapping->bytes + offset;
    unsigned char is_cached = 0;
    if (offset + PROBED >= mapping->size || mincore(mapping->bytes + offset, 1, &is_cached) != 0 ||
        !(is_cached & 1))
        return false;
    (void)bytes[0];
    long before = faults_so_far();
    (void)bytes[PROBED];
    bool has_faulted = faults_so_far() > before;
    give_back(mapping, offset / MAPPED_STRETCH, offset / MAPPED_STRETCH + 1);
    return !has_faulted;
}

/* Mapping pages of 4 KB takes half as long again as copying them, and a file that is not cached is left to
 * reads too. Even a file in large pages has a stretch of small ones here and there, so three places are
 * tried. */
static bool is_cached_in_large_pages(const Mapping *mapping) {
    for (size_t quarter = 1; quarter <= 3; quarter++)
        if (has_large_page_at(mapping, mapping->size / 4 * quarter))
            return true;
    return false;
}
#else
#define is_cached_in_large_pages(mapping) false
#endif

Mapping *mapping_open(int fd, uint64_t size, bool is_needed) {
    if (!is_needed && !system_has_addresses_to_spare())
        return NULL;
    Mapping *mapping = catch_lost_pages() ? take_mapping() : NULL;
    if (!mapping)
        return NULL;
    mapping->is_lost = false;
    mapping->size = size;
    mapping->reserved = NULL;
    mapping->fd = fd;
    mapping->stretches = calloc(reserved_size(size) / MAPPED_STRETCH, sizeof *mapping->stretches);
    mapping->idle_count = 0;
    pthread_mutex_init(&mapping->lock, NULL);
    if (mapping->stretches && map_file(mapping) && (is_needed || is_cached_in_large_pages(mapping)))
        return mapping;
    mapping_close(mapping);
    return NULL;
}

void mapping_close(Mapping *mapping) {
    if (!mapping)
        return;
    mapping->bytes = NULL;
    if (mapping->reserved)
        munmap(mapping->reserved, reserved_size(mapping->size));
    pthread_mutex_destroy(&mapping->lock);
    free(mapping->stretches);
    mapping->is_taken = false;
}

/* Neighbours go in one call, since each call interrupts all the other threads. */
static void give_back_idle(Mapping *mapping) {
    Stretch *stretches = mapping->stretches;
    for (size_t i = 0; i < mapping->idle_count; i++) {
        size_t start = mapping->idle[i], end = start;
        for (; stretches[end].is_resident && stretches[end].holds == 0; end++)
            stretches[end].is_resident = false;
        if (end > start)
            give_back(mapping, start, end);
    }
    mapping->idle_count = 0;
}

/* A stretch that nothing holds may well be held again at once, so the latest one always stays. */
static void note_idle(Mapping *mapping, size_t number) {
    for (size_t i = 0; i < mapping->idle_count; i++)
        if (mapping->idle[i] == number)
            return;
    if (mapping->idle_count == IDLE_STRETCHES)
        give_back_idle(mapping);
    mapping->idle[mapping->idle_count++] = number;
}

Blob mapping_hold(Mapping *mapping, uint64_t offset, size_t size) {
    if (size == 0 || offset > mapping->size || size > mapping->size - offset)
        return (Blob){0};
    pthread_mutex_lock(&mapping->lock);
    for (size_t number = offset / MAPPED_STRETCH; number * MAPPED_STRETCH < offset + size; number++) {
        mapping->stretches[number].holds++;
        mapping->stretches[number].is_resident = true;
    }
    pthread_mutex_unlock(&mapping->lock);
    return (Blob){mapping->bytes + offset, size};
}

void mapping_release(Mapping *mapping, Blob held) {
    size_t offset = (size_t)(held.data - mapping->bytes);
    pthread_mutex_lock(&mapping->lock);
    for (size_t number = offset / MAPPED_STRETCH; number * MAPPED_STRETCH < offset + held.size; number++) {
        if (mapping->stretches[number].holds == 1)
            note_idle(mapping, number);
        mapping->stretches[number].holds--;
    }
    pthread_mutex_unlock(&mapping->lock);
}

/* The rest of the page in which a file now ends reads as zeros without a fault, so the size is checked too.
 */
bool mapping_check(const Mapping *mapping, const char *name, Error *error) {
    struct stat status;
    if (!mapping->is_lost && fstat(mapping->fd, &status) == 0 && (uint64_t)status.st_size >= mapping->size)
        return true;
    return fail(error, "%s: the file was cut short while it was being read, or its disk failed", name);
}
