/* Running a command's tasks: which of them, and where the threads go. */
#pragma once

#include "cli/report.h"
#include "cli/tasks.h"

/* Reports each failure and goes on. Writes nothing if it returns STATUS_BAD_COMMAND. */
Status batch_run(const Tasks *tasks);
