/* Overlap-save. A tile is transformed together with its halo, multiplied by the kernel's spectrum, and
 * transformed back. That is a circular correlation, so only the outputs whose windows do not wrap round are
 * kept. Tiles lie on a fixed grid, since a sample's rounding depends on where in its transform it is.
 *
 * A transform mixes every sample of a tile into every output. So NaN goes in as zero, and is put back
 * afterwards over exactly its windows. A tile with an infinity or a huge sample is summed directly instead.
 */
#include "nodes/linear/fourier.h"

#include <assert.h>
#include <limits.h>
#include <math.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/linear/direct.h"
#include "nodes/slab.h"
#include "simd/fourier.h"

enum { LARGEST_TRANSFORM = 8192, CACHED_POINTS = 256 * 128 };

typedef struct {
    Fourier fourier;
    const Node *direct; /* redoes a tile that the transform would spoil all over */
} Tiled;

/* For each output column, the last input row with a NaN in reach becomes `y` where this row has one. Going
 * from right to left, `next` is the nearest NaN at or after x. */
static bool note_nan(int *last_row, const float *row, int y, int width, int reach) {
    bool has_nan = false;
    for (int x = width + reach - 2, next = INT_MAX; x >= 0; x--) {
        next = isnan(row[x]) ? x : next;
        if (x < width && next < x + reach) {
            last_row[x] = y;
            has_nan = true;
        }
    }
    return has_nan;
}

/* Makes every output NaN whose window holds one, at a cost that the window does not change. It goes through
 * the input once, and keeps for each column the last row, and for each pixel the last slice, with a NaN in
 * reach. An output's window holds one if that is not before the window's start. `row` and `slice` are those
 * of the output whose window ends at the input's `y` and `z`. */
static void restore_nan(Slices out, int width, int height, Slices in, const Fourier *fourier, int *scratch) {
    const int *size = fourier->kernel;
    int *last_row = scratch, *last_slice = scratch + width;
    assert(sizeof(int) * width * (height + 1) <= fourier_scratch_size(fourier));
    memset(last_slice, -1, sizeof(int) * width * height);
    for (int z = 0, slice = 1 - size[AXIS_Z]; slice < fourier->block_depth; z++, slice++) {
        memset(last_row, -1, sizeof(int) * width);
        for (int y = 0, row = 1 - size[AXIS_Y], latest = -1; row < height; y++, row++) {
            const float *samples = in.rows[z * in.slice_step + y];
            if (fourier_loops()->has_nan(samples, width + size[AXIS_X] - 1) &&
                note_nan(last_row, samples, y, width, size[AXIS_X]))
                latest = y;
            if (row < 0)
                continue;
            int *slices = last_slice + (ptrdiff_t)row * width;
            bool has_nan_in_rows = latest >= row;
            if (has_nan_in_rows)
                for (int x = 0; x < width; x++)
                    slices[x] = last_row[x] >= row ? z : slices[x];
            if (slice < 0 || (z == 0 && !has_nan_in_rows))
                continue;
            float *results = out.rows[slice * out.slice_step + row];
            for (int x = 0; x < width; x++)
                if (slices[x] >= slice)
                    results[x] = NAN;
        }
    }
}

static void compute_directly(const Tiled *tiled, const Tile *in, const Tile *out, void *scratch) {
    for (int z = 0; z < tiled->fourier.block_depth; z++) {
        Tile window = slab_slice(in, z, in->channels), slice = slab_slice(out, z, in->channels);
        tiled->direct->compute(tiled->direct, &window, &slice, scratch);
    }
}

static void compute_fourier(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Tiled *tiled = node->params;
    assert(out->width <= 2 * tiled->fourier.block_width && in->height <= tiled->fourier.height);
    assert(in->depth == fourier_input_depth(&tiled->fourier));
    for (int channel = 0; channel < in->channels; channel++) {
        Slices to = {tile_rows(out, 0, channel), (ptrdiff_t)in->channels * out->height};
        Slices from = {tile_rows(in, 0, channel), tile_row_count(in)};
        FourierOutcome outcome =
            fourier_loops()->correlate(to, out->width, out->height, from, in->type, &tiled->fourier, scratch);
        if (outcome == FOURIER_SPOILT) {
            compute_directly(tiled, in, out, scratch);
            return;
        }
        if (outcome == FOURIER_SKIPPED_NAN)
            restore_nan(to, out->width, out->height, from, &tiled->fourier, scratch);
    }
}

static size_t fourier_scratch(const Node *node, int width, int height) {
    const Tiled *tiled = node->params;
    const Node *direct = tiled->direct;
    return size_max(fourier_scratch_size(&tiled->fourier),
                    direct->scratch_size ? direct->scratch_size(direct, width, height) : 0);
}

/* The next longer side that can be transformed. Twelve points would leave four, which no loop takes. */
static int next_side(int side) {
    if (side < 16)
        return 2 * side;
    return side % 3 == 0 ? side / 3 * 4 : side / 2 * 3;
}

