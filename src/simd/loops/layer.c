#include "simd/layer.h"

#include <float.h>

#include "base/sizes.h"
#include "simd/loops/pairs.h"

enum { MOST_VECTORS = 4 };

/* One block of output channels. */
typedef struct {
    void *const *out;
    ptrdiff_t out_step;
    const LayerTap *taps, *taps_end;
    ptrdiff_t pitch, inputs, group_offset;
    const float *weights, *bias;
} Block;

/* The sums stay in registers: each vector that is loaded serves all channels, and each weight all vectors. */
INLINE void mix_vectors(const Block *block, ptrdiff_t x, int outputs, int vectors, ptrdiff_t inputs) {
    Floats sums[LAYER_BLOCK][MOST_VECTORS] = {0};
    for (const LayerTap *tap = block->taps; tap < block->taps_end; tap++) {
        const float *samples = tap->samples + block->group_offset + x;
        const float *weights = block->weights + tap->cell * inputs * outputs;
        ptrdiff_t left = inputs;
        do {
            Floats values[MOST_VECTORS];
            UNROLLED
            for (int v = 0; v < vectors; v++)
                values[v] = outputs > 1 ? in_register(load(samples + v * LANES)) : load(samples + v * LANES);
            UNROLLED
            for (int o = 0; o < outputs; o++) {
                UNROLLED
                for (int v = 0; v < vectors; v++)
                    sums[o][v] += weights[o] * values[v];
            }
            samples += block->pitch;
            weights += outputs;
        } while (--left > 0);
    }
    UNROLLED
    for (int o = 0; o < outputs; o++) {
        float *row = block->out[o * block->out_step], bias = block->bias[o];
        UNROLLED
        for (int v = 0; v < vectors; v++)
            store(row + x + v * LANES, sums[o][v] + bias);
    }
}

/* With 16 registers, only few channels leave room for four vectors. Half as many finish a short row. */
INLINE void mix_block(const Block *block, int width, int outputs, ptrdiff_t inputs) {
    int vectors = VECTOR_REGISTERS == 32 || outputs <= 2 ? MOST_VECTORS : MOST_VECTORS / 2;
    ptrdiff_t x = 0;
    for (; x + vectors / 2 * LANES < width; x += vectors * LANES)
        mix_vectors(block, x, outputs, vectors, inputs);
    if (x < width)
        mix_vectors(block, x, outputs, vectors / 2, inputs);
}

#define MIX_BLOCK(name, outputs, inputs)                                                                     \
    static void name(const Block *block, int width) {                                                        \
        mix_block(block, width, outputs, inputs);                                                            \
    }

MIX_BLOCK(mix_depthwise, 1, 1)
MIX_BLOCK(mix_1, 1, block->inputs)
MIX_BLOCK(mix_2, 2, block->inputs)
MIX_BLOCK(mix_3, 3, block->inputs)
MIX_BLOCK(mix_4, 4, block->inputs)
MIX_BLOCK(mix_5, 5, block->inputs)
MIX_BLOCK(mix_6, 6, block->inputs)

static void mix_row(void *const *out, ptrdiff_t out_step, int width, const LayerTap *taps, int tap_count,
                    ptrdiff_t pitch, const LayerWeights *layer) {
    static void (*const mixers[LAYER_BLOCK])(const Block *, int) = {mix_1, mix_2, mix_3, mix_4, mix_5, mix_6};
    Block block = {out,           out_step, taps,           taps + tap_count, pitch,
                   layer->inputs, 0,        layer->weights, layer->bias};
    for (int group = 0; group < layer->groups; group++, block.group_offset += pitch * layer->inputs) {
        for (int first = 0; first < layer->outputs; first += LAYER_BLOCK) {
            ptrdiff_t outputs = int_min(LAYER_BLOCK, layer->outputs - first);
            (outputs * layer->inputs == 1 ? mix_depthwise : mixers[outputs - 1])(&block, width);
            block.out += outputs * out_step;
            block.weights += outputs * layer->cells * layer->inputs;
            block.bias += outputs;
        }
    }
}

