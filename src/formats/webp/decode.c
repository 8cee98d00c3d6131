/* A still picture is decoded as its rows are read, so that the stages after it need not wait for the last.
 * Workers take turns at the decoder, and one copies its rows out while the next decodes on. A picture that is
 * shrunk has a decoder that they share. An animation's frames are decoded whole, and laid on a screen. */
#include <pthread.h>

#include "formats/codec.h"

#ifdef HAVE_WEBP
#include "formats/vp8/reduce.h"
#include "formats/webp/riff.h"
#include "formats/webp/stream.h"
#include "os/system.h"

enum { ALPHA = 3, OPAQUE = UINT8_MAX };

/* The edges of blocks are not smoothed in a picture that is shrunk. From this factor on, averaging hides
 * them. */
enum { LEAST_FACTOR = 3 };

typedef struct {
    WebpSurvey survey;
    WebpStream stream;
    int width, height;   /* as it is read, which is less than the survey's for a picture that is shrunk */
    int factor;          /* by which it is shrunk, or 1 */
    Vp8Reducer *reducer; /* which then stands for `stream` */
    Buffer chunk;        /* that the reducer reads */
    int next_page;
    pthread_mutex_t lock; /* over `stream`, and the making of `memory` and `reducer` */
    uint8_t *memory;      /* for pixels: a picture's, or a screen and a frame */
} Webp;

static size_t screen_area(const WebpSurvey *survey) {
    return size_mul((size_t)survey->width, (size_t)survey->height);
}

static size_t pixel_memory(const Webp *webp) {
    const WebpSurvey *survey = &webp->survey;
    if (survey->is_animation)
        return size_mul(screen_area(survey), 2 * sizeof(Rgba));
    return size_mul(size_mul((size_t)webp->width, (size_t)webp->height), 3 + survey->has_alpha);
}

static size_t all_memory(const Webp *webp) {
    size_t most = 0;
    for (int i = 0; i < webp_frame_count(&webp->survey); i++)
        most = size_max(most, webp_stream_memory(webp_frame(&webp->survey, i)));
    if (webp->factor > 1)
        most = size_add(webp_frame(&webp->survey, 0)->size, vp8_reducer_memory(webp->survey.width));
    return size_add(size_add(most, webp->survey.frames.capacity), pixel_memory(webp));
}

static bool keep_timing(Reader *reader, const WebpSurvey *survey, Traits *traits, Error *error) {
    int count = webp_frame_count(survey),
        *delays = arena_alloc(&reader->arena, (size_t)count, sizeof *delays);
    if (!delays)
        return fail_memory(error);
    for (int i = 0; i < count; i++)
        delays[i] = webp_frame(survey, i)->delay;
    traits->source.animation = (Animation){delays, count, survey->plays};
    return true;
}

static void plan_reading(const Webp *webp, Section *section) {
    enum { PIECE_PIXELS = 1 << 18 };
    section->shared_memory = all_memory(webp);
    if (webp->survey.is_animation)
        return;
    section->sharing = SHARED_BY_ALL_WORKERS;
    section->piece_rows = ceil_div(PIECE_PIXELS / webp->factor, webp->width);
}

static bool open_webp(Reader *reader, Error *error) {
    Webp *webp = reader->state = arena_alloc(&reader->arena, 1, sizeof *webp);
    if (!webp)
        return fail_memory(error);
    WebpSurvey *survey = &webp->survey;
    *webp = (Webp){.factor = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!webp_survey(reader, survey, error))
        return false;
    webp->width = survey->width;
    webp->height = survey->height;
    ImageInfo info = image_info(survey->width, survey->height, 3 + survey->has_alpha, SAMPLE_U8, COLOUR_RGB,
                                survey->has_alpha);
    info.shape.slices = webp_frame_count(survey);
    if (survey->is_animation && !keep_timing(reader, survey, &info.traits, error))
        return false;
    Section *section = reader_single_page(reader, info, &survey->metadata, error);
    if (section)
        plan_reading(webp, section);
    return section;
}

