/* Writing rules in which GNU make reads every name as that name. Failures stick in `error`. */
#pragma once

#include "os/output_file.h"

typedef struct {
    OutputFile *file;
    Error *error;
} Rules;

/* With NULL for `path`, names are only checked. */
bool rules_open(Rules *rules, const char *path, Error *error);
void rules_target(Rules *rules, const char *name);
void rules_prerequisite(Rules *rules, const char *name);
void rules_end_line(Rules *rules);
/* The file appears only if nothing failed. */
bool rules_close(Rules *rules);
