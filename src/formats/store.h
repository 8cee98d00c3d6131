/* Writing a store: a folder with a file for each chunk. It takes chunks in any order, where another writer
 * takes pieces in turn. A chunk goes by its cell in the grid of chunks, whose sides along time and a
 * hyperstack's channels are 1. */
#pragma once

#include "base/box.h"
#include "formats/writer.h"
#include "os/folder.h"

/* For writer.c. */
bool store_open(Writer *writer, Error *error);
bool store_commit(Writer *writer, Error *error);

/* After writer_begin_section(): makes or joins the folder. */
bool store_start(Writer *writer, Error *error);
/* From any thread. `samples` is a whole chunk, slice by slice, and may be altered. `room` has the layout's
 * `encoded_bytes`. */
bool store_put(const Writer *writer, BoxIndex cell, int channel, void *samples, void *room, Error *error);
/* Of a cell's oldest chunk; LONG_AGO if one is missing. */
Moment store_written_at(const Writer *writer, BoxIndex cell);
/* For a shard that is done: says whether no other is at work. None can then start until the writer is closed.
 */
bool store_take_alone(Writer *writer, bool *is_alone, Error *error);
/* The next section will be a further level of a pyramid. Returns the path of the one that is done, for
 * free(); NULL when memory runs out. */
char *store_next_level(Writer *writer);
