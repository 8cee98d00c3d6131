/* Cutting an image into boxes, for a device's memory or for a store's. It starts from one box, which repeats
 * no work, and halves it along one axis at a time. Each cut makes two boxes read and compute the same halo,
 * so the axis is chosen by adding up the work of all boxes. */
#pragma once

#include <stdbool.h>

typedef struct {
    int axis_count;
    int *sides;       /* of a box */
    const int *units; /* each side is a multiple of its own */
    /* Of all boxes together, if they had this side along `axis`. */
    double (*work_with_side)(void *context, int axis, int side);
    void *context;
} Halving;

/* Halves the side, from `first_axis` on, that adds the least work; of equal ones, the last. Returns its axis,
 * or -1 if none can be halved within `most_work`. */
int halve_cheapest(const Halving *halving, int first_axis, double most_work);
