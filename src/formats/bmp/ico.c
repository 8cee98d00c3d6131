/* Windows icons: a directory, and a PNG or a bitmap for each size. All are read as RGBA, and written as PNG.
 */
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "formats/bmp/dib.h"
#include "formats/codec.h"
#include "formats/png/library.h"

enum { DIRECTORY_COUNT = 4, DIRECTORY_SIZE = 6, LONGEST_SIDE = 256, RGBA = 4 };
enum { ENTRY_PLANES = 4, ENTRY_BITS = 6, ENTRY_LENGTH = 8, ENTRY_OFFSET = 12, ENTRY_SIZE = 16 };

typedef struct {
    Blob data;
    bool is_png;
    Dib dib; /* for a PNG, only the size */
} Icon;

typedef struct {
    Metadata metadata;
    Icon icons[];
} Ico;

static bool fail_png(const char *name, png_image *image, Error *error) {
    libpng->png_image_free(image);
    return fail(error, "%s: a PNG within it failed: %s", name, image->message);
}

/* `pixels` may be NULL, to learn only the size. */
static bool read_png(const char *name, Blob data, png_image *image, uint8_t *pixels, Error *error) {
    *image = (png_image){.version = PNG_IMAGE_VERSION};
    if (!libpng->png_image_begin_read_from_memory(image, data.data, data.size))
        return fail_png(name, image, error);
    image->format = PNG_FORMAT_RGBA;
    image->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    if (pixels && !libpng->png_image_finish_read(image, NULL, pixels, 0, NULL))
        return fail_png(name, image, error);
    libpng->png_image_free(image);
    return true;
}

/* The directory's own sizes are often wrong, so each image speaks for itself. A bitmap's height counts its
 * mask. */
static bool survey_icon(Reader *reader, Icon *icon, Error *error) {
    const char *name = reader->input.name;
    Dib *dib = &icon->dib;
    icon->is_png = icon->data.size >= 4 && memcmp(icon->data.data, "\x89PNG", 4) == 0;
    if (icon->is_png) {
        png_image image;
        if (!libpng_load(name, error) || !read_png(name, icon->data, &image, NULL, error))
            return false;
        *dib = (Dib){image.width, image.height};
    } else {
        if (!dib_parse(dib, icon->data, name, &reader->arena, error))
            return false;
        dib->height /= 2;
    }
    if (dib->height == 0 || dib_has_runs(dib))
        return fail(error, "%s: the ICO file is corrupt: a bitmap is empty or compressed", name);
    if (!limits_allow_page(&reader->options.limits, name, (double)dib->width, (double)dib->height, error))
        return false;
    return icon->is_png ||
           dib->size + dib_row_bytes(dib->width, dib->bits) * (size_t)dib->height <= icon->data.size ||
           fail(error, "%s: " CAUSE_TRUNCATED, name);
}

static void add_page(Reader *reader, const Ico *ico, int page) {
    const Dib *dib = &ico->icons[page].dib;
    if (page > 0 && dib->width == ico->icons[page - 1].dib.width &&
        dib->height == ico->icons[page - 1].dib.height) {
        reader->sections[reader->section_count - 1].info.shape.slices++;
        return;
    }
    ImageInfo info = image_info((int)dib->width, (int)dib->height, RGBA, SAMPLE_U8, COLOUR_RGB, true);
    reader->sections[reader->section_count++] = (Section){
        info, page, .piece_rows = info.shape.height,
        .worker_memory = shape_row_bytes(info.shape) * (size_t)info.shape.height, .metadata = &ico->metadata};
}

static bool open_ico(Reader *reader, Error *error) {
    const char *name = reader->input.name;
    Blob file;
    if (!reader_take_file(reader, &file, error))
        return false;
    size_t count = file.size >= DIRECTORY_SIZE ? load_le16(file.data + DIRECTORY_COUNT) : 1;
    if (count == 0)
        return fail(error, "%s: the ICO file holds no image", name);
    if (file.size < DIRECTORY_SIZE + count * ENTRY_SIZE)
        return fail(error, "%s: " CAUSE_TRUNCATED, name);
    Ico *ico = reader->state = arena_alloc(&reader->arena, 1, sizeof *ico + count * sizeof(Icon));
    reader->sections = arena_alloc(&reader->arena, count, sizeof *reader->sections);
    if (!ico || !reader->sections)
        return fail_memory(error);
    for (size_t page = 0; page < count; page++) {
        const uint8_t *entry = file.data + DIRECTORY_SIZE + page * ENTRY_SIZE;
        uint64_t at = load_le32(entry + ENTRY_OFFSET), length = load_le32(entry + ENTRY_LENGTH);
        if (at + length > file.size)
            return fail(error, "%s: " CAUSE_TRUNCATED, name);
        ico->icons[page].data = (Blob){file.data + at, length};
        if (!survey_icon(reader, &ico->icons[page], error))
            return false;
        add_page(reader, ico, (int)page);
    }
    return true;
}

/* Without alpha of its own, a pixel is clear where the mask that follows the colours has a 1. Some writers
 * leave the mask out. */
