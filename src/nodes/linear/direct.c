/* There is one general loop for a window, and quicker ones for special kernels, among which method_for()
 * chooses. All are told of the same Taps, so that another back end sees one kind of node whichever was
 * chosen. */
#include "nodes/linear/direct.h"

#include <assert.h>
#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/linear/fixed.h"
#include "simd/samples.h"
#include "simd/symmetric.h"

static void compute_along_rows(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Taps *taps = &((const Direct *)node->params)->taps;
    convolve_loops()->along_rows(out->rows, out->width, tile_row_count(out), in->rows, taps->weights,
                                 taps->columns);
}

static void compute_window(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Direct *direct = node->params;
    Taps taps = direct->taps;
    taps.slice_step = (ptrdiff_t)direct->slice_dilation * tile_row_count(in);
    for (int channel = 0; channel < out->channels; channel++)
        convolve_loops()->window(tile_rows(out, 0, channel), out->width, out->height,
                                 tile_rows(in, 0, channel), in->type, &taps);
}

static void compute_fixed(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int channel = 0; channel < out->channels; channel++)
        fixed_loops()->window(tile_rows(out, 0, channel), out->width, out->height, tile_rows(in, 0, channel),
                              &((const Direct *)node->params)->fixed);
}

static void compute_through_slices(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Direct *direct = node->params;
    for (int i = 0; i < tile_row_count(out); i++)
        convolve_loops()->across_rows(out->rows[i], out->width, in->rows + i,
                                      (ptrdiff_t)direct->slice_dilation * tile_row_count(in), in->type,
                                      direct->taps.weights, direct->taps.slices);
}

/* With a stride along x, each row is first dealt out into phases, so that the samples which one tap gives to
 * neighbouring outputs lie side by side. The scratch holds a table of rows, the columns' offsets, the rows.
 */
typedef struct {
    int phases, phase_length;
    size_t rows, offsets_at, rows_at, row_bytes;
} Phases;

static Phases phases_of(const Node *node, int width, int height) {
    const Direct *direct = node->params;
    const Reach *reach = node->inputs->reach;
    int extent = reach[AXIS_X].extent;
    Phases phases = {int_min(direct->stride, extent), round_up(width + (extent - 1) / direct->stride, 16)};
    phases.rows = ((size_t)(height - 1) * reach[AXIS_Y].step + reach[AXIS_Y].extent) * direct->taps.slices;
    phases.offsets_at = phases.rows * sizeof(void *);
    phases.rows_at = size_round_up(phases.offsets_at + direct->taps.columns * sizeof(int), 64);
    phases.row_bytes = (size_t)phases.phases * phases.phase_length * sample_size(node->inputs->type);
    return phases;
}

static size_t strided_scratch(const Node *node, int width, int height) {
    Phases phases = phases_of(node, width, height);
    return size_add(phases.rows_at + ROW_SLACK * sizeof(float), size_mul(phases.rows, phases.row_bytes));
}

static void compute_strided(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Direct *direct = node->params;
    Phases phases = phases_of(node, out->width, out->height);
    void **rows = scratch;
    int *offsets = (int *)((char *)scratch + phases.offsets_at);
    Taps taps = direct->taps;
    taps.slice_step = in->height;
    taps.column_offsets = offsets;
    assert(phases.rows == (size_t)in->height * taps.slices);
    /* Sample s of a row goes to phase s % stride, as its sample s / stride. */
    for (int i = 0; i < taps.columns; i++)
        offsets[i] = i * direct->dilation % direct->stride * phases.phase_length +
                     i * direct->dilation / direct->stride;
    for (int channel = 0; channel < out->channels; channel++) {
        for (size_t i = 0; i < phases.rows; i++) {
            int slice = (int)(i / in->height), y = (int)(i % in->height);
            rows[i] = (char *)scratch + phases.rows_at + i * phases.row_bytes;
            /* A stride that is longer than the window passes over some rows. */
            if (y % taps.row_step < node->inputs->reach[AXIS_Y].extent)
                sample_loops()->deal(rows[i], phases.phase_length,
                                     tile_rows(in, slice * direct->slice_dilation, channel)[y], in->width,
                                     direct->stride, phases.phases, sample_size(in->type));
        }
        convolve_loops()->window(tile_rows(out, 0, channel), out->width, out->height, rows, in->type, &taps);
    }
}

double direct_cost(const Footprint *footprint) {
    const int *size = footprint->size, *stride = footprint->stride;
    /* Where neighbouring output rows read the same input rows, each load serves several of them. */
    bool shares_loads = stride[AXIS_Y] == 1 && footprint->dilation[AXIS_Y] == 1 && size[AXIS_Y] >= 3;
    double dealing = stride[AXIS_X] > 1 ? COST_OF_DEALING * int_min(stride[AXIS_X], size[AXIS_X]) *
                                              int_min(stride[AXIS_Y], size[AXIS_Y])
                                        : 0;
    return COST_OF_STORING_A_SUM + size[AXIS_Z] * (dealing + (shares_loads ? 1 : COST_OF_AN_UNSHARED_TERM) *
                                                                 size[AXIS_X] * size[AXIS_Y]);
}

