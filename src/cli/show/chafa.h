/* Chafa, which turns pixels into a terminal's graphics or into coloured blocks. */
#pragma once

#include <stdint.h>

#include "cli/show/terminal.h"

/* Fails if it is not installed, or this build is without it. */
bool chafa_load(Error *error);
/* Prints opaque RGBA pixels, whose sides are whole cells. */
void chafa_draw(Terminal terminal, const uint8_t *pixels, int width, int height);
