#include "formats/deflate/deflate.h"
#include "formats/tiff/fields.h"
#include "formats/tiff/labels.h"
#include "formats/tiff/library.h"
#include "formats/tiff/predictor.h"

enum {
    MAX_COMPRESSED_ROW_BYTES = 1 << 30,
    LIBRARY_ENCODER_MEMORY = 3 << 20,
};

typedef struct {
    TiffStorage storage;
    size_t encoded_bytes;
    TiffContainer container;
    Deflater *deflaters[]; /* one a lane, made when first used */
} State;

/* ImageJ opens nothing in Group 4. */
static int default_scheme(const Sink *sink, bool bilevel) {
    int own = sink->metadata.tiff ? sink->metadata.tiff->scheme : SCHEME_DEFLATE;
    bool is_kept = own == SCHEME_NONE || own == SCHEME_LZW || own == SCHEME_PACKBITS || own == SCHEME_ZSTD ||
                   own == SCHEME_LZMA;
    return bilevel ? (tiff_is_for_imagej(sink) ? SCHEME_NONE : SCHEME_G4) : is_kept ? own : SCHEME_DEFLATE;
}

static bool predicts(const Sink *sink, TiffStorage storage) {
    Shape shape = sink->info.shape;
    /* Many programs cannot read the predictor of floats, and indices gain nothing by one. */
    if (storage.scheme == SCHEME_NONE || storage.scheme == SCHEME_PACKBITS || storage.bilevel ||
        shape.type == SAMPLE_F32 || sink->info.traits.palette)
        return false;
    /* ImageJ refuses it on deep colour, and before 1.53v ignores it under deflate, in silence. */
    return !(shape.type != SAMPLE_U8 && shape.channels >= 3) &&
           !(storage.scheme == SCHEME_DEFLATE && tiff_is_for_imagej(sink));
}

static TiffStorage choose_storage(const Sink *sink) {
    static const int schemes[] = {
        [COMPRESSION_NONE] = SCHEME_NONE,         [COMPRESSION_LZW] = SCHEME_LZW,
        [COMPRESSION_DEFLATE] = SCHEME_DEFLATE,   [COMPRESSION_ZSTD] = SCHEME_ZSTD,
        [COMPRESSION_PACKBITS] = SCHEME_PACKBITS, [COMPRESSION_G4] = SCHEME_G4,
    };
    Shape shape = sink->info.shape;
    Compression asked = sink->options.compression;
    TiffStorage storage = {.bilevel =
                               sink->info.traits.bilevel && shape.channels == 1 && shape.type == SAMPLE_U8};
    storage.white_at_0 =
        storage.bilevel && !tiff_is_for_imagej(sink); /* ImageJ takes the bits for the values */
    storage.scheme = asked == COMPRESSION_DEFAULT ? default_scheme(sink, storage.bilevel) : schemes[asked];
    storage.predictor = predicts(sink, storage) ? PREDICT_FROM_LEFT : PREDICT_NOTHING;
    storage.strip_rows = int_min(shape.height, piece_rows_for(shape_row_bytes(shape), 1));
    return storage;
}

static size_t stored_row_bytes(Shape shape, TiffStorage storage) {
    return storage.bilevel ? (size_t)ceil_div(shape.width, 8) : shape_row_bytes(shape);
}

static size_t encoded_bound(Shape shape, TiffStorage storage) {
    size_t rows = storage.strip_rows, size = stored_row_bytes(shape, storage) * rows;
    if (storage.scheme == SCHEME_NONE)
        return storage.bilevel ? size : 0;
    if (storage.scheme == SCHEME_DEFLATE)
        return deflate_bound(size);
    /* At worst LZW takes 12 bits a byte, PackBits a little for each row, and Group 4 a byte a pixel. */
    return (storage.scheme == SCHEME_G4 ? 10 * size : size + size / 2 + size / 64) + 2 * rows + 1024;
}

