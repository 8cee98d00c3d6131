/* --pyramid: each further level is made from the files of the last, so it needs no more memory than any other
 * run between stores. */
#pragma once

#include "run/boxes.h"

/* After level 0, which `info` describes. `job` gives the writer, its layout and the way to run a plan; its
 * graph is not used. */
bool pyramid_add_levels(BoxJob job, const ImageInfo *info, const BuildOptions *options, const char *file,
                        Error *error);
