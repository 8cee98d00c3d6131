#include <string.h>

#include "base/bytes.h"
#include "formats/bmp/dib.h"
#include "formats/codec.h"

/* Gray takes a palette of grays. */
static int bits_of(const Writer *writer) {
    const Traits *traits = &writer->info.traits;
    if (traits->colour.has_alpha)
        return 32;
    if (writer->info.shape.channels == 3)
        return 24;
    int count = traits->colour.palette ? traits->colour.palette->count : (traits->values.bilevel ? 2 : 256);
    if (count <= 2)
        return 1;
    return count <= 16 ? 4 : 8;
}

static size_t row_bytes_of(const Writer *writer) {
    return dib_row_bytes(writer->info.shape.width, bits_of(writer));
}

static int colour_count(const Writer *writer) {
    const Palette *palette = writer->info.traits.colour.palette;
    if (palette)
        return palette->count;
    return bits_of(writer) <= 8 ? 1 << bits_of(writer) : 0;
}

/* Only the longer header can say that there is alpha. */
static size_t header_size(const Writer *writer) {
    return bits_of(writer) == 32 ? DIB_V4_SIZE : DIB_INFO_SIZE;
}

static size_t data_at(const Writer *writer) {
    return BMP_HEADER_SIZE + header_size(writer) + 4 * (size_t)colour_count(writer);
}

static uint64_t data_size(const Writer *writer) {
    return (uint64_t)row_bytes_of(writer) * (uint64_t)writer->info.shape.height;
}

static bool begin_section(Writer *writer, PieceLayout *layout, Error *error) {
    layout->piece_rows = piece_rows_for(row_bytes_of(writer), 1);
    layout->encoded_bytes = row_bytes_of(writer) * (size_t)layout->piece_rows;
    return data_at(writer) + data_size(writer) <= UINT32_MAX ||
           fail(error, "%s: the image is over BMP's limit of 4 GB; write a PNG or TIFF", writer->name);
}

static void put_palette(const Writer *writer, uint8_t *entry) {
    const Palette *palette = writer->info.traits.colour.palette;
    for (int i = 0, count = colour_count(writer); i < count; i++, entry += 4)
        for (int channel = 0; channel < 3; channel++)
            entry[2 - channel] =
                palette ? palette_byte(palette, i, channel) : (uint8_t)(i * UINT8_MAX / (count - 1));
}

static bool begin_file(Writer *writer, Error *error) {
    static const uint32_t masks[] = {0xff0000, 0xff00, 0xff, 0xff000000};
    uint8_t head[BMP_HEADER_SIZE + DIB_MOST_HEAD_BYTES] = "BM", *dib = head + BMP_HEADER_SIZE;
    uint32_t resolution[2] = {0};
    if (writer->metadata.resolution.unit == UNIT_NONE ||
        !resolution_whole(writer->metadata.resolution, 1, INT32_MAX, resolution))
        memset(resolution, 0, sizeof resolution);
    store_le32(head + BMP_FILE_SIZE, (uint32_t)(data_at(writer) + data_size(writer)));
    store_le32(head + BMP_DATA_AT, (uint32_t)data_at(writer));
    store_le32(dib, (uint32_t)header_size(writer));
    store_le32(dib + DIB_WIDTH, (uint32_t)writer->info.shape.width);
    store_le32(dib + DIB_HEIGHT, (uint32_t)writer->info.shape.height);
    store_le16(dib + DIB_PLANES, 1);
    store_le16(dib + DIB_BITS, (unsigned)bits_of(writer));
    store_le32(dib + DIB_DATA_SIZE, (uint32_t)data_size(writer));
    store_le32(dib + DIB_RESOLUTION, resolution[0]);
    store_le32(dib + DIB_RESOLUTION + 4, resolution[1]);
    store_le32(dib + DIB_COLOURS, (uint32_t)colour_count(writer));
    if (bits_of(writer) == 32) {
        store_le32(dib + DIB_CODING, DIB_FIELDS);
        for (size_t i = 0; i < COUNT_OF(masks); i++)
            store_le32(dib + DIB_MASKS + 4 * i, masks[i]);
        store_le32(dib + DIB_COLOUR_SPACE, load_be32((const uint8_t *)"sRGB"));
    }
    put_palette(writer, dib + header_size(writer));
    return output_append(writer->output, head, data_at(writer), error);
}

static void put_row(const Writer *writer, const Piece *piece, int y, uint8_t *to) {
    int bits = bits_of(writer);
    size_t width = (size_t)writer->info.shape.width, size = (size_t)bits / 8;
    if (bits <= 8) {
        const uint8_t *from = (const uint8_t *)piece->pixels + y * width;
        for (size_t x = 0; x < width; x++)
            to[x * bits / 8] |= (uint8_t)((from[x] & ((1U << bits) - 1)) << (8 - bits - x * bits % 8));
        return;
    }
    writer_widen_row(writer, piece, y, to, (int)size);
    for (uint8_t *pixel = to; pixel < to + width * size; pixel += size) {
        uint8_t red = pixel[0];
        pixel[0] = pixel[2];
        pixel[2] = red;
    }
}

/* The bottom row comes first. */
static bool encode(Writer *writer, int worker, Piece *piece, Error *error) {
    (void)worker, (void)error;
    piece->encoded_size = row_bytes_of(writer) * (size_t)piece->rows;
    memset(piece->encoded, 0, piece->encoded_size);
    for (int y = 0; y < piece->rows; y++)
        put_row(writer, piece, y, piece->encoded + (piece->rows - 1 - y) * row_bytes_of(writer));
    return true;
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    uint64_t rows_below = (uint64_t)(writer->info.shape.height - piece->y - piece->rows);
    return output_write_at(writer->output, data_at(writer) + rows_below * row_bytes_of(writer),
                           piece->encoded, piece->encoded_size, error);
}

const Encoder bmp_encoder = {.random_access = true,
                             .begin_section = begin_section,
                             .encode = encode,
                             .begin_file = begin_file,
                             .append = append};
