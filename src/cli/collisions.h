/* Making sure, before anything is written, that no output replaces another or a file that is read. */
#pragma once

#include "cli/tasks.h"

/* Judges all tasks, whatever the shard. */
bool refuse_collisions(const Tasks *tasks, Error *error);
