#include "nodes/chunks.h"

#include <string.h>

#include "formats/store.h"
#include "nodes/move.h"

enum { MOST_PLANES = 4096 }; /* of a slab */

typedef struct {
    const Reader *reader;
    const Section *section;
    int sides[BOX_AXES]; /* of a slab, in the image's samples; 1 along x and y */
} Source;

static Shape with_pages_of(Shape shape, const int lengths[BOX_AXES]) {
    shape.slices = lengths[AXIS_Z];
    shape.frames = lengths[AXIS_T];
    shape.stack_channels = lengths[BOX_CHANNELS];
    return shape;
}

static ImageBox samples_behind(const Source *source, ImageBox slabs) {
    return box_in_cells(slabs, source->sides, box_of_shape(source->section->info.shape));
}

static size_t decoding_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return ((const Source *)node->params)->section->worker_memory;
}

static void compute_decoding(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)in;
    const Source *source = node->params;
    ImageBox box = box_of_index(shape_index_of_page(node->shape, out->page));
    box.along[AXIS_X] = (Range){out->x, out->x + out->width};
    box.along[AXIS_Y] = (Range){out->y, out->y + out->height};
    BoxTarget target = {samples_behind(source, box),
                        with_pages_of(source->section->info.shape, source->sides), out->rows, 1};
    Error error = {0};
    if (!reader_read_box(source->reader, &target, scratch, &error))
        node_fail_like(node, &error);
}

static void choose_slab(Source *source, size_t most_bytes) {
    Shape shape = source->section->info.shape;
    ImageBox all = box_of_shape(shape);
    int *sides = source->sides;
    for (int axis = 0; axis < BOX_AXES; axis++)
        sides[axis] = axis <= AXIS_Y ? 1 : int_min(source->section->chunk[axis], all.along[axis].end);
    static const int order[] = {AXIS_T, AXIS_Z, BOX_CHANNELS};
    double page_bytes = (double)shape_row_bytes(shape) * shape.height;
    for (const int *axis = order; axis < order + COUNT_OF(order); axis++) {
        while (sides[*axis] > 1) {
            double pages = shape_pages(with_pages_of(shape, sides));
            if (pages * shape.channels <= MOST_PLANES && pages * page_bytes <= (double)most_bytes)
                break;
            sides[*axis] = ceil_div(sides[*axis], 2);
        }
    }
}

static Node *pages_of_slabs(Graph *graph, Node *slabs, const Source *source) {
    Shape shape = source->section->info.shape, slab = with_pages_of(shape, source->sides);
    int *pages = graph_alloc(graph, (size_t)shape_pages(shape), sizeof *pages);
    int *planes = graph_alloc(graph, (size_t)shape_pages(shape), sizeof *planes);
    for (int page = 0; page < shape_pages(shape); page++) {
        BoxIndex cell = shape_index_of_page(shape, page), within = cell;
        for (int axis = 0; axis < BOX_AXES; axis++) {
            cell.along[axis] /= source->sides[axis];
            within.along[axis] %= source->sides[axis];
        }
        pages[page] = shape_page_at(slabs->shape, cell);
        planes[page] = shape_page_at(slab, within) * shape.channels;
    }
    return move_planes(graph, slabs, shape, pages, planes);
}

Node *chunk_source(Graph *graph, const Reader *reader, const Section *section, size_t most_bytes) {
    Source *source = graph_copy(graph, &(Source){reader, section}, sizeof *source);
    choose_slab(source, most_bytes);
    Shape shape = section->info.shape;
    ImageBox cells = box_of_cells(box_of_shape(shape), source->sides);
    shape.channels *= shape_pages(with_pages_of(shape, source->sides));
    shape.slices = cells.along[AXIS_Z].end;
    shape.frames = cells.along[AXIS_T].end;
    shape.stack_channels = cells.along[BOX_CHANNELS].end;
    Node *slabs = graph_node(graph, "decode chunks", shape, compute_decoding, source, 0, NULL);
    slabs->stored = slabs->is_chunked = true;
    slabs->block_width = int_min(section->chunk[AXIS_X], shape.width);
    slabs->block_height = int_min(section->chunk[AXIS_Y], shape.height);
    slabs->scratch_size = decoding_scratch;
    return pages_of_slabs(graph, slabs, source);
}

