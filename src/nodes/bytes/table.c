/* Steps on single bytes, as one table. Alpha passes by it, and clipped samples are counted on its input.
 * Each tile first takes the 256 levels through the steps' own loops, so the results are theirs exactly. */
#include "nodes/bytes/table.h"

#include <math.h>
#include <string.h>

#include "engine/range.h"
#include "nodes/costs.h"
#include "nodes/move.h"
#include "nodes/narrow.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"
#include "simd/tones.h"

enum { LEVELS = 256, MOST_STEPS = 8, MOST_INPUTS = 8, LEAST_SAMPLES = 1 << 16 };

typedef struct {
    const Node *steps[MOST_STEPS]; /* the last first */
    int step_count;
    const Node *rounded;
    bool keeps_alpha; /* the last channel, which the steps do not see */
    /* The levels below the first of these are clipped, and so are those from the second on. */
    int unclipped[2];
    bool is_negative[2];
} Table;

/* The node's inputs are the bytes, and then the measured values of each step, from the last step to the
 * first. */
static void fill_levels(const Table *table, const Tile *in, int input_count, float *levels) {
    float constants[MAX_POINT_INPUTS][LEVELS + ROW_SLACK] = {0};
    const float *rows[MAX_POINT_INPUTS] = {levels};
    for (int i = 0; i < LEVELS; i++)
        levels[i] = (float)i;
    const Tile *measured = in + input_count;
    for (int step = table->step_count - 1; step >= 0; step--) {
        const Node *node = table->steps[step];
        const Pointwise *pointwise = node->params;
        measured -= node->input_count - 1;
        for (int k = 1; k < node->input_count; k++) {
            for (int i = 0; i < LEVELS; i++)
                constants[k][i] = *(const float *)*measured[k - 1].rows;
            rows[k] = constants[k];
        }
        point_loops()->floats[pointwise->step](levels, rows, LEVELS, pointwise->constants.k);
    }
}

typedef struct {
    float slope, offset;
} Line;

/* Through the first and the last of the levels that are not clipped. It is flat if there are not two. */
static Line line_through(const float levels[LEVELS]) {
    int first = 0, last = LEVELS - 1;
    while (first < last && !(levels[first] > 0 && levels[first] < UINT8_MAX))
        first++;
    while (first < last && !(levels[last] > 0 && levels[last] < UINT8_MAX))
        last--;
    if (first == last)
        return (Line){0};
    double slope = ((double)levels[last] - levels[first]) / (last - first);
    return (Line){(float)slope, (float)(levels[first] - slope * first)};
}

/* A line is quicker than a table, and is used only if it gives every entry. */
static bool line_gives(Line line, const uint8_t table[LEVELS]) {
    uint8_t bytes[LEVELS];
    for (int i = 0; i < LEVELS; i++)
        bytes[i] = (uint8_t)i;
    tone_loops()->map_linearly(bytes, bytes, LEVELS, line.slope, line.offset);
    return memcmp(bytes, table, LEVELS) == 0;
}

static void count_clipped(const Table *table, const uint8_t *row, int count, bool has_alpha) {
    int colours = has_alpha ? count / 4 * 3 : count;
    uint64_t by_sign[2] = {0};
    if (table->unclipped[0] > 0)
        by_sign[table->is_negative[0]] +=
            colours - tone_loops()->count_from(row, count, (uint8_t)table->unclipped[0], has_alpha);
    if (table->unclipped[1] < LEVELS)
        by_sign[table->is_negative[1]] +=
            tone_loops()->count_from(row, count, (uint8_t)table->unclipped[1], has_alpha);
    narrow_count_clipped(((const Narrowing *)table->rounded->params)->counts, by_sign[false], by_sign[true]);
}

static void compute_table(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Table *table = node->params;
    float levels[LEVELS + ROW_SLACK] = {0};
    uint8_t bytes[LEVELS];
    fill_levels(table, in, node->input_count, levels);
    sample_loops()->narrow(bytes, levels, LEVELS, 1, SAMPLE_U8);
    Line line = line_through(levels);
    bool is_straight = line_gives(line, bytes), has_packed_alpha = table->keeps_alpha && out->channels == 1;
    int count = samples_unpacked(out->type, out->width);
    int colour_rows = tile_row_count(out) - (table->keeps_alpha && !has_packed_alpha ? out->height : 0);
    for (int i = 0; i < colour_rows; i++) {
        if (is_straight)
            tone_loops()->map_linearly(out->rows[i], in->rows[i], count, line.slope, line.offset);
        else
            tone_loops()->look_up(out->rows[i], in->rows[i], count, bytes);
        if (has_packed_alpha)
            tone_loops()->copy_alpha(out->rows[i], in->rows[i], count);
        count_clipped(table, in->rows[i], count, has_packed_alpha);
    }
    for (int i = colour_rows; i < tile_row_count(out); i++)
        memcpy(out->rows[i], in->rows[i], (size_t)count);
}

/* As statistics_spread() makes it. */
static bool is_measured(const Input *input) {
    const Node *row = input->node;
    return row->kind == NODE_MOVE && row->shape.height == 1 && row->shape.channels == 1 &&
           !row->inputs->reach[AXIS_X].first && row->inputs->reach[AXIS_X].step == 0;
}