static void read_bitmap(const Icon *icon, uint8_t *pixels) {
    const Dib *dib = &icon->dib;
    size_t width = (size_t)dib->width, height = (size_t)dib->height;
    size_t pitch = dib_row_bytes(dib->width, dib->bits), mask_pitch = dib_row_bytes(dib->width, 1);
    const uint8_t *colours = icon->data.data + dib->size, *mask = colours + pitch * height;
    bool has_alpha = dib_uses_alpha(dib, colours, height),
         has_mask = dib->size + (pitch + mask_pitch) * height <= icon->data.size;
    for (size_t y = 0; y < height; y++) {
        uint8_t *row = pixels + (dib->is_top_down ? y : height - 1 - y) * width * RGBA;
        dib_colours(dib, colours + y * pitch, row, RGBA, SAMPLE_U8);
        for (size_t x = 0; !has_alpha && x < width; x++)
            row[x * RGBA + 3] = has_mask && dib_index(mask + y * mask_pitch, x, 1) ? 0 : UINT8_MAX;
    }
}

static bool read_ico(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker;
    const Icon *icon = &((const Ico *)reader->state)->icons[page];
    size_t row_bytes = (size_t)icon->dib.width * RGBA;
    uint8_t *whole = malloc(row_bytes * (size_t)icon->dib.height);
    if (!whole)
        return fail_memory(error);
    if (!icon->is_png)
        read_bitmap(icon, whole);
    bool is_read = !icon->is_png || read_png(reader->input.name, icon->data, &(png_image){0}, whole, error);
    if (is_read)
        memcpy(pixels, whole + y * row_bytes, rows * row_bytes);
    free(whole);
    return is_read;
}

static png_image png_of(Shape shape) {
    return (png_image){.version = PNG_IMAGE_VERSION,
                       .width = (uint32_t)shape.width,
                       .height = (uint32_t)shape.height,
                       .format = PNG_FORMAT_RGBA};
}

static bool begin_section(Writer *writer, PieceLayout *layout, Error *error) {
    Shape shape = writer->info.shape;
    if (shape.width > LONGEST_SIDE || shape.height > LONGEST_SIDE)
        return fail(error, "%s: %dx%d is over ICO's limit of 256 pixels a side; add `thumbnail 256x256`",
                    writer->name, shape.width, shape.height);
    if (writer->pages > UINT16_MAX)
        return fail(error, "%s: %d pages are over ICO's limit of 65,535", writer->name, writer->pages);
    png_image image = png_of(shape);
    layout->piece_rows = shape.height;
    layout->encoded_bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    layout->worker_memory = PNG_IMAGE_SIZE(image);
    return libpng_load(writer->name, error);
}

static bool encode(Writer *writer, int worker, Piece *piece, Error *error) {
    (void)worker;
    png_image image = png_of(writer->info.shape);
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *pixels = malloc(PNG_IMAGE_SIZE(image));
    if (!pixels)
        return fail_memory(error);
    for (int y = 0; y < piece->rows; y++)
        writer_widen_row(writer, piece, y, pixels + (size_t)y * image.width * RGBA, RGBA);
    bool is_written = libpng->png_image_write_to_memory(&image, piece->encoded, &size, 0, pixels, 0, NULL);
    piece->encoded_size = size;
    free(pixels);
    return is_written || fail_png(writer->name, &image, error);
}

static bool begin_file(Writer *writer, Error *error) {
    uint8_t directory[DIRECTORY_SIZE] = {0, 0, 1}, entry[ENTRY_SIZE] = {0};
    store_le16(directory + DIRECTORY_COUNT, (unsigned)writer->pages);
    bool is_begun = output_append(writer->output, directory, sizeof directory, error);
    for (int page = 0; is_begun && page < writer->pages; page++)
        is_begun = output_append(writer->output, entry, sizeof entry, error);
    return is_begun;
}

/* A side of 256 is written as 0. */
static bool append(Writer *writer, const Piece *piece, Error *error) {
    uint8_t entry[ENTRY_SIZE] = {(uint8_t)writer->info.shape.width, (uint8_t)writer->info.shape.height};
    uint64_t at = output_size(writer->output), page = writer->pages > 1 ? (uint64_t)writer->pages_done : 0;
    if (at + piece->encoded_size > UINT32_MAX)
        return fail(error, "%s: the pages are over ICO's limit of 4 GB", writer->name);
    store_le16(entry + ENTRY_PLANES, 1);
    store_le16(entry + ENTRY_BITS, 8 * RGBA);
    store_le32(entry + ENTRY_LENGTH, (uint32_t)piece->encoded_size);
    store_le32(entry + ENTRY_OFFSET, (uint32_t)at);
    return writer_append_encoded(writer, piece, error) &&
           output_write_at(writer->output, DIRECTORY_SIZE + page * ENTRY_SIZE, entry, sizeof entry, error);
}

const Format ico_format = {
    .name = "ico",
    .title = "ICO",
    .extensions = "ico",
    .signatures = {SIGNATURE(0, "\0\0\1\0")},
    .holds_alpha = true,
    .holds_pages = true,
    .decoder = &(const Decoder){.open = open_ico, .read = read_ico},
    .encoder = &(const Encoder){.random_access = true,
                                .begin_section = begin_section,
                                .encode = encode,
                                .begin_file = begin_file,
                                .append = append},
};
