#include "support/contract.h"

#include <math.h>
#include <string.h>

#include "engine/range.h"
#include "simd/level.h"

#include <cmocka.h>

/* Exactly the slack that the contract promises, so that a sanitizer sees any more. All ones is a NaN. */
static Tile new_tile(Arena *arena, Region region, Range slices, int channels, SampleType type, int slack) {
    Tile tile = {region.x.start,         region.y.start,       slices.start, range_length(region.x),
                 range_length(region.y), range_length(slices), channels,     type};
    size_t count = (size_t)tile.depth * tile_row_count(&tile);
    size_t bytes = (size_t)(slack ? tile.width + slack : round_up(tile.width, ROW_BLOCK)) * sample_size(type);
    tile.rows = arena_alloc(arena, count, sizeof *tile.rows);
    for (size_t i = 0; i < count; i++)
        tile.rows[i] = memset(arena_alloc(arena, 1, bytes), random_int(0, 1) ? 0xff : 0, bytes);
    return tile;
}

static Tile input_tile(Arena *arena, const Node *node, const Input *input, Picture from, Region region,
                       int page) {
    Tile tile = new_tile(arena, input_need_on_page(input, region, page), input_slices(input, node, page),
                         input->node->shape.channels, input->type, ROW_SLACK);
    Picture extent = {picture_shape(tile.width, tile.height, tile.depth, from.shape.channels, tile.type)};
    /* A source may be read as packed pixels, with all its channels in one row. */
    int packed = samples_unpacked(tile.type, 1);
    FOR_EACH_SAMPLE (extent) {
        int u = edge_index(input->edge.mode, tile.x + x, from.shape.width),
            v = edge_index(input->edge.mode, tile.y + y, from.shape.height);
        int w = input_page(input, node, page, tile.z + z);
        store_sample(
            tile_rows(&tile, z, c / packed)[y], (size_t)x * packed + c % packed, sample_unpacked(tile.type),
            u == OUTSIDE || v == OUTSIDE || w == OUTSIDE ? input->edge.value : *picture_at(from, u, v, w, c));
    }
    return tile;
}

/* For a node without channels: what the first band of each page holds. */
typedef Buffer *Held;

static void compute_tile(const Node *node, const Picture *pictures, const Held *held, Region region,
                         int page) {
    Arena arena = {0};
    Tile *in = arena_alloc(&arena, (size_t)node->input_count, sizeof *in);
    for (int k = 0; k < node->input_count; k++) {
        const Input *input = &node->inputs[k];
        in[k] = input_tile(&arena, node, input, pictures[input->node->index], region, page);
        if (in[k].channels == 0)
            in[k].held = &held[input->node->index][input_page(input, node, page, in[k].z)];
    }
    int slice = page_slice(node->shape, page);
    Tile out = new_tile(&arena, region, (Range){slice, slice + 1}, node->shape.channels, node->shape.type, 0);
    out.page = page;
    out.held = out.channels == 0 ? &held[node->index][page] : NULL;
    size_t bytes = node->scratch_size ? node->scratch_size(node, out.width, out.height) : 0;
    node->compute(node, in, &out, memset(arena_alloc(&arena, 1, bytes), 0xff, bytes));
    Picture extent = {picture_shape(out.width, out.height, 1, out.channels, out.type)};
    FOR_EACH_SAMPLE (extent)
        *picture_at(pictures[node->index], out.x + x, out.y + y, page, c) =
            sample_at(tile_rows(&out, z, c)[y], (size_t)x, out.type);
    arena_free(&arena);
}

static void assert_within_bounds(const Node *node, Picture picture) {
    for (size_t i = 0; i < picture_count(picture); i++)
        if (isnan(picture.values[i]) ? !node->bounds.may_be_nan
                                     : fabs(picture.values[i]) > node->bounds.magnitude * 1.001 + 1e-30)
            fail_msg("%s gave %g, beyond its bound of %g", node->name, picture.values[i],
                     node->bounds.magnitude);
}

static void compute_node(const Node *node, Picture *pictures, Held *held) {
    Shape shape = node->shape;
    held[node->index] = graph_buffers(node->graph, shape_pages(shape));
    pictures[node->index] = picture_new(shape);
    int width = node->block_width, height = node->block_height;
    if (node->whole) {
        width = shape.width;
        height = shape.height;
    } else if (!width) {
        width = random_int(20, 90);
        height = random_int(3, 30);
    }
    for (int page = 0; page < shape_pages(shape); page++)
        for (int y = 0; y < ceil_div(shape.height, height); y++)
            for (int x = 0; x < ceil_div(shape.width, width); x++)
                compute_tile(node, pictures, held,
                             (Region){range_part(x, width, shape.width), range_part(y, height, shape.height)},
                             page);
    assert_within_bounds(node, pictures[node->index]);
}

Picture contract_compute(const Graph *graph, const Node *node, Picture source) {
    Picture *pictures = picture_memory((size_t)graph->node_count, sizeof *pictures);
    Held *held = picture_memory((size_t)graph->node_count, sizeof(Held));
    bool *needed = picture_memory((size_t)graph->node_count, sizeof *needed);
    needed[node->index] = true;
    for (int i = node->index; i >= 0; i--)
        for (int k = 0; needed[i] && k < graph->nodes[i]->input_count; k++)
            needed[graph->nodes[i]->inputs[k].node->index] = true;
    for (int i = 0; i <= node->index; i++) {
        if (graph->nodes[i]->reader)
            pictures[i] = source;
        else if (needed[i])
            compute_node(graph->nodes[i], pictures, held);
    }
    return pictures[node->index];
}
