/* Each piece is filtered and deflated alone and becomes one IDAT chunk; together they are one zlib stream. A
 * replaced file that was interlaced stays so. Its page is gathered, and its passes make the pieces at the
 * end. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/deflate/deflate.h"
#include "formats/losses.h"
#include "formats/png/chunks.h"
#include "simd/png.h"

enum { BEST_PIECE_FACTOR = 4, PIXELS_SLACK = 64 };

typedef struct {
    Deflater *deflater;
    unsigned char *filtered;
} Worker;

typedef struct {
    DeflateEffort effort;
    PngCoding coding;
    PieceLayout layout;
    size_t filtered_size;
    unsigned char *page; /* if it is interlaced */
    uint32_t adler;      /* of the file's pieces so far */
    Worker workers[];
} PngEncoder;

static void close_encoder(Writer *writer) {
    PngEncoder *encoder = writer->state;
    for (int i = 0; encoder && i < writer->options.workers; i++) {
        deflater_free(encoder->workers[i].deflater);
        free(encoder->workers[i].filtered);
    }
    if (encoder)
        free(encoder->page);
    free(encoder);
    writer->state = NULL;
}

static int choose_bits(const Writer *writer, const PngCoding *own) {
    const ImageInfo *info = &writer->info;
    if (info->traits.colour.palette) {
        int bits = 1;
        while (bits < info->traits.colour.palette->bits)
            bits *= 2;
        return bits;
    }
    if (info->shape.channels > 1 || info->shape.type != SAMPLE_U8)
        return 8 * (int)sample_size(info->shape.type);
    if (info->traits.values.bilevel)
        return 1;
    bool had_few_grays = own && own->kind == 0 && (own->bits == 2 || own->bits == 4);
    return had_few_grays && loss_spares_levels(writer) ? own->bits : 8;
}

static PngCoding choose_coding(const Writer *writer) {
    const PngCoding *own = writer->options.replaces && writer->original ? writer->original->png : NULL;
    PngCoding coding = {0, choose_bits(writer, own), own && own->is_interlaced,
                        writer->info.traits.colour.palette};
    if (coding.palette)
        coding.kind = KIND_PALETTE | KIND_COLOUR;
    else
        coding.kind = (writer->info.shape.channels >= 3 ? KIND_COLOUR : 0) |
                      (writer->info.traits.colour.has_alpha ? KIND_ALPHA : 0);
    return coding;
}

static DeflateEffort choose_effort(Compression compression) {
    if (compression == COMPRESSION_NONE)
        return DEFLATE_STORE;
    return compression == COMPRESSION_BEST ? DEFLATE_BEST : DEFLATE_FAST;
}

static size_t pixel_size(const Writer *writer) {
    return (size_t)writer->info.shape.channels * sample_size(writer->info.shape.type);
}

/* Of a filtered row, with the byte that names its filter. */
static size_t stride_of(const Writer *writer, int width) {
    int bits = ((const PngEncoder *)writer->state)->coding.bits;
    return 1 + (bits < 8 ? (size_t)ceil_div(width * bits, 8) : (size_t)width * pixel_size(writer));
}

/* A gray becomes the nearest of the few levels; an index is its own. */
static void pack_levels(uint8_t *to, const uint8_t *row, int width, const PngCoding *coding) {
    int bits = coding->bits, largest = (1 << bits) - 1;
    memset(to, 0, (size_t)ceil_div(width * bits, 8));
    for (int x = 0; x < width; x++) {
        int level = coding->palette ? row[x] & largest : (row[x] * largest + UINT8_MAX / 2) / UINT8_MAX;
        to[x * bits / 8] |= level << (8 - bits - x * bits % 8);
    }
}

