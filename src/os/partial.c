#include "os/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "os/descriptor.h"
#include "os/identity.h"
#include "os/system.h"
#include "os/temporary.h"

#define NOTES ".imfilt"

enum { LINE_SIZE = 64 };

/* What the command's file says. */
typedef enum { NAMES_NONE, NAMES_OURS, NAMES_ANOTHER } Naming;
typedef enum { LOCK_HELD, LOCK_BUSY, LOCK_FAILED } Locking;

bool partial_init(Partial *partial, const char *path, Stamp stamp, bool (*is_ours)(const char *key),
                  Error *error) {
    *partial = (Partial){path, file_resolved(path), .lock = -1, .stamp = stamp, .is_ours = is_ours};
    if (!partial->path)
        return fail_memory(error);
    partial->folder = text_printed("%s" PARTIAL_SUFFIX, partial->path);
    partial->notes = text_printed("%s" PARTIAL_SUFFIX "/" NOTES, partial->path);
    partial->command = text_printed("%s" PARTIAL_SUFFIX "/" NOTES "/command", partial->path);
    return (partial->folder && partial->notes && partial->command) || fail_memory(error);
}

static void unlock(Partial *partial) {
    if (partial->lock >= 0)
        close(partial->lock);
    partial->lock = -1;
}

void partial_close(Partial *partial) {
    if (!partial->path)
        return;
    unlock(partial);
    free(partial->path);
    free(partial->folder);
    free(partial->notes);
    free(partial->command);
}

bool partial_key_is_note(const char *key) {
    return strcmp(key, NOTES) == 0 || strncmp(key, NOTES "/", strlen(NOTES "/")) == 0;
}

static bool fail_folder(const Partial *partial, Error *error) {
    if (errno == ENOMEM)
        return fail_memory(error);
    return fail(error, "%s" PARTIAL_SUFFIX ": %s", partial->name, strerror(errno));
}

