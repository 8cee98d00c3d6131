/* A file's bytes, read where they lie in the system's cache. Any thread may use a mapping.
 *
 * Mapped pages count as the process's memory, so bytes are held while they are in use, and the rest are given
 * back. If the file shrinks or its disk fails, all bytes turn to zeros, and mapping_check() tells. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/blob.h"
#include "base/error.h"

typedef struct Mapping Mapping;

/* Memory is kept and given back in stretches of this many bytes. As many past the file's end read as zeros.
 */
enum { MAPPED_STRETCH = 2 << 20 };
enum { IDLE_STRETCHES = 3 }; /* the most that are kept while nothing holds them */

/* NULL if the file cannot be mapped, or if reading it is better and `is_needed` is false. `fd` must stay
 * open. */
Mapping *mapping_open(int fd, uint64_t size, bool is_needed);
void mapping_close(Mapping *mapping); /* accepts NULL */

/* Empty unless the bytes lie within the file. */
Blob mapping_hold(Mapping *mapping, uint64_t offset, size_t size);
void mapping_release(Mapping *mapping, Blob held);
/* Fails unless all that was read so far came from the file, which has that name. */
bool mapping_check(const Mapping *mapping, const char *name, Error *error);