static bool begin_section(Writer *writer, PieceLayout *layout, Error *error) {
    close_encoder(writer);
    if (!zlib_load(writer->name, error))
        return false;
    PngEncoder *encoder = writer->state =
        calloc(1, sizeof *encoder + (size_t)writer->options.workers * sizeof(Worker));
    if (!encoder)
        return fail_memory(error);
    Shape shape = writer->info.shape;
    encoder->effort = choose_effort(writer->options.compression);
    encoder->coding = choose_coding(writer);
    /* A piece's first row cannot use the row above, so a piece has several even when they are long. */
    int rows = piece_rows_for(shape_row_bytes(shape), shape_row_bytes(shape) < 1 << 18 ? 16 : 4);
    layout->piece_rows =
        int_min(encoder->effort == DEFLATE_BEST ? BEST_PIECE_FACTOR * rows : rows, shape.height);
    encoder->filtered_size = stride_of(writer, shape.width) * (size_t)layout->piece_rows + PNG_ROW_SLACK;
    layout->encoded_bytes = CHUNK_FRAME_SIZE + ZLIB_HEADER_SIZE + deflate_bound(encoder->filtered_size);
    layout->worker_memory = DEFLATER_MEMORY + encoder->filtered_size;
    if (encoder->coding.is_interlaced)
        layout->shared_memory =
            size_add(size_mul(shape_row_bytes(shape), (size_t)shape.height + layout->piece_rows),
                     layout->encoded_bytes);
    encoder->layout = *layout;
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

static void filter_row(const Writer *writer, uint8_t *to, const uint8_t *row, int width, bool is_first) {
    const PngEncoder *encoder = writer->state;
    const PngCoding *coding = &encoder->coding;
    const PngLoops *loops = png_loops();
    size_t bytes = stride_of(writer, width) - 1;
    int step = (int)pixel_size(writer);
    *to = ROW_NONE;
    if (coding->bits == 1 && !coding->palette) {
        pack_bits(to + 1, row, (size_t)width);
    } else if (coding->bits < 8) {
        pack_levels(to + 1, row, width, coding);
    } else if (encoder->effort == DEFLATE_STORE || coding->palette) {
        memcpy(to + 1, row, bytes);
    } else if (is_first) {
        *to = ROW_SUB;
        loops->filter(to + 1, row, row, bytes, step, ROW_SUB);
    } else {
        *to = encoder->effort == DEFLATE_FAST ? ROW_PAETH : filter_cheaply(loops, to + 1, row, bytes, step);
        loops->filter(to + 1, row, row - bytes, bytes, step, *to);
    }
}

/* The piece's rows are `width` pixels long. The one whose `y` is 0 starts the stream. */
static bool make_chunk(Writer *writer, Worker *worker, Piece *piece, int width, DeflateFraming framing,
                       Error *error) {
    const PngEncoder *encoder = writer->state;
    if (!worker->deflater)
        worker->deflater = deflater_new(encoder->effort);
    if (!worker->filtered)
        worker->filtered = malloc(encoder->filtered_size);
    if (!worker->deflater || !worker->filtered)
        return fail_memory(error);
    size_t bytes = (size_t)width * pixel_size(writer), stride = stride_of(writer, width);
    size_t size = stride * (size_t)piece->rows;
    if (writer->info.shape.type == SAMPLE_U16)
        swap_be16(piece->pixels, bytes * (size_t)piece->rows);
    for (size_t y = 0; y < (size_t)piece->rows; y++)
        filter_row(writer, worker->filtered + y * stride, (const uint8_t *)piece->pixels + y * bytes, width,
                   y == 0);
    piece->checksum = checksum_adler(1, worker->filtered, size);

    unsigned char *content = piece->encoded + CHUNK_HEAD_SIZE;
    size_t start = piece->y == 0 ? ZLIB_HEADER_SIZE : 0;
    store_be16(content, ZLIB_HEADER);
    size_t packed = deflater_pack(worker->deflater, framing, worker->filtered, size, content + start);
    piece->encoded_size = chunk_frame(piece->encoded, "IDAT", start + packed);
    return packed || fail(error, "%s: the pixels could not be compressed", writer->name);
}

static bool append_chunk(Writer *writer, const Piece *piece, int width, Error *error) {
    PngEncoder *encoder = writer->state;
    encoder->adler =
        checksum_adler_join(encoder->adler, piece->checksum, stride_of(writer, width) * (size_t)piece->rows);
    return output_append(writer->output, piece->encoded, piece->encoded_size, error);
}

static bool encode(Writer *writer, int worker, Piece *piece, Error *error) {
    PngEncoder *encoder = writer->state;
    Shape shape = writer->info.shape;
    DeflateFraming framing = piece->y + piece->rows == shape.height ? DEFLATE_LAST_PIECE : DEFLATE_PIECE;
    return encoder->coding.is_interlaced ||
           make_chunk(writer, &encoder->workers[worker], piece, shape.width, framing, error);
}

static bool begin_file(Writer *writer, Error *error) {
    PngEncoder *encoder = writer->state;
    const PngCoding *coding = &encoder->coding;
    encoder->adler = 1;
    unsigned char header[13] = {[8] = coding->bits, [9] = coding->kind, [12] = coding->is_interlaced};
    store_be32(header, (uint32_t)writer->info.shape.width);
    store_be32(header + 4, (uint32_t)writer->info.shape.height);
    return output_append(writer->output, PNG_SIGNATURE, strlen(PNG_SIGNATURE), error) &&
           chunk_write(writer->output, "IHDR", (Blob){header, sizeof header}, error) &&
           chunk_write_significant_bits(writer, coding, error) &&
           chunk_write_metadata(writer->output, &writer->metadata, error) &&
           (!coding->palette || chunk_write_palette(writer->output, coding->palette, error)) &&
           chunk_write_hints(writer, coding, error);
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    PngEncoder *encoder = writer->state;
    Shape shape = writer->info.shape;
    if (!encoder->coding.is_interlaced)
        return append_chunk(writer, piece, shape.width, error);
    size_t bytes = shape_row_bytes(shape);
    if (!encoder->page && !(encoder->page = malloc(size_mul(bytes, (size_t)shape.height))))
        return fail_memory(error);
    memcpy(encoder->page + (size_t)piece->y * bytes, piece->pixels, (size_t)piece->rows * bytes);
    return true;
}

/* One of Adam7's passes takes every so many pixels of every so many rows, and is filtered as an image of its
 * own.
 */
typedef struct {
    int left, top, across, down;
} Pass;

/* `piece` brings the buffers, and its `y` counts the rows of all passes so far. */
static bool write_pass(Writer *writer, Pass pass, Piece *piece, Error *error) {
    PngEncoder *encoder = writer->state;
    Shape shape = writer->info.shape;
    size_t pixel = pixel_size(writer);
    int width = ceil_div(int_max(shape.width - pass.left, 0), pass.across);
    for (int y = pass.top; width > 0 && y < shape.height; piece->y += piece->rows) {
        unsigned char *to = piece->pixels;
        for (piece->rows = 0; piece->rows < encoder->layout.piece_rows && y < shape.height; piece->rows++) {
            const unsigned char *row = encoder->page + (size_t)y * shape_row_bytes(shape);
            for (int x = pass.left; x < shape.width; x += pass.across, to += pixel)
                memcpy(to, row + (size_t)x * pixel, pixel);
            y += pass.down;
        }
        if (!make_chunk(writer, encoder->workers, piece, width, DEFLATE_PIECE, error) ||
            !append_chunk(writer, piece, width, error))
            return false;
    }
    return true;
}

static bool write_passes(Writer *writer, Error *error) {
    static const Pass passes[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                  {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    const PieceLayout *layout = &((const PngEncoder *)writer->state)->layout;
    size_t size = shape_row_bytes(writer->info.shape) * (size_t)layout->piece_rows + PIXELS_SLACK;
    Piece piece = {.pixels = arena_alloc(&writer->section_arena, size, 1),
                   .encoded = arena_alloc(&writer->section_arena, layout->encoded_bytes, 1)};
    if (!piece.pixels || !piece.encoded)
        return fail_memory(error);
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (!write_pass(writer, passes[i], &piece, error))
            return false;
    /* A small image's last passes are empty, so an empty stored block ends the stream in place of a piece. */
    return chunk_write(writer->output, "IDAT", BLOB_OF("\1\0\0\xff\xff"), error);
}

static bool end_file(Writer *writer, Error *error) {
    const PngEncoder *encoder = writer->state;
    if (encoder->coding.is_interlaced && !write_passes(writer, error))
        return false;
    unsigned char trailer[ZLIB_TRAILER_SIZE];
    store_be32(trailer, encoder->adler);
    return chunk_write(writer->output, "IDAT", (Blob){trailer, sizeof trailer}, error) &&
           chunk_write(writer->output, "IEND", (Blob){0}, error);
}

const Encoder png_encoder = {
    .begin_section = begin_section,
    .encode = encode,
    .begin_file = begin_file,
    .append = append,
    .end_file = end_file,
    .close = close_encoder,
};
