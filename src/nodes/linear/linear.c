/* Chooses how to compute a weighted sum, by the estimated cost of three ways:
 * - directly, at one multiplication for each cell;
 * - in passes, where the kernel is an outer product of rows, or the sum of a few such products;
 * - through the Fourier transform, whose cost hardly depends on the kernel. */
#include "nodes/linear/linear.h"

#include <assert.h>
#include <math.h>

#include "base/sizes.h"
#include "nodes/linear/direct.h"
#include "nodes/linear/fourier.h"
#include "nodes/linear/running_box.h"
#include "nodes/pointwise.h"

enum { MOST_RANK = 6 }; /* beyond it, the Fourier transform always wins */

/* The share of the weights' magnitude that a factorisation may leave out: a fifth of the promised accuracy,
 * and too little to move a flat 16-bit image. */
static const double factor_tolerance = 4e-6;
/* And the share that rounding them may cost at worst, where that sums bytes faster. */
static const double rounding_tolerance = 8e-6;
static const double cost_of_adding_a_term = 3;

/* A matrix as a sum of `rank` outer products. */
typedef struct {
    int rank; /* 0 if it takes more than were allowed */
    double *columns[MOST_RANK], *rows[MOST_RANK];
} Factors;

static size_t cell_count(const Footprint *footprint) {
    return (size_t)footprint->size[AXIS_X] * footprint->size[AXIS_Y] * footprint->size[AXIS_Z];
}

/* Gaussian elimination with full pivoting. Each term is the outer product of the row and the column through
 * the largest entry that is left, and clears both. That keeps each term no larger than what it removes, so
 * the terms do not cancel in floats. It ends when what is left is too little to matter. */
static Factors factorise(Graph *graph, const double *matrix, size_t height, size_t width, int most) {
    assert(most <= MOST_RANK);
    Factors factors = {0};
    size_t count = width * height;
    double *rest = graph_copy(graph, matrix, count * sizeof *rest);
    double allowed = factor_tolerance * weights_magnitude(matrix, count);
    while (weights_magnitude(rest, count) > allowed) {
        if (factors.rank == most) {
            factors.rank = 0;
            break;
        }
        size_t pivot = 0;
        for (size_t i = 1; i < count; i++)
            if (fabs(rest[i]) > fabs(rest[pivot]))
                pivot = i;
        double *row = graph_copy(graph, rest + pivot / width * width, width * sizeof *row);
        double *column = graph_alloc(graph, height, sizeof *column);
        for (size_t y = 0; y < height; y++) {
            column[y] = rest[y * width + pivot % width] / row[pivot % width];
            for (size_t x = 0; x < width; x++)
                rest[y * width + x] -= column[y] * row[x];
        }
        factors.rows[factors.rank] = row;
        factors.columns[factors.rank++] = column;
    }
    graph_discard(graph, rest);
    return factors;
}

/* For each output. A pass with a stride makes those before it that many times as dear. */
static double passes_cost(const Footprint *footprint, const Node *node) {
    double cost = 0;
    for (int i = 0; i < AXIS_COUNT; i++) {
        Axis axis = pass_order[i];
        Footprint pass = footprint_along(footprint, axis, node);
        cost = cost * footprint->stride[axis] + (footprint->size[axis] > 1 ? direct_cost(&pass) : 0);
    }
    return cost;
}

static Node *in_passes(Graph *graph, Node *node, Footprint footprint,
                       const double *const weights[AXIS_COUNT]) {
    static const double one = 1;
    for (int i = 0; i < AXIS_COUNT; i++) {
        Axis axis = pass_order[i];
        const double *row = weights[axis] ? weights[axis] : &one;
        Footprint pass = footprint_along(&footprint, axis, node);
        node = pass.size[axis] == 1 && *row == 1 ? footprint_anchors(graph, &pass, node)
                                                 : direct_sum(graph, node, &pass, row);
        /* A constant edge goes through each pass too, so the next must see it filtered. */
        footprint.edge.value = (float)(footprint.edge.value * weights_sum(row, (size_t)pass.size[axis]));
    }
    return node;
}

