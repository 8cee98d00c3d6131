/* The program's account of itself, all drawn from the option table and the filters' descriptors. */
#pragma once

#include "cli/options.h"

/* Answers --help, --list, --version or --generate on standard output. */
bool help_print(const Options *options, Error *error);
