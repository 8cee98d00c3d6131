#include "nodes/bytes/first.h"

#include "engine/range.h"
#include "nodes/linear/resample.h"
#include "simd/samples.h"
#include "simd/tones.h"

enum {
    COLOURS = 3,
    LEAST_SHRINK = 3 /* a float takes four bytes, so with less there would be far more to split */
};

static bool shrinks_steeply(const Node *node) {
    const Input *input = node->inputs;
    return node->kind == NODE_RESAMPLE && input->reach[AXIS_Y].first &&
           node->shape.height <= input->node->shape.height / LEAST_SHRINK;
}

bool first_step_suits_packing(const Node *node) {
    const Input *input = node->inputs;
    if (input->type != SAMPLE_U8 || input->node->shape.channels != COLOURS)
        return false;
    return node->kind == NODE_CHANNEL_SUM ? tone_loops()->weigh_channels != NULL : shrinks_steeply(node);
}

static void compute_gray(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int y = 0; y < out->height; y++)
        tone_loops()->weigh_channels(out->rows[y], in->rows[y], out->width, node->params);
}

static size_t sums_pitch(int width) {
    return size_round_up((size_t)COLOURS * width, ROW_BLOCK);
}

static size_t sums_scratch(const Node *node, int width, int height) {
    (void)node, (void)height;
    return MOST_ROWS_MADE * sums_pitch(width) * sizeof(float);
}

/* Down the columns all channels are alike, so a packed row is summed as one long plane. */
static void compute_shrinking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    Tile plane = *in;
    plane.width *= COLOURS;
    plane.type = SAMPLE_U8;
    void *sums[MOST_ROWS_MADE] = {scratch, (float *)scratch + sums_pitch(out->width)};
    for (int y = 0; y < out->height;) {
        int made = resample_next_rows(node->params, &plane, 0, sums, out->y + y, out->height - y);
        for (int i = 0; i < made; i++, y++) {
            void *planes[] = {out->rows[y], tile_rows(out, 0, 1)[y], tile_rows(out, 0, 2)[y]};
            sample_loops()->split(planes, sums[i], out->width, COLOURS, sizeof(float));
        }
    }
}

Node *first_step_on_packed(Graph *graph, const Node *step, Node *packed) {
    Node *node = graph_node_again(graph, step);
    node->inputs->node = packed;
    node->inputs->type = SAMPLE_PACKED_3;
    node->name = graph_text(graph, "%s of packed pixels", step->name);
    node->kind = NODE_OTHER;
    node->compute = step->kind == NODE_CHANNEL_SUM ? compute_gray : compute_shrinking;
    node->scratch_size = step->kind == NODE_CHANNEL_SUM ? NULL : sums_scratch;
    node->takes_views = true;
    return node;
}
