/* Images that are computed while the graph is still being built, and kept whole in its memory. */
#pragma once

#include "engine/graph.h"

typedef struct {
    Shape shape;
    char *samples; /* page by page, then plane by plane, with a row's slack at the end */
} Kept;

/* Zeros. */
Kept kept_new(Graph *graph, Shape shape);

static inline void *kept_row(Kept kept, int page, int channel, int y) {
    size_t row = ((size_t)page * kept.shape.channels + channel) * kept.shape.height + y;
    return kept.samples + row * kept.shape.width * sample_size(kept.shape.type);
}

/* Runs what `node` needs, after which it gives its samples from memory. A file can be read only once, so
 * unless nothing else will read them, `keeps_sources` must do the same for the sources. */
Kept kept_evaluate(Graph *graph, Node *node, bool keeps_sources, int threads);
Node *kept_node(Graph *graph, Kept kept);

/* A kept page, and where it goes. */
typedef struct {
    Kept from;
    int page;
    int x, y;
} Cutting;

/* One page of cuttings, which have the shape's type and channels, on a ground of a level for each channel. */
Node *kept_collage(Graph *graph, Shape shape, const Cutting *cuttings, int count, const float *ground);