Moment chunk_source_changed_at(const Node *slabs, ImageBox box) {
    const Source *source = slabs->params;
    return reader_box_changed_at(source->reader, samples_behind(source, box));
}

typedef struct {
    Writer *writer;
    PieceLayout layout;
    int parts; /* channels for each of the file's samples */
    size_t chunk_bytes;
} Sink;

static size_t encoding_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    const Sink *sink = node->params;
    return size_add(sink->chunk_bytes, sink->layout.encoded_bytes);
}

/* Beyond the image a chunk holds zeros. */
static void fill_chunk(char *chunk, const Sink *sink, const Tile *in, int depth, int channel) {
    const int *sides = sink->layout.chunk;
    size_t size = sample_size(in->type), pitch = size * sink->parts * sides[AXIS_X];
    if (in->width < sides[AXIS_X] || in->height < sides[AXIS_Y] || depth < sides[AXIS_Z])
        memset(chunk, 0, sink->chunk_bytes);
    for (int z = 0; z < depth; z++) {
        for (int y = 0; y < in->height; y++) {
            char *row = chunk + ((size_t)z * sides[AXIS_Y] + y) * pitch;
            if (sink->parts == 1)
                memcpy(row, tile_rows(in, z, channel)[y], in->width * size);
            for (int part = 0; sink->parts > 1 && part < sink->parts; part++) {
                const uint16_t *from = tile_rows(in, z, channel * sink->parts + part)[y];
                for (ptrdiff_t x = 0; x < in->width; x++)
                    ((uint16_t *)row)[x * sink->parts + part] = from[x];
            }
        }
    }
}

static void compute_encoding(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Sink *sink = node->params;
    BoxIndex cell = shape_index_of_page(node->shape, out->page);
    cell.along[AXIS_X] = out->x / node->block_width;
    cell.along[AXIS_Y] = out->y / node->block_height;
    int depth = int_min(in->depth, node->inputs->node->shape.slices - in->z);
    Error error = {0};
    for (int channel = 0; channel < in->channels / sink->parts && !error.failed; channel++) {
        fill_chunk(scratch, sink, in, depth, channel);
        if (!store_put(sink->writer, cell, channel, scratch, (char *)scratch + sink->chunk_bytes, &error))
            node_fail_like(node, &error);
    }
}

Node *chunk_sink(Graph *graph, Node *node, const ImageInfo *info, Writer *writer, const PieceLayout *layout) {
    const int *sides = layout->chunk;
    Sink sink = {writer, *layout, wide_parts(info->traits.values.wide)};
    sink.chunk_bytes =
        sample_size(node->shape.type) * sink.parts * sides[AXIS_X] * sides[AXIS_Y] * sides[AXIS_Z];
    Shape shape = node->shape;
    shape.slices = ceil_div(shape.slices, sides[AXIS_Z]);
    shape.channels = 0;
    shape.along_time = false;
    Input input = input_of(node, shape.type);
    input.reach[AXIS_Z] = (Reach){sides[AXIS_Z], 0, int_min(sides[AXIS_Z], node->shape.slices)};
    /* The last slab may reach past the volume. */
    input.edge.mode = EDGE_CLAMP;
    node->stored = true;
    Node *result = graph_node(graph, "encode chunks", shape, compute_encoding,
                              graph_copy(graph, &sink, sizeof sink), 1, &input);
    result->is_chunked = true;
    result->block_width = sides[AXIS_X];
    result->block_height = sides[AXIS_Y];
    result->scratch_size = encoding_scratch;
    result->merge = merge_nothing;
    return result;
}
