/* --depfile: Make rules for what each output of this shard is made from. */
#pragma once

#include "cli/tasks.h"

/* Refuses names that Make has no way to spell. */
bool depfile_check(const Tasks *tasks, Error *error);
bool depfile_write(const Tasks *tasks, Error *error);
