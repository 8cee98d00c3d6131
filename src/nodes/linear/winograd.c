/* A stretch of squares side by side goes through three steps. Each input channel is spread to the 16 points,
 * the channels are mixed at each point as a layer of one cell would mix them, and the points of each output
 * channel are gathered into squares. */
#include "nodes/linear/winograd.h"

#include <string.h>

#include "base/sizes.h"

enum {
    KERNEL_SIDE = 3,
    LEAST_CHANNELS = 16, /* with fewer, spreading and gathering cost what the products save */
    SQUARES = 64,        /* in a stretch */
    PITCH = SQUARES + CACHE_LINE / sizeof(float), /* an odd number of cache lines, against set conflicts */
    SHARED_POINT = POINTS_A_SIDE + 1,             /* all four outputs add it, so it carries the bias */
};

/* `kernel` has its cells `step` apart. */
static float weight_at_point(const float *kernel, size_t step, int point) {
    static const double shares[POINTS_A_SIDE][KERNEL_SIDE] = {
        {1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    const double *down = shares[point / POINTS_A_SIDE], *across = shares[point % POINTS_A_SIDE];
    double sum = 0;
    for (int y = 0; y < KERNEL_SIDE; y++)
        for (int x = 0; x < KERNEL_SIDE; x++)
            sum += down[y] * across[x] * kernel[(y * KERNEL_SIDE + x) * step];
    return (float)sum;
}

const LayerWeights *winograd_weights(Graph *graph, const LayerWeights *layer) {
    if (int_min(layer->inputs, layer->outputs) < LEAST_CHANNELS)
        return NULL;
    LayerWeights points = *layer;
    size_t kernels = (size_t)layer->groups * layer->outputs * layer->inputs;
    float *to = graph_alloc(graph, kernels, POINTS * sizeof *to);
    const float *from = layer->weights;
    points.cells = POINTS;
    points.weights = to;
    for (int group = 0; group < layer->groups; group++) {
        for (int first = 0; first < layer->outputs; first += LAYER_BLOCK) {
            size_t in_a_cell = (size_t)int_min(LAYER_BLOCK, layer->outputs - first) * layer->inputs;
            for (int point = 0; point < POINTS; point++)
                for (size_t i = 0; i < in_a_cell; i++)
                    *to++ = weight_at_point(from + i, in_a_cell, point);
            from += in_a_cell * layer->cells;
        }
    }
    return graph_copy(graph, &points, sizeof points);
}

/* Offsets in the scratch, which begins with a table of rows. Points lie as [point][channel][square]. */
typedef struct {
    size_t zeros, spread, mixed, end;
} Layout;

static Layout layout_of(const LayerWeights *points) {
    size_t inputs = (size_t)points->groups * points->inputs,
           outputs = (size_t)points->groups * points->outputs;
    Layout layout = {0};
    size_reserve(&layout.end, outputs, sizeof(void *));
    layout.zeros = size_reserve(&layout.end, outputs, sizeof(float));
    layout.spread = size_reserve(&layout.end, POINTS * (inputs | 1), PITCH * sizeof(float));
    layout.mixed = size_reserve(&layout.end, POINTS * (outputs | 1), PITCH * sizeof(float));
    return layout;
}

size_t winograd_scratch_size(const LayerWeights *points) {
    return layout_of(points).end;
}

/* From one point to the next. It is an odd number of cache lines too. */
static ptrdiff_t point_pitch(const Tile *tile) {
    return (ptrdiff_t)(tile->channels | 1) * PITCH;
}

bool winograd_mix_rows(const LayerWeights *points, const Tile *in, const Tile *out, int y, void *scratch) {
    const LayerLoops *loops = layer_loops();
    Layout layout = layout_of(points);
    void **rows = scratch;
    float *zeros = memset((char *)scratch + layout.zeros, 0, out->channels * sizeof(float));
    float *spread = (float *)((char *)scratch + layout.spread),
          *mixed = (float *)((char *)scratch + layout.mixed);
    bool is_finite = true;
    for (int x = 0; x < out->width && is_finite; x += 2 * SQUARES) {
        int width = int_min(2 * SQUARES, out->width - x), squares = ceil_div(width, 2);
        for (ptrdiff_t c = 0; c < in->channels; c++)
            loops->spread_squares(spread + c * PITCH, point_pitch(in), tile_rows(in, 0, (int)c) + y, x,
                                  width);
        for (int point = 0; point < POINTS; point++) {
            LayerWeights weights = *points;
            weights.bias = point == SHARED_POINT ? points->bias : zeros;
            for (ptrdiff_t c = 0; c < out->channels; c++)
                rows[c] = mixed + point * point_pitch(out) + c * PITCH;
            loops->mix_row(rows, 1, squares, &(LayerTap){spread + point * point_pitch(in), point}, 1, PITCH,
                           &weights);
        }
        for (ptrdiff_t c = 0; c < out->channels; c++)
            is_finite &= loops->gather_squares(tile_rows(out, 0, (int)c) + y, x, width, mixed + c * PITCH,
                                               point_pitch(out));
    }
    return is_finite;
}
