/* libjpeg decodes from the input's buffer straight into the caller's rows. */
#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/jpeg/segments.h"

/* Real files have about ten. Each costs a pass over the image, however few its bytes. */
enum { MAX_SCANS = 500, MOST_SHRINK = 8, TABLES_MEMORY = 64 << 10 };

typedef struct {
    struct jpeg_decompress_struct codec;
    JpegErrors errors;
    struct jpeg_source_mgr bytes;
    struct jpeg_progress_mgr progress;
    Reader *reader;
    Metadata metadata;
    bool started, damaged;
    bool ran_out;   /* the file has ended, and an end marker stands in for the rest */
    bool saw_zeros; /* just before that */
    bool finished;  /* all that follows the last coefficient has been looked at */
} Jpeg;

/* Goes on only under --salvage, and then warns once. */
static void note_damage(Jpeg *jpeg, const char *cause) {
    if (!jpeg->reader->runs)
        fail(jpeg->errors.error, "%s: %s", jpeg->errors.name, cause);
    if (!jpeg->reader->runs || (!jpeg->damaged && !reader_salvage(jpeg->reader, cause, jpeg->errors.error)))
        jpeg_errors_escape((j_common_ptr)&jpeg->codec);
    jpeg->damaged = true;
}

static void on_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                    code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC;
    if (level >= 0 || harmless)
        return;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    note_damage((Jpeg *)codec, ((Jpeg *)codec)->ran_out ? CAUSE_TRUNCATED : message);
}

/* Whether the scans so far, with the current one, cover every bit of every coefficient. */
static bool is_in_last_scan(j_decompress_ptr codec) {
    if (!jpeg_has_multiple_scans(codec))
        return true;
    for (int component = 0; component < codec->num_components; component++) {
        if (!codec->comp_info[component].quant_table)
            return false;
        for (int i = 0; codec->coef_bits && i < DCTSIZE2; i++)
            if (codec->coef_bits[component][i] != 0)
                return false;
    }
    return true;
}

/* An unfinished download ends in zeros, which pass for Huffman codes. */
static bool follows_zeros(const Jpeg *jpeg) {
    static const unsigned char zeros[16];
    const unsigned char *next = jpeg->bytes.next_input_byte;
    return next && !jpeg->ran_out && next - jpeg->reader->input.buffer >= (ptrdiff_t)sizeof zeros &&
           memcmp(next - sizeof zeros, zeros, sizeof zeros) == 0;
}

static boolean refill(j_decompress_ptr codec) {
    static const JOCTET end_of_image[] = {0xff, JPEG_EOI};
    Jpeg *jpeg = (Jpeg *)codec;
    InputFile *input = &jpeg->reader->input;
    jpeg->saw_zeros = jpeg->ran_out ? jpeg->saw_zeros : follows_zeros(jpeg);
    if (!input_fill(input, 1, jpeg->errors.error))
        jpeg_errors_escape((j_common_ptr)codec);
    jpeg->ran_out = input->available == 0;
    /* The Huffman decoder reads ahead, and complains if it really lacks bits. The arithmetic one does not. */
    if (jpeg->ran_out && (!jpeg->started || codec->arith_code || !is_in_last_scan(codec)))
        note_damage(jpeg, CAUSE_TRUNCATED);
    jpeg->bytes.next_input_byte = input->available ? input->next : end_of_image;
    jpeg->bytes.bytes_in_buffer = input->available ? input->available : sizeof end_of_image;
    input_consume(input, input->available);
    return TRUE;
}

static void skip(j_decompress_ptr codec, long count) {
    for (size_t left = count > 0 ? (size_t)count : 0; left > 0;) {
        if (codec->src->bytes_in_buffer == 0)
            refill(codec);
        size_t step = size_min(left, codec->src->bytes_in_buffer);
        codec->src->next_input_byte += step;
        codec->src->bytes_in_buffer -= step;
        left -= step;
    }
}

static int next_byte(j_decompress_ptr codec) {
    if (codec->src->bytes_in_buffer == 0)
        refill(codec);
    codec->src->bytes_in_buffer--;
    return *codec->src->next_input_byte++;
}

