/* For one output row, the cells that meet real samples are listed along each axis, and every combination of
 * those is a tap: a cell, and the line of samples that it multiplies. The inner loop is then the same for any
 * stride, dilation or spread. It goes through the taps and the input channels, for neighbouring outputs that
 * read neighbouring samples. See Mix for how strides and spreads along x are made to fit that. */
#include "nodes/linear/layer_mix.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "nodes/linear/winograd.h"
#include "simd/pointwise.h"
#include "simd/samples.h"

enum { LINE_FLOATS = CACHE_LINE / sizeof(float) };

/* A cell along one axis, and the sample that it reads within the input tile. */
typedef struct {
    int cell, at;
} Meeting;

/* The scratch. A line is a phase of a row, with its channels `pitch` floats apart: in the engine's planes
 * they would share cache sets. */
typedef struct {
    size_t phases, pitch, lines, out_pitch;
    size_t meetings_at, dealt_at, rows_at, lines_at, phased_at, points_at, end; /* the taps are at 0 */
} Layout;

static size_t odd_lines(int floats) {
    return (size_t)round_up(floats, LINE_FLOATS) | LINE_FLOATS;
}

/* That so many neighbouring outputs read, wherever they start. */
static size_t most_inputs(const MixAxis *axis, int outputs) {
    size_t span = (size_t)(outputs - 1) * axis->stride + (size_t)(axis->cells - 1) * axis->dilation;
    return (span + axis->spread - 1) / axis->spread + 1;
}

static Layout layout_of(const Node *node, int width, int height) {
    const Mix *mix = node->params;
    const MixAxis *axes = mix->axes;
    size_t columns = most_inputs(&axes[AXIS_X], width);
    size_t phased_rows = mix->period > 1 ? (size_t)int_min(mix->period, width) * node->shape.channels : 0;
    Layout layout = {.phases = size_min((size_t)mix->step, columns),
                     .pitch = odd_lines(ceil_div((int)columns, mix->step)),
                     .out_pitch = odd_lines(round_up(ceil_div(width, mix->period), ROW_BLOCK))};
    layout.lines =
        size_mul(layout.phases, most_inputs(&axes[AXIS_Y], height) * most_inputs(&axes[AXIS_Z], 1));
    size_t *end = &layout.end, cells = (size_t)axes[AXIS_X].cells + axes[AXIS_Y].cells + axes[AXIS_Z].cells;
    size_reserve(end, (size_t)mix->weights.cells, sizeof(LayerTap));
    layout.meetings_at = size_reserve(end, cells, sizeof(Meeting));
    layout.dealt_at = size_reserve(end, layout.lines, sizeof(bool));
    layout.rows_at = size_reserve(end, phased_rows, sizeof(void *));
    layout.phased_at = size_reserve(end, phased_rows, layout.out_pitch * sizeof(float));
    layout.points_at = size_reserve(end, 1, mix->points ? winograd_scratch_size(mix->points) : 0);
    layout.lines_at =
        size_reserve(end, layout.lines, layout.pitch * node->inputs->node->shape.channels * sizeof(float));
    return layout;
}

static size_t mix_scratch(const Node *node, int width, int height) {
    return size_add(layout_of(node, width, height).end, ROW_SLACK * sizeof(float));
}

typedef struct {
    const Mix *mix;
    const Tile *in;
    Layout layout;
    char *scratch;
    Meeting *meetings[AXIS_COUNT];
    int counts[AXIS_COUNT];
} Work;

static void find_meetings(Work *work, Axis along, int output, int tile_start) {
    const MixAxis *axis = &work->mix->axes[along];
    int count = 0;
    for (int cell = 0; cell < axis->cells; cell++) {
        int position = output * axis->stride + axis->offset + cell * axis->dilation;
        if (position % axis->spread == 0)
            work->meetings[along][count++] = (Meeting){cell, position / axis->spread - tile_start};
    }
    work->counts[along] = count;
}

