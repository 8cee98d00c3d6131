#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "formats/bmp/dib.h"
#include "formats/codec.h"
#include "formats/losses.h"
#include "formats/ramp.h"

typedef struct {
    Metadata metadata;
    Dib dib;
    uint64_t data_at;
    bool gives_indices;
    uint8_t *indices; /* of the whole image, once its runs are unpacked */
} Bmp;

static size_t row_bytes_of(const Bmp *bmp) {
    return dib_row_bytes(bmp->dib.width, bmp->dib.bits);
}

/* For free(). What lies past the end is 0, since open() has found that the file may end there. */
static uint8_t *read_stored_rows(const Reader *reader, int64_t first, int count, Error *error) {
    const Bmp *bmp = reader->state;
    size_t got;
    uint8_t *rows = calloc((size_t)count, row_bytes_of(bmp));
    if (!rows)
        fail_memory(error);
    else if (input_read_at(&reader->input, bmp->data_at + first * row_bytes_of(bmp), rows,
                           count * row_bytes_of(bmp), &got, error))
        return rows;
    free(rows);
    return NULL;
}

static bool find_alpha(const Reader *reader, bool *has_alpha, Error *error) {
    const Bmp *bmp = reader->state;
    int step = piece_rows_for(row_bytes_of(bmp), 1);
    *has_alpha = false;
    for (int64_t y = 0; bmp->dib.masks[3] && !*has_alpha && y < bmp->dib.height; y += step) {
        int count = int_min(step, (int)(bmp->dib.height - y));
        uint8_t *rows = read_stored_rows(reader, y, count, error);
        if (!rows)
            return false;
        *has_alpha = dib_uses_alpha(&bmp->dib, rows, (size_t)count);
        free(rows);
    }
    return true;
}

static bool read_profile(Reader *reader, Bmp *bmp, Error *error) {
    uint64_t at = BMP_HEADER_SIZE + (uint64_t)bmp->dib.profile_at;
    size_t size = bmp->dib.profile_size;
    if (size == 0)
        return true;
    if (at + size > reader->input.size)
        return reader_salvage(reader, CAUSE_TRUNCATED, error);
    if (!limits_allow_memory(&reader->options.limits, reader->input.name, size, error))
        return false;
    uint8_t *profile = arena_alloc(&reader->arena, size, 1);
    bmp->metadata.icc.data = profile;
    return profile ? input_read_at(&reader->input, at, profile, size, &bmp->metadata.icc.size, error)
                   : fail_memory(error);
}

/* Some writers leave out the padding of the last row. */
static bool check_length(Reader *reader, Bmp *bmp, Error *error) {
    const Dib *dib = &bmp->dib;
    if (bmp->data_at < BMP_HEADER_SIZE + DIB_CORE_SIZE)
        return fail(error, "%s: the bitmap is corrupt: its pixels start within its header",
                    reader->input.name);
    if (dib_has_runs(dib))
        return bmp->data_at < reader->input.size || fail(error, "%s: " CAUSE_TRUNCATED, reader->input.name);
    uint64_t end = bmp->data_at + row_bytes_of(bmp) * (uint64_t)dib->height;
    if (end - row_bytes_of(bmp) + (uint64_t)(dib->width * dib->bits + 7) / 8 > reader->input.size)
        return reader_salvage(reader, CAUSE_TRUNCATED, error);
    return dib->profile_size > 0 || end >= reader->input.size ||
           loss_note_trailer(&reader->input, end, &bmp->metadata, error);
}

static bool is_bilevel(const Palette *palette) {
    return palette->bits == 1 && palette->count == 2 && palette_is_gray(palette) &&
           abs(palette_byte(palette, 0, 0) - palette_byte(palette, 1, 0)) == UINT8_MAX;
}

