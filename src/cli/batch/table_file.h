/* A file of the rows that several jobs give, in the jobs' order whenever each ends. */
#pragma once

#include "base/table.h"

typedef struct TableFile TableFile;

/* Touches no file. `path` must outlive it. NULL on failure. */
TableFile *table_file_open(const char *path, bool json, int job_count, Error *error);
/* Once for each position, from any thread. `table` is NULL for a job that failed. */
void table_file_add(TableFile *file, int position, const char *input, const Table *table);
/* For the one job of a stream, any number of times. Standard output gets the rows at once. */
bool table_file_append(TableFile *file, const char *input, const Table *table, Error *error);
/* Commits and frees. If every job failed, an old file stays. With `looks_stale`, the file is dated so that it
 * is older than its sources. */
bool table_file_close(TableFile *file, bool looks_stale, Error *error);
