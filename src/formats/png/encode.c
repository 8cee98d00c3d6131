/* Each piece is filtered and deflated alone and becomes one IDAT chunk; together they are one zlib stream. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/deflate/deflate.h"
#include "formats/png/chunks.h"
#include "simd/png.h"

enum { KIND_PALETTE = 1, KIND_COLOUR = 2, KIND_ALPHA = 4, BEST_PIECE_FACTOR = 4 };

typedef struct {
    Deflater *deflater;
    unsigned char *filtered;
} Lane;

typedef struct {
    DeflateEffort effort;
    int bits;      /* a sample */
    size_t stride; /* of a filtered row */
    size_t filtered_size;
    uint32_t adler; /* of the file's pieces so far */
    Lane lanes[];
} PngEncoder;

static void close_encoder(Writer *writer) {
    PngEncoder *encoder = writer->state;
    for (int i = 0; encoder && i < writer->options.lanes; i++) {
        deflater_free(encoder->lanes[i].deflater);
        free(encoder->lanes[i].filtered);
    }
    free(encoder);
    writer->state = NULL;
}

static int bits_of(const ImageInfo *info) {
    int bits = 1;
    if (!info->traits.palette)
        return info->traits.bilevel && info->shape.channels == 1 && info->shape.type == SAMPLE_U8
                   ? 1
                   : 8 * (int)sample_size(info->shape.type);
    while (bits < info->traits.palette->bits)
        bits *= 2;
    return bits;
}

static void pack_indices(uint8_t *to, const uint8_t *row, int width, int bits) {
    memset(to, 0, (size_t)ceil_div(width * bits, 8));
    for (int x = 0; x < width; x++)
        to[x * bits / 8] |= (row[x] & ((1 << bits) - 1)) << (8 - bits - x * bits % 8);
}

static bool begin_run(Writer *writer, PieceLayout *layout, Error *error) {
    close_encoder(writer);
    PngEncoder *encoder = writer->state =
        calloc(1, sizeof *encoder + (size_t)writer->options.lanes * sizeof(Lane));
    if (!encoder)
        return fail_memory(error);
    Shape shape = writer->info.shape;
    Compression compression = writer->options.compression;
    encoder->effort = compression == COMPRESSION_NONE   ? DEFLATE_STORE
                      : compression == COMPRESSION_BEST ? DEFLATE_BEST
                                                        : DEFLATE_FAST;
    encoder->bits = bits_of(&writer->info);
    encoder->stride =
        1 + (encoder->bits < 8 ? (size_t)ceil_div(shape.width * encoder->bits, 8) : shape_row_bytes(shape));
    /* A piece's first row cannot use the row above, so a piece has several even when they are long. */
    int rows = piece_rows_for(shape_row_bytes(shape), shape_row_bytes(shape) < 1 << 18 ? 16 : 4);
    layout->piece_rows =
        int_min(encoder->effort == DEFLATE_BEST ? BEST_PIECE_FACTOR * rows : rows, shape.height);
    encoder->filtered_size = encoder->stride * (size_t)layout->piece_rows + PNG_ROW_SLACK;
    layout->encoded_bytes = CHUNK_FRAME_SIZE + ZLIB_HEADER_SIZE + deflate_bound(encoder->filtered_size);
    layout->lane_memory = DEFLATER_MEMORY + encoder->filtered_size;
    return true;
}

/* Tries each filter, and leaves the cheapest in place. */
static RowFilter filter_cheaply(const PngLoops *loops, uint8_t *to, const uint8_t *row, size_t bytes,
                                int step) {
    RowFilter best = ROW_NONE;
    uint64_t least = UINT64_MAX;
    for (RowFilter filter = ROW_NONE; filter < ROW_FILTER_COUNT; filter++) {
        uint64_t cost = loops->filter(to, row, row - bytes, bytes, step, filter);
        if (cost < least) {
            least = cost;
            best = filter;
        }
    }
    return best;
}