static ImageInfo describe(const Reader *reader, Bmp *bmp, bool has_alpha) {
    const Dib *dib = &bmp->dib;
    PaletteUse use = reader->options.palettes;
    bool is_gray =
        dib->palette && use != PALETTE_INDEXED && (palette_is_ramp(dib->palette) || is_bilevel(dib->palette));
    bmp->gives_indices = dib->palette && use != PALETTE_APPLIED && !is_gray;
    int colours = is_gray || bmp->gives_indices ? 1 : 3;
    ImageInfo info = image_info((int)dib->width, (int)dib->height, colours + has_alpha, dib_sample_type(dib),
                                colours == 1 ? COLOUR_GRAY : COLOUR_RGB, has_alpha);
    info.traits.values.bilevel = is_gray && dib->bits == 1;
    info.traits.colour.palette = is_gray ? NULL : dib->palette;
    info.traits.colour.palette_use = use;
    if (dib->resolution[0] && dib->resolution[1])
        bmp->metadata.resolution =
            (Resolution){dib->resolution[0] / 100.0, dib->resolution[1] / 100.0, UNIT_CENTIMETRE};
    return info;
}

static bool open_bmp(Reader *reader, Error *error) {
    InputFile *input = &reader->input;
    uint8_t head[BMP_HEADER_SIZE + DIB_MOST_HEAD_BYTES] = {0};
    size_t got;
    Bmp *bmp = reader->state = arena_alloc(&reader->arena, 1, sizeof *bmp);
    if (!bmp)
        return fail_memory(error);
    if (!input_make_seekable(input, error) || !input_read_at(input, 0, head, sizeof head, &got, error))
        return false;
    Dib *dib = &bmp->dib;
    bmp->data_at = load_le32(head + BMP_DATA_AT);
    bool has_alpha;
    if (!dib_parse(dib, (Blob){head + BMP_HEADER_SIZE, got - size_min(got, BMP_HEADER_SIZE)}, input->name,
                   &reader->arena, error) ||
        !limits_allow_page(&reader->options.limits, input->name, (double)dib->width, (double)dib->height,
                           error) ||
        !check_length(reader, bmp, error) || !read_profile(reader, bmp, error) ||
        !find_alpha(reader, &has_alpha, error))
        return false;
    Section *section = reader_single_page(reader, describe(reader, bmp, has_alpha), &bmp->metadata, error);
    if (!section)
        return false;
    section->sequential = dib_has_runs(dib);
    section->is_stored_plainly = !dib_has_runs(dib);
    section->shared_memory =
        dib_has_runs(dib) ? size_add((size_t)dib->width * (size_t)dib->height, input->size) : 0;
    return true;
}

static bool unpack_runs(Reader *reader, Bmp *bmp, Error *error) {
    Blob runs = {0};
    size_t size = reader->input.size - bmp->data_at;
    uint8_t *stored = malloc(size);
    runs.data = stored;
    bmp->indices = calloc((size_t)bmp->dib.height, (size_t)bmp->dib.width);
    bool is_read = stored && bmp->indices
                       ? input_read_at(&reader->input, bmp->data_at, stored, size, &runs.size, error)
                       : fail_memory(error);
    is_read = is_read && (dib_unpack_runs(&bmp->dib, runs, bmp->indices) ||
                          reader_salvage(reader, CAUSE_TRUNCATED, error));
    free(stored);
    return is_read;
}

static bool read_bmp(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker, (void)page;
    Bmp *bmp = reader->state;
    Dib dib = bmp->dib;
    Shape shape = reader->sections->info.shape;
    int64_t first = dib.is_top_down ? y : dib.height - y - rows;
    size_t pitch = row_bytes_of(bmp);
    uint8_t *fetched = NULL;
    if (dib_has_runs(&dib)) {
        if (!bmp->indices && !unpack_runs(reader, bmp, error))
            return false;
        dib.bits = 8;
        pitch = (size_t)dib.width;
    } else if (!(fetched = read_stored_rows(reader, first, rows, error))) {
        return false;
    }
    const uint8_t *stored = fetched ? fetched : bmp->indices + first * pitch;
    for (int i = 0; i < rows; i++, stored += pitch) {
        uint8_t *row = (uint8_t *)pixels + (dib.is_top_down ? i : rows - 1 - i) * shape_row_bytes(shape);
        for (size_t x = 0; bmp->gives_indices && x < (size_t)dib.width; x++)
            row[x] = dib_index(stored, x, dib.bits);
        if (!bmp->gives_indices)
            dib_colours(&dib, stored, row, shape.channels, shape.type);
    }
    free(fetched);
    return true;
}

static void close_bmp(Reader *reader) {
    if (reader->state)
        free(((Bmp *)reader->state)->indices);
}

const Decoder bmp_decoder = {.open = open_bmp, .read = read_bmp, .close = close_bmp};
