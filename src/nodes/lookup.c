#include "nodes/lookup.h"

#include <math.h>

#include "nodes/costs.h"
#include "nodes/regions/regions.h"
#include "simd/tones.h"

static size_t table_length(SampleType type) {
    return (size_t)sample_white(type) + 1;
}

static void compute_lookup(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int i = 0, width = out->width; i < tile_row_count(out); i++) {
        const uint8_t *table = (const uint8_t *)node->params + i / out->height * table_length(in->type);
        const uint8_t *bytes = in->rows[i % out->height];
        const uint16_t *words = in->rows[i % out->height];
        uint8_t *to = out->rows[i];
        if (in->type == SAMPLE_U16)
            for (int x = 0; x < width; x++)
                to[x] = table[words[x]];
        else if (tone_loops()->look_up)
            tone_loops()->look_up(to, bytes, width, table);
        else
            for (int x = 0; x < width; x++)
                to[x] = table[bytes[x]];
    }
}

static Node *colours_of(Graph *graph, const Input *input, TileFunction *compute, void *params, int channels) {
    Shape shape = input->node->shape;
    shape.type = SAMPLE_U8;
    shape.channels = channels;
    Node *colours = graph_node(graph, "look up colours", shape, compute, params, 1, input);
    colours->cost = COST_OF_A_PICKED_SAMPLE;
    return colours;
}

Node *lookup_tables(Graph *graph, Node *node, uint8_t *tables, int channels) {
    Input input = input_of(node, node->shape.type);
    return colours_of(graph, &input, compute_lookup, tables, channels);
}

Node *lookup_colours(Graph *graph, Node *node, const Palette *palette, int channels) {
    size_t length = table_length(node->shape.type);
    uint8_t *tables = graph_alloc(graph, (size_t)channels, length);
    for (size_t i = 0; i < channels * length; i++)
        tables[i] = palette_byte(palette, (int)(i % length), (int)(i / length));
    return lookup_tables(graph, node, tables, channels);
}

/* An odd factor permutes 21 bits, seven for each channel, and none is left dark. */
static void compute_label_colours(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const uint32_t factor = 0x13c6ef; /* the golden ratio's share of 2^21, so that neighbours differ most */
    (void)scratch;
    for (int i = 0; i < tile_row_count(out); i++) {
        const float *labels = in->rows[i % out->height];
        uint8_t *to = out->rows[i];
        for (int x = 0, shift = 14 - 7 * (i / out->height); x < out->width; x++) {
            uint32_t label = is_label(labels[x]) ? (uint32_t)labels[x] : 0;
            if (label == 0 && fabsf(labels[x]) > 0)
                node_fail(node, NOT_LABELS, labels[x]);
            to[x] = label ? (uint8_t)(64 + (label * factor >> shift & 127) * 3 / 2) : 0;
        }
    }
}

Node *lookup_label_colours(Graph *graph, Node *node) {
    Input input = input_of(node, SAMPLE_F32);
    return colours_of(graph, &input, compute_label_colours, NULL, 3);
}
