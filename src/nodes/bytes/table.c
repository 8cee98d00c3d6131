/* Each tile first takes the 256 levels through the steps' own loops, so the results are theirs exactly. */
#include "nodes/bytes/table.h"

#include <string.h>

#include "engine/range.h"
#include "nodes/costs.h"
#include "nodes/narrow.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"
#include "simd/tones.h"

enum { LEVELS = 256, MOST_STEPS = 8, MOST_INPUTS = 8, LEAST_SAMPLES = 1 << 16 };

typedef struct {
    const Node *steps[MOST_STEPS]; /* the last first */
    int step_count;
    const Node *rounded;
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

static void compute_table(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    float levels[LEVELS + ROW_SLACK] = {0};
    uint8_t bytes[LEVELS];
    fill_levels(node->params, in, node->input_count, levels);
    sample_loops()->narrow(bytes, levels, LEVELS, 1, SAMPLE_U8);
    Line line = line_through(levels);
    bool is_straight = line_gives(line, bytes);
    int count = samples_unpacked(out->type, out->width);
    for (int i = 0; i < tile_row_count(out); i++) {
        if (is_straight)
            tone_loops()->map_linearly(out->rows[i], in->rows[i], count, line.slope, line.offset);
        else
            tone_loops()->look_up(out->rows[i], in->rows[i], count, bytes);
    }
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

/* A table cannot count clipped samples, so there must be none to warn of. A stretch clips only the tails that
 * it was told to cut. */
static bool clips_nothing(const Table *table, int input_count) {
    const Narrowing *narrowing = table->rounded->params;
    if (input_count > 1)
        return table->step_count == 1 &&
               ((const Pointwise *)table->steps[0]->params)->step == POINT_STRETCH &&
               ((const Pointwise *)table->steps[0]->params)->constants.k[0] <= UINT8_MAX;
    float levels[LEVELS + ROW_SLACK] = {0};
    fill_levels(table, &(Tile){0}, 1, levels);
    float low = narrowing->excuses ? narrowing->excused[0] : 0,
          high = narrowing->excuses ? narrowing->excused[1] : UINT8_MAX;
    return sample_loops()->count_within(levels, LEVELS, low - 0.25F, high + 0.25F) == LEVELS;
}

Node *byte_table_for(Graph *graph, const Node *rounded) {
    Table table = {.rounded = rounded};
    Input inputs[MOST_INPUTS];
    int input_count = 1;
    Node *node = rounded->inputs->node;
    if (!tone_loops()->look_up || (int64_t)node->shape.width * node->shape.height < LEAST_SAMPLES)
        return NULL;
    for (; node->shape.type != SAMPLE_U8; node = node->inputs->node) {
        if (!is_step(node) || table.step_count == MOST_STEPS || input_count + node->input_count > MOST_INPUTS)
            return NULL;
        table.steps[table.step_count++] = node;
        for (int k = 1; k < node->input_count; k++)
            inputs[input_count++] = node->inputs[k];
    }
    if (table.step_count == 0 || !clips_nothing(&table, input_count))
        return NULL;
    inputs[0] = input_of(node, SAMPLE_U8);
    Node *result = graph_node(graph, "table of levels", rounded->shape, compute_table,
                              graph_copy(graph, &table, sizeof table), input_count, inputs);
    result->cost = COST_OF_ROUNDING;
    result->takes_views = true;
    result->takes_packed = input_count == 1;
    result->stage = table.steps[0]->stage;
    return result;
}
