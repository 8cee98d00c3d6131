/* Each frame is whole, with a palette of its own. */
#include "formats/codec.h"

#ifdef HAVE_GIF
#include <gif_lib.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "formats/quantizer.h"

enum { ALPHA = 3, HALF_OPAQUE = 128 };

/* What a piece is encoded as. */
typedef struct {
    int count;
    Rgba palette[MOST_COLOURS];
    uint8_t indices[];
} Frame;

typedef struct {
    GifFileType *gif;
    OutputFile *output;
    Error *error; /* of the call in progress; NULL once the file is given up */
} GifEncoder;

static bool begin_run(Writer *writer, PieceLayout *layout, Error *error) {
    bool fits = writer_take_whole_pages(writer, layout, UINT16_MAX, 0, error);
    layout->encoded_bytes = sizeof(Frame) + (size_t)writer->info.shape.width * writer->info.shape.height;
    layout->lane_memory = QUANTIZER_MEMORY;
    return fits;
}

static void opaque_or_clear(const Writer *writer, const Piece *piece, int y, Rgba *row) {
    writer_widen_row(writer, piece, y, (uint8_t *)row, 4);
    for (int x = 0; x < writer->info.shape.width; x++)
        row[x].channels[ALPHA] = row[x].channels[ALPHA] < HALF_OPAQUE ? 0 : UINT8_MAX;
}

/* Clear pixels take no part, and get the last index. */
static void quantize(const Writer *writer, const Piece *piece, Quantizer *quantizer, Rgba *row,
                     Frame *frame) {
    int width = writer->info.shape.width;
    bool has_clear = false;
    for (int y = 0; y < piece->rows; y++) {
        int opaque = 0;
        opaque_or_clear(writer, piece, y, row);
        for (int x = 0; x < width; x++)
            if (row[x].channels[ALPHA])
                row[opaque++] = row[x];
        has_clear |= opaque < width;
        quantizer_add(quantizer, row, (size_t)opaque);
    }
    frame->count = quantizer_choose(quantizer, MOST_COLOURS - has_clear, frame->palette);
    for (int y = 0; y < piece->rows; y++) {
        uint8_t *indices = frame->indices + (size_t)y * width;
        opaque_or_clear(writer, piece, y, row);
        quantizer_map_row(quantizer, indices, row, width, NULL);
        for (int x = 0; x < width; x++)
            indices[x] = row[x].channels[ALPHA] ? indices[x] : (uint8_t)frame->count;
    }
    if (has_clear)
        frame->palette[frame->count++] = (Rgba){{0}};
}

/* GIF has one clear index, which all clear entries become. */
static void take_indices(const Palette *palette, const uint8_t *pixels, size_t count, Frame *frame) {
    uint8_t indices[MOST_COLOURS];
    int clear = -1;
    for (int i = 0; i < MOST_COLOURS; i++) {
        for (int c = 0; c < 4; c++)
            frame->palette[i].channels[c] =
                i < palette->count || c < ALPHA ? palette_byte(palette, i, c) : UINT8_MAX;
        bool is_clear = frame->palette[i].channels[ALPHA] < HALF_OPAQUE;
        clear = is_clear && clear < 0 ? i : clear;
        indices[i] = (uint8_t)(is_clear ? clear : i);
    }
    frame->count = palette->count;
    for (size_t i = 0; i < count; i++) {
        frame->indices[i] = indices[pixels[i]];
        frame->count = int_max(frame->count, pixels[i] + 1);
    }
}

static bool encode(Writer *writer, int lane, Piece *piece, Error *error) {
    (void)lane;
    Frame *frame = (Frame *)piece->encoded;
    if (writer->info.traits.palette) {
        take_indices(writer->info.traits.palette, piece->pixels,
                     (size_t)writer->info.shape.width * piece->rows, frame);
        return true;
    }
    Quantizer *quantizer = quantizer_new();
    Rgba *row = calloc((size_t)writer->info.shape.width, sizeof *row);
    bool has_room = quantizer && row;
    if (has_room)
        quantize(writer, piece, quantizer, row, frame);
    free(row);
    free(quantizer);
    return has_room || fail_memory(error);
}

