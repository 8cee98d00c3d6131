/* The weighted sums that have a version for bytes. Each `_of` function looks at the last node of a sum, and
 * returns NULL unless it is of that kind and the version is accurate enough for it. */
#pragma once

#include "engine/graph.h"
#include "engine/range.h"

/* The most that a result may be off before it is rounded, in levels. */
static const double byte_tolerance = 1.0 / 16;

typedef struct ByteSum ByteSum;
struct ByteSum {
    Node *input;        /* the 8-bit node that the sum reads */
    bool needs_packing; /* it takes no planes */
    bool overshoots;    /* its results may have to be clipped */
    /* `bytes` has the samples of `input`, perhaps packed. The result has its type. */
    Node *(*build)(Graph *graph, const ByteSum *sum, Node *bytes);
};

const ByteSum *byte_blur_of(Graph *graph, const Node *last);
const ByteSum *byte_kernel_of(Graph *graph, const Node *last);
const ByteSum *byte_resize_of(Graph *graph, const Node *last);
const ByteSum *byte_warp_of(Graph *graph, const Node *last);

/* These end in a division by alpha. */
const ByteSum *rgba_blur_of(Graph *graph, const Node *quotient);
const ByteSum *rgba_resize_of(Graph *graph, const Node *quotient);
const ByteSum *rgba_warp_of(Graph *graph, const Node *quotient);
/* The RGBA bytes that `product` weights by alpha, if `quotient` does no more than undo that. Or NULL. */
Node *rgba_weighted_by(const Node *quotient, const Node *product);

/* That size, with the samples of `bytes`. */
static inline Shape shape_in_bytes(Shape shape, const Node *bytes) {
    shape.type = bytes->shape.type;
    shape.channels = bytes->shape.channels;
    return shape;
}