static void filter_row(const Writer *writer, uint8_t *to, const uint8_t *row, bool is_first) {
    const PngEncoder *encoder = writer->state;
    const PngLoops *loops = png_loops();
    Shape shape = writer->info.shape;
    size_t bytes = encoder->stride - 1;
    int step = shape.channels * (int)sample_size(shape.type);
    *to = ROW_NONE;
    const Palette *palette = writer->info.traits.palette;
    if (palette && encoder->bits < 8) {
        pack_indices(to + 1, row, shape.width, encoder->bits);
    } else if (encoder->bits == 1) {
        pack_bits(to + 1, row, (size_t)shape.width);
    } else if (encoder->effort == DEFLATE_STORE || palette) {
        memcpy(to + 1, row, bytes);
    } else {
        *to = is_first                          ? ROW_SUB
              : encoder->effort == DEFLATE_FAST ? ROW_PAETH
                                                : filter_cheaply(loops, to + 1, row, bytes, step);
        loops->filter(to + 1, row, is_first ? row : row - bytes, bytes, step, *to);
    }
}

static bool encode(Writer *writer, int lane_index, Piece *piece, Error *error) {
    PngEncoder *encoder = writer->state;
    Lane *lane = &encoder->lanes[lane_index];
    if (!lane->deflater)
        *lane = (Lane){deflater_new(encoder->effort),
                       lane->filtered ? lane->filtered : malloc(encoder->filtered_size)};
    if (!lane->deflater || !lane->filtered)
        return fail_memory(error);
    size_t bytes = shape_row_bytes(writer->info.shape), size = encoder->stride * (size_t)piece->rows;
    if (writer->info.shape.type == SAMPLE_U16)
        swap_be16(piece->pixels, bytes * (size_t)piece->rows);
    for (size_t y = 0; y < (size_t)piece->rows; y++)
        filter_row(writer, lane->filtered + y * encoder->stride, (const uint8_t *)piece->pixels + y * bytes,
                   y == 0);
    piece->checksum = checksum_adler(1, lane->filtered, size);

    unsigned char *content = piece->encoded + CHUNK_HEAD_SIZE;
    size_t start = piece->y == 0 ? ZLIB_HEADER_SIZE : 0;
    store_be16(content, ZLIB_HEADER);
    bool last = piece->y + piece->rows == writer->info.shape.height;
    size_t packed = deflater_run(lane->deflater, last ? DEFLATE_LAST_PIECE : DEFLATE_PIECE, lane->filtered,
                                 size, content + start);
    piece->encoded_size = chunk_frame(piece->encoded, "IDAT", start + packed);
    return packed || fail(error, "%s: the pixels could not be compressed", writer->name);
}

static bool begin_file(Writer *writer, Error *error) {
    PngEncoder *encoder = writer->state;
    encoder->adler = 1;
    Shape shape = writer->info.shape;
    unsigned char header[13] = {0};
    store_be32(header, (uint32_t)shape.width);
    store_be32(header + 4, (uint32_t)shape.height);
    const Palette *palette = writer->info.traits.palette;
    header[8] = (unsigned char)encoder->bits;
    header[9] =
        palette ? KIND_PALETTE | KIND_COLOUR
                : (shape.channels >= 3 ? KIND_COLOUR : 0) | (writer->info.traits.has_alpha ? KIND_ALPHA : 0);
    return output_append(writer->output, PNG_SIGNATURE, strlen(PNG_SIGNATURE), error) &&
           chunk_write(writer->output, "IHDR", (Blob){header, sizeof header}, error) &&
           chunk_write_metadata(writer->output, &writer->metadata, error) &&
           (!palette || chunk_write_palette(writer->output, palette, error));
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    PngEncoder *encoder = writer->state;
    encoder->adler =
        checksum_adler_join(encoder->adler, piece->checksum, encoder->stride * (size_t)piece->rows);
    return output_append(writer->output, piece->encoded, piece->encoded_size, error);
}

static bool end_file(Writer *writer, Error *error) {
    const PngEncoder *encoder = writer->state;
    unsigned char trailer[ZLIB_TRAILER_SIZE];
    store_be32(trailer, encoder->adler);
    return chunk_write(writer->output, "IDAT", (Blob){trailer, sizeof trailer}, error) &&
           chunk_write(writer->output, "IEND", (Blob){0}, error);
}

const Encoder png_encoder = {
    .begin_run = begin_run,
    .encode = encode,
    .begin_file = begin_file,
    .append = append,
    .end_file = end_file,
    .close = close_encoder,
};
