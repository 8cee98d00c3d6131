#include "support/rasters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

enum { SPARE_BYTES = 64 };

static void *allocate(size_t size) {
    void *memory = calloc(size + !size, 1);
    if (!memory)
        abort();
    return memory;
}

Raster raster_new(ImageInfo info) {
    size_t size = shape_row_bytes(info.shape) * (size_t)info.shape.height * (size_t)shape_pages(info.shape);
    return (Raster){info, allocate(size + SPARE_BYTES), size};
}

Raster raster_noise(ImageInfo info, uint32_t seed) {
    Raster raster = raster_new(info);
    for (size_t i = 0; i < raster.size; i++) {
        seed = seed * 1664525 + 1013904223;
        raster.pixels[i] = (unsigned char)(info.traits.values.bilevel ? 255 * (seed >> 31) : seed >> 24);
    }
    return raster;
}

Raster raster_ramps(ImageInfo info) {
    Raster raster = raster_new(info);
    size_t width = (size_t)info.shape.width, channels = (size_t)info.shape.channels;
    for (size_t i = 0; i < raster.size; i++) {
        size_t x = i / channels % width, y = i / channels / width, c = i % channels;
        raster.pixels[i] = (unsigned char)abs((int)((x * (c + 1) + y * (4 - c)) / 4 % 510) - 255);
    }
    return raster;
}

void raster_free(Raster *raster) {
    free(raster->pixels);
    raster->pixels = NULL;
}

ReadOptions raster_read_options(void) {
    return (ReadOptions){{DEFAULT_MAX_PIXELS, 1 << 30}, .workers = 2};
}

WriteOptions raster_write_options(const Format *format) {
    return (WriteOptions){format, .quality = 90, .workers = 2};
}

Raster raster_read(Reader *reader, int run, int page, int step, Error *error) {
    ImageInfo info = reader_section(reader, run)->info;
    info.shape.slices = info.shape.stack_channels = info.shape.frames = 1;
    Raster raster = raster_new(info);
    for (int y = 0; raster.pixels && y < info.shape.height; y += step)
        if (!reader_read(reader, 0, page, y, int_min(step, info.shape.height - y),
                         raster.pixels + (size_t)y * shape_row_bytes(info.shape), error))
            raster_free(&raster);
    return raster;
}

Raster raster_load(const char *path, const ReadOptions *options, Error *error) {
    Reader *reader = reader_open(path, options, error);
    Raster raster = reader ? raster_read(reader, 0, 0, 37, error) : (Raster){0};
    reader_close(reader);
    return raster;
}

/* Each piece has buffers of just the promised size, so that a sanitizer sees any overrun. */
static bool write_piece(Writer *writer, const Raster *raster, const PieceLayout *layout, Piece piece,
                        int worker, Error *error) {
    size_t bytes = shape_row_bytes(raster->info.shape), size = bytes * (size_t)piece.rows;
    size_t first_row = (size_t)piece.page * (size_t)raster->info.shape.height + (size_t)piece.y;
    void *pixels = piece.pixels =
        memcpy(allocate(size + SPARE_BYTES), raster->pixels + first_row * bytes, size);
    void *encoded = piece.encoded = allocate(layout->encoded_bytes);
    bool written = writer_encode(writer, worker, &piece, error) && writer_append(writer, &piece, error);
    free(pixels);
    free(encoded);
    return written;
}

bool raster_write(WriteTarget target, const Raster *raster, const Metadata *metadata,
                  const WriteOptions *options, Error *error) {
    target.pages = shape_pages(raster->info.shape);
    target.pixel_bytes = raster->size;
    Writer *writer = writer_open(&target, options, error);
    PieceLayout layout = {0};
    bool written = writer && writer_begin_section(writer, &raster->info, metadata, &layout, error);
    int height = raster->info.shape.height, pieces = 0;
    for (int page = 0; page < target.pages; page++)
        for (int y = 0; written && y < height; y += layout.piece_rows)
            written =
                write_piece(writer, raster, &layout, (Piece){page, y, int_min(layout.piece_rows, height - y)},
                            pieces++ % options->workers, error);
    written = written && writer_finish(writer, error) && writer_commit(writer, error);
    writer_close(writer);
    return written;
}

const char *file_holding(const void *data, size_t size) {
    static FILE *file;
    static char path[32];
    if (!file)
        file = tmpfile();
    if (!file || lseek(fileno(file), 0, SEEK_SET) != 0 ||
        pwrite(fileno(file), data, size, 0) != (ssize_t)size || ftruncate(fileno(file), (off_t)size) != 0)
        abort();
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    return path;
}

void raster_check_round_trip(const uint8_t *data, size_t size, const Format *format) {
    ReadOptions reading = raster_read_options();
    reading.limits.pixels = 1 << 14;
    reading.salvage = size % 2;
    Error error = {0};
    const char *path = file_holding(data, size);
    Raster first = raster_load(path, &reading, &error);
    if (error.failed == (first.pixels != NULL))
        abort();
    if (!first.pixels)
        return;
    WriteOptions writing = raster_write_options(format);
    raster_write((WriteTarget){file_holding("", 0)}, &first, NULL, &writing, &error);
    Raster second = raster_load(path, &reading, &error);
    if (!second.pixels || error.failed || second.size != first.size ||
        memcmp(first.pixels, second.pixels, first.size) != 0)
        abort();
    raster_free(&first);
    raster_free(&second);
}

void raster_check_rewrite(const char *path, const Format *format) {
    ReadOptions reading = raster_read_options();
    reading.limits = (Limits){1 << 14, 16 << 20};
    Error error = {0};
    Reader *reader = reader_open(path, &reading, &error);
    Raster first = {0};
    if (reader) {
        const Section *section = reader_section(reader, 0);
        first =
            raster_read(reader, 0, section->sequential ? 0 : shape_pages(section->info.shape) - 1, 7, &error);
    }
    if (error.failed == (first.pixels != NULL))
        abort();
    if (first.pixels && (format == &tiff_format || format == reader_format(reader))) {
        Geometry *geometry = &first.info.traits.geometry;
        placement_move(&geometry->placement, AXIS_X, 3, -2);
        WriteOptions writing = raster_write_options(format);
        const char *copy = file_holding("", 0);
        if (raster_write((WriteTarget){copy}, &first, reader_section(reader, 0)->metadata, &writing,
                         &error)) {
            Raster second = raster_load(copy, &reading, &error);
            if (!second.pixels)
                abort();
            raster_free(&second);
        }
    }
    raster_free(&first);
    reader_close(reader);
}
