#include "base/box.h"

ImageBox box_of_shape(Shape shape) {
    return (ImageBox){{{0, shape.width},
                       {0, shape.height},
                       {0, shape.slices},
                       {0, shape.frames},
                       {0, shape.stack_channels}}};
}

ImageBox box_of_index(BoxIndex index) {
    ImageBox box;
    for (int axis = 0; axis < BOX_AXES; axis++)
        box.along[axis] = (Range){index.along[axis], index.along[axis] + 1};
    return box;
}

ImageBox box_hull(ImageBox a, ImageBox b) {
    if (box_volume(a) == 0)
        return b;
    for (int axis = 0; axis < BOX_AXES && box_volume(b) > 0; axis++)
        a.along[axis] = range_hull(a.along[axis], b.along[axis]);
    return a;
}

double box_volume(ImageBox box) {
    double volume = 1;
    for (int axis = 0; axis < BOX_AXES; axis++)
        volume *= int_max(range_length(box.along[axis]), 0);
    return volume;
}

ImageBox box_of_cells(ImageBox box, const int sides[BOX_AXES]) {
    for (int axis = 0; axis < BOX_AXES; axis++)
        box.along[axis] = range_of_parts(box.along[axis], sides[axis]);
    return box;
}

ImageBox box_in_cells(ImageBox cells, const int sides[BOX_AXES], ImageBox limit) {
    for (int axis = 0; axis < BOX_AXES; axis++) {
        Range all = {cells.along[axis].start * sides[axis], cells.along[axis].end * sides[axis]};
        limit.along[axis] = range_overlap(all, limit.along[axis]);
    }
    return limit;
}

BoxIndex box_first(ImageBox box) {
    BoxIndex index;
    for (int axis = 0; axis < BOX_AXES; axis++)
        index.along[axis] = box.along[axis].start;
    return index;
}

bool box_advance(ImageBox box, BoxIndex *index) {
    static const int order[BOX_AXES] = {AXIS_X, AXIS_Y, BOX_CHANNELS, AXIS_Z, AXIS_T};
    for (const int *axis = order; axis < order + BOX_AXES; axis++) {
        if (++index->along[*axis] < box.along[*axis].end)
            return true;
        index->along[*axis] = box.along[*axis].start;
    }
    return false;
}

int shape_page_at(Shape shape, BoxIndex index) {
    return (index.along[AXIS_T] * shape.slices + index.along[AXIS_Z]) * shape.stack_channels +
           index.along[BOX_CHANNELS];
}

BoxIndex shape_index_of_page(Shape shape, int page) {
    int stacks = page / shape.stack_channels;
    return (BoxIndex){{0, 0, stacks % shape.slices, stacks / shape.slices, page % shape.stack_channels}};
}
