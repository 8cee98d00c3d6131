/* A part of an image with a range along each of its axes: x, y, z, t and a hyperstack's channels. */
#pragma once

#include "base/region.h"
#include "base/shape.h"

enum { BOX_CHANNELS = IMAGE_AXIS_COUNT, BOX_AXES };

typedef struct {
    Range along[BOX_AXES];
} ImageBox;

/* A place in a box. */
typedef struct {
    int along[BOX_AXES];
} BoxIndex;

ImageBox box_of_shape(Shape shape);
ImageBox box_of_index(BoxIndex index);
ImageBox box_hull(ImageBox a, ImageBox b); /* either may be empty */
double box_volume(ImageBox box);           /* 0 if it is empty */
/* The cells of a grid with these sides that the box touches, and the reverse, within `limit`. */
ImageBox box_of_cells(ImageBox box, const int sides[BOX_AXES]);
ImageBox box_in_cells(ImageBox cells, const int sides[BOX_AXES], ImageBox limit);

static inline Region box_region(ImageBox box) {
    return (Region){box.along[AXIS_X], box.along[AXIS_Y]};
}

/* Walks a box that is not empty, x fastest, then y, then pages in their order:
 *
 *     BoxIndex at = box_first(box);
 *     do ... while (box_advance(box, &at));
 */
BoxIndex box_first(ImageBox box);
bool box_advance(ImageBox box, BoxIndex *index);

int shape_page_at(Shape shape, BoxIndex index);
BoxIndex shape_index_of_page(Shape shape, int page); /* with x and y 0 */