INLINE void interleave_by(float *restrict out, int width, const float *restrict in, ptrdiff_t pitch,
                          int count) {
    ptrdiff_t whole = width / count;
    for (ptrdiff_t x = 0; x < whole; x++)
        for (int k = 0; k < count; k++)
            out[x * count + k] = in[k * pitch + x];
    for (int k = 0; k < width % count; k++)
        out[whole * count + k] = in[k * pitch + whole];
}

/* A constant count lets the compiler use shuffles. */
static void interleave(float *out, int width, const float *in, ptrdiff_t pitch, int count) {
    if (count == 2)
        interleave_by(out, width, in, pitch, 2);
    else
        interleave_by(out, width, in, pitch, count);
}

INLINE void spread_four(Floats points[POINTS_A_SIDE], Floats a, Floats b, Floats c, Floats d) {
    points[0] = a - c;
    points[1] = b + c;
    points[2] = c - b;
    points[3] = b - d;
}

static void spread_squares(float *points, ptrdiff_t pitch, void *const *in, int x, int width) {
    for (ptrdiff_t i = 0; 2 * i < width; i += LANES) {
        Floats rows[POINTS_A_SIDE][POINTS_A_SIDE], column[POINTS_A_SIDE];
        UNROLLED
        for (int y = 0; y < POINTS_A_SIDE; y++) {
            const float *from = (const float *)in[y] + x + 2 * i;
            Floats a = load(from), b = load(from + LANES), c = load(from + 2), d = load(from + 2 + LANES);
            spread_four(rows[y], EVEN_OF(a, b), ODD_OF(a, b), EVEN_OF(c, d), ODD_OF(c, d));
        }
        UNROLLED
        for (int k = 0; k < POINTS_A_SIDE; k++) {
            spread_four(column, rows[0][k], rows[1][k], rows[2][k], rows[3][k]);
            UNROLLED
            for (int y = 0; y < POINTS_A_SIDE; y++)
                store(points + (y * POINTS_A_SIDE + k) * pitch + i, column[y]);
        }
    }
}

INLINE void gather_four(Floats two[2], Floats a, Floats b, Floats c, Floats d) {
    two[0] = a + b + c;
    two[1] = b - c - d;
}

/* Returns the lanes that are not finite, among the first `wanted`. */
INLINE Ints store_judged(float *to, Floats values, ptrdiff_t wanted) {
    store(to, values);
    return ~(absolute(values) <= FLT_MAX) & (lane_numbers() < (int)wanted);
}

static bool gather_squares(void *const *out, int x, int width, const float *points, ptrdiff_t pitch) {
    Ints faults = {0};
    for (ptrdiff_t i = 0; 2 * i < width; i += LANES) {
        Floats columns[POINTS_A_SIDE][2], pair[2];
        const ptrdiff_t down = POINTS_A_SIDE * pitch;
        UNROLLED
        for (int k = 0; k < POINTS_A_SIDE; k++) {
            const float *from = points + k * pitch + i;
            gather_four(columns[k], load(from), load(from + down), load(from + 2 * down),
                        load(from + 3 * down));
        }
        UNROLLED
        for (int y = 0; y < 2; y++) {
            float *to = (float *)out[y] + x + 2 * i;
            gather_four(pair, columns[0][y], columns[1][y], columns[2][y], columns[3][y]);
            faults |= store_judged(to, WOVEN_FIRST(pair[0], pair[1]), width - 2 * i);
            faults |= store_judged(to + LANES, WOVEN_SECOND(pair[0], pair[1]), width - 2 * i - LANES);
        }
    }
    return !any_bits((Bytes)faults);
}

const LayerLoops SIMD_TABLE(layer_loops) = {mix_row, interleave, spread_squares, gather_squares};
