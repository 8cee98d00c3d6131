/* Making sure, before anything is written, that no output replaces another or a file that is read. */
#pragma once

#include "cli/batch/jobs.h"

/* Judges all jobs, whatever the shard. */
bool refuse_collisions(const Jobs *jobs, Error *error);
