/* A folder of many files that appears whole or not at all. It is built as PATH.partial, which outlives a
 * failure, and is renamed at the end.
 *
 * One file in it names the command that is at work, and is locked. Shards share the lock while they write.
 * Emptying the folder, naming the command and renaming all take it alone. A lock ends with its process, so
 * nothing has to be cleaned up after a crash. Each shard tries for the lock once more when it is done; only
 * the last can get it, and that one looks whether all files are there. */
#pragma once

#include "base/blob.h"
#include "base/error.h"
#include "os/attributes.h"
#include "os/folder.h"

#define PARTIAL_SUFFIX ".partial"

typedef enum {
    PARTIAL_ANEW,
    PARTIAL_RESUMED, /* if the same command began it */
    PARTIAL_SHARED,  /* with others that run the same command */
} PartialUse;

/* Start from {0}. */
typedef struct {
    const char *name; /* the final one, for messages */
    char *path, *folder, *notes,
        *command; /* PATH, PATH.partial, the folder of our own files in it, and the one that is locked */
    int lock;     /* of `command`, or -1 */
    Stamp stamp;
    /* Whether a key may be in the folder. One that holds anything else is never emptied. */
    bool (*is_ours)(const char *key);
} Partial;

/* Touches no file. Needs partial_close() whatever the result. */
bool partial_init(Partial *partial, const char *path, Stamp stamp, bool (*is_ours)(const char *key),
                  Error *error);
void partial_close(Partial *partial);
bool partial_key_is_note(const char *key); /* one of this file's own */

bool partial_join(Partial *partial, PartialUse use, Error *error);
/* From any thread. A file appears whole or not at all, in place of any other. */
bool partial_put(const Partial *partial, const char *key, Blob content, Error *error);
/* LONG_AGO if it is missing or empty. */
Moment partial_written_at(const Partial *partial, const char *key);
/* For a shard that is done, or never joined: says whether there is a folder that it now has to itself. */
bool partial_take_alone(Partial *partial, bool *is_alone, Error *error);
/* Gives the folder its final name. Whatever had that is removed. */
bool partial_publish(Partial *partial, Error *error);
