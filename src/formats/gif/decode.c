/* giflib unpacks each frame's indices; laying the frames over each other is left to us. */
#include "formats/codec.h"

#ifdef HAVE_GIF
#include <gif_lib.h>

#include "base/buffer.h"

enum { LOOP_BLOCK = 1 };

typedef struct {
    Metadata metadata; /* the format has none */
    Blob file;
    size_t at;
    GifFileType *gif;
    GraphicsControlBlock control; /* of the current frame */
    int plays, next_page;
    bool reads_indices, is_salvaged;
    uint8_t (*canvas)[4], (*before)[4]; /* an index is kept in place of red */
    GifPixelType *line;
} Gif;

static int take_bytes(GifFileType *gif, GifByteType *to, int wanted) {
    Gif *state = gif->UserData;
    size_t size = size_min((size_t)wanted, state->file.size - state->at);
    memcpy(to, state->file.data + state->at, size);
    state->at += size;
    return (int)size;
}

static bool rewind_gif(Gif *state) {
    DGifCloseFile(state->gif, NULL);
    state->at = 0;
    state->next_page = 0;
    return (state->gif = DGifOpen(state, take_bytes, NULL));
}

static bool read_extension(Gif *state) {
    int code;
    GifByteType *block;
    if (DGifGetExtension(state->gif, &code, &block) != GIF_OK)
        return false;
    if (block && code == GRAPHICS_EXT_FUNC_CODE)
        DGifExtensionToGCB(block[0], block + 1, &state->control);
    bool loops = block && code == APPLICATION_EXT_FUNC_CODE && block[0] == 11 &&
                 memcmp(block + 1, "NETSCAPE2.0", 11) == 0;
    while (block) {
        if (DGifGetExtensionNext(state->gif, &block) != GIF_OK)
            return false;
        if (loops && block && block[0] >= 3 && block[1] == LOOP_BLOCK) {
            int repeats = block[2] | block[3] << 8;
            state->plays = repeats ? repeats + 1 : 0;
        }
    }
    return true;
}

