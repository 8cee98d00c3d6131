/* --info: what files hold, from their headers. */
#pragma once

#include "cli/inputs.h"
#include "cli/report.h"

Status info_print(const Options *options, const Inputs *inputs);

/* "640x480, 3 channels, u8", and the pages if there are several, on standard output. */
void put_shape(Shape shape);
