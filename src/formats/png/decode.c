/* libpng reads every header, and the pixels of the kinds that stream.c does not. */
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/losses.h"
#include "formats/png/library.h"
#include "formats/png/stream.h"
#include "formats/ramp.h"

typedef struct {
    png_structp png;
    png_infop header;
    ChunkCollector collector;
    PngStream stream; /* also holds libpng's fault */
    Error *error;     /* of the call in progress */
    char cause[256];
    unsigned char last_head[CHUNK_HEAD_SIZE];
    bool gives_indices, fast, interlaced, started, salvaged;
    unsigned char *page; /* when interlaced */
    int rows_done;       /* by libpng, in the call in progress */
} Png;

static void on_error(png_structp handle, png_const_charp message) {
    Png *png = libpng->png_get_error_ptr(handle);
    snprintf(png->cause, sizeof png->cause, "corrupt PNG: %s", message);
    if (!png->stream.fault)
        png->stream.fault = png->cause;
    libpng->png_longjmp(handle, 1);
}

/* libpng only warns of damage that it meets after the last row, such as a wrong checksum. It has no codes
 * to tell that from surplus data, which is harmless. */
static void on_warning(png_structp handle, png_const_charp message) {
    bool is_surplus = strstr(message, "Too m") || strstr(message, "Extra");
    if (libpng->png_get_io_chunk_type(handle) == load_be32((const unsigned char *)"IDAT") && !is_surplus &&
        ((const Png *)libpng->png_get_error_ptr(handle))->started)
        on_error(handle, message);
}

static png_voidp allocate(png_structp handle, png_alloc_size_t size) {
    void *memory = malloc(size);
    if (!memory)
        fail_memory(((Png *)libpng->png_get_mem_ptr(handle))->error);
    return memory;
}

static void read_bytes(png_structp handle, png_bytep to, size_t size) {
    Png *png = libpng->png_get_io_ptr(handle);
    size_t got;
    if (!input_read(&png->stream.reader->input, to, size, &got, png->error) || got < size) {
        png->stream.fault = CAUSE_TRUNCATED;
        libpng->png_longjmp(handle, 1);
    }
    if (libpng->png_get_io_state(handle) & PNG_IO_CHUNK_HDR)
        memcpy(png->last_head, to, sizeof png->last_head);
}

/* 0 leaves a critical chunk, whose name starts with a capital, for libpng to refuse. */
static int on_chunk(png_structp handle, png_unknown_chunkp chunk) {
    Png *png = libpng->png_get_user_chunk_ptr(handle);
    if (!chunk_collect(&png->collector, (const char *)chunk->name, (Blob){chunk->data, chunk->size},
                       png->error))
        return -1;
    return chunk->name[0] >= 'a';
}

