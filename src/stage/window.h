/* What all filters with a window share: anchor, edge, stride and dilation, and the sizes that follow. */
#pragma once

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

/* Output i reads cell k at input i * stride + offset + k * dilation. */
typedef struct {
    int size[AXIS_COUNT], anchor[AXIS_COUNT], stride[AXIS_COUNT], dilation[AXIS_COUNT];
    int offset[AXIS_COUNT];
    int length[AXIS_COUNT]; /* of the output */
    Edge edge;
    bool ignores_edge; /* edge=ignore: the filter chooses edge.value */
} Footprint;

/* A `prepare` for filters with a kernel or window: the anchor must lie within it. */
bool window_prepare(Stage *stage, Arena *arena, Error *error);

/* From `kernel`'s size and whichever of edge=, anchor=, stride= and dilation= the stage has. `flipped` turns
 * the window half a circle about its anchor. Fails if no window fits. Updates `image`'s traits for the
 * result. */
Footprint footprint_of(Build *build, const Stage *stage, const Kernel *kernel, bool flipped, Image *image);

/* A full box, for footprint_of(). */
Kernel kernel_box(int width, int height, int depth);
size_t kernel_cell_count(const Kernel *kernel);
double kernel_sum(const Kernel *kernel);

/* The node's own type if the loops that select values run on it and it holds the edge's value; else float. */
SampleType loop_type(const Node *node, Edge edge);
Input footprint_input(const Footprint *footprint, Node *node, SampleType type);
Shape footprint_shape(const Footprint *footprint, const Node *node, SampleType type);
/* The same footprint along `axis` alone, for `node` as its input. */
Footprint footprint_along(const Footprint *footprint, Axis axis, const Node *node);
/* `node` at each window's anchor. */
Node *footprint_anchors(Graph *graph, const Footprint *footprint, Node *node);
/* The same footprint, doing nothing along `axis`. */
Footprint footprint_without(const Footprint *footprint, Axis axis, const Node *node);
/* `node` with all the edge that the footprint reads, which is changed to read that instead. */
Node *footprint_pad(Graph *graph, Footprint *footprint, Node *node);

/* From a PARAM_LEVEL whose choices begin reflect|mirror|clamp|wrap|zero. */
Edge edge_of(const Arg *arg, double white);

/* The order of a separable filter's passes. Those across slices and rows read stored samples in place, while
 * they are still narrow integers, and leave the later passes no rows to redo. */
static const Axis pass_order[] = {AXIS_Z, AXIS_Y, AXIS_X};

/* Calls `mean`, whose weights sum to 1 and which reads `footprint`; with --nodata, so that it leaves NaN out.
 * May change the footprint first. */
Node *window_mean(Build *build, Node *node, Footprint *footprint, WeightedSum *mean, void *context);