static Taps taps_of(Graph *graph, const Footprint *footprint, const double *weights) {
    int width = footprint->size[AXIS_X], height = footprint->size[AXIS_Y], depth = footprint->size[AXIS_Z];
    float *by_column = graph_alloc(graph, (size_t)width * height * depth, sizeof *by_column);
    int *offsets = graph_alloc(graph, (size_t)width, sizeof *offsets);
    for (int x = 0; x < width; x++) {
        offsets[x] = x * footprint->dilation[AXIS_X];
        for (size_t z = 0; z < (size_t)depth; z++)
            for (int y = 0; y < height; y++)
                by_column[(z * width + x) * height + y] = (float)weights[(z * height + y) * width + x];
    }
    return (Taps){by_column, depth, width, height, 0, footprint->stride[AXIS_Y], footprint->dilation[AXIS_Y],
                  offsets};
}

static void compute_symmetric(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Taps *taps = &((const Direct *)node->params)->taps;
    int radius = taps->columns * taps->taps / 2;
    /* The outer weights may be 0, so any pair that differs tells the kind. */
    Mirrored kernel = {taps->weights + radius, radius};
    for (int i = 1; i <= radius; i++)
        kernel.is_odd |= kernel.weights[i] != kernel.weights[-i];
    if (taps->columns > 1)
        symmetric_loops()->along_rows(out->rows, out->width, tile_row_count(out), in->rows, in->type, kernel,
                                      scratch);
    else
        for (int channel = 0; channel < out->channels; channel++)
            symmetric_loops()->down_columns(tile_rows(out, 0, channel), out->width, out->height,
                                            tile_rows(in, 0, channel), in->type, kernel, NULL);
}

static size_t symmetric_scratch(const Node *node, int width, int height) {
    (void)height;
    return columns_scratch_size(width + node->inputs->reach[AXIS_X].extent);
}

/* A symmetric or antisymmetric row or column combines each two mirrored samples before it multiplies them.
 * That is only for finite images: two huge samples could overflow when added, where their weighted sum would
 * not. */
static bool suits_symmetry(const Node *node, const Footprint *footprint, const double *weights) {
    enum { LEAST_DOWN = 7, LEAST_ALONG = 13 }; /* taps */
    const int *size = footprint->size;
    int taps = size[AXIS_X] * size[AXIS_Y];
    if (!symmetric_loops()->along_rows || !node_is_finite(node) || size[AXIS_Z] != 1)
        return false;
    for (Axis axis = AXIS_X; axis < AXIS_Z; axis++)
        if (footprint->stride[axis] != 1 || footprint->dilation[axis] != 1)
            return false;
    bool is_column = size[AXIS_X] == 1 && taps >= LEAST_DOWN,
         is_row = size[AXIS_Y] == 1 && taps >= LEAST_ALONG;
    if (!(is_column || is_row) || taps % 2 == 0 || taps / 2 >= LONGEST_PLAIN_SUM)
        return false;
    bool is_even = true, is_odd = true;
    for (int i = 0; i < taps / 2; i++) {
        is_even &= weights[i] == weights[taps - 1 - i];
        is_odd &= weights[i] == -weights[taps - 1 - i];
    }
    return is_even || is_odd;
}

static void compute_sliding(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Taps *taps = &((const Direct *)node->params)->taps;
    for (int channel = 0; channel < out->channels; channel++) {
        void *const *from = tile_rows(in, 0, channel), *const *to = tile_rows(out, 0, channel);
        convolve_loops()->across_rows(to[0], out->width, from, 1, in->type, taps->weights, taps->taps);
        convolve_loops()->slide_down(to, out->width, out->height, from, in->type, taps->taps);
    }
}

bool direct_can_slide(const Node *node, const Footprint *footprint) {
    enum { LEAST_TAPS = 9 };
    const int *size = footprint->size, *stride = footprint->stride;
    SampleType type = loop_type(node, footprint->edge);
    if (size[AXIS_X] != 1 || size[AXIS_Z] != 1 || size[AXIS_Y] < LEAST_TAPS)
        return false;
    if (stride[AXIS_X] != 1 || stride[AXIS_Y] != 1 || footprint->dilation[AXIS_Y] != 1)
        return false;
    /* While a float holds every sum exactly, adding one row and taking another away leaves no trace of it. */
    return type != SAMPLE_F32 && size[AXIS_Y] * sample_white(type) < 1 << FLT_MANT_DIG;
}

