/* Folders as a whole, which is what a store is. Each function leaves the cause of a failure in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* A file's time, in nanoseconds. */
typedef int64_t Moment;
#define LONG_AGO INT64_MIN

/* When its content was written, which is what make goes by; or when anything about it last changed, which
 * nobody can set. */
typedef enum { WHEN_MODIFIED, WHEN_CHANGED } FileClock;

static inline Moment moment_later(Moment a, Moment b) {
    return a > b ? a : b;
}

Moment moment_of(const struct stat *status, FileClock clock);
/* Of a file, or of the newest thing in a folder. */
bool newest_moment(const char *path, FileClock clock, Moment *newest);

bool path_is_folder(const char *path);
/* Gets each thing below a folder, with its `key`, the path from there. False ends the walk. */
typedef bool FolderVisitor(void *context, const char *path, const char *key, const struct stat *status);
/* A folder comes after what it holds. Symbolic links are not followed. */
bool folder_walk(const char *folder, FolderVisitor *visit, void *context);
bool folder_remove(const char *folder);
/* Creates the missing folders that `path` lies in, from byte `from` of it on. Alters it for the while. */
bool folder_make_above(char *path, size_t from);