static int give_bytes(GifFileType *gif, const GifByteType *bytes, int size) {
    const GifEncoder *encoder = gif->UserData;
    return encoder->error && output_append(encoder->output, bytes, (size_t)size, encoder->error) ? size : 0;
}

static void close_encoder(Writer *writer) {
    GifEncoder *encoder = writer->state;
    if (encoder) {
        encoder->error = NULL;
        EGifCloseFile(encoder->gif, NULL);
    }
    free(encoder);
    writer->state = NULL;
}

static bool begin_file(Writer *writer, Error *error) {
    close_encoder(writer);
    GifEncoder *encoder = writer->state = calloc(1, sizeof *encoder);
    if (!encoder || !(encoder->gif = EGifOpen(encoder, give_bytes, NULL)))
        return fail_memory(error);
    encoder->output = writer->output;
    EGifSetGifVersion(encoder->gif, true);
    return true;
}

/* GIF counts the plays after the first. */
static bool put_screen(const Writer *writer, GifFileType *gif, const ColorMapObject *map) {
    int plays = writer_plays(writer), repeats = int_clamp(plays - 1, 0, UINT16_MAX);
    return EGifPutScreenDesc(gif, writer->info.shape.width, writer->info.shape.height, 8, 0, map) &&
           (writer->pages == 1 || plays == 1 ||
            (EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
             EGifPutExtensionBlock(gif, 11, "NETSCAPE2.0") &&
             EGifPutExtensionBlock(gif, 3, (uint8_t[]){1, (uint8_t)repeats, (uint8_t)(repeats >> 8)}) &&
             EGifPutExtensionTrailer(gif)));
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    GifEncoder *encoder = writer->state;
    GifFileType *gif = encoder->gif;
    Frame *frame = (Frame *)piece->encoded;
    const Traits *traits = &writer->info.traits;
    int width = writer->info.shape.width;
    GifColorType colours[MOST_COLOURS] = {0};
    ColorMapObject map = {1 << GifBitSize(frame->count), GifBitSize(frame->count), false, colours};
    GraphicsControlBlock control = {
        traits->has_alpha || (traits->palette && palette_has_alpha(traits->palette)) ? DISPOSE_BACKGROUND
                                                                                     : DISPOSE_DO_NOT,
        false, writer->pages > 1 ? int_min((writer_delay(writer, piece->page) + 5) / 10, UINT16_MAX) : 0,
        NO_TRANSPARENT_COLOR};
    for (int i = frame->count; i-- > 0;) {
        const uint8_t *own = frame->palette[i].channels;
        colours[i] = (GifColorType){own[0], own[1], own[2]};
        control.TransparentColor = own[ALPHA] < HALF_OPAQUE ? i : control.TransparentColor;
    }
    GifByteType extension[4];
    encoder->error = error;
    bool is_shared = piece->page == 0 || (traits->palette && map.ColorCount == gif->SColorMap->ColorCount);
    bool put = (piece->page > 0 || put_screen(writer, gif, &map)) &&
               EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, (int)EGifGCBToExtension(&control, extension),
                                extension) &&
               EGifPutImageDesc(gif, 0, 0, width, piece->rows, false, is_shared ? NULL : &map);
    for (int y = 0; put && y < piece->rows; y++)
        put = EGifPutLine(gif, frame->indices + (size_t)y * width, width);
    return !error->failed && (put || fail(error, "%s: giflib could not encode the image", writer->name));
}

static bool end_file(Writer *writer, Error *error) {
    GifEncoder *encoder = writer->state;
    encoder->error = error;
    EGifCloseFile(encoder->gif, NULL);
    encoder->gif = NULL;
    return !error->failed;
}

extern const Decoder gif_decoder;
static const Encoder encoder = {.begin_run = begin_run,
                                .encode = encode,
                                .begin_file = begin_file,
                                .append = append,
                                .end_file = end_file,
                                .close = close_encoder};

const Format gif_format = {
    .name = "gif",
    .title = "GIF",
    .extensions = "gif",
    .signatures = {SIGNATURE(0, "GIF8")},
    .holds_alpha = true,
    .holds_pages = true,
    .most_palette_colours = MOST_COLOURS,
    .holds_palette_alpha = true,
    .decoder = &gif_decoder,
    .encoder = &encoder,
};
#endif
