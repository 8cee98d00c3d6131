#include "run/shares.h"

#include <math.h>

/* The cells from the start of `axis` that come nearest to what half of `count` shares, rounded up, are due.
 */
static int cells_for(ImageBox cells, int axis, int count) {
    double share = (double)ceil_div(count, 2) / count;
    int length = range_length(cells.along[axis]);
    return int_clamp((int)lround(length * share), 1, length - 1);
}

/* A cut that leaves each side a whole number of equal shares is fair. Among those that are nearly as fair as
 * the best, the longest axis wins, since it cuts the fewest chunks off from their neighbours. */
static int axis_to_cut(ImageBox cells, const int thickness[BOX_AXES], int count) {
    const double slight_unfairness = 1.15;
    int best = -1;
    double best_load = 0, best_length = 0;
    for (int axis = 0; axis < BOX_AXES; axis++) {
        int length = range_length(cells.along[axis]);
        if (length < 2)
            continue;
        double share = cells_for(cells, axis, count) / (double)length;
        int first = int_clamp((int)lround(count * share), 1, count - 1);
        double load = fmax(share / first, (1 - share) / (count - first)),
               reach = (double)length * thickness[axis];
        if (best < 0 || load * slight_unfairness < best_load ||
            (load < best_load * slight_unfairness && reach > best_length)) {
            best = axis;
            best_load = load;
            best_length = reach;
        }
    }
    return best;
}

ImageBox share_of(ImageBox cells, const int thickness[BOX_AXES], int index, int count) {
    while (count > 1) {
        int axis = axis_to_cut(cells, thickness, count);
        if (axis < 0)
            return index == 0 ? cells : (ImageBox){0};
        Range *range = &cells.along[axis];
        int taken = cells_for(cells, axis, count);
        int first = int_clamp((int)lround((double)count * taken / range_length(*range)), 1, count - 1);
        if (index < first) {
            range->end = range->start + taken;
            count = first;
        } else {
            range->start += taken;
            index -= first;
            count -= first;
        }
    }
    return cells;
}
