#include "os/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/signal_lock.h"

enum { DESCRIPTOR_PATH_SIZE = 32 };

/* Guards all that follows, from the signal handler too. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static Temporary *named_files;
static bool dying;
static unsigned serial;

void temporary_remove_all(void) {
    sigset_t mask;
    signal_lock(&busy, &mask);
    dying = true;
    for (const Temporary *file = named_files; file; file = file->next)
        unlink(file->name);
    signal_unlock(&busy, &mask);
}

static const char *descriptor_path(int fd, char path[DESCRIPTOR_PATH_SIZE]) {
    snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

static bool link_descriptor(int fd, const char *name) {
    char path[DESCRIPTOR_PATH_SIZE];
    return linkat(AT_FDCWD, descriptor_path(fd, path), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool try_next_name(Temporary *file, mode_t mode) {
    int length =
        snprintf(file->name, PATH_MAX, "%s/.imfilt-%ld-%u", file->directory, (long)getpid(), serial++);
    if (dying || length >= PATH_MAX) {
        errno = dying ? EINTR : ENAMETOOLONG;
        return false;
    }
    if (file->fd >= 0)
        return link_descriptor(file->fd, file->name);
    file->fd = open(file->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return file->fd >= 0;
}

/* Links the open file under a hidden name, or creates one. */
static bool take_name(Temporary *file, mode_t mode) {
    sigset_t mask;
    signal_lock(&busy, &mask);
    bool named;
    do
        named = try_next_name(file, mode);
    while (!named && errno == EEXIST);
    if (named) {
        file->next = named_files;
        named_files = file;
    } else {
        file->name[0] = '\0';
    }
    signal_unlock(&busy, &mask);
    return named;
}

static void forget_name(Temporary *file) {
    sigset_t mask;
    signal_lock(&busy, &mask);
    Temporary **link = &named_files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    file->name[0] = '\0';
    signal_unlock(&busy, &mask);
}

bool temporary_open(Temporary *file, const char *directory, mode_t mode) {
    file->fd = -1;
    file->name[0] = '\0';
    snprintf(file->directory, sizeof file->directory, "%s", directory);
#ifdef O_TMPFILE
    char path[DESCRIPTOR_PATH_SIZE];
    file->fd = open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (file->fd >= 0 && access(descriptor_path(file->fd, path), F_OK) == 0)
        return true;
    temporary_close(file);
#endif
    return take_name(file, mode);
}

bool temporary_publish(Temporary *file, const char *path) {
    if (!file->name[0]) {
        if (link_descriptor(file->fd, path))
            return true;
        /* A link cannot replace a file; only a rename can. */
        if (errno != EEXIST || !take_name(file, 0))
            return false;
    }
    /* NFS reports a full disk or quota on closing. */
    int closed = close(file->fd);
    file->fd = -1;
    if (closed != 0 || rename(file->name, path) != 0)
        return false;
    forget_name(file);
    return true;
}

void temporary_close(Temporary *file) {
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
    if (file->name[0]) {
        unlink(file->name);
        forget_name(file);
    }
}
