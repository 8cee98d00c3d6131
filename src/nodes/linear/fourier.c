#include "nodes/linear/fourier.h"

#include <math.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/linear/direct.h"
#include "simd/fourier.h"

enum { LARGEST_TRANSFORM = 8192, CACHED_POINTS = 256 * 128 };

typedef struct {
    Fourier fourier;
    const Node *direct; /* redoes a tile that holds a NaN, which the transform would spread over all of it */
} Tiled;

static void run_fourier(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Tiled *tiled = node->params;
    for (int channel = 0; channel < out->channels; channel++) {
        if (!fourier_loops()->correlate(tile_rows(out, 0, channel), out->width, out->height,
                                        tile_rows(in, 0, channel), tile_row_count(in), in->type,
                                        &tiled->fourier, scratch)) {
            tiled->direct->run(tiled->direct, in, out, scratch);
            return;
        }
    }
}

static size_t fourier_scratch(const Node *node, int width, int height) {
    const Tiled *tiled = node->params;
    const Node *direct = tiled->direct;
    return size_max(fourier_scratch_size(&tiled->fourier),
                    direct->scratch_size ? direct->scratch_size(direct, width, height) : 0);
}

/* For each output sample, with the transform of the kernel counted in. */
static double transform_cost(const Footprint *footprint, int width, int height) {
    const int *size = footprint->size, *length = footprint->length;
    int block_width = (width - size[AXIS_X] + 1) / 32 * 32, block_height = height - size[AXIS_Y] + 1;
    if (block_width <= 0 || block_height <= 0)
        return INFINITY;
    double points = (double)width * height;
    double one_way = (COST_OF_A_BUTTERFLY_LEVEL * log2(points) + COST_OF_MOVING_A_POINT) *
                     (1 + SLOWDOWN_A_DOUBLING_PAST_THE_CACHE * log2(fmax(points / CACHED_POINTS, 1)));
    double tiles = (double)ceil_div(length[AXIS_X], 2 * block_width) *
                   ceil_div(length[AXIS_Y], block_height) * length[AXIS_Z];
    return points * one_way * (tiles * (size[AXIS_Z] + 1) + 3 * size[AXIS_Z]) /
           ((double)length[AXIS_X] * length[AXIS_Y] * length[AXIS_Z]);
}

/* How far a bank of such transforms would be over its share of memory; 1 if it is not. */
static double memory_excess(const Footprint *footprint, int width, int height) {
    const double most_spectra = 48 << 20, most_band = 16 << 20;
    if (!footprint->bank.kernels)
        return 1;
    double spectra = 2.0 * sizeof(float) * width * height * footprint->size[AXIS_Z] * footprint->bank.kernels;
    double rows = fmin(height - footprint->size[AXIS_Y] + 1, footprint->length[AXIS_Y]);
    double band = rows * footprint->length[AXIS_X] * footprint->bank.planes * sizeof(float);
    return fmax(fmax(spectra / most_spectra, band / most_band), 1);
}

/* Larger transforms need more memory, so each doubling has to gain something. */
static double choose_transform(const Footprint *footprint, Fourier *fourier) {
    double best = INFINITY, best_rank = INFINITY;
    for (int width = LEAST_TRANSFORM; width <= LARGEST_TRANSFORM; width *= 2) {
        for (int height = LEAST_TRANSFORM; height <= LARGEST_TRANSFORM; height *= 2) {
            double cost = transform_cost(footprint, width, height),
                   rank = cost * pow(height, 0.15) * pow(width, 0.05) *
                          pow(memory_excess(footprint, width, height), 4);
            if (rank < best_rank) {
                best = cost;
                best_rank = rank;
                fourier->width = width;
                fourier->height = height;
            }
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

static const float *spectra_of(Graph *graph, const Fourier *fourier, const double *weights) {
    size_t width = (size_t)fourier->kernel[AXIS_X], height = (size_t)fourier->kernel[AXIS_Y];
    size_t plane = fourier_plane_size(fourier);
    float *spectra = graph_alloc(graph, size_mul(plane, (size_t)fourier->kernel[AXIS_Z]), sizeof(float));
    float *slice = graph_alloc(graph, width * height + ROW_SLACK, sizeof(float));
    void *scratch = graph_alloc(graph, plane, sizeof(float));
    void **rows = graph_alloc(graph, height, sizeof *rows);
    for (size_t y = 0; y < height; y++)
        rows[y] = slice + y * width;
    for (int z = 0; z < fourier->kernel[AXIS_Z]; z++) {
        for (size_t i = 0; i < width * height; i++)
            slice[i] = (float)(*weights++ / fourier->width / fourier->height);
        fourier_loops()->spectrum(spectra + z * plane, rows, fourier, scratch);
    }
    graph_discard(graph, scratch);
    graph_discard(graph, slice);
    return spectra;
}

Node *fourier_sum(Graph *graph, Node *node, const Footprint *footprint, const double *weights) {
    const int *size = footprint->size;
    Tiled *tiled = graph_alloc(graph, 1, sizeof *tiled);
    Fourier *fourier = &tiled->fourier;
    *fourier = (Fourier){.kernel = {size[AXIS_X], size[AXIS_Y], size[AXIS_Z]}};
    double cost = choose_transform(footprint, fourier);
    fourier->block_width = (fourier->width - size[AXIS_X] + 1) / 32 * 32;
    fourier->turn = int_max(fourier->width, fourier->height);
    fourier->twiddles = twiddles_of(graph, fourier->turn);
    fourier->spectra = spectra_of(graph, fourier, weights);
    tiled->direct = direct_sum(graph, node, footprint, weights);

    /* The direct loop for a single row reads only floats. */
    bool one_row = size[AXIS_Y] == 1 && size[AXIS_Z] == 1;
    Input input = footprint_input(footprint, node, one_row ? SAMPLE_F32 : loop_type(node, footprint->edge));
    Node *sum = graph_node(graph, graph_text(graph, "FFT in %dx%d tiles", fourier->width, fourier->height),
                           tiled->direct->shape, run_fourier, tiled, 1, &input);
    sum->scratch_size = fourier_scratch;
    sum->cost = (float)cost;
    sum->kind = NODE_FOURIER_SUM;
    node_set_bounds(sum, tiled->direct->bounds);
    sum->block_width = 2 * fourier->block_width;
    sum->block_height = fourier->height - size[AXIS_Y] + 1;
    return sum;
}