/* The Fourier transform gives every output, of which a stride keeps some; dilation becomes zero weights,
 * which only an image without NaN can bear. */
static bool spread_out(const Footprint *footprint, const Node *node, Footprint *dense) {
    *dense = *footprint;
    double cells = 1;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        if (footprint->dilation[axis] > 1 && !node_is_finite(node))
            return false;
        dense->size[axis] = (footprint->size[axis] - 1) * footprint->dilation[axis] + 1;
        dense->length[axis] = (footprint->length[axis] - 1) * footprint->stride[axis] + 1;
        dense->stride[axis] = dense->dilation[axis] = 1;
        cells *= dense->size[axis];
    }
    return cells <= MAX_KERNEL_CELLS;
}

static double transform_cost(const Footprint *footprint, const Node *node) {
    Footprint dense;
    if (footprint->needs_local_accuracy || !spread_out(footprint, node, &dense))
        return INFINITY;
    return fourier_cost(&dense) * footprint->stride[AXIS_X] * footprint->stride[AXIS_Y];
}

static Node *by_transform(Graph *graph, Node *node, const Footprint *footprint, const double *weights) {
    Footprint dense, kept = *footprint;
    spread_out(footprint, node, &dense);
    const int *size = footprint->size, *dilation = footprint->dilation;
    double *spread = graph_alloc(graph, cell_count(&dense), sizeof *spread);
    for (size_t z = 0; z < (size_t)size[AXIS_Z]; z++)
        for (size_t y = 0; y < (size_t)size[AXIS_Y]; y++)
            for (size_t x = 0; x < (size_t)size[AXIS_X]; x++)
                spread[(z * dilation[AXIS_Z] * dense.size[AXIS_Y] + y * dilation[AXIS_Y]) *
                           dense.size[AXIS_X] +
                       x * dilation[AXIS_X]] = *weights++;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        kept.offset[axis] = kept.anchor[axis] = 0;
    Node *sum = fourier_sum(graph, node, &dense, spread);
    graph_discard(graph, spread);
    return footprint_anchors(graph, &kept, sum);
}

static Node *in_terms(Graph *graph, Node *node, const Footprint *footprint, const Factors *factors) {
    Node *total = NULL;
    for (int i = 0; i < factors->rank; i++) {
        Node *term = in_passes(graph, node, *footprint,
                               (const double *[]){factors->rows[i], factors->columns[i], NULL});
        total = total ? pointwise(graph, "add", POINT_MIX, total, term, (PointConstants){{1, 1}}) : term;
    }
    return total;
}

/* `flat` has filtered each slice, by weights that add up to `gain`. */
static Node *then_along_z(Graph *graph, Node *flat, double gain, const Footprint *footprint,
                          const double *weights) {
    Footprint pass = footprint_along(footprint, AXIS_Z, flat);
    pass.edge.value = (float)(pass.edge.value * gain);
    return in_passes(graph, flat, pass, (const double *[]){NULL, NULL, weights});
}

Node *linear_kernel(Graph *graph, Node *node, const Footprint *footprint, const double *weights) {
    size_t width = (size_t)footprint->size[AXIS_X], height = (size_t)footprint->size[AXIS_Y];
    double direct = direct_cost(footprint), transform = transform_cost(footprint, node);
    if (footprint->size[AXIS_Z] > 1 && width * height > 1) {
        /* With a row for each slice, a rank of 1 means that all slices are multiples of one flat kernel. */
        Factors factors = factorise(graph, weights, (size_t)footprint->size[AXIS_Z], width * height, 1);
        if (factors.rank == 1) {
            Footprint slice = footprint_without(footprint, AXIS_Z, node);
            Node *flat = linear_kernel(graph, node, &slice, factors.rows[0]);
            return then_along_z(graph, flat, weights_sum(factors.rows[0], width * height), footprint,
                                factors.columns[0]);
        }
    } else if (width > 1 && height > 1) {
        /* As many terms as cost less than the other ways. But terms of opposite sign would turn an infinity
         * into NaN. */
        double most = fmin(fmin(direct, transform) / (passes_cost(footprint, node) + cost_of_adding_a_term),
                           node_is_finite(node) && !footprint->needs_local_accuracy ? MOST_RANK : 1);
        Factors factors = most >= 1 ? factorise(graph, weights, height, width, (int)most) : (Factors){0};
        if (factors.rank > 0)
            return in_terms(graph, node, footprint, &factors);
    }
    return transform < direct ? by_transform(graph, node, footprint, weights)
                              : direct_sum_within(graph, node, footprint, weights, rounding_tolerance);
}