/* A lossy picture is averaged as it is decoded, and never held whole. One with alpha is left out, since its
 * colours would need weights. */
static int shrink_webp(Reader *reader, double most) {
    Webp *webp = reader->state;
    const WebpSurvey *survey = &webp->survey;
    if (survey->is_animation || survey->has_alpha || survey->metadata.is_lossless_webp)
        return 1;
    if (most < LEAST_FACTOR || reader->options.salvage || webp->memory || webp->factor > 1)
        return 1;
    int factor = webp->factor = most < VP8_MOST_FACTOR ? (int)most : VP8_MOST_FACTOR;
    Section *section = reader->sections;
    section->info.shape.width = webp->width = ceil_div(survey->width, factor);
    section->info.shape.height = webp->height = ceil_div(survey->height, factor);
    Placement *placement = &section->info.traits.geometry.placement;
    placement_move(placement, AXIS_X, 0, factor);
    placement_move(placement, AXIS_Y, 0, factor);
    plan_reading(webp, section);
    return factor;
}

/* Faulting a photograph in by small pages would take a fifth as long as decoding it. Only a salvaged picture
 * may leave pixels unwritten. */
static bool allocate(const Reader *reader, Webp *webp, Error *error) {
    size_t size = pixel_memory(webp);
    webp->memory = system_allocate_large(size);
    if (!webp->memory)
        return fail_memory(error);
    if (reader->options.salvage)
        memset(webp->memory, 0, size);
    return true;
}

static WebPDecBuffer interleaved(void *pixels, Rectangle part, int channels) {
    return (WebPDecBuffer){
        channels == 4 ? MODE_RGBA : MODE_RGB, rectangle_width(part), rectangle_height(part),
        .u.RGBA = {pixels, rectangle_width(part) * channels, rectangle_area(part) * channels}};
}

static bool decode_rows(const Reader *reader, Webp *webp, int rows, Error *error) {
    if (webp_stream_advance(&webp->stream, &reader->input, rows, error))
        return true;
    if (error->failed)
        return false;
    if (!webp->survey.is_salvaged && !reader_salvage(reader, CAUSE_CORRUPT_WEBP, error))
        return false;
    webp->survey.is_salvaged = true;
    return true;
}

static bool start_still(const Reader *reader, Webp *webp, Error *error) {
    Rectangle all = {.right = webp->width, .bottom = webp->height};
    WebPDecBuffer output = interleaved(webp->memory, all, reader->sections->info.shape.channels);
    return webp_stream_start(&webp->stream, webp_frame(&webp->survey, 0), output, error);
}

static bool decode_still(const Reader *reader, Webp *webp, int end, Error *error) {
    pthread_mutex_lock(&webp->lock);
    bool decoded = (webp->memory || allocate(reader, webp, error)) &&
                   (webp->stream.decoder || start_still(reader, webp, error)) &&
                   decode_rows(reader, webp, end, error);
    pthread_mutex_unlock(&webp->lock);
    return decoded;
}

static bool start_reducer(const Reader *reader, Webp *webp, Error *error) {
    const WebpSurvey *survey = &webp->survey;
    const WebpFrame *frame = webp_frame(survey, 0);
    Buffer *chunk = &webp->chunk;
    size_t size = frame->size - RIFF_CHUNK_HEAD;
    if (!buffer_reserve(chunk, size, error) || !input_read_at(&reader->input, frame->offset + RIFF_CHUNK_HEAD,
                                                              chunk->data, size, &chunk->size, error))
        return false;
    webp->reducer = vp8_reducer_new((Blob){chunk->data, chunk->size}, survey->width, survey->height,
                                    webp->factor, webp->memory);
    return webp->reducer || fail_memory(error);
}

