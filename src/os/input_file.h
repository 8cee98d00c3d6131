/* A file or standard input, read through a buffer. Every failure names the file. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { INPUT_BUFFER_SIZE = 128 << 10 };

typedef struct {
    const char *name; /* for messages */
    int fd;           /* -1 when closed */
    bool seekable;    /* `fd` is a regular file that holds the image from offset 0 */
    bool is_folder;
    uint64_t size;   /* when seekable */
    uint64_t offset; /* in the file, of `next` */
    unsigned char *buffer;
    const unsigned char *next; /* read from the file, and not yet consumed */
    size_t available;
    const unsigned char *unechoed; /* NULL without an echo */
    int echo;
} InputFile;

/* "-" is standard input. `path` must outlive the input. Close it after a failure too. */
bool input_open(InputFile *input, const char *path, Error *error);
void input_close(InputFile *input);

/* Makes `wanted` bytes available, at most INPUT_BUFFER_SIZE, unless the file ends first. */
bool input_fill(InputFile *input, size_t wanted, Error *error);
void input_consume(InputFile *input, size_t size);
void input_take_back(InputFile *input, size_t size); /* of what was consumed since the last fill */
/* `*got` is less than `size` only at the file's end. */
bool input_read(InputFile *input, void *to, size_t size, size_t *got, Error *error);

/* From now on, what is consumed is also written to `fd`, a spool; -1 ends that. */
bool input_echo(InputFile *input, int fd, Error *error);

/* Spools a pipe in $TMPDIR, so that `fd` and `size` describe a regular file. What was consumed reads as
 * zeros. */
bool input_make_seekable(InputFile *input, Error *error);
/* For a seekable input, from any thread. `*got` is less than `size` only at the file's end. */
bool input_read_at(const InputFile *input, uint64_t offset, void *to, size_t size, size_t *got, Error *error);