static bool are_ones(const double *weights, int count) {
    while (count > 0 && weights[count - 1] == 1)
        count--;
    return count == 0;
}

typedef struct {
    TileFunction *compute;
    float share; /* of direct_cost() */
    bool widens_first;
    size_t (*scratch_size)(const Node *node, int width, int height);
    int rows_at_once;
} Method;

static Method method_for(const Node *node, const Footprint *footprint, const double *weights) {
    const int *size = footprint->size, *stride = footprint->stride;
    bool one_row =
        size[AXIS_Y] * size[AXIS_Z] == 1 && stride[AXIS_Y] == 1 && footprint->dilation[AXIS_X] == 1;
    if (stride[AXIS_X] > 1)
        return (Method){compute_strided, 1, .scratch_size = strided_scratch};
    if (direct_can_slide(node, footprint) && are_ones(weights, size[AXIS_Y]))
        return (Method){compute_sliding, SHARE_LEFT_BY_SLIDING};
    if (suits_symmetry(node, footprint, weights))
        return (Method){compute_symmetric, SHARE_LEFT_BY_SYMMETRY,
                        .scratch_size = one_row ? symmetric_scratch : NULL,
                        .rows_at_once = one_row ? 16 : 8 * node->shape.channels};
    if (size[AXIS_X] * size[AXIS_Y] == 1 && size[AXIS_Z] > 1 && stride[AXIS_Y] == 1)
        return (Method){compute_through_slices, SHARE_LEFT_THROUGH_SLICES};
    /* A sample that several columns read is better widened once. */
    return (Method){one_row ? compute_along_rows : compute_window, 1,
                    .widens_first = one_row || size[AXIS_X] > 1};
}

Node *direct_sum_within(Graph *graph, Node *node, const Footprint *footprint, const double *weights,
                        double tolerance) {
    const int *size = footprint->size;
    Direct direct = {taps_of(graph, footprint, weights), footprint->stride[AXIS_X],
                     footprint->dilation[AXIS_X], footprint->dilation[AXIS_Z]};
    Method method = fixed_taps(graph, node, footprint, weights, tolerance, &direct.fixed)
                        ? (Method){compute_fixed, SHARE_LEFT_BY_INTEGERS}
                        : method_for(node, footprint, weights);
    Input input =
        footprint_input(footprint, node, method.widens_first ? SAMPLE_F32 : loop_type(node, footprint->edge));
    const char *name = size[AXIS_Z] > 1 ? graph_text(graph, "direct %dx%dx%d", size[0], size[1], size[2])
                                        : graph_text(graph, "direct %dx%d", size[0], size[1]);
    Node *sum = graph_node(graph, name, footprint_shape(footprint, node, SAMPLE_F32), method.compute,
                           graph_copy(graph, &direct, sizeof direct), 1, &input);
    sum->scratch_size = method.scratch_size;
    sum->cost = (float)direct_cost(footprint) * method.share;
    sum->rows_at_once = int_max(method.rows_at_once, 1);
    sum->kind = NODE_DIRECT_SUM;
    sum->takes_views = true;
    node_set_gain(sum, weights_magnitude(weights, (size_t)size[0] * size[1] * size[2]));
    return sum;
}

Node *direct_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights) {
    return direct_sum_within(graph, node, footprint, weights, 0);
}

bool direct_weighs_alike(const Node *sum, const Node *other) {
    const Taps *a = &((const Direct *)sum->params)->taps, *b = &((const Direct *)other->params)->taps;
    return a->slices == b->slices && a->columns == b->columns && a->taps == b->taps &&
           memcmp(a->weights, b->weights, sizeof(float) * a->slices * a->columns * a->taps) == 0;
}

static void compute_channel_sum(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int y = 0; y < out->height; y++)
        convolve_loops()->across_rows(out->rows[y], out->width, in->rows + y, in->height, in->type,
                                      node->params, in->channels);
}

Node *direct_channel_sum(Graph *graph, Node *node, const float *weights) {
    Input input = input_of(node, loop_type(node, (Edge){0}));
    Shape shape = node->shape;
    shape.type = SAMPLE_F32;
    shape.channels = 1;
    size_t bytes = node->shape.channels * sizeof *weights;
    Node *sum =
        graph_node(graph, "gray", shape, compute_channel_sum, graph_copy(graph, weights, bytes), 1, &input);
    sum->kind = NODE_CHANNEL_SUM;
    sum->cost = COST_OF_A_CHANNEL_TERM * (float)node->shape.channels;
    double gain = 0;
    for (int channel = 0; channel < node->shape.channels; channel++)
        gain += fabsf(weights[channel]);
    node_set_gain(sum, gain);
    return sum;
}