/* The folder may have been renamed while this waited for the lock. That counts as busy. */
static Locking lock_command(Partial *partial, int how, int flags) {
    struct stat held, named;
    unlock(partial);
    partial->lock = open(partial->command, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    if (partial->lock < 0)
        return errno == ENOENT ? LOCK_BUSY : LOCK_FAILED;
    if (flock(partial->lock, how) != 0)
        return errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_FAILED;
    bool is_still_there = fstat(partial->lock, &held) == 0 && stat(partial->command, &named) == 0 &&
                          held.st_ino == named.st_ino;
    return is_still_there ? LOCK_HELD : LOCK_BUSY;
}

static size_t our_line(const Partial *partial, char line[LINE_SIZE]) {
    return (size_t)snprintf(line, LINE_SIZE, "imfilt " PACKAGE_VERSION " %s\n", partial->stamp.text);
}

static Naming read_naming(const Partial *partial) {
    char ours[LINE_SIZE], theirs[LINE_SIZE];
    size_t length = our_line(partial, ours), got = 0;
    if (descriptor_read(partial->lock, 0, theirs, LINE_SIZE, LINE_SIZE, &got) && got == 0)
        return NAMES_NONE;
    return got == length && memcmp(ours, theirs, length) == 0 ? NAMES_OURS : NAMES_ANOTHER;
}

typedef struct {
    const Partial *partial;
    Error *error;
} Inspection;

/* Each file is looked at before any goes. */
static bool inspect(void *context, const char *path, const char *key, const struct stat *status) {
    (void)path, (void)status;
    const Inspection *inspection = context;
    return partial_key_is_note(key) || inspection->partial->is_ours(key) ||
           fail(inspection->error,
                "%s" PARTIAL_SUFFIX ": it holds %s, which is no part of a store; move the folder away",
                inspection->partial->name, key);
}

static bool remove_unless_locked(void *context, const char *path, const char *key,
                                 const struct stat *status) {
    (void)key, (void)status;
    const Partial *partial = context;
    return strcmp(path, partial->notes) == 0 || strcmp(path, partial->command) == 0 || remove(path) == 0;
}

/* The command is named last, so that a crash leaves no old file under the new name. */
static bool start_anew(Partial *partial, Error *error) {
    char line[LINE_SIZE];
    struct stat old;
    if (!folder_walk(partial->folder, inspect, &(Inspection){partial, error})) {
        fail_folder(partial, error);
        if (read_naming(partial) == NAMES_NONE)
            folder_remove(partial->notes);
        return false;
    }
    /* A private store's successor is private from the start. */
    if (stat(partial->path, &old) == 0)
        chmod(partial->folder, (old.st_mode & 07777) | S_IRWXU);
    return (ftruncate(partial->lock, 0) == 0 && folder_walk(partial->folder, remove_unless_locked, partial) &&
            descriptor_write(partial->lock, 0, line, our_line(partial, line))) ||
           fail_folder(partial, error);
}

/* A link there would have another folder emptied. */
static Locking make_and_lock(Partial *partial, int how) {
    struct stat status;
    if (lstat(partial->folder, &status) == 0 && !S_ISDIR(status.st_mode)) {
        errno = ENOTDIR;
        return LOCK_FAILED;
    }
    if (!folder_make_above(partial->command, 0))
        return errno == ENOENT ? LOCK_BUSY : LOCK_FAILED;
    return lock_command(partial, how, O_CREAT);
}

static bool join_alone(Partial *partial, PartialUse use, Error *error) {
    Locking locking = make_and_lock(partial, LOCK_EX | LOCK_NB);
    if (locking == LOCK_BUSY)
        return fail(error, "%s" PARTIAL_SUFFIX ": another run is writing it", partial->name);
    /* Some file systems have no locks, and one run alone can do without. */
    if (locking == LOCK_FAILED &&
        (partial->lock < 0 || (errno != ENOSYS && errno != ENOLCK && errno != ENOTSUP)))
        return fail_folder(partial, error);
    return (use == PARTIAL_RESUMED && read_naming(partial) == NAMES_OURS) || start_anew(partial, error);
}

static bool fail_another_command(const Partial *partial, Error *error) {
    return fail(
        error,
        "%s" PARTIAL_SUFFIX
        ": another command began it; give all shards the same one, or remove the folder to start anew",
        partial->name);
}

static bool fail_to_share(const Partial *partial, Error *error) {
    if (partial->lock < 0)
        return fail_folder(partial, error);
    return fail(error, "%s" PARTIAL_SUFFIX ": shards need a file system with locks: %s", partial->name,
                strerror(errno));
}

/* The first shard names the command. Shards that start together are in each other's way for that, so each
 * waits for a time of its own before it tries again. Waiting for the lock itself could take until another's
 * share is done. */
static bool join_shards(Partial *partial, Error *error) {
    enum { MOST_TRIES = 10000, LONGEST_PAUSE = 20000 /* microseconds */ };
    for (unsigned tries = 1; tries <= MOST_TRIES; tries++) {
        Locking locking = make_and_lock(partial, LOCK_SH);
        if (locking == LOCK_HELD && read_naming(partial) != NAMES_NONE)
            return read_naming(partial) == NAMES_OURS || fail_another_command(partial, error);
        if (locking == LOCK_HELD)
            locking = lock_command(partial, LOCK_EX | LOCK_NB, 0);
        if (locking == LOCK_FAILED)
            return fail_to_share(partial, error);
        if (locking == LOCK_HELD && read_naming(partial) == NAMES_NONE && !start_anew(partial, error))
            return false;
        unlock(partial);
        if (locking == LOCK_BUSY)
            usleep((unsigned)getpid() * tries * 7919 % LONGEST_PAUSE);
    }
    return fail(error, "%s" PARTIAL_SUFFIX ": another run keeps it locked", partial->name);
}

bool partial_join(Partial *partial, PartialUse use, Error *error) {
    return use == PARTIAL_SHARED ? join_shards(partial, error) : join_alone(partial, use, error);
}

static bool path_of(const Partial *partial, const char *key, char path[PATH_MAX]) {
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", partial->folder, key) < PATH_MAX;
}

/* Where unfinished files need names, those lie among our notes, and so never reach the store. */
bool partial_put(const Partial *partial, const char *key, Blob content, Error *error) {
    char path[PATH_MAX];
    Temporary file;
    if (!path_of(partial, key, path) || !folder_make_above(path, strlen(partial->folder)) ||
        !temporary_open(&file, partial->notes, 0666))
        return fail_folder(partial, error);
    bool is_put =
        (descriptor_write(file.fd, 0, content.data, content.size) && temporary_publish(&file, path)) ||
        fail_folder(partial, error);
    temporary_close(&file);
    return is_put;
}

Moment partial_written_at(const Partial *partial, const char *key) {
    char path[PATH_MAX];
    struct stat status;
    if (!path_of(partial, key, path) || stat(path, &status) != 0 || status.st_size == 0)
        return LONG_AGO;
    return moment_of(&status, WHEN_MODIFIED);
}

bool partial_take_alone(Partial *partial, bool *is_alone, Error *error) {
    Locking locking = lock_command(partial, LOCK_EX | LOCK_NB, 0);
    if (locking == LOCK_FAILED)
        return fail_to_share(partial, error);
    Naming naming = partial->lock >= 0 ? read_naming(partial) : NAMES_NONE;
    *is_alone = locking == LOCK_HELD && naming == NAMES_OURS;
    return naming != NAMES_ANOTHER || fail_another_command(partial, error);
}

/* Without a swap in one step, the name is missing for a moment, in which no signal is taken. */
static bool replace_by_two_steps(const Partial *partial, const char *aside) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool is_replaced = rename(partial->path, aside) == 0;
    if (is_replaced && rename(partial->folder, partial->path) != 0) {
        int cause = errno;
        rename(aside, partial->path);
        errno = cause;
        is_replaced = false;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_replaced;
}

/* Removing the old folder takes long, and meanwhile it must not pass for a partial one. So it goes among the
 * notes. */
static bool replace_old(const Partial *partial) {
    char aside[PATH_MAX], grave[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(aside, PATH_MAX, "%s.replaced-%ld", partial->path, (long)getpid()) >= PATH_MAX ||
        snprintf(grave, PATH_MAX, "%s/" NOTES "/old", partial->path) >= PATH_MAX)
        return false;
    /* Otherwise a power cut could leave neither the old content nor the new. */
    if (!system_sync_all(partial->lock))
        return false;
    bool is_swapped = system_exchange(partial->folder, partial->path);
    if (!is_swapped && !replace_by_two_steps(partial, aside))
        return false;
    rename(is_swapped ? partial->folder : aside, grave);
    return true;
}

bool partial_publish(Partial *partial, Error *error) {
    struct stat old;
    bool replaces = stat(partial->path, &old) == 0;
    if (replaces && access(partial->path, W_OK) != 0)
        return fail_errno(error, partial->name);
    int folder = open(partial->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_folder(partial, error);
    if (replaces)
        attributes_copy(partial->path, folder);
    stamp_write(folder, &partial->stamp);
    close(folder);
    if (!(replaces ? replace_old(partial) : rename(partial->folder, partial->path) == 0))
        return fail_errno(error, partial->name);
    /* NFS cannot remove a file that is open. */
    unlock(partial);
    char notes[PATH_MAX];
    snprintf(notes, PATH_MAX, "%s/" NOTES, partial->path);
    folder_remove(notes);
    return true;
}
