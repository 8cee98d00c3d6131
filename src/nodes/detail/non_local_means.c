/* Non-local means (Buades, Coll and Morel, 2005). */
#include "nodes/costs.h"
#include "nodes/detail/detail.h"
#include "nodes/detail/pairs.h"

static Pairs pairs_of(Graph *graph, const Means *means, size_t cells) {
    const int *radius = means->radius;
    PairOffset *offsets = graph_alloc(graph, cells / 2, sizeof *offsets);
    Pairs pairs = {offsets, .likeness = means->likeness, .compares_patches = true};
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        pairs.radius[axis] = radius[axis];
        pairs.patch[axis] = means->patch[axis];
    }
    for (int dz = 0; dz <= radius[AXIS_Z]; dz++)
        for (int dy = -radius[AXIS_Y]; dy <= radius[AXIS_Y]; dy++)
            for (int dx = -radius[AXIS_X]; dx <= radius[AXIS_X]; dx++)
                if (pair_leads((int[]){dx, dy, dz}))
                    offsets[pairs.count++] = (PairOffset){{dx, dy, dz}};
    return pairs;
}

Node *detail_non_local_means(Graph *graph, Node *node, const Footprint *footprint,
                             const int patch[AXIS_COUNT], double strength, bool skips_nan) {
    Input input = footprint_input(footprint, node, SAMPLE_F32);
    PairedMean mean = {0};
    Means *means = &mean.definition.means;
    double samples = node->shape.channels;
    size_t cells = 1;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        means->patch[axis] = patch[axis];
        means->radius[axis] = (footprint->size[axis] - patch[axis]) / 2;
        samples *= patch[axis];
        cells = size_mul(cells, 2 * (size_t)means->radius[axis] + 1);
    }
    means->likeness = likeness_of(&input, samples * strength * strength, skips_nan);
    mean.pairs = pairs_of(graph, means, cells);
    Node *result =
        pairs_node(graph, "non-local means", footprint_shape(footprint, node, SAMPLE_F32), &input, &mean);
    result->kind = skips_nan ? NODE_OTHER : NODE_MEANS;
    result->cost = COST_OF_COMPARING_PATCHES * (float)cells;
    return result;
}
