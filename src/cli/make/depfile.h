/* --depfile: Make rules for what each output of this shard is made from. */
#pragma once

#include "cli/batch/jobs.h"

/* Refuses names that Make has no way to spell. */
bool depfile_check(const Jobs *jobs, Error *error);
bool depfile_write(const Jobs *jobs, Error *error);
