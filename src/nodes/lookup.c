#include "nodes/lookup.h"

#include "nodes/costs.h"

static size_t table_length(SampleType type) {
    return (size_t)sample_white(type) + 1;
}

static void run_lookup(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int i = 0, width = out->width; i < tile_row_count(out); i++) {
        const uint8_t *table = (const uint8_t *)node->params + i / out->height * table_length(in->type);
        const uint8_t *bytes = in->rows[i % out->height];
        const uint16_t *words = in->rows[i % out->height];
        uint8_t *to = out->rows[i];
        for (int x = 0; in->type == SAMPLE_U8 && x < width; x++)
            to[x] = table[bytes[x]];
        for (int x = 0; in->type == SAMPLE_U16 && x < width; x++)
            to[x] = table[words[x]];
    }
}

Node *lookup_colours(Graph *graph, Node *node, const Palette *palette, int channels) {
    size_t length = table_length(node->shape.type);
    uint8_t *tables = graph_alloc(graph, (size_t)channels, length);
    for (size_t i = 0; i < channels * length; i++)
        tables[i] = palette_byte(palette, (int)(i % length), (int)(i / length));
    Input input = input_of(node, node->shape.type);
    Shape shape = node->shape;
    shape.type = SAMPLE_U8;
    shape.channels = channels;
    Node *colours = graph_node(graph, "look up colours", shape, run_lookup, tables, 1, &input);
    colours->cost = COST_OF_A_PICKED_SAMPLE;
    return colours;
}
