#include "os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/system.h"

Moment moment_of(const struct stat *status, FileClock clock) {
    const int64_t most_seconds = INT64_MAX / 1000000000 - 1;
    struct timespec time = clock == WHEN_MODIFIED ? system_modified_at(status) : system_changed_at(status);
    if (time.tv_sec > most_seconds || time.tv_sec < -most_seconds)
        time.tv_sec = time.tv_sec > 0 ? most_seconds : -most_seconds;
    return (Moment)time.tv_sec * 1000000000 + time.tv_nsec;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

typedef struct {
    char path[PATH_MAX];
    size_t key_at;
    FolderVisitor *visit;
    void *context;
} Walk;

static bool walk_below(Walk *walk);

static bool walk_entry(Walk *walk, const char *name) {
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return true;
    size_t length = strlen(walk->path);
    if ((size_t)snprintf(walk->path + length, PATH_MAX - length, "/%s", name) >= PATH_MAX - length) {
        errno = ENAMETOOLONG;
        return false;
    }
    struct stat status;
    bool goes_on = lstat(walk->path, &status) == 0 && (!S_ISDIR(status.st_mode) || walk_below(walk)) &&
                   walk->visit(walk->context, walk->path, walk->path + walk->key_at, &status);
    walk->path[length] = '\0';
    return goes_on;
}

static bool walk_below(Walk *walk) {
    DIR *listing = opendir(walk->path);
    if (!listing)
        return false;
    bool goes_on = true;
    while (goes_on) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            goes_on = errno == 0;
            break;
        }
        goes_on = walk_entry(walk, entry->d_name);
    }
    int cause = errno;
    closedir(listing);
    errno = cause;
    return goes_on;
}

bool folder_walk(const char *folder, FolderVisitor *visit, void *context) {
    Walk walk = {.key_at = strlen(folder) + 1, .visit = visit, .context = context};
    errno = ENAMETOOLONG;
    return snprintf(walk.path, PATH_MAX, "%s", folder) < PATH_MAX && walk_below(&walk);
}

typedef struct {
    FileClock clock;
    Moment newest;
} Search;

static bool note_time(void *context, const char *path, const char *key, const struct stat *status) {
    (void)key;
    Search *search = context;
    struct stat target;
    search->newest = moment_later(search->newest, moment_of(status, search->clock));
    if (S_ISLNK(status->st_mode) && stat(path, &target) == 0)
        search->newest = moment_later(search->newest, moment_of(&target, search->clock));
    return true;
}

bool newest_moment(const char *path, FileClock clock, Moment *newest) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    Search search = {clock, moment_of(&status, clock)};
    bool is_known = S_ISDIR(status.st_mode) ? folder_walk(path, note_time, &search) : S_ISREG(status.st_mode);
    *newest = search.newest;
    return is_known;
}

static bool remove_entry(void *context, const char *path, const char *key, const struct stat *status) {
    (void)context, (void)key, (void)status;
    return remove(path) == 0;
}

bool folder_remove(const char *folder) {
    return folder_walk(folder, remove_entry, NULL) && rmdir(folder) == 0;
}

bool folder_make_above(char *path, size_t from) {
    for (char *slash = strchr(path + from + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool exists = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!exists)
            return false;
    }
    return true;
}
