/* --frames: each image on standard input is a job of its own. */
#pragma once

#include "cli/batch/jobs.h"
#include "cli/report.h"

Status stream_run(const Jobs *jobs);
