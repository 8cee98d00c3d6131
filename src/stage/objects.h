/* What the filters on objects share. */
#pragma once

#include "nodes/regions/regions.h"
#include "stage/build.h"

#define CONNECT_PARAM(usual)                                                                                 \
    {                                                                                                        \
        "connect", PARAM_CHOICE,                                                                             \
            .fallback = (usual), .choices = "4|8|6|26",                                                      \
            .help = "The neighbours of a pixel: 4 or 8 in a page, or 6 or 26 in a volume."                   \
    }

/* From the stage's CONNECT_PARAM; a 3-D one marks `image` as a volume. */
Connectivity connectivity_of(Build *build, const Stage *stage, Image *image);
void need_one_channel(Build *build, Image image);
/* `image` with `labels` for its samples. */
Image image_of_labels(Image image, Node *labels);