/* A line is dealt when it is first needed, since a stride or a dilation passes over many. */
static const float *samples_at(const Work *work, int x, int y, int z) {
    const Tile *in = work->in;
    const Layout *layout = &work->layout;
    int step = work->mix->step, phase = x % step;
    size_t index = ((size_t)z * in->height + y) * layout->phases + phase;
    float *line = (float *)(work->scratch + layout->lines_at) + index * in->channels * layout->pitch;
    bool *dealt = (bool *)(work->scratch + layout->dealt_at) + index;
    if (!*dealt) {
        const SampleLoops *loops = sample_loops();
        int count = ceil_div(in->width - phase, step);
        for (int channel = 0; channel < in->channels; channel++)
            loops->stride(line + channel * layout->pitch, (const float *)tile_rows(in, z, channel)[y] + phase,
                          step, count, sizeof(float));
        *dealt = true;
    }
    return line + x / step;
}

static void mix_phase(const Work *work, void *const *out, ptrdiff_t out_step, int width) {
    const MixAxis *axes = work->mix->axes;
    Meeting *const *meetings = work->meetings;
    LayerTap *taps = (LayerTap *)work->scratch;
    int count = 0;
    for (const Meeting *z = meetings[AXIS_Z]; z < meetings[AXIS_Z] + work->counts[AXIS_Z]; z++)
        for (const Meeting *y = meetings[AXIS_Y]; y < meetings[AXIS_Y] + work->counts[AXIS_Y]; y++)
            for (const Meeting *x = meetings[AXIS_X]; x < meetings[AXIS_X] + work->counts[AXIS_X]; x++)
                taps[count++] =
                    (LayerTap){samples_at(work, x->at, y->at, z->at),
                               (z->cell * axes[AXIS_Y].cells + y->cell) * axes[AXIS_X].cells + x->cell};
    layer_loops()->mix_row(out, out_step, width, taps, count, (ptrdiff_t)work->layout.pitch,
                           &work->mix->weights);
}

/* Each phase of the output is made as a row of its own, and then the phases are woven together. */
static void mix_row_in_phases(Work *work, const Tile *out, int y) {
    const Layout *layout = &work->layout;
    int period = work->mix->period, phases = int_min(period, out->width);
    void **rows = (void **)(work->scratch + layout->rows_at);
    for (size_t i = 0; i < (size_t)phases * out->channels; i++)
        rows[i] = (float *)(work->scratch + layout->phased_at) + i * layout->out_pitch;
    for (int phase = 0; phase < phases; phase++) {
        find_meetings(work, AXIS_X, out->x + phase, work->in->x);
        mix_phase(work, rows + phase, phases, ceil_div(out->width - phase, period));
    }
    const LayerLoops *loops = layer_loops();
    for (int channel = 0; channel < out->channels; channel++)
        loops->interleave(tile_rows(out, 0, channel)[y], out->width, rows[(size_t)channel * phases],
                          (ptrdiff_t)layout->out_pitch, period);
}

static void compute_mix(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Mix *mix = node->params;
    Work work = {mix, in, layout_of(node, out->width, out->height), scratch};
    assert((size_t)in->depth * in->height * work.layout.phases <= work.layout.lines);
    assert((size_t)ceil_div(in->width, mix->step) <= work.layout.pitch);
    memset(work.scratch + work.layout.dealt_at, 0, work.layout.lines);
    work.meetings[AXIS_X] = (Meeting *)(work.scratch + work.layout.meetings_at);
    work.meetings[AXIS_Y] = work.meetings[AXIS_X] + mix->axes[AXIS_X].cells;
    work.meetings[AXIS_Z] = work.meetings[AXIS_Y] + mix->axes[AXIS_Y].cells;
    find_meetings(&work, AXIS_X, out->x, in->x);
    find_meetings(&work, AXIS_Z, out->z, in->z);
    for (int y = 0; y < out->height; y++) {
        /* Rows go in pairs where they can. A pair that fails, and a last odd row, are summed directly. */
        bool starts_pair = mix->points && y % 2 == 0 && y + 1 < out->height;
        if (starts_pair && winograd_mix_rows(mix->points, in, out, y, work.scratch + work.layout.points_at)) {
            y++;
            continue;
        }
        find_meetings(&work, AXIS_Y, out->y + y, in->y);
        if (mix->period == 1)
            mix_phase(&work, out->rows + y, out->height, out->width);
        else
            mix_row_in_phases(&work, out, y);
    }
}

