/* A file in the making. It has no name where the file system allows that; otherwise it has a hidden one,
 * which a signal handler can remove. Each function leaves the cause of a failure in errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct Temporary {
    int fd; /* -1 when closed */
    char directory[PATH_MAX];
    char name[PATH_MAX];    /* empty while it has none */
    struct Temporary *next; /* among those with a name */
} Temporary;

/* `file` must not move until it is closed. */
bool temporary_open(Temporary *file, const char *directory, mode_t mode);
/* Gives the file this name, on the same file system, replacing in one step whatever has it. */
bool temporary_publish(Temporary *file, const char *path);
void temporary_close(Temporary *file); /* removes it unless it was published */
/* For the handler of a fatal signal. No file gets a hidden name after it. */
void temporary_remove_all(void);
