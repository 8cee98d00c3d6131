#include "engine/halving.h"

#include "base/sizes.h"

/* No shorter than before if it cannot be halved. */
static int halved_side(const Halving *halving, int axis) {
    return round_up(ceil_div(halving->sides[axis], 2), halving->units[axis]);
}

int halve_cheapest(const Halving *halving, int first_axis, double most_work) {
    int best = -1;
    for (int axis = first_axis; axis < halving->axis_count; axis++) {
        int side = halved_side(halving, axis);
        if (side >= halving->sides[axis])
            continue;
        double work = halving->work_with_side(halving->context, axis, side);
        if (work <= most_work) {
            most_work = work;
            best = axis;
        }
    }
    if (best >= 0)
        halving->sides[best] = halved_side(halving, best);
    return best;
}
