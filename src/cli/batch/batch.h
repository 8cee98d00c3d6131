/* Running a command's jobs: which of them, and where the threads go. */
#pragma once

#include "cli/batch/jobs.h"
#include "cli/report.h"

/* Reports each failure and goes on. Writes nothing if it returns STATUS_BAD_COMMAND. */
Status batch_run(const Jobs *jobs);
