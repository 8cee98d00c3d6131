#include "nodes/projection.h"

#include "nodes/footprint.h"
#include "nodes/pointwise.h"
#include "simd/convolve.h"
#include "simd/extremes.h"

enum { SLICES_A_STEP = 4 };

static void run_projection(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    static const float ones[SLICES_A_STEP] = {1, 1, 1, 1};
    Projection projection = *(const Projection *)node->params;
    const ExtremeLoops *extremes = extreme_loops();
    for (int i = 0; i < tile_row_count(out); i++) {
        void *rows[SLICES_A_STEP];
        for (int z = 0; z < in->depth; z++)
            rows[z] = tile_rows(in, z, 0)[i];
        if (projection >= PROJECT_MEAN)
            convolve_loops()->across_rows(out->rows[i], out->width, rows, 1, in->type, ones, in->depth);
        else
            (projection == PROJECT_MIN ? extremes->least : extremes->greatest)[in->type](
                out->rows[i], (const void *const *)rows, in->depth, out->width);
    }
}

/* Whole pages at a time, so that the source is read in the order that it is stored. */
static Node *fewer_slices(Graph *graph, Node *node, Projection projection) {
    Shape shape = node->shape;
    shape.slices = ceil_div(shape.slices, SLICES_A_STEP);
    int *first = graph_alloc(graph, 2 * (size_t)shape.slices, sizeof *first), *last = first + shape.slices;
    for (int z = 0; z < shape.slices; z++) {
        first[z] = z * SLICES_A_STEP;
        last[z] = int_min(first[z] + SLICES_A_STEP, node->shape.slices) - 1;
    }
    Input input = input_of(node, loop_type(node, (Edge){0}));
    input.reach[AXIS_Z] = (Reach){.first = first, .last = last};
    shape.type = projection >= PROJECT_MEAN ? SAMPLE_F32 : input.type;
    Node *result = graph_node(graph, "combine slices", shape, run_projection,
                              graph_copy(graph, &projection, sizeof projection), 1, &input);
    result->whole = true;
    node_set_gain(result, projection >= PROJECT_MEAN ? SLICES_A_STEP : 1);
    result->cost = SLICES_A_STEP;
    return result;
}

/* A tree holds only a few pages of each of its levels at once, and its sums lose few digits. */
Node *projected(Graph *graph, Node *node, Projection projection) {
    double share = projection == PROJECT_MEAN ? 1.0 / node->shape.slices : 1;
    while (node->shape.slices > 1)
        node = fewer_slices(graph, node, projection);
    return pointwise_affine(graph, node, share, 0);
}