/* The least that both divide. */
static int common_multiple(int side, int other) {
    int multiple = side;
    while (multiple % other != 0)
        multiple += side;
    return multiple;
}

/* Its blocks are empty if the kernel does not fit. */
static Fourier transform_of(const Footprint *footprint, int width, int height, int depth) {
    const int *size = footprint->size;
    Fourier fourier = {width, height, depth, .kernel = {size[AXIS_X], size[AXIS_Y], size[AXIS_Z]}};
    /* A tile is two blocks side by side, and must be whole ROW_BLOCKs wide. */
    const int unit = ROW_BLOCK / 2;
    if (size[AXIS_Y] <= height)
        fourier.block_width = int_max(width - size[AXIS_X] + 1, 0) / unit * unit;
    /* As few slabs as the depth allows, made even. */
    int slices = footprint->length[AXIS_Z], most = depth - size[AXIS_Z] + 1;
    if (most > 0)
        fourier.block_depth = ceil_div(slices, ceil_div(slices, most));
    return fourier;
}

/* The pass of radix 3 moves as much as one of radix 4, so it is charged as one. */
static double levels_of(int side) {
    return log2(side % 3 == 0 ? side / 3 * 4 : side);
}

/* For each output sample, with the transform of the kernel counted in. */
static double transform_cost(const Footprint *footprint, const Fourier *fourier) {
    const int *size = footprint->size, *length = footprint->length;
    if (fourier->block_width == 0 || fourier->block_depth == 0)
        return INFINITY;
    double points = (double)fourier->width * fourier->height;
    /* For each point of a plane: to transform one slice, and to transform once through all of them. */
    double one_way = (COST_OF_A_BUTTERFLY_LEVEL * (levels_of(fourier->width) + levels_of(fourier->height)) +
                      COST_OF_MOVING_A_POINT) *
                     (1 + SLOWDOWN_A_DOUBLING_PAST_THE_CACHE *
                              log2(fmax(points * fourier_input_depth(fourier) / CACHED_POINTS, 1)));
    double through = 0;
    if (fourier->depth > 1)
        through =
            fourier->depth * (COST_OF_A_BUTTERFLY_LEVEL * levels_of(fourier->depth) + COST_OF_MOVING_A_POINT);
    double tiles = (double)ceil_div(length[AXIS_X], 2 * fourier->block_width) *
                   ceil_div(length[AXIS_Y], fourier->height - size[AXIS_Y] + 1) *
                   ceil_div(length[AXIS_Z], fourier->block_depth);
    double tile = one_way * (fourier_input_depth(fourier) + fourier->block_depth) + 2 * through;
    return points * (tiles * tile + 3 * (one_way * size[AXIS_Z] + through)) /
           ((double)length[AXIS_X] * length[AXIS_Y] * length[AXIS_Z]);
}

/* How far a thread's cube, or a slab that is deeper than the kernel, would be over its share of memory. */
static double depth_excess(const Footprint *footprint, const Fourier *fourier) {
    const double most_cube = 24 << 20, most_slab = 64 << 20;
    if (fourier->depth == 1)
        return 1;
    double slice = (double)sizeof(float) * footprint->length[AXIS_X] * footprint->length[AXIS_Y];
    return fmax((double)fourier_scratch_size(fourier) / most_cube, 1) *
           fmax(fourier->block_depth / fmax(most_slab / slice, footprint->size[AXIS_Z]), 1);
}

/* How far a bank of such transforms would be over its share of memory; 1 if it is not. */
static double memory_excess(const Footprint *footprint, const Fourier *fourier) {
    const double most_spectra = 48 << 20, most_band = 16 << 20;
    if (!footprint->bank.kernels)
        return 1;
    int height = fourier->height;
    double spectra = 2.0 * sizeof(float) * fourier->width * height * fourier->depth * footprint->bank.kernels;
    double rows = fmin(height - footprint->size[AXIS_Y] + 1, footprint->length[AXIS_Y]);
    double band = rows * footprint->length[AXIS_X] * footprint->bank.planes * sizeof(float);
    return fmax(fmax(spectra / most_spectra, band / most_band), 1);
}

/* Tries every size. Larger transforms need more memory, so each doubling has to gain something: 9% for the
 * height, which sets that of the bands, and 4% for the width. The penalties are never below 1, so a cost that
 * is too high by itself needs no score. */
static double choose_transform(const Footprint *footprint, Fourier *chosen) {
    double best = INFINITY, best_score = INFINITY;
    bool is_deep = footprint->size[AXIS_Z] > 1;
    int least_depth = is_deep ? LEAST_DEEP_TRANSFORM : 1, most_depth = is_deep ? LARGEST_TRANSFORM : 1;
    for (int depth = least_depth; depth <= most_depth; depth = next_side(depth))
        for (int width = LEAST_TRANSFORM; width <= LARGEST_TRANSFORM; width = next_side(width))
            for (int height = LEAST_TRANSFORM; height <= LARGEST_TRANSFORM; height = next_side(height)) {
                Fourier fourier = transform_of(footprint, width, height, depth);
                double cost = transform_cost(footprint, &fourier);
                if (cost >= best_score)
                    continue;
                double score = cost * pow(height, 0.12) * pow(width, 0.05) *
                               pow(memory_excess(footprint, &fourier), 4) * depth_excess(footprint, &fourier);
                if (score < best_score) {
                    best = cost;
                    best_score = score;
                    *chosen = fourier;
                }
            }
    return best;
}

