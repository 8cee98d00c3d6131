/* What the filters that interpolate between pixels share. */
#pragma once

#include "nodes/geometry/warp.h"
#include "stage/build.h"
#include "stage/canvas.h"

#define OUTSIDE_PARAM(usual)                                                                                 \
    {                                                                                                        \
        "edge", PARAM_FILL,                                                                                  \
            .fallback = (usual), .choices = FILL_CHOICES,                                                    \
            .help = "What lies outside the image; in an image with a no-data value, by default that."        \
    }

/* For a Filter's conduct_on. */
Conduct warp_conduct(Build *build, const Stage *stage, Image image);
/* Sets the taps and the edge of `warp` from the stage's method, if it has one, and its OUTSIDE_PARAM. */
Image warped(Build *build, const Stage *stage, Image image, Warp warp);
