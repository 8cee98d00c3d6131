/* What all filters with a window share: anchor, edge, stride and dilation, and the sizes that follow. */
#pragma once

#include "nodes/footprint.h"
#include "nodes/no_data.h"
#include "stage/build.h"

#define EDGE_CHOICES "reflect|mirror|clamp|wrap|zero|valid"
#define EDGE_PARAM                                                                                           \
    {                                                                                                        \
        "edge", PARAM_LEVEL, .fallback = "reflect", .choices = EDGE_CHOICES,                                 \
                             .help = "What lies outside the image; valid keeps only whole windows."          \
    }
#define ANCHOR_PARAM                                                                                         \
    {                                                                                                        \
        "anchor", PARAM_INTEGERS,                                                                            \
            .max = MAX_SIDE,                                                                                 \
            .help = "The cell that lies on the output pixel, from 0; by default the middle."                 \
    }
#define STRIDE_PARAM                                                                                         \
    {                                                                                                        \
        "stride", PARAM_INTEGERS, .fallback = "1", .min = 1, .max = MAX_SIDE,                                \
                                  .help = "Keeps results 0, s, 2s, ... and computes no others."              \
    }
/* Every filter that takes a kernel or window file lists this; the parser reads it. */
#define HEADER_PARAM                                                                                         \
    {                                                                                                        \
        "header", PARAM_SWITCH,                                                                              \
            .help = "Whether the file's first line is a libvips header, if that is unclear."                 \
    }

/* A `prepare` for filters with a kernel or window: the anchor must lie within it. */
bool window_prepare(Stage *stage, Arena *arena, Error *error);

/* From `kernel`'s size and whichever of edge=, anchor=, stride= and dilation= the stage has. `flipped` turns
 * the window half a circle about its anchor. Fails if no window fits. Updates `image`'s traits for the
 * result. */
Footprint footprint_of(Build *build, const Stage *stage, const Kernel *kernel, bool flipped, Image *image);

/* From a PARAM_LEVEL with choices among EDGE_CHOICES. */
Edge edge_of(const Arg *arg, double white);

/* Calls `mean`, whose weights sum to 1 and which reads `footprint`; with --nodata, so that it leaves NaN out.
 * May change the footprint first. */
Node *window_mean(Build *build, Node *node, Footprint *footprint, WeightedSum *mean, void *context);