static bool is_step(const Node *node) {
    if (node->kind != NODE_POINTWISE || node->shape.type != SAMPLE_F32)
        return false;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        if (!reach_is_identity(&node->inputs->reach[axis]))
            return false;
    for (int k = 1; k < node->input_count; k++)
        if (!is_measured(&node->inputs[k]))
            return false;
    return true;
}

/* It clips only the tails that it was told to cut. */
static bool only_stretches(const Table *table) {
    const Pointwise *step = table->steps[0]->params;
    return table->step_count == 1 && step->step == POINT_STRETCH && step->constants.k[0] <= UINT8_MAX;
}

static bool is_clipped(const Narrowing *narrowing, float level) {
    if (narrowing->excuses && level >= narrowing->excused[0] && level <= narrowing->excused[1])
        return false;
    return !(rintf(level) >= 0 && rintf(level) <= UINT8_MAX);
}

/* Clipped samples are counted by comparing the input with two levels. False if that would not do: unless the
 * clipped levels lie at the ends, and each end has one sign. */
static bool find_clipped_ends(Table *table) {
    const Narrowing *narrowing = table->rounded->params;
    float levels[LEVELS + ROW_SLACK] = {0};
    fill_levels(table, &(Tile){0}, 1, levels);
    int first = 0, end = LEVELS;
    while (first < end && is_clipped(narrowing, levels[first]))
        first++;
    while (first < end && is_clipped(narrowing, levels[end - 1]))
        end--;
    table->is_negative[0] = levels[0] < 0;
    table->is_negative[1] = levels[LEVELS - 1] < 0;
    for (int i = 0; i < LEVELS; i++) {
        bool is_at_an_end = i < first || i >= end;
        if (isnan(levels[i]) || is_clipped(narrowing, levels[i]) != is_at_an_end)
            return false;
        if (is_at_an_end && (levels[i] < 0) != table->is_negative[i >= end])
            return false;
    }
    table->unclipped[0] = first;
    table->unclipped[1] = end;
    return first < end;
}

/* Unlike move_channel_origin(), it goes on through changes of type. */
static ChannelSource first_origin(ChannelSource source) {
    while (source.node->kind == NODE_CHANNELS) {
        ChannelPick pick = ((const ChannelPick *)source.node->params)[source.channel];
        source = (ChannelSource){source.node->inputs[pick.input].node, pick.channel};
    }
    return source;
}

static bool starts_with_channels_of(Node *node, const Node *source, int count) {
    for (int channel = 0; channel < count; channel++)
        if (!move_picks_channel((ChannelSource){node, channel}, source, channel))
            return false;
    return true;
}

/* If `node` joins colours to the alpha of an image of bytes, returns those colours and sets `image`. */
static Node *colours_beside_alpha(Node *node, Node **image) {
    int last = node->shape.channels - 1;
    if (node->kind != NODE_CHANNELS || last == 0)
        return NULL;
    ChannelSource alpha = first_origin((ChannelSource){node, last});
    Node *colours = node->inputs->node;
    *image = alpha.node;
    if (alpha.channel != last || alpha.node->shape.channels != last + 1 ||
        alpha.node->shape.type != SAMPLE_U8)
        return NULL;
    return colours->shape.channels == last && starts_with_channels_of(node, colours, last) ? colours : NULL;
}

Node *byte_table_for(Graph *graph, const Node *rounded) {
    Table table = {.rounded = rounded, .unclipped = {0, LEVELS}};
    Input inputs[MOST_INPUTS];
    int input_count = 1;
    Node *node = rounded->inputs->node;
    if (!tone_loops()->look_up || (int64_t)node->shape.width * node->shape.height < LEAST_SAMPLES)
        return NULL;
    Node *with_alpha = NULL, *colours = colours_beside_alpha(node, &with_alpha);
    table.keeps_alpha = colours != NULL;
    for (node = colours ? colours : node; node->shape.type != SAMPLE_U8; node = node->inputs->node) {
        if (!is_step(node) || table.step_count == MOST_STEPS || input_count + node->input_count > MOST_INPUTS)
            return NULL;
        table.steps[table.step_count++] = node;
        for (int k = 1; k < node->input_count; k++)
            inputs[input_count++] = node->inputs[k];
    }
    if (table.step_count == 0 ||
        (table.keeps_alpha && !starts_with_channels_of(node, with_alpha, node->shape.channels)))
        return NULL;
    if (!(input_count > 1 ? only_stretches(&table) : find_clipped_ends(&table)))
        return NULL;
    inputs[0] = input_of(table.keeps_alpha ? with_alpha : node, SAMPLE_U8);
    Node *result = graph_node(graph, "table of levels", rounded->shape, compute_table,
                              graph_copy(graph, &table, sizeof table), input_count, inputs);
    result->cost = COST_OF_ROUNDING;
    result->takes_views = true;
    result->takes_packed = input_count == 1;
    result->stage = table.steps[0]->stage;
    return result;
}
