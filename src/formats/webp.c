/* WebP, through libwebp. Frames are encoded whole and apart, since its animation encoder would merge like
 * ones. */
#include "formats/codec.h"

#ifdef HAVE_WEBP
#include <stdlib.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "base/sizes.h"

enum {
    LOSSLESS_BITSTREAM = 2,
    DECODING_BYTES = 12,
    ENCODING_BYTES = 32,
    LOSSLESS_EFFORT = 50,
    MOST_PLAYS = 65535
};

typedef struct {
    Metadata metadata;
    WebPData file;
    WebPAnimDecoder *frames;
    uint8_t *canvas; /* RGBA, and the decoder's */
    int next_page;
} Webp;

static bool refuse(const Reader *reader, Error *error) {
    return fail(error, "%s: the WebP is truncated or corrupt", reader->input.name);
}

static Blob chunk_of(const WebPDemuxer *demuxer, const char *name) {
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return (Blob){0};
    Blob content = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return content;
}

static bool describe(Reader *reader, const WebPDemuxer *demuxer, Error *error) {
    Webp *webp = reader->state;
    int width = (int)WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH),
        height = (int)WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
    int count = (int)WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT),
        *delays = arena_alloc(&reader->arena, (size_t)count + 1, sizeof *delays);
    uint32_t flags = WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS);
    bool has_alpha = flags & ALPHA_FLAG;
    if (!delays)
        return fail_memory(error);
    if (count < 1 || count > MAX_SIDE)
        return refuse(reader, error);
    WebPIterator frame;
    webp->metadata.is_lossless_webp = true;
    for (int more = WebPDemuxGetFrame(demuxer, 1, &frame); more; more = WebPDemuxNextFrame(&frame)) {
        WebPBitstreamFeatures features;
        delays[frame.frame_num - 1] = frame.duration;
        has_alpha |=
            frame.frame_num == 1 && (frame.has_alpha || frame.width < width || frame.height < height);
        webp->metadata.is_lossless_webp &=
            WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features) == VP8_STATUS_OK &&
            features.format == LOSSLESS_BITSTREAM;
    }
    WebPDemuxReleaseIterator(&frame);
    Blob exif = chunk_of(demuxer, "EXIF"), xmp = chunk_of(demuxer, "XMP ");
    blob_take_prefix(&exif, BLOB_OF(EXIF_PREFIX));
    webp->metadata.icc = chunk_of(demuxer, "ICCP");
    if (!exif_parse(&webp->metadata.exif, exif, &reader->arena, error) ||
        (xmp.size && !blob_copy(&webp->metadata.xmp, xmp, &reader->arena, error)))
        return false;
    webp->metadata.resolution = metadata_exif_resolution(&webp->metadata);
    ImageInfo info = image_info(width, height, 3 + has_alpha, SAMPLE_U8, COLOUR_RGB, has_alpha);
    info.shape.slices = count;
    if (flags & ANIMATION_FLAG)
        info.traits.animation = (Animation){delays, count, (int)WebPDemuxGetI(demuxer, WEBP_FF_LOOP_COUNT)};
    PageRun *run = reader_single_page(reader, info, &webp->metadata, error);
    if (run)
        run->shared_memory = size_add(webp->file.size, size_mul((size_t)width * height, DECODING_BYTES));
    return run;
}

static bool open_webp(Reader *reader, Error *error) {
    Webp *webp = reader->state = arena_alloc(&reader->arena, 1, sizeof *webp);
    Blob file;
    if (!webp)
        return fail_memory(error);
    if (!reader_take_file(reader, &file, error))
        return false;
    webp->file = (WebPData){file.data, file.size};
    WebPDemuxer *demuxer = WebPDemux(&webp->file);
    bool described = demuxer ? describe(reader, demuxer, error) : refuse(reader, error);
    WebPDemuxDelete(demuxer);
    return described;
}

static bool read_webp(Reader *reader, int lane, int page, int y, int rows, void *pixels, Error *error) {
    (void)lane;
    Webp *webp = reader->state;
    if (!webp->frames && !(webp->frames = WebPAnimDecoderNew(&webp->file, NULL)))
        return refuse(reader, error);
    if (page + 1 < webp->next_page) {
        WebPAnimDecoderReset(webp->frames);
        webp->next_page = 0;
    }
    for (; webp->next_page <= page; webp->next_page++)
        if (!WebPAnimDecoderGetNext(webp->frames, &webp->canvas, &(int){0}))
            return refuse(reader, error);
    reader_copy_rgba(reader, pixels, webp->canvas, y, rows);
    return true;
}

