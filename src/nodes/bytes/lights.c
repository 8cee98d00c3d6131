/* A level's red, green and blue light are whole numbers in three fields of one 64-bit word, so two additions
 * give a pixel's light. Each field then indexes a table of the sRGB curve, which also clips. */
#include "nodes/bytes/lights.h"

#include <math.h>
#include <string.h>

#include "nodes/costs.h"

enum {
    WHITE = 1 << 14, /* at the curve's steepest, a step is a fifth of a level */
    FIELD_BITS = 16, /* they hold light from -1 to 3 */
    LEVELS = 256,
};

typedef struct {
    uint64_t lights[3][LEVELS];
    uint8_t curve[1 << FIELD_BITS];
} Tables;

/* A channel's samples lie `step` apart. */
static inline void convert_row(const Tables *restrict tables, uint8_t *const to[3],
                               const uint8_t *const from[3], ptrdiff_t width, ptrdiff_t step) {
#pragma GCC unroll 4
    for (ptrdiff_t x = 0; x < width * step; x += step) {
        uint64_t light =
            tables->lights[0][from[0][x]] + tables->lights[1][from[1][x]] + tables->lights[2][from[2][x]];
        to[0][x] = tables->curve[(uint16_t)light];
        to[1][x] = tables->curve[(uint32_t)light >> FIELD_BITS];
        to[2][x] = tables->curve[light >> 2 * FIELD_BITS];
    }
}

static void compute_lights(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int y = 0; y < out->height; y++) {
        const uint8_t *from = in->rows[y];
        uint8_t *to = out->rows[y];
        if (sample_is_packed(in->type))
            convert_row(node->params, (uint8_t *[]){to, to + 1, to + 2},
                        (const uint8_t *[]){from, from + 1, from + 2}, out->width, 3);
        else
            convert_row(node->params, (uint8_t *[]){to, tile_rows(out, 0, 1)[y], tile_rows(out, 0, 2)[y]},
                        (const uint8_t *[]){from, tile_rows(in, 0, 1)[y], tile_rows(in, 0, 2)[y]}, out->width,
                        1);
    }
}

/* A negative field borrows from the next one, but gives it back in any sum whose fields are all in range. */
static bool pack_lights(Tables *tables, float lights[3][LEVELS][3]) {
    for (int k = 0; k < 3; k++) {
        double least = 0, most = 0;
        for (int channel = 0; channel < 3; channel++) {
            double low = 0, high = 0;
            for (int level = 0; level < LEVELS; level++) {
                double light = lights[channel][level][k];
                if (!(fabs(light) < 3))
                    return false;
                low = fmin(low, light);
                high = fmax(high, light);
                long field = lround(light * WHITE) + (channel == 0 ? WHITE : 0);
                tables->lights[channel][level] += (uint64_t)field << k * FIELD_BITS;
            }
            least += low;
            most += high;
        }
        if (least < -0.99 || most > 2.99)
            return false;
    }
    return true;
}

/* Each level begins at the light of half a level less. */
static void fill_curve(uint8_t *curve) {
    for (int level = 1, start = 0; level <= LEVELS; level++) {
        double tone = (level - 0.5) / UINT8_MAX;
        double light = tone <= 0.04045 ? tone / 12.92 : pow((tone + 0.055) / 1.055, 2.4);
        int end = level < LEVELS ? WHITE + (int)ceil(light * WHITE) : 1 << FIELD_BITS;
        memset(curve + start, level - 1, (size_t)(end - start));
        start = end;
    }
}

Node *lights_to_srgb(Graph *graph, Node *node, float lights[3][256][3]) {
    Tables *tables = graph_alloc(graph, 1, sizeof *tables);
    if (!pack_lights(tables, lights))
        return NULL;
    fill_curve(tables->curve);
    Input input = input_of(node, SAMPLE_U8);
    Node *result =
        graph_node(graph, "convert colours by tables", node->shape, compute_lights, tables, 1, &input);
    result->cost = COST_OF_A_MATRIX_PROFILE;
    result->takes_packed = true;
    result->takes_views = true;
    return result;
}
