/* Which inputs a range of outputs needs, and which real samples stand for those beyond the image. */
#pragma once

#include "base/sizes.h"
#include "engine/graph.h"

enum { OUTSIDE = -1 };

Region region_union(Region a, Region b);
Range reach_range(const Reach *reach, Range outputs);
bool reach_is_identity(const Reach *reach);

/* edge_index() for an `index` outside the image. */
int edge_fold(EdgeMode mode, int index, int length);

/* The sample that stands at `index`, or OUTSIDE for a constant. */
static inline int edge_index(EdgeMode mode, int index, int length) {
    return index >= 0 && index < length ? index : edge_fold(mode, index, length);
}

/* The shortest range that holds the real samples behind `need`; empty if it sees only a constant. */
Range edge_hull(EdgeMode mode, Range need, int length);

/* What `outputs` reads, which may lie outside the input. */
Region input_need(const Input *input, Region outputs);
Region input_need_on_page(const Input *input, Region outputs, int page);
/* The real samples behind `need` along a node's axis; one of them, if it sees only a constant. */
Range input_cover(const Input *input, Axis axis, Range need);
Region input_hull(const Input *input, Region need);
/* The slices that a page of `consumer` reads, and the input page that stands at one of them, or OUTSIDE. */
Range input_slices(const Input *input, const Node *consumer, int page);
int input_page(const Input *input, const Node *consumer, int page, int slice);
/* Whether each page reads just the page of its own number. */
bool input_stays_on_page(const Input *input, const Node *consumer);
int page_slice(Shape shape, int page);
