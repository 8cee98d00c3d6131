/* A symmetric, separable blur, and the unsharp mask that is made of one. A few output rows at a time are
 * summed down the columns into 16-bit numbers, and then along those. */
#include <math.h>

#include "nodes/bytes/passes.h"
#include "nodes/bytes/sums.h"
#include "nodes/costs.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "simd/bytes.h"

enum { MOST_SHARPENING_SHIFT = 2 };

static const double last_bit = 1.0 / 256; /* of a sum, in levels */

typedef struct {
    ByteSum sum; /* first, so that build() can find the rest */
    const Node *down_node, *along_node;
    BlurPass down, along;
    Sharpening sharpening;
} Blur;

/* Fills `pass`, with the weights scaled to sum 1, and returns the most that it can be off, in levels. */
static double round_pass(BlurPass *pass, const Node *node) {
    const double one = 1 << 16;
    const float *centre = blur_weights(node) + blur_taps(node) / 2;
    double gain = blur_gain(node), so_far = 0, excess = 0;
    *pass = (BlurPass){.radius = blur_taps(node) / 2};
    /* Rounding the running total keeps the sum exact. The worst image is then white under each weight that
     * went up, and black under the rest. */
    for (int distance = 0; distance <= pass->radius; distance++) {
        double weight = (distance ? 2 : 1) * centre[distance] / gain * one;
        long rounded = lround(so_far + weight) - lround(so_far);
        if (rounded > UINT16_MAX)
            return INFINITY;
        pass->weights[distance] = (uint16_t)rounded;
        so_far += weight;
        excess += fmax((double)rounded - weight, 0) / one;
    }
    /* Each product loses up to a last bit, and the bias centres that loss on 0. */
    pass->bias = (uint16_t)ceil_div(pass->radius + 1, 2);
    return UINT8_MAX * excess + pass->bias * last_bit;
}

/* Returns what the blur may still be off by. The sharpening rounds its weight, drops the blur's last bit, and
 * rounds its product. */
static double round_sharpening(Sharpening *sharpening, double amount) {
    int shift = amount > 1 ? (int)ceil(log2(amount)) : 0;
    double weight = fmin(round(ldexp(amount, 15 - shift)), INT16_MAX);
    *sharpening = (Sharpening){(int16_t)weight, shift};
    double own = UINT8_MAX * fabs(ldexp(weight, shift - 15) - amount) + ldexp(last_bit, shift);
    return (byte_tolerance - own) / amount - last_bit;
}

/* An odd number of cache lines, against set conflicts. */
static size_t sums_pitch(size_t samples) {
    return size_round_up(samples + ROW_BLOCK, ROW_BLOCK) + ROW_BLOCK / 2;
}

static size_t blur_scratch(const Node *node, int width, int height) {
    (void)height;
    size_t pixels = (size_t)width + node->inputs->reach[AXIS_X].extent;
    return BLURRED_ROWS * sums_pitch(pixels * sample_size(node->shape.type)) * sizeof(uint16_t);
}

static void compute_blur(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Blur *blur = node->params;
    const ByteLoops *loops = byte_loops();
    int step = (int)sample_size(out->type), above = blur_taps(blur->down_node) / 2;
    int left = blur_taps(blur->along_node) / 2 * step;
    uint16_t *sums = scratch;
    ptrdiff_t pitch = (ptrdiff_t)sums_pitch((size_t)in->width * step);
    for (int channel = 0; channel < out->channels; channel++) {
        for (int top = 0; top < out->height; top += BLURRED_ROWS) {
            /* In a short last block, the spare rows repeat the last one. */
            void *rows[2 * LONGEST_BLUR_RADIUS + BLURRED_ROWS], **centres = rows + above;
            for (int i = 0; i < 2 * above + BLURRED_ROWS; i++)
                rows[i] = tile_rows(in, 0, channel)[int_min(top + i, in->height - 1)];
            int height = int_min(BLURRED_ROWS, out->height - top);
            loops->blur_down(sums, pitch, in->width * step, centres, &blur->down);
            for (int y = 0; y < height; y++)
                loops->blur_along(tile_rows(out, 0, channel)[top + y], out->width * step,
                                  sums + y * pitch + left, step, &blur->along,
                                  blur->sum.overshoots ? &blur->sharpening : NULL,
                                  (const uint8_t *)centres[y] + left);
        }
    }
}

static Node *build_blur(Graph *graph, const ByteSum *sum, Node *bytes) {
    const Blur *blur = (const Blur *)sum;
    Input input = input_of(bytes, bytes->shape.type);
    input.edge = blur->down_node->inputs->edge;
    input.reach[AXIS_X] = blur->along_node->inputs->reach[AXIS_X];
    input.reach[AXIS_Y] = blur->down_node->inputs->reach[AXIS_Y];
    int width = blur_taps(blur->along_node), height = blur_taps(blur->down_node);
    Node *node =
        graph_node(graph, graph_text(graph, "direct %dx%d in whole numbers", width, height),
                   shape_in_bytes(blur->along_node->shape, bytes), compute_blur, (void *)blur, 1, &input);
    node->scratch_size = blur_scratch;
    node->rows_at_once = BLURRED_ROWS * node->shape.channels;
    node->cost = COST_OF_A_BYTE_TAP * (float)(width + height) * (float)sample_size(node->shape.type);
    return node;
}

static bool is_centred(const Node *pass, Axis axis) {
    return pass->inputs->reach[axis].offset == -(blur_taps(pass) / 2);
}

/* The amount of an unsharp mask that ends in `last`; 0 if it is none. */
static double sharpening_amount(const Node *last) {
    const Pointwise *mix = last->params;
    if (last->kind != NODE_POINTWISE || mix->step != POINT_MIX)
        return 0;
    for (const Input *input = last->inputs; input < last->inputs + 2; input++)
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
            if (!reach_is_identity(&input->reach[axis]))
                return 0;
    double amount = -mix->constants.k[1];
    bool keeps_flat = fabs(mix->constants.k[0] - amount - 1) < 1e-6;
    return keeps_flat && amount > 0 && amount <= 1 << MOST_SHARPENING_SHIFT ? amount : 0;
}

const ByteSum *byte_blur_of(Graph *graph, const Node *last) {
    double amount = sharpening_amount(last), tolerance = byte_tolerance;
    const Node *along = amount > 0 ? last->inputs[1].node : last;
    if (!is_blur_along(along, AXIS_X, LONGEST_BLUR_RADIUS) ||
        !is_blur_along(along->inputs->node, AXIS_Y, LONGEST_BLUR_RADIUS))
        return NULL;
    const Node *down = along->inputs->node;
    if (down->inputs->node->shape.type != SAMPLE_U8 ||
        edge_exact_type(down->inputs->edge, SAMPLE_U8) != SAMPLE_U8 ||
        fabs(blur_gain(down) * blur_gain(along) - 1) > 1e-6)
        return NULL;
    Blur blur = {{down->inputs->node, .overshoots = amount > 0, .build = build_blur}, down, along};
    if (amount > 0) {
        if (last->inputs->node != blur.sum.input || !is_centred(down, AXIS_Y) || !is_centred(along, AXIS_X))
            return NULL;
        tolerance = round_sharpening(&blur.sharpening, amount);
    }
    /* A mean along a row is rounded too. */
    double error = round_pass(&blur.down, down) + last_bit / 2 + round_pass(&blur.along, along);
    return error <= tolerance ? graph_copy(graph, &blur, sizeof blur) : NULL;
}