static bool read_header(Png *png) {
    if (setjmp(*libpng->png_set_longjmp_fn(png->png, longjmp, sizeof(jmp_buf))))
        return false;
    libpng->png_set_read_fn(png->png, png, read_bytes);
    libpng->png_set_user_limits(png->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    libpng->png_set_chunk_malloc_max(png->png, MAX_CHUNK_SIZE);
    libpng->png_set_crc_action(png->png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    /* Metadata comes raw, since libpng rejects profiles that many real photos carry. */
    libpng->png_set_keep_unknown_chunks(png->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    libpng->png_set_read_user_chunk_fn(png->png, png, on_chunk);
    libpng->png_read_info(png->png, png->header);
    return true;
}

static Palette *read_palette(const Png *png, Arena *arena) {
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int count = 0, alpha_count = 0;
    libpng->png_get_PLTE(png->png, png->header, &colours, &count);
    libpng->png_get_tRNS(png->png, png->header, &alphas, &alpha_count, NULL);
    Palette *palette = palette_new(arena, count, libpng->png_get_bit_depth(png->png, png->header));
    for (int i = 0; palette && i < count; i++) {
        const int bytes[] = {colours[i].red, colours[i].green, colours[i].blue,
                             i < alpha_count ? alphas[i] : UINT8_MAX};
        for (int channel = 0; channel < 4; channel++)
            palette->colours[i][channel] = (uint16_t)(bytes[channel] * 257);
    }
    return palette;
}

/* A profile for RGB would no longer fit a gray image, and may change what the grays look like. */
static bool is_plain_gray(const Palette *palette, const Metadata *metadata) {
    return palette && palette_is_ramp(palette) && !icc_fits(metadata->icc, COLOUR_RGB);
}

static bool describe(Reader *reader, Png *png, Error *error) {
    int depth = libpng->png_get_bit_depth(png->png, png->header),
        kind = libpng->png_get_color_type(png->png, png->header);
    bool has_key = libpng->png_get_valid(png->png, png->header, PNG_INFO_tRNS);
    png->interlaced = libpng->png_get_interlace_type(png->png, png->header) != PNG_INTERLACE_NONE;
    const Palette *palette = NULL;
    if (kind == PNG_COLOR_TYPE_PALETTE && !(palette = read_palette(png, &reader->arena)))
        return fail_memory(error);
    png->collector.coding = (PngCoding){kind, depth, png->interlaced, palette, png->collector.coding.hints};
    png->collector.metadata.png = &png->collector.coding;
    PaletteUse use = reader->options.palettes;
    bool is_gray = use != PALETTE_INDEXED && is_plain_gray(palette, &png->collector.metadata);
    png->gives_indices = palette && (use != PALETTE_APPLIED || is_gray);
    bool has_colour = kind & PNG_COLOR_MASK_COLOR && !png->gives_indices;
    bool has_alpha = (has_key && !png->gives_indices) || kind & PNG_COLOR_MASK_ALPHA;
    ImageInfo info =
        image_info((int)libpng->png_get_image_width(png->png, png->header),
                   (int)libpng->png_get_image_height(png->png, png->header), (has_colour ? 3 : 1) + has_alpha,
                   depth == 16 ? SAMPLE_U16 : SAMPLE_U8, has_colour ? COLOUR_RGB : COLOUR_GRAY, has_alpha);
    info.traits.values.bilevel = depth == 1 && info.shape.channels == 1 && !png->gives_indices;
    info.traits.colour.palette_use = use;
    info.traits.colour.palette = is_gray ? NULL : palette;
    png->fast = !reader->options.prefers_libraries && depth >= 8 && !png->interlaced &&
                (png->gives_indices || (!has_key && !palette));
    Section *section = reader_single_page(reader, info, &png->collector.metadata, error);
    if (!section)
        return false;
    size_t rows_held = 2 + (png->interlaced ? (size_t)info.shape.height : 0);
    if (png->fast)
        png_stream_describe(section);
    else
        section->shared_memory = size_add(size_mul(shape_row_bytes(info.shape), rows_held), INFLATER_MEMORY);
    return true;
}

/* From the chunks before the pixels. The still image need not be one of an animation's frames. */
static void tell_of_frames(const Reader *reader, const ChunkCollector *collector) {
    if (collector->frames > 1)
        loss_report(&reader->options.losses, LOSS_OF_ANIMATION, reader->input.name,
                    "the frames of an animated PNG, of which only the still image is read");
    else if (collector->frames == 1 && !collector->has_frame)
        loss_report(&reader->options.losses, LOSS_OF_EXTRAS, reader->input.name, LOST_PICTURE);
}

static bool open_png(Reader *reader, Error *error) {
    if (!libpng_load(reader->input.name, error))
        return false;
    Png *png = reader->state = arena_alloc(&reader->arena, 1, sizeof *png);
    if (!png)
        return fail_memory(error);
    png->collector.reader = png->stream.reader = reader;
    png->error = error;
    png->png = libpng->png_create_read_struct_2(PNG_LIBPNG_VER_STRING, png, on_error, on_warning, png,
                                                allocate, NULL);
    png->header = libpng->png_create_info_struct(png->png);
    if (!png->header)
        return fail_memory(error);
    if (!read_header(png))
        return fail(error, "%s: %s", reader->input.name, png->stream.fault);
    tell_of_frames(reader, &png->collector);
    png_stream_enter(&png->stream, png->last_head);
    if (reader->input.seekable &&
        !chunk_collect_trailing(&png->collector, reader->input.offset - CHUNK_HEAD_SIZE, error))
        return false;
    return !error->failed && describe(reader, png, error);
}

/* Returns the number of passes. */
static int start_libpng(Png *png) {
    png->started = true;
    if (png->gives_indices)
        libpng->png_set_packing(png->png);
    else
        libpng->png_set_expand(png->png);
    if (!HOST_IS_BIG_ENDIAN)
        libpng->png_set_swap(png->png);
    int passes = libpng->png_set_interlace_handling(png->png);
    libpng->png_read_update_info(png->png, png->header);
    if (libpng->png_get_rowbytes(png->png, png->header) !=
        shape_row_bytes(png->stream.reader->sections->info.shape))
        libpng->png_error(png->png, "the header contradicts itself");
    return passes;
}

static void read_with_libpng(Png *png, int rows, bool last, unsigned char *pixels) {
    png->rows_done = 0;
    if (setjmp(*libpng->png_set_longjmp_fn(png->png, longjmp, sizeof(jmp_buf))))
        return;
    size_t bytes = shape_row_bytes(png->stream.reader->sections->info.shape);
    /* As a "display" row, an early pass fills in for the later ones, which a truncated file lacks. */
    for (int passes = png->started ? 1 : start_libpng(png); passes > 0; passes--)
        for (png->rows_done = 0; png->rows_done < rows; png->rows_done++)
            libpng->png_read_row(png->png, NULL, pixels + (size_t)png->rows_done * bytes);
    if (last)
        png_stream_check_rest(&png->stream, png->error);
}

static int read_interlaced(Png *png, Shape shape, int y, int rows, unsigned char *pixels) {
    size_t bytes = shape_row_bytes(shape);
    if (!png->page) {
        png->page = calloc((size_t)shape.height, bytes);
        if (!png->page)
            return fail_memory(png->error);
        read_with_libpng(png, shape.height, true, png->page);
    }
    if (png->stream.fault && !png->stream.reader->options.salvage)
        return 0;
    memcpy(pixels, png->page + (size_t)y * bytes, (size_t)rows * bytes);
    return rows;
}

/* Returns the rows that it could read. */
static int read_other_kind(Png *png, Shape shape, int y, int rows, unsigned char *pixels) {
    if (png->interlaced)
        return read_interlaced(png, shape, y, rows, pixels);
    if (png->salvaged)
        return 0;
    read_with_libpng(png, rows, y + rows == shape.height, pixels);
    return png->rows_done;
}

static bool tell_of_next_image(Reader *reader, Error *error) {
    InputFile *input = &reader->input;
    Signature own = png_format.signatures[0];
    size_t end = own.offset + own.size;
    if (!input_fill(input, end, error))
        return false;
    if (input->available >= end && memcmp(input->next + own.offset, own.bytes, own.size) == 0)
        loss_tell_of_next_image(reader);
    return true;
}

static bool read_png(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker, (void)page;
    Png *png = reader->state;
    Shape shape = reader->sections->info.shape;
    bool last = y + rows == shape.height;
    int got = 0;
    const char *fault = NULL;
    png->error = error;
    if (png->fast) {
        got = png_stream_read(&png->stream, y, rows, pixels, &fault, error);
    } else {
        got = read_other_kind(png, shape, y, rows, pixels);
        fault = png->stream.fault;
    }
    if (error->failed)
        return false;
    /* A fault may be found ahead of the rows that it spoils. */
    bool spoiled = fault && (got < rows || last || !reader->options.salvage);
    if (spoiled && !png->salvaged && !reader_salvage(reader, fault, error))
        return false;
    png->salvaged = spoiled;
    memset((char *)pixels + (size_t)got * shape_row_bytes(shape), 0,
           (size_t)(rows - got) * shape_row_bytes(shape));
    return !last || spoiled || tell_of_next_image(reader, error);
}

static bool unpack_png(Reader *reader, int y, int rows, Error *error) {
    return png_stream_unpack(&((Png *)reader->state)->stream, y, rows, error);
}

static void close_png(Reader *reader) {
    Png *png = reader->state;
    if (!png)
        return;
    libpng->png_destroy_read_struct(&png->png, &png->header, NULL);
    png_stream_close(&png->stream);
    free(png->page);
}

const Decoder png_decoder = {.open = open_png, .read = read_png, .close = close_png, .unpack = unpack_png};
