/* The bilateral filter (Tomasi and Manduchi, 1998), summed directly over the cells of an ellipse. */
#include <float.h>
#include <math.h>

#include "nodes/costs.h"
#include "nodes/detail/detail.h"
#include "nodes/detail/pairs.h"

Likeness likeness_of(const Input *input, double divisor, bool skips_nan) {
    Bounds bounds = input_bounds(input);
    return (Likeness){(float)fmin(M_LOG2E / divisor, FLT_MAX), bounds.magnitude < 1e18, skips_nan};
}

static Pairs pairs_of(Graph *graph, const Bilateral *bilateral, const int radius[AXIS_COUNT]) {
    PairOffset *offsets = graph_alloc(graph, bilateral->count / 2, sizeof *offsets);
    Pairs pairs = {
        offsets, 0, {radius[AXIS_X], radius[AXIS_Y], radius[AXIS_Z]}, {1, 1, 1}, bilateral->likeness};
    for (size_t i = 0; i < bilateral->count; i++) {
        PairOffset offset = {.power = bilateral->cells[i].power};
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
            offset.at[axis] = bilateral->cells[i].at[axis] - radius[axis];
        if (pair_leads(offset.at))
            offsets[pairs.count++] = offset;
    }
    return pairs;
}

Node *detail_bilateral(Graph *graph, Node *node, const Footprint *footprint, const double sigma[AXIS_COUNT],
                       double range, bool skips_nan) {
    const int *size = footprint->size, *radius = footprint->anchor;
    size_t all = (size_t)size[AXIS_X] * size[AXIS_Y] * size[AXIS_Z];
    Input input = footprint_input(footprint, node, SAMPLE_F32);
    Bilateral bilateral = {graph_alloc(graph, all, sizeof(Neighbour)), 0,
                           likeness_of(&input, 2 * range * range, skips_nan)};
    /* The walk starts in the middle of the box and wraps round, so that the centre comes first. */
    for (size_t n = 0; n < all; n++) {
        size_t i = (n + all / 2) % all;
        Neighbour cell = {{(int)(i % size[AXIS_X]), (int)(i / size[AXIS_X] % size[AXIS_Y]),
                           (int)(i / size[AXIS_X] / size[AXIS_Y])}};
        double reach = 0, exponent = 0;
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
            double offset = cell.at[axis] - radius[axis];
            reach += offset ? pow(offset / radius[axis], 2) : 0;
            exponent -= offset ? pow(offset / sigma[axis], 2) / 2 : 0;
        }
        cell.power = (float)fmax(exponent * M_LOG2E, -FLT_MAX);
        if (reach <= 1 + 1e-12)
            bilateral.cells[bilateral.count++] = cell;
    }
    PairedMean mean = {{.bilateral = bilateral}, pairs_of(graph, &bilateral, radius)};
    Node *result =
        pairs_node(graph, "bilateral", footprint_shape(footprint, node, SAMPLE_F32), &input, &mean);
    result->kind = skips_nan ? NODE_OTHER : NODE_BILATERAL;
    result->cost = COST_OF_A_BILATERAL_TERM * (float)bilateral.count;
    return result;
}
