#include "nodes/linear/resample.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "simd/nearby.h"

AxisWeights axis_weights_new(Graph *graph, int length, int pitch) {
    return (AxisWeights){length, pitch, graph_alloc(graph, (size_t)length, sizeof(int)),
                         graph_alloc(graph, (size_t)length, sizeof(int)),
                         graph_alloc(graph, size_mul((size_t)length, (size_t)pitch), sizeof(float))};
}

void axis_weights_set(const AxisWeights *table, int i, int first, const double *weights, int count) {
    double sum = weights_sum(weights, (size_t)count);
    table->first[i] = first;
    table->last[i] = first + count - 1;
    for (int tap = 0; tap < count; tap++)
        table->weights[(size_t)i * table->pitch + tap] = (float)(weights[tap] / sum);
}

/* An input that no output reads becomes an output with one weight of zero. */
AxisWeights axis_weights_transposed(Graph *graph, const AxisWeights *table, int inputs) {
    AxisWeights result = axis_weights_new(graph, inputs, 1);
    for (int i = 0, first = 0, last = 0; i < inputs; i++) {
        while (first < table->length - 1 && table->last[first] < i)
            first++;
        while (last < table->length - 1 && (last < first || table->first[last + 1] <= i))
            last++;
        result.first[i] = first;
        result.last[i] = last;
        result.pitch = int_max(result.pitch, last - first + 1);
    }
    result.weights = graph_alloc(graph, size_mul((size_t)inputs, (size_t)result.pitch), sizeof(float));
    for (int i = 0; i < inputs; i++)
        for (int from = result.first[i]; from <= result.last[i]; from++)
            if (table->first[from] <= i && i <= table->last[from])
                result.weights[(size_t)i * result.pitch + from - result.first[i]] =
                    table->weights[(size_t)from * table->pitch + i - table->first[from]];
    return result;
}

static void compute_across(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    convolve_loops()->resample_rows(out->rows, out->x, out->width, tile_row_count(out), in->rows, in->type,
                                    node->params, scratch);
}

int resample_widest_read(const Node *across, int width) {
    const Resampling *table = across->params;
    int most = 0;
    for (int x = 0; x + width <= across->shape.width; x++)
        most = int_max(most, table->last[x + width - 1] + 1 - table->first[x]);
    return most;
}

static size_t across_scratch(const Node *node, int width, int height) {
    (void)height;
    return columns_scratch_size(resample_widest_read(node, width));
}

static bool taps_are_nearby(const AxisWeights *table, SampleType type) {
    if (!nearby_loops()->resample || (type != SAMPLE_U8 && type != SAMPLE_U16))
        return false;
    for (int i = 0; i < table->length; i++) {
        int spread = table->first[int_min(i + NEARBY_OUTPUTS, table->length) - 1] - table->first[i];
        if (spread * sample_size(type) > NEARBY_SPREAD ||
            table->last[i] - table->first[i] >= MOST_NEARBY_TAPS)
            return false;
    }
    return true;
}

const int *resample_padded_firsts(Graph *graph, const int *first, int length, ptrdiff_t padded) {
    int *copy = graph_alloc(graph, (size_t)padded, sizeof *copy);
    for (int i = 0; i < padded; i++)
        copy[i] = first[int_min(i, length - 1)];
    return copy;
}

/* The parameters of a pass with nearby taps. */
typedef struct {
    Resampling resampling; /* first, since that is what others take the parameters for */
    NearbyTaps taps;
} Nearby;

static NearbyTaps nearby_taps(Graph *graph, const AxisWeights *table) {
    NearbyTaps taps = {.pitch = table->length + 2 * NEARBY_OUTPUTS};
    for (int i = 0; i < table->length; i++)
        taps.taps = int_max(taps.taps, table->last[i] - table->first[i] + 1);
    float *weights = graph_alloc(graph, (size_t)taps.pitch * taps.taps, sizeof *weights);
    for (int i = 0; i < table->length; i++)
        for (int tap = 0; tap <= table->last[i] - table->first[i]; tap++)
            weights[tap * taps.pitch + i] = table->weights[(size_t)i * table->pitch + tap];
    taps.first = resample_padded_firsts(graph, table->first, table->length, taps.pitch);
    taps.weights = weights;
    return taps;
}

static void compute_nearby(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Nearby *nearby = node->params;
    for (int top = 0; top < tile_row_count(out); top += NEARBY_ROWS) {
        /* In a short last block, the spare rows repeat the last one. */
        void *from[NEARBY_ROWS], *to[NEARBY_ROWS];
        for (int i = 0; i < NEARBY_ROWS; i++) {
            int row = int_min(top + i, tile_row_count(out) - 1);
            from[i] = in->rows[row];
            to[i] = out->rows[row];
        }
        nearby_loops()->resample(to, out->width, from, in->x, (int)sample_size(in->type), &nearby->taps,
                                 out->x);
    }
}