static bool begin_run(Sink *sink, PieceLayout *layout, Error *error) {
    TiffStorage storage = choose_storage(sink);
    if (storage.scheme == SCHEME_G4 && !storage.bilevel)
        return fail(error, "%s: Group 4 holds one channel of black and white; use `gray` and -d 1",
                    sink->name);
    if (storage.scheme != SCHEME_NONE && shape_row_bytes(sink->info.shape) > MAX_COMPRESSED_ROW_BYTES)
        return fail(error, "%s: a row is over the limit of 1 GB for compression; use -z none", sink->name);
    bool by_library = storage.scheme != SCHEME_NONE && storage.scheme != SCHEME_DEFLATE;
    if (by_library && !tiff_library_has(storage.scheme, sink->name, error))
        return fail(error, "%s: this libtiff was built without that compression; use -z deflate", sink->name);
    if (!sink->state)
        sink->state = calloc(1, sizeof(State) + sink->options.lanes * sizeof(Deflater *));
    State *state = sink->state;
    if (!state)
        return fail_memory(error);
    state->storage = storage;
    state->encoded_bytes = encoded_bound(sink->info.shape, storage);
    *layout = (PieceLayout){.piece_rows = storage.strip_rows,
                            .encoded_bytes = state->encoded_bytes,
                            .lane_memory = by_library ? LIBRARY_ENCODER_MEMORY + state->encoded_bytes
                                           : storage.scheme == SCHEME_DEFLATE ? DEFLATER_MEMORY
                                                                              : 0};
    return true;
}

static bool deflate_piece(Sink *sink, int lane, Piece *piece, size_t size, Error *error) {
    Deflater **deflater = &((State *)sink->state)->deflaters[lane];
    if (!*deflater)
        *deflater = deflater_new(DEFLATE_FAST);
    if (!*deflater)
        return fail_memory(error);
    piece->encoded_size = deflater_run(*deflater, DEFLATE_ZLIB, piece->pixels, size, piece->encoded);
    return piece->encoded_size || fail(error, "%s: cannot compress", sink->name);
}

static bool encode(Sink *sink, int lane, Piece *piece, Error *error) {
    const State *state = sink->state;
    TiffStorage storage = state->storage;
    Shape shape = sink->info.shape;
    size_t pitch = shape_row_bytes(shape), stored = stored_row_bytes(shape, storage);
    unsigned char *pixels = piece->pixels, *packed = storage.scheme == SCHEME_NONE ? piece->encoded : pixels;
    if (storage.white_at_0)
        invert_bytes(pixels, piece->rows * pitch);
    for (int y = 0; y < piece->rows && storage.bilevel; y++)
        pack_bits(packed + y * stored, pixels + y * pitch, shape.width);
    for (int y = 0; y < piece->rows && storage.predictor == PREDICT_FROM_LEFT; y++)
        tiff_subtract_left(pixels + y * pitch, pitch, sample_size(shape.type), pitch / shape.width);
    piece->encoded_size = stored * piece->rows;
    if (storage.scheme == SCHEME_NONE)
        return true;
    if (storage.scheme == SCHEME_DEFLATE)
        return deflate_piece(sink, lane, piece, stored * piece->rows, error);
    TiffStrip strip = {storage.scheme, storage.bilevel ? shape.width : (int)stored, storage.bilevel ? 1 : 8,
                       piece->rows, pixels};
    piece->encoded_size = tiff_library_encode(strip, piece->encoded, state->encoded_bytes, sink->name, error);
    return piece->encoded_size;
}

static bool begin_file(Sink *sink, Error *error) {
    State *state = sink->state;
    if (state->encoded_bytes == 0)
        output_reserve(sink->output, sink->pixel_bytes);
    return tiff_container_begin(&state->container, sink->output, error);
}

static bool append(Sink *sink, const Piece *piece, Error *error) {
    State *state = sink->state;
    Shape shape = sink->info.shape;
    int strips = ceil_div(shape.height, state->storage.strip_rows);
    if (piece->page == 0 && piece->y == 0 &&
        !(tiff_container_add_run(&state->container, shape_pages(shape), strips, error) &&
          tiff_add_labels(&state->container, sink, state->storage, error)))
        return false;
    if (state->encoded_bytes)
        return tiff_container_add_strip(&state->container, piece->encoded, piece->encoded_size, error);
    return tiff_container_add_strip(&state->container, piece->pixels, piece->rows * shape_row_bytes(shape),
                                    error);
}

static bool end_file(Sink *sink, Error *error) {
    return tiff_container_end(&((State *)sink->state)->container, error);
}

static void close_tiff(Sink *sink) {
    State *state = sink->state;
    if (!state)
        return;
    for (int lane = 0; lane < sink->options.lanes; lane++)
        deflater_free(state->deflaters[lane]);
    tiff_container_free(&state->container);
    free(state);
}

const Encoder tiff_encoder = {
    .compressions = 1 << COMPRESSION_NONE | 1 << COMPRESSION_LZW | 1 << COMPRESSION_DEFLATE |
                    1 << COMPRESSION_ZSTD | 1 << COMPRESSION_PACKBITS | 1 << COMPRESSION_G4,
    .random_access = true,
    .begin_run = begin_run,
    .encode = encode,
    .begin_file = begin_file,
    .append = append,
    .end_file = end_file,
    .close = close_tiff,
};