static Reach reach_of(Graph *graph, const MixAxis *axis) {
    int span = (axis->cells - 1) * axis->dilation;
    if (axis->spread == 1)
        return (Reach){axis->stride, axis->offset, span + 1};
    int *first = graph_alloc(graph, (size_t)axis->length, sizeof *first),
        *last = graph_alloc(graph, (size_t)axis->length, sizeof *last);
    for (int i = 0; i < axis->length; i++) {
        double position = i * axis->stride + axis->offset;
        last[i] = (int)floor((position + span) / axis->spread);
        /* An output may meet no real sample at all, but a reach is never empty. */
        first[i] = int_min((int)ceil(position / axis->spread), last[i]);
    }
    return (Reach){.first = first, .last = last};
}

static bool is_plain_axis(const MixAxis *axis, int cells) {
    return axis->cells == cells && axis->stride == 1 && axis->dilation == 1 && axis->spread == 1;
}

static bool is_plain_3x3(const MixAxis axes[AXIS_COUNT]) {
    return is_plain_axis(&axes[AXIS_X], 3) && is_plain_axis(&axes[AXIS_Y], 3) &&
           is_plain_axis(&axes[AXIS_Z], 1);
}

Node *layer_mix(Graph *graph, Node *node, const MixAxis axes[AXIS_COUNT], const LayerWeights *weights) {
    int common = common_divisor(axes[AXIS_X].stride, axes[AXIS_X].spread);
    Mix mix = {{axes[AXIS_X], axes[AXIS_Y], axes[AXIS_Z]},
               *weights,
               axes[AXIS_X].spread / common,
               axes[AXIS_X].stride / common,
               is_plain_3x3(axes) ? winograd_weights(graph, weights) : NULL};
    Input input = input_of(node, SAMPLE_F32);
    input.edge.mode = EDGE_CONSTANT;
    Shape shape = node->shape;
    shape.type = SAMPLE_F32;
    shape.channels = weights->groups * weights->outputs;
    double products = (mix.points ? POINTS / 4.0 : weights->cells) * weights->inputs;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        input.reach[axis] = reach_of(graph, &axes[axis]);
        shape = shape_with_length(shape, axis, axes[axis].length);
        products /= axes[axis].spread;
    }
    const char *name = graph_text(graph, "%s layer, %d to %d channels", mix.points ? "Winograd" : "direct",
                                  node->shape.channels, shape.channels);
    Node *result =
        graph_node(graph, name, shape, compute_mix, graph_copy(graph, &mix, sizeof mix), 1, &input);
    result->scratch_size = mix_scratch;
    result->kind = NODE_LAYER;
    result->cost = (float)(products + COST_OF_A_MIXED_SUM);
    return result;
}

static void compute_bias(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const float *bias = ((const LayerWeights *)node->params)->bias;
    for (int i = 0; i < tile_row_count(out); i++)
        point_loops()->floats[POINT_AFFINE](out->rows[i], (const float *[]){in->rows[i]}, out->width,
                                            (float[4]){1, bias[i / out->height]});
}

Node *layer_bias(Graph *graph, Node *node, const LayerWeights *weights) {
    Input input = input_of(node, SAMPLE_F32);
    Node *biased = graph_node(graph, "add bias", node->shape, compute_bias,
                              graph_copy(graph, weights, sizeof *weights), 1, &input);
    biased->kind = NODE_BIAS;
    return biased;
}