static bool reduce_still(const Reader *reader, Webp *webp, int end, Error *error) {
    pthread_mutex_lock(&webp->lock);
    bool started = (webp->memory || allocate(reader, webp, error)) &&
                   (webp->reducer || start_reducer(reader, webp, error));
    pthread_mutex_unlock(&webp->lock);
    return started && (vp8_reduce(webp->reducer, end) || reader_salvage(reader, CAUSE_CORRUPT_WEBP, error));
}

static bool read_still(const Reader *reader, Webp *webp, int y, int rows, uint8_t *pixels, Error *error) {
    size_t row_bytes = shape_row_bytes(reader->sections->info.shape);
    if (!(webp->factor > 1 ? reduce_still : decode_still)(reader, webp, y + rows, error))
        return false;
    memcpy(pixels, webp->memory + y * row_bytes, rows * row_bytes);
    return true;
}

/* Porter and Duff's "over", for straight alpha. */
static Rgba blended(Rgba top, Rgba bottom) {
    if (rgba_alpha(top) == OPAQUE)
        return top;
    if (rgba_alpha(top) == 0)
        return bottom;
    int upper = rgba_alpha(top) * OPAQUE, lower = rgba_alpha(bottom) * (OPAQUE - rgba_alpha(top));
    int both = upper + lower;
    for (int c = 0; c < ALPHA; c++)
        top.channels[c] = (uint8_t)((top.channels[c] * upper + bottom.channels[c] * lower + both / 2) / both);
    top.channels[ALPHA] = (uint8_t)((both + OPAQUE / 2) / OPAQUE);
    return top;
}

static void lay(Rgba *screen, int width, Rectangle part, const Rgba *pixels, bool blends) {
    int count = rectangle_width(part);
    for (int y = part.top; y < part.bottom; y++, pixels += count) {
        Rgba *row = screen + (size_t)y * width + part.left;
        if (!blends)
            memcpy(row, pixels, count * sizeof *row);
        for (int x = 0; blends && x < count; x++)
            row[x] = blended(pixels[x], row[x]);
    }
}

static bool draw_next_frame(const Reader *reader, Webp *webp, Error *error) {
    const WebpSurvey *survey = &webp->survey;
    const WebpFrame *frame = webp_frame(survey, webp->next_page);
    Rgba *screen = (Rgba *)webp->memory, *pixels = screen + screen_area(survey);
    bool is_first = webp->next_page++ == 0;
    if (is_first)
        memset(screen, 0, screen_area(survey) * sizeof *screen);
    else if (frame[-1].disposes)
        screen_fill(screen, survey->width, sizeof *screen, frame[-1].part, 0);
    if (reader->options.salvage)
        memset(pixels, 0, rectangle_area(frame->part) * sizeof *pixels);
    if (!webp_stream_start(&webp->stream, frame, interleaved(pixels, frame->part, sizeof *pixels), error))
        return false;
    if (!decode_rows(reader, webp, rectangle_height(frame->part), error))
        return false;
    lay(screen, survey->width, frame->part, pixels, frame->blends && !is_first);
    return true;
}

static bool read_webp(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker;
    Webp *webp = reader->state;
    if (!webp->survey.is_animation)
        return read_still(reader, webp, y, rows, pixels, error);
    if (!webp->memory && !allocate(reader, webp, error))
        return false;
    if (page + 1 < webp->next_page)
        webp->next_page = 0;
    while (webp->next_page <= page)
        if (!draw_next_frame(reader, webp, error))
            return false;
    reader_copy_rgba(reader, pixels, webp->memory, y, rows);
    return true;
}

static void close_webp(Reader *reader) {
    Webp *webp = reader->state;
    if (!webp)
        return;
    webp_stream_close(&webp->stream);
    vp8_reducer_free(webp->reducer);
    free(webp->chunk.data);
    free(webp->survey.frames.data);
    free(webp->memory);
}

const Decoder webp_decoder = {
    .open = open_webp, .shrink = shrink_webp, .read = read_webp, .close = close_webp};
#endif