Node *linear_separable(Graph *graph, Node *node, const Footprint *footprint,
                       const double *const weights[AXIS_COUNT]) {
    /* The transform costs memory and exactness in whole numbers, so it has to win clearly. */
    Footprint slice = footprint_without(footprint, AXIS_Z, node);
    if (!node_is_finite(node) || passes_cost(&slice, node) < 1.5 * transform_cost(&slice, node))
        return in_passes(graph, node, *footprint, weights);
    size_t width = (size_t)slice.size[AXIS_X], count = cell_count(&slice);
    double *cells = graph_alloc(graph, count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (weights[AXIS_X] ? weights[AXIS_X][i % width] : 1) *
                   (weights[AXIS_Y] ? weights[AXIS_Y][i / width] : 1);
    return then_along_z(graph, by_transform(graph, node, &slice, cells), weights_sum(cells, count), footprint,
                        weights[AXIS_Z]);
}

static const double *repeated(Graph *graph, double weight, int count) {
    double *weights = graph_alloc(graph, (size_t)count, sizeof *weights);
    for (int i = 0; i < count; i++)
        weights[i] = weight;
    return weights;
}

/* A long streak is a sum of short streaks, laid end to end, and a rest. Unlike a running sum this neither
 * drifts nor spreads NaN, and whole numbers stay exact. Pieces of about the square root of its length take
 * the fewest terms. */
static Node *streak_sum(Graph *graph, Node *node, const Footprint *pass, Axis axis, double weight) {
    enum { LONGEST_PLAIN = 110 };
    int size = pass->size[axis], piece = (int)sqrt(size);
    if (size <= LONGEST_PLAIN * pass->stride[axis] || (weight == 1 && direct_can_slide(node, pass))) {
        const double *weights[AXIS_COUNT] = {0};
        weights[axis] = repeated(graph, weight, size);
        return in_passes(graph, node, *pass, weights);
    }
    /* A somewhat shorter piece is better if it leaves no rest. */
    for (int candidate = piece - 1; 2 * candidate > piece && size % piece != 0; candidate--)
        if (size % candidate == 0)
            piece = candidate;
    Footprint shorts = *pass, longs = *pass, rest = *pass;
    shorts.size[axis] = piece;
    shorts.stride[axis] = 1;
    shorts.length[axis] = (pass->length[axis] - 1) * pass->stride[axis] + 1 + (size / piece - 1) * piece;
    shorts.anchor[axis] = longs.anchor[axis] = longs.offset[axis] = rest.anchor[axis] = 0;
    longs.size[axis] = size / piece;
    longs.dilation[axis] = piece;
    rest.size[axis] = size % piece;
    rest.offset[axis] += size - size % piece;
    Node *sum = direct_sum(graph, streak_sum(graph, node, &shorts, axis, 1), &longs,
                           repeated(graph, weight, size / piece));
    if (size % piece == 0)
        return sum;
    return pointwise(graph, "add", POINT_MIX, sum, streak_sum(graph, node, &rest, axis, weight),
                     (PointConstants){{1, 1}});
}

Node *linear_box(Graph *graph, Node *node, const Footprint *footprint, double weight) {
    if (running_box_suits(node, footprint) && !graph->back_end.is_device)
        return running_box(graph, node, footprint, weight);
    Footprint rest = *footprint;
    for (int i = 0; i < AXIS_COUNT; i++) {
        Axis axis = pass_order[i];
        Footprint pass = footprint_along(&rest, axis, node);
        double own = axis == AXIS_X ? weight : 1;
        node = streak_sum(graph, node, &pass, axis, own);
        rest.edge.value = (float)(rest.edge.value * own * pass.size[axis]);
    }
    return node;
}