static void add_up(const Resampling *table, int i, const Tile *in, void *const *rows, ptrdiff_t step,
                   void *out) {
    convolve_loops()->across_rows(out, in->width, rows, step, in->type,
                                  table->weights + (size_t)i * table->pitch,
                                  table->last[i] - table->first[i] + 1);
}

/* Sharing saves loading and widening an input twice. */
static bool shares_with_next(const Resampling *table, int i) {
    enum { LEAST_SHARED = 3 };
    const int *first = table->first + i, *last = table->last + i;
    return first[0] <= first[1] && last[0] <= last[1] && last[0] + 1 - first[1] >= LEAST_SHARED &&
           table->pitch <= LONGEST_PLAIN_SUM;
}

int resample_next_rows(const Resampling *table, const Tile *in, int channel, void *const *out, int index,
                       int wanted) {
    void *const *from = tile_rows(in, 0, channel) + table->first[index] - in->y;
    if (wanted > 1 && shares_with_next(table, index)) {
        convolve_loops()->resample_pair(out, index, in->width, from, in->type, table);
        return 2;
    }
    add_up(table, index, in, from, 1, *out);
    return 1;
}

static void compute_down(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int channel = 0; channel < out->channels; channel++)
        for (int y = 0; y < out->height;)
            y += resample_next_rows(node->params, in, channel, tile_rows(out, 0, channel) + y, out->y + y,
                                    out->height - y);
}

static void compute_through(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int i = 0; i < tile_row_count(out); i++)
        add_up(node->params, out->z, in, in->rows + i, tile_row_count(in), out->rows[i]);
}

static double middle_taps(const AxisWeights *table) {
    int middle = table->length / 2;
    return table->last[middle] - table->first[middle] + 1;
}

static double turning_cost(const AxisWeights *table, int inputs) {
    return COST_OF_TURNING_AN_OUTPUT + COST_OF_A_TURNED_TERM * middle_taps(table) +
           COST_OF_TURNING_AN_INPUT * inputs / table->length;
}

static double nearby_cost(const AxisWeights *table, SampleType type) {
    if (!taps_are_nearby(table, type))
        return INFINITY;
    return COST_OF_STORING_A_SUM + COST_OF_A_SHUFFLED_TERM * middle_taps(table);
}

double resample_cost(const AxisWeights *table, Axis axis, int inputs, SampleType type) {
    if (axis == AXIS_X)
        return fmin(turning_cost(table, inputs), nearby_cost(table, type));
    return COST_OF_STORING_A_SUM + COST_OF_AN_UNSHARED_TERM * middle_taps(table);
}

static double largest_gain(const AxisWeights *table) {
    float largest = 0;
    for (int i = 0; i < table->length; i++) {
        float gain = 0;
        for (int tap = 0; tap <= table->last[i] - table->first[i]; tap++)
            gain += fabsf(table->weights[(size_t)i * table->pitch + tap]);
        largest = gain > largest ? gain : largest;
    }
    return largest;
}

Node *resample(Graph *graph, Node *node, Axis axis, const AxisWeights *table, Edge edge) {
    static TileFunction *const passes[] = {compute_across, compute_down, compute_through};
    Input input = input_of(node, loop_type(node, edge));
    input.reach[axis] = (Reach){.first = table->first, .last = table->last};
    input.edge = edge;
    Shape shape = shape_with_length(node->shape, axis, table->length);
    shape.type = SAMPLE_F32;
    Resampling resampling = {table->first, table->last, table->weights, table->pitch};
    Node *result = graph_node(graph, graph_text(graph, "resample %c", "xyz"[axis]), shape, passes[axis],
                              graph_copy(graph, &resampling, sizeof resampling), 1, &input);
    result->scratch_size = axis == AXIS_X ? across_scratch : NULL;
    result->rows_at_once = axis == AXIS_X ? 16 : 1;
    int inputs = shape_length(node->shape, axis);
    if (axis == AXIS_X && nearby_cost(table, input.type) < turning_cost(table, inputs)) {
        result->compute = compute_nearby;
        result->params = graph_copy(graph, &(Nearby){resampling, nearby_taps(graph, table)}, sizeof(Nearby));
        result->scratch_size = NULL;
        result->rows_at_once = NEARBY_ROWS;
    }
    result->cost = (float)resample_cost(table, axis, inputs, input.type);
    result->kind = NODE_RESAMPLE;
    result->takes_views = true;
    node_set_gain(result, largest_gain(table));
    return result;
}
