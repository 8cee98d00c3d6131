/* A file that appears whole or not at all. Every failure names the file. One call at a time for each
 * output; any number of outputs at once. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct Output Output;

/* "-" is standard output. With `random_access`, a destination that cannot seek is spooled in $TMPDIR.
 * NULL on failure. */
Output *output_open(const char *path, bool random_access, Error *error);
const char *output_name(const Output *output); /* for messages */
uint64_t output_size(const Output *output);    /* so far */

/* Small appends are gathered; large ones go to the file without a copy. */
bool output_append(Output *output, const void *data, size_t size, Error *error);
/* These two need `random_access`. Writing past the end extends the file; `*got` is short at the end. */
bool output_write_at(Output *output, uint64_t offset, const void *data, size_t size, Error *error);
bool output_read_at(Output *output, uint64_t offset, void *to, size_t size, size_t *got, Error *error);

/* Creates missing directories and gives the file its name. */
bool output_commit(Output *output, Error *error);
void output_close(Output *output); /* discards what was not committed; accepts NULL */