/* 1 at a frame, 0 at the end, and -1 at damage. A file that lacks only its trailer is whole. */
static int next_frame(Gif *state) {
    state->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    for (GifRecordType type; state->at < state->file.size;) {
        if (DGifGetRecordType(state->gif, &type) != GIF_OK ||
            (type == EXTENSION_RECORD_TYPE && !read_extension(state)))
            return -1;
        if (type == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageHeader(state->gif) == GIF_OK &&
                           (state->gif->Image.ColorMap || state->gif->SColorMap)
                       ? 1
                       : -1;
        if (type == TERMINATE_RECORD_TYPE)
            return 0;
    }
    return 0;
}

static bool skip_pixels(GifFileType *gif) {
    GifByteType *block;
    bool skipped = DGifGetCode(gif, &(int){0}, &block) == GIF_OK;
    while (skipped && block)
        skipped = DGifGetCodeNext(gif, &block) == GIF_OK;
    return skipped;
}

static Palette *palette_of(const Gif *state, Arena *arena) {
    const ColorMapObject *map =
        state->gif->Image.ColorMap ? state->gif->Image.ColorMap : state->gif->SColorMap;
    Palette *palette = palette_new(arena, map->ColorCount, map->BitsPerPixel);
    for (int i = 0; palette && i < map->ColorCount; i++) {
        GifColorType colour = map->Colors[i];
        memcpy(palette->colours[i],
               (uint16_t[]){257 * colour.Red, 257 * colour.Green, 257 * colour.Blue,
                            i == state->control.TransparentColor ? 0 : UINT16_MAX},
               sizeof *palette->colours);
    }
    return palette;
}

/* Walks the frames without unpacking them. */
static bool survey(Reader *reader, ImageInfo *info, Buffer *delays, Error *error) {
    Gif *state = reader->state;
    const GifFileType *gif = state->gif;
    const GifImageDesc *frame = &gif->Image;
    int width = gif->SWidth, height = gif->SHeight, found, first_clear = 0;
    bool has_alpha = false, shares_palette = true, was_cleared = false;
    const Palette *palette = NULL;
    while ((found = next_frame(state)) > 0 && delays->size < MAX_SIDE * sizeof(int)) {
        int clear = state->control.TransparentColor, disposal = state->control.DisposalMode;
        if (!palette) {
            width = int_max(width, frame->Left + frame->Width);
            height = int_max(height, frame->Top + frame->Height);
            first_clear = clear;
            if (!(palette = palette_of(state, &reader->arena)))
                return fail_memory(error);
        }
        bool covers = clear == NO_TRANSPARENT_COLOR && frame->Left + frame->Top == 0 &&
                      frame->Width >= width && frame->Height >= height;
        has_alpha |= !covers && (was_cleared || delays->size == 0);
        was_cleared = disposal == DISPOSE_BACKGROUND ||
                      (disposal == DISPOSE_PREVIOUS && (was_cleared || delays->size == 0));
        shares_palette &= delays->size == 0 || (!frame->ColorMap && (clear == first_clear || !has_alpha));
        if (!buffer_append(delays, &(int){10 * state->control.DelayTime}, sizeof(int), error))
            return false;
        if (!skip_pixels(state->gif))
            break;
    }
    if (!palette || width == 0 || height == 0)
        return fail(error, "%s: the GIF is truncated, or holds no image", reader->input.name);
    if ((state->is_salvaged = found != 0) &&
        !reader_salvage(reader, "the GIF is truncated or corrupt", error))
        return false;
    if (!shares_palette && reader->options.palettes == PALETTE_INDEXED)
        return fail(error, "%s: the frames have palettes of their own, so --indexed has no one meaning",
                    reader->input.name);
    state->reads_indices = shares_palette && reader->options.palettes != PALETTE_APPLIED;
    *info = state->reads_indices ? image_info(width, height, 1, SAMPLE_U8, COLOUR_GRAY, false)
                                 : image_info(width, height, 3 + has_alpha, SAMPLE_U8, COLOUR_RGB, has_alpha);
    info->shape.slices = (int)(delays->size / sizeof(int));
    info->traits.palette = state->reads_indices || info->shape.slices == 1 ? palette : NULL;
    info->traits.palette_use = reader->options.palettes;
    return true;
}

static bool open_gif(Reader *reader, Error *error) {
    Gif *state = reader->state = arena_alloc(&reader->arena, 1, sizeof *state);
    if (!state)
        return fail_memory(error);
    state->plays = 1;
    if (!reader_take_file(reader, &state->file, error))
        return false;
    if (!rewind_gif(state))
        return fail(error, "%s: " CAUSE_TRUNCATED, reader->input.name);
    ImageInfo info = {0};
    Buffer delays = {0};
    Blob kept;
    bool surveyed = survey(reader, &info, &delays, error) &&
                    blob_copy(&kept, (Blob){delays.data, delays.size}, &reader->arena, error);
    free(delays.data);
    if (!surveyed)
        return false;
    if (info.shape.slices > 1)
        info.traits.animation = (Animation){(const void *)kept.data, info.shape.slices, state->plays};
    PageRun *run = reader_single_page(reader, info, &state->metadata, error);
    if (run)
        run->shared_memory = size_add(state->file.size, size_mul((size_t)info.shape.width * info.shape.height,
                                                                 2 * sizeof *state->canvas));
    return run;
}

/* Interlaced rows come in four passes. */
static int row_of(const GifImageDesc *frame, int index) {
    static const int starts[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    for (int pass = 0; frame->Interlace && pass < 4; pass++) {
        int rows = (frame->Height - starts[pass] + steps[pass] - 1) / steps[pass];
        if (index < rows)
            return starts[pass] + index * steps[pass];
        index -= rows;
    }
    return index;
}

static bool draw(Gif *state, Shape shape) {
    const GifImageDesc *frame = &state->gif->Image;
    const ColorMapObject *map = frame->ColorMap ? frame->ColorMap : state->gif->SColorMap;
    if (frame->Width == 0 || frame->Height == 0)
        return skip_pixels(state->gif);
    for (int i = 0; i < frame->Height; i++) {
        int y = frame->Top + row_of(frame, i);
        if (DGifGetLine(state->gif, state->line, frame->Width) != GIF_OK)
            return false;
        for (int x = 0; y < shape.height && x < int_min(frame->Width, shape.width - frame->Left); x++) {
            int index = state->line[x];
            GifColorType colour = index < map->ColorCount ? map->Colors[index] : (GifColorType){0};
            if (index != state->control.TransparentColor)
                memcpy(state->canvas[(size_t)y * shape.width + frame->Left + x],
                       (uint8_t[]){state->reads_indices ? (uint8_t)index : colour.Red, colour.Green,
                                   colour.Blue, UINT8_MAX},
                       sizeof *state->canvas);
        }
    }
    return true;
}

static bool advance(Gif *state, Shape shape) {
    size_t bytes = (size_t)shape.width * shape.height * sizeof *state->canvas;
    const GifImageDesc *last = &state->gif->Image;
    if (state->next_page == 0)
        memset(state->canvas, 0, bytes);
    else if (state->control.DisposalMode == DISPOSE_PREVIOUS)
        memcpy(state->canvas, state->before, bytes);
    else if (state->control.DisposalMode == DISPOSE_BACKGROUND && last->Left < shape.width)
        for (int y = last->Top; y < int_min(last->Top + last->Height, shape.height); y++)
            memset(state->canvas[(size_t)y * shape.width + last->Left], 0,
                   int_min(last->Width, shape.width - last->Left) * sizeof *state->canvas);
    state->next_page++;
    if (next_frame(state) <= 0)
        return false;
    if (state->control.DisposalMode == DISPOSE_PREVIOUS)
        memcpy(state->before, state->canvas, bytes);
    return draw(state, shape);
}

static bool read_gif(Reader *reader, int lane, int page, int y, int rows, void *pixels, Error *error) {
    (void)lane;
    Gif *state = reader->state;
    Shape shape = reader->runs->info.shape;
    size_t area = (size_t)shape.width * shape.height;
    if (!state->canvas || page + 1 < state->next_page) {
        state->canvas = state->canvas ? state->canvas : calloc(2 * area + UINT16_MAX, sizeof *state->canvas);
        if (!state->canvas || !rewind_gif(state))
            return fail_memory(error);
        state->before = state->canvas + area;
        state->line = (GifPixelType *)(state->before + area);
    }
    while (state->next_page <= page)
        if (!advance(state, shape) && !state->is_salvaged &&
            !(state->is_salvaged = reader_salvage(reader, "the GIF is corrupt", error)))
            return false;
    if (!state->reads_indices) {
        reader_copy_rgba(reader, pixels, *state->canvas, y, rows);
        return true;
    }
    const Palette *palette = reader->runs->info.traits.palette;
    int clear = palette->count - 1;
    while (clear > 0 && palette->colours[clear][3])
        clear--;
    for (size_t i = 0; i < (size_t)rows * shape.width; i++) {
        const uint8_t *pixel = state->canvas[(size_t)y * shape.width + i];
        ((uint8_t *)pixels)[i] = pixel[3] ? pixel[0] : (uint8_t)clear;
    }
    return true;
}

static void close_gif(Reader *reader) {
    Gif *state = reader->state;
    if (!state)
        return;
    DGifCloseFile(state->gif, NULL);
    free(state->canvas);
}

const Decoder gif_decoder = {.open = open_gif, .read = read_gif, .close = close_gif};
#endif
