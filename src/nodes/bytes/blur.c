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
enum { SUMS_MARGIN = 32 }; /* before the first row, for the outermost ring's weights of 0 */

static const double last_bit = 1.0 / 256; /* of a sum, in levels */
static const double whole_share = 1 << 16;

typedef struct {
    ByteSum sum; /* first, so that build() can find the rest */
    const Node *down_node, *along_node;
    BlurPass down, along;
    Sharpening sharpening;
} Blur;

/* Rounds `count` weights that have at most `sum` together, as shares of that. Rounding the running total
 * keeps their own sum right. Returns the share that is left. */
static uint16_t round_shares(uint16_t *shares, const double *weights, int count, double sum) {
    double so_far = 0;
    long given = 0;
    for (int i = 0; i < count; i++) {
        so_far += weights[i];
        shares[i] = (uint16_t)fmin(round(fmin(so_far / sum, 1) * whole_share) - (double)given, UINT16_MAX);
        given += shares[i];
    }
    return (uint16_t)fmin(whole_share - (double)given, UINT16_MAX);
}

/* The most that a pass can be off. */
typedef struct {
    double by_weights; /* in levels, either way */
    double cut_off;    /* in last bits, and only downwards: each product loses up to one */
} Errors;

/* Fills `pass`, with the weights scaled to sum 1. */
static Errors round_pass(BlurPass *pass, const Node *node) {
    int radius = blur_taps(node) / 2, ring = radius > LONGEST_FLAT_RADIUS ? RING_DISTANCES : radius + 1;
    double weights[LONGEST_BLUR_RADIUS + 1] = {0};
    for (int distance = 0; distance <= radius; distance++)
        weights[distance] = (distance ? 2 : 1) * blur_weights(node)[radius + distance] / blur_gain(node);
    *pass = (BlurPass){.radius = radius};
    /* `reach` is what a ring's mean counts for in the result. The worst image is white under each weight that
     * went up and black under the rest, or the reverse. */
    double reach = 1, rest = 1, up = 0, down = 0, products = 0;
    for (int first = 0; first <= radius && rest > 0; first += ring) {
        uint16_t beyond = round_shares(pass->weights + first, weights + first, ring, rest);
        pass->beyond[first / ring] = beyond;
        for (int distance = first; distance < first + ring; distance++) {
            double excess = reach * pass->weights[distance] / whole_share - weights[distance];
            up += fmax(excess, 0);
            down += fmax(-excess, 0);
            rest -= weights[distance];
        }
        products += reach * (ring + (first + ring <= radius));
        reach *= beyond / whole_share;
    }
    return (Errors){UINT8_MAX * fmax(up, down), products};
}

/* Returns the most that the blur can be off, in levels. The bias centres what is cut off on 0. A mean along a
 * row is rounded up, by half a last bit at most. */
static double round_blur(Blur *blur) {
    Errors down = round_pass(&blur->down, blur->down_node),
           along = round_pass(&blur->along, blur->along_node);
    double cut_off = down.cut_off + along.cut_off, bias = round((cut_off - 0.5) / 2);
    blur->along.bias = (uint16_t)bias;
    return down.by_weights + along.by_weights + fmax(bias + 0.5, cut_off - bias) * last_bit;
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
    return (SUMS_MARGIN + BLURRED_ROWS * sums_pitch(pixels * sample_size(node->shape.type))) *
           sizeof(uint16_t);
}

static void compute_blur(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Blur *blur = node->params;
    const ByteLoops *loops = byte_loops();
    int step = (int)sample_size(out->type), above = blur_taps(blur->down_node) / 2;
    int left = blur_taps(blur->along_node) / 2 * step;
    uint16_t *sums = (uint16_t *)scratch + SUMS_MARGIN;
    int farthest = round_up(above + 1, RING_DISTANCES) - 1;
    ptrdiff_t pitch = (ptrdiff_t)sums_pitch((size_t)in->width * step);
    for (int channel = 0; channel < out->channels; channel++) {
        for (int top = 0; top < out->height; top += BLURRED_ROWS) {
            /* In a short last block, the spare rows repeat the last one. */
            void *rows[2 * LONGEST_BLUR_RADIUS + BLURRED_ROWS], **centres = rows + farthest;
            for (int i = -farthest; i < farthest + BLURRED_ROWS; i++)
                centres[i] = tile_rows(in, 0, channel)[int_clamp(top + above + i, 0, in->height - 1)];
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
    node->takes_views = true;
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
    int longest = byte_loops()->longest_blur_radius;
    if (!is_blur_along(along, AXIS_X, longest) || !is_blur_along(along->inputs->node, AXIS_Y, longest))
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
    return round_blur(&blur) <= tolerance ? graph_copy(graph, &blur, sizeof blur) : NULL;
}
