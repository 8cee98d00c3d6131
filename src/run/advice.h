/* The warning that an output lost much of its range. */
#pragma once

#include "cli/batch/jobs.h"

/* Warns if over a tenth was clipped. `save` is the stage that wrote `name`, or NULL for the main output. */
void warn_of_clipping(const Jobs *jobs, const Stage *save, const char *name, uint64_t clipped,
                      uint64_t samples);