static void close_webp(Reader *reader) {
    if (reader->state)
        WebPAnimDecoderDelete(((Webp *)reader->state)->frames);
}

static const Decoder decoder = {.open = open_webp, .read = read_webp, .close = close_webp};

static bool begin_run(Writer *writer, PieceLayout *layout, Error *error) {
    return writer_take_whole_pages(writer, layout, WEBP_MAX_DIMENSION, ENCODING_BYTES, error);
}

static void close_encoder(Writer *writer) {
    WebPMuxDelete(writer->state);
    writer->state = NULL;
}

static bool begin_file(Writer *writer, Error *error) {
    close_encoder(writer);
    return (writer->state = WebPMuxNew()) || fail_memory(error);
}

static bool is_lossless(const Writer *writer) {
    return writer->options.compression == COMPRESSION_LOSSLESS ||
           (!writer->options.quality && writer->original && writer->original->is_lossless_webp);
}

static bool compress(const Writer *writer, const Piece *piece, WebPMemoryWriter *memory) {
    Shape shape = writer->info.shape;
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
        return false;
    config.lossless = config.exact = picture.use_argb = is_lossless(writer);
    config.quality = config.lossless ? LOSSLESS_EFFORT : (float)writer_quality(writer);
    picture.width = shape.width;
    picture.height = shape.height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = memory;
    size_t stride = 4 * (size_t)shape.width;
    uint8_t *rgba = malloc(stride * shape.height);
    for (int y = 0; rgba && y < shape.height; y++)
        writer_widen_row(writer, piece, y, rgba + y * stride, 4);
    bool imported = rgba && WebPPictureImportRGBA(&picture, rgba, (int)stride);
    free(rgba);
    bool compressed = imported && WebPEncode(&config, &picture);
    WebPPictureFree(&picture);
    return compressed;
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    WebPMemoryWriter memory;
    WebPMemoryWriterInit(&memory);
    bool added = compress(writer, piece, &memory);
    WebPMuxFrameInfo frame = {{memory.mem, memory.size},
                              .duration = writer_delay(writer, piece->page),
                              .id = WEBP_CHUNK_ANMF,
                              .blend_method = WEBP_MUX_NO_BLEND};
    added =
        added && (writer->pages > 1 ? WebPMuxPushFrame(writer->state, &frame, true)
                                    : WebPMuxSetImage(writer->state, &frame.bitstream, true)) == WEBP_MUX_OK;
    WebPMemoryWriterClear(&memory);
    return added || fail(error, "%s: libwebp could not encode the image; try a lower -q, or a smaller size",
                         writer->name);
}

static bool add_chunk(WebPMux *mux, const char *name, Blob content) {
    return !content.size ||
           WebPMuxSetChunk(mux, name, &(WebPData){content.data, content.size}, true) == WEBP_MUX_OK;
}

static bool end_file(Writer *writer, Error *error) {
    WebPMux *mux = writer->state;
    WebPData file = {0};
    Blob exif;
    if (!exif_build(&writer->metadata.exif, &exif, &writer->run_arena, error))
        return false;
    bool assembled =
        add_chunk(mux, "ICCP", writer->metadata.icc) && add_chunk(mux, "EXIF", exif) &&
        add_chunk(mux, "XMP ", writer->metadata.xmp) &&
        (writer->pages == 1 ||
         WebPMuxSetAnimationParams(mux, &(WebPMuxAnimParams){0, int_min(writer_plays(writer), MOST_PLAYS)}) ==
             WEBP_MUX_OK) &&
        WebPMuxAssemble(mux, &file) == WEBP_MUX_OK;
    bool written = assembled ? output_append(writer->output, file.bytes, file.size, error)
                             : fail(error, "%s: libwebp could not assemble the file", writer->name);
    WebPDataClear(&file);
    return written;
}

static const Encoder encoder = {.begin_run = begin_run,
                                .begin_file = begin_file,
                                .append = append,
                                .end_file = end_file,
                                .close = close_encoder};

const Format webp_format = {
    .name = "webp",
    .title = "WebP",
    .extensions = "webp",
    .signatures = {SIGNATURE(8, "WEBPVP8")},
    .holds_alpha = true,
    .holds_pages = true,
    .holds_only_rgb = true,
    .metadata = {.profile = true},
    .compressions = 1U << COMPRESSION_LOSSLESS,
    .usual_quality = 80,
    .decoder = &decoder,
    .encoder = &encoder,
};
#endif