static int next_marker(j_decompress_ptr codec) {
    for (int previous = 0, byte;; previous = byte)
        if (byte = next_byte(codec), previous == 0xff && byte != 0 && byte != 0xff)
            return byte;
}

static bool reaches_end_marker(Jpeg *jpeg) {
    j_decompress_ptr codec = &jpeg->codec;
    for (int marker = codec->unread_marker ? codec->unread_marker : next_marker(codec);;
         marker = next_marker(codec)) {
        if (marker == JPEG_COM || (marker >= JPEG_APP0 && marker < JPEG_APP0 + 16)) {
            int high = next_byte(codec);
            skip(codec, (high << 8 | next_byte(codec)) - 2);
        } else if (marker < JPEG_RST0 || marker >= JPEG_RST0 + 8) {
            return marker == JPEG_EOI && !jpeg->ran_out;
        }
    }
}

/* After the last coefficient. Phones put other data where the end marker belongs, and libjpeg would fail on
 * it, so the rest is read here and libjpeg is shown the marker. */
static void finish(Jpeg *jpeg) {
    j_decompress_ptr codec = &jpeg->codec;
    bool ended_in_zeros = jpeg->ran_out ? jpeg->saw_zeros : follows_zeros(jpeg);
    jpeg->finished = true;
    if (!reaches_end_marker(jpeg)) {
        if (ended_in_zeros || codec->arith_code)
            note_damage(jpeg, CAUSE_TRUNCATED);
        else
            warning(&jpeg->reader->options.warnings,
                    "%s: the end marker is missing, but the image is complete", jpeg->errors.name);
    } else if (!jpeg_tell_of_trailer(codec, jpeg->reader,
                                     (Blob){codec->src->next_input_byte, codec->src->bytes_in_buffer},
                                     jpeg->errors.error)) {
        jpeg_errors_escape((j_common_ptr)codec);
    }
    codec->unread_marker = JPEG_EOI;
}

static void finish_if_complete(Jpeg *jpeg) {
    j_decompress_ptr codec = &jpeg->codec;
    if (!jpeg->finished && !jpeg->damaged && codec->input_iMCU_row == codec->total_iMCU_rows &&
        is_in_last_scan(codec) && !jpeg_input_complete(codec))
        finish(jpeg);
}

static void on_progress(j_common_ptr codec) {
    Jpeg *jpeg = (Jpeg *)codec;
    finish_if_complete(jpeg);
    if (jpeg->codec.input_scan_number <= MAX_SCANS)
        return;
    fail(jpeg->errors.error, "%s: the JPEG is over the limit of %d scans", jpeg->errors.name, MAX_SCANS);
    jpeg_errors_escape(codec);
}

static void do_nothing(j_decompress_ptr codec) {
    (void)codec;
}

/* A file of several scans is held whole, as coefficients; otherwise a few rows of blocks are. */
static size_t decoding_memory(j_decompress_ptr codec) {
    size_t memory = TABLES_MEMORY;
    for (int i = 0; i < codec->num_components; i++) {
        const jpeg_component_info *component = &codec->comp_info[i];
        size_t block_rows =
            2 * (size_t)MAX_SAMP_FACTOR + (jpeg_has_multiple_scans(codec) ? component->height_in_blocks : 0);
        memory = size_add(memory, size_mul(component->width_in_blocks * sizeof(JBLOCK), block_rows));
    }
    return memory;
}

static bool describe(Jpeg *jpeg, Error *error) {
    j_decompress_ptr codec = &jpeg->codec;
    int channels = codec->num_components;
    if (codec->data_precision != 8)
        ERREXIT1(codec, JERR_BAD_PRECISION, codec->data_precision);
    if (channels != 1 && channels != 3 && channels != 4)
        return fail(error, "%s: JPEG with %d components is not supported", jpeg->errors.name, channels);
    ImageInfo info = image_info((int)codec->image_width, (int)codec->image_height, channels, SAMPLE_U8,
                                channels == 1   ? COLOUR_GRAY
                                : channels == 3 ? COLOUR_RGB
                                                : COLOUR_CMYK,
                                false);
    PageRun *run = reader_single_page(jpeg->reader, info, &jpeg->metadata, error);
    if (!run)
        return false;
    run->shared_memory = decoding_memory(codec);
    return true;
}