double fourier_cost(const Footprint *footprint) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        if (footprint->stride[axis] > 1 || footprint->dilation[axis] > 1)
            return INFINITY;
    return choose_transform(footprint, &(Fourier){0});
}

static const float *twiddles_of(Graph *graph, int turn) {
    float *twiddles = graph_alloc(graph, (size_t)turn, 2 * sizeof(float));
    for (int i = 0; i < turn; i++) {
        twiddles[2 * i] = (float)cos(2 * M_PI * i / turn);
        twiddles[2 * i + 1] = (float)-sin(2 * M_PI * i / turn);
    }
    return twiddles;
}

static const float *spectrum_of(Graph *graph, const Fourier *fourier, const double *weights) {
    size_t width = (size_t)fourier->kernel[AXIS_X],
           count = (size_t)fourier->kernel[AXIS_Y] * fourier->kernel[AXIS_Z];
    double points = (double)fourier->width * fourier->height * fourier->depth;
    float *spectrum = graph_alloc(graph, (size_t)points, 2 * sizeof(float));
    float *cells = graph_alloc(graph, width * count + ROW_SLACK, sizeof(float));
    void *scratch = graph_alloc(graph, fourier_scratch_size(fourier), 1);
    void **rows = graph_alloc(graph, count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = cells + i * width;
    /* A transform there and back multiplies by the number of points, which the weights make up for. */
    for (size_t i = 0; i < width * count; i++)
        cells[i] = (float)(weights[i] / points);
    fourier_loops()->spectrum(spectrum, (Slices){rows, fourier->kernel[AXIS_Y]}, fourier, scratch);
    graph_discard(graph, scratch);
    graph_discard(graph, cells);
    return spectrum;
}

/* An iteration uses the same few kernels again and again. */
static const float *earlier_spectrum(const Graph *graph, const Tiled *tiled) {
    enum { LOOKED_BACK = 32 }; /* nodes */
    for (int i = int_max(graph->node_count - LOOKED_BACK, 0); i < graph->node_count; i++) {
        const Tiled *other = graph->nodes[i]->params;
        if (graph->nodes[i]->compute == compute_fourier && other->fourier.width == tiled->fourier.width &&
            other->fourier.height == tiled->fourier.height && other->fourier.depth == tiled->fourier.depth &&
            direct_weighs_alike(other->direct, tiled->direct))
            return other->fourier.spectrum;
    }
    return NULL;
}

Node *fourier_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights) {
    const int *size = footprint->size;
    Tiled *tiled = graph_alloc(graph, 1, sizeof *tiled);
    Fourier *fourier = &tiled->fourier;
    double cost = choose_transform(footprint, fourier);
    assert(isfinite(cost));
    /* Nothing reads this node, so the engine never runs it. */
    tiled->direct = direct_sum(graph, node, footprint, weights);
    fourier->turn = common_multiple(common_multiple(fourier->width, fourier->height), fourier->depth);
    fourier->twiddles = twiddles_of(graph, fourier->turn);
    fourier->spectrum = earlier_spectrum(graph, tiled);
    if (!fourier->spectrum)
        fourier->spectrum = spectrum_of(graph, fourier, weights);

    /* The direct loop for a single row reads only floats. */
    bool one_row = size[AXIS_Y] == 1 && size[AXIS_Z] == 1;
    Input input = footprint_input(footprint, node, one_row ? SAMPLE_F32 : loop_type(node, footprint->edge));
    input.reach[AXIS_Z].step = fourier->block_depth;
    input.reach[AXIS_Z].extent = fourier_input_depth(fourier);
    const char *depth = fourier->depth > 1 ? graph_text(graph, "x%d", fourier->depth) : "";
    Node *sum =
        graph_node(graph, graph_text(graph, "FFT in %dx%d%s tiles", fourier->width, fourier->height, depth),
                   slab_shape(tiled->direct->shape, fourier->block_depth), compute_fourier, tiled, 1, &input);
    sum->scratch_size = fourier_scratch;
    sum->cost = (float)cost;
    sum->kind = NODE_FOURIER_SUM;
    node_set_bounds(sum, tiled->direct->bounds);
    sum->block_width = 2 * fourier->block_width;
    sum->block_height = fourier->height - size[AXIS_Y] + 1;
    sum = slab_slices(graph, sum, tiled->direct->shape, fourier->block_depth);
    sum->plainly = tiled->direct;
    return sum;
}
