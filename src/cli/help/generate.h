/* --generate, on standard output. */
#pragma once

#include "cli/options.h"

/* Copies a template from standard input, with lines of @OPTIONS@ and @FILTERS@, and any @VERSION@, filled in.
 */
bool generate_man(Error *error);
void generate_completions(Generated shell);