static bool open_jpeg(Reader *reader, Error *error) {
    Jpeg *jpeg = reader->state = arena_alloc(&reader->arena, 1, sizeof *jpeg);
    if (!jpeg)
        return fail_memory(error);
    jpeg->reader = reader;
    jpeg->codec.err = jpeg_errors_init(&jpeg->errors, reader->input.name, error);
    jpeg->errors.manager.emit_message = on_message;
    if (setjmp(jpeg->errors.escape))
        return false;
    jpeg_create_decompress(&jpeg->codec);
    jpeg->bytes =
        (struct jpeg_source_mgr){NULL, 0, do_nothing, refill, skip, jpeg_resync_to_restart, do_nothing};
    jpeg->codec.src = &jpeg->bytes;
    jpeg->progress.progress_monitor = on_progress;
    jpeg->codec.progress = &jpeg->progress;
    jpeg_keep_metadata(&jpeg->codec);
    jpeg_read_header(&jpeg->codec, TRUE);
    return jpeg_collect_metadata(&jpeg->codec, reader, &jpeg->metadata, error) && describe(jpeg, error);
}

static int shrink_jpeg(Reader *reader, int most) {
    Jpeg *jpeg = reader->state;
    j_decompress_ptr codec = &jpeg->codec;
    ImageInfo *info = &reader->runs->info;
    if (setjmp(jpeg->errors.escape))
        return 1;
    codec->scale_num = codec->scale_denom = 1;
    while (2 * (int)codec->scale_denom <= int_min(most, MOST_SHRINK))
        codec->scale_denom *= 2;
    jpeg_calc_output_dimensions(codec);
    /* A lossless file cannot be scaled, and libjpeg says so only by the size. */
    if (codec->output_width == codec->image_width && codec->output_height == codec->image_height)
        return 1;
    info->shape.width = (int)codec->output_width;
    info->shape.height = (int)codec->output_height;
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        placement_move(&info->traits.placement, axis, 0, codec->scale_denom);
    return (int)codec->scale_denom;
}

static void read_rows(Jpeg *jpeg, Shape shape, int rows, unsigned char *pixels) {
    j_decompress_ptr codec = &jpeg->codec;
    if (!jpeg->started) {
        jpeg->started = true;
        jpeg_start_decompress(codec);
    }
    size_t bytes = shape_row_bytes(shape);
    for (int done = 0; done < rows;) {
        JSAMPROW lines[SCANLINE_BATCH];
        JDIMENSION count = jpeg_point_at_rows(lines, pixels + (size_t)done * bytes, bytes, rows - done);
        count = jpeg_read_scanlines(codec, lines, count);
        if (count == 0)
            ERREXIT(codec, JERR_TOO_LITTLE_DATA);
        done += (int)count;
    }
    /* Adobe stores the light that is left, not the ink. */
    if (shape.channels == 4 && codec->saw_Adobe_marker)
        invert_bytes(pixels, bytes * (size_t)rows);
    finish_if_complete(jpeg);
}

static bool read_jpeg(Reader *reader, int lane, int page, int y, int rows, void *pixels, Error *error) {
    (void)lane, (void)page, (void)y;
    Jpeg *jpeg = reader->state;
    jpeg->errors.error = error;
    if (setjmp(jpeg->errors.escape))
        return false;
    read_rows(jpeg, reader->runs->info.shape, rows, pixels);
    return true;
}

static void close_jpeg(Reader *reader) {
    Jpeg *jpeg = reader->state;
    if (jpeg)
        jpeg_destroy_decompress(&jpeg->codec);
}

const Decoder jpeg_decoder = {open_jpeg, shrink_jpeg, read_jpeg, close_jpeg};
