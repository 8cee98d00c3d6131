#include "formats/jpeg/serial.h"

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/jpeg/segments.h"

/* Real files have about ten. Each costs a pass over the image, however few its bytes. */
enum { MAX_SCANS = 500, MOST_SHRINK = 8, TABLES_MEMORY = 64 << 10 };

/* Goes on only under --salvage, and then warns once. */
static void note_damage(Serial *serial, const char *cause) {
    if (!serial->reader->sections)
        fail(serial->errors.error, "%s: %s", serial->errors.name, cause);
    if (!serial->reader->sections ||
        (!serial->damaged && !reader_salvage(serial->reader, cause, serial->errors.error)))
        jpeg_errors_escape((j_common_ptr)&serial->codec);
    serial->damaged = true;
}

static bool is_harmless(const Serial *serial, int code) {
    switch (code) {
    case JWRN_EXTRANEOUS_DATA:
        return !serial->started ||
               !stray_is_damage(&serial->strays, (size_t)serial->errors.manager.msg_parm.i[0]);
    case JWRN_MUST_RESYNC:
        return serial->strays.is_prompting;
    case JWRN_JFIF_MAJOR:
    case JWRN_ADOBE_XFORM:
    case JWRN_NOT_SEQUENTIAL:
    case JWRN_BOGUS_ICC:
        return true;
    default:
        return false;
    }
}

static void on_message(j_common_ptr codec, int level) {
    Serial *serial = (Serial *)codec;
    int code = codec->err->msg_code;
    if (level >= 0 || is_harmless(serial, code))
        return;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    if (serial->ran_out)
        note_damage(serial, CAUSE_TRUNCATED);
    else
        note_damage(serial, code == JWRN_EXTRANEOUS_DATA ? CAUSE_STRAY_BYTES : message);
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
static bool follows_zeros(const Serial *serial) {
    static const unsigned char zeros[16];
    const unsigned char *next = serial->bytes.next_input_byte;
    if (!next || serial->ran_out)
        return false;
    size_t count = size_min((size_t)(next - serial->reader->input.buffer), sizeof zeros);
    return memcmp(next - count, zeros, count) == 0 && (count == sizeof zeros || serial->saw_zeros);
}

static boolean refill(j_decompress_ptr codec) {
    static const JOCTET end_of_image[] = {0xff, JPEG_EOI};
    Serial *serial = (Serial *)codec;
    InputFile *input = &serial->reader->input;
    serial->saw_zeros = serial->ran_out ? serial->saw_zeros : follows_zeros(serial);
    if (!serial->ran_out)
        stray_prompt_count(&serial->strays, codec);
    if (!input_fill(input, 1, serial->errors.error))
        jpeg_errors_escape((j_common_ptr)codec);
    serial->ran_out = input->available == 0;
    if (serial->ran_out) {
        /* The Huffman decoder reads ahead, and complains if it really lacks bits. The arithmetic one does
         * not. */
        if (!serial->started || codec->arith_code || !is_in_last_scan(codec))
            note_damage(serial, CAUSE_TRUNCATED);
        serial->bytes.next_input_byte = end_of_image;
        serial->bytes.bytes_in_buffer = sizeof end_of_image;
        return TRUE;
    }
    size_t size = serial->started ? stray_cut_portion(&serial->strays, input->next, input->available)
                                  : input->available;
    serial->bytes.next_input_byte = input->next;
    serial->bytes.bytes_in_buffer = size;
    input_consume(input, size);
    return TRUE;
}

/* Puts what libjpeg has not read back into the input. */
static void take_back(Serial *serial) {
    input_take_back(&serial->reader->input, serial->bytes.bytes_in_buffer);
    serial->bytes.bytes_in_buffer = 0;
    serial->bytes.next_input_byte = NULL;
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

/* Sets `*skips_data` if more than padding lies before the marker. */
static int next_marker(j_decompress_ptr codec, bool *skips_data) {
    for (int previous = 0;;) {
        int byte = next_byte(codec);
        if (previous == 0xff && !jpeg_is_padding(byte))
            return byte;
        *skips_data |= !jpeg_is_padding(byte);
        previous = byte;
    }
}

/* What lies between the last coefficient and the end marker, or whatever stands in its place. */
typedef struct {
    bool has_stray_bytes; /* straight after the scan's data */
    bool has_segments, has_end_marker;
} Tail;

static Tail read_tail(Serial *serial) {
    j_decompress_ptr codec = &serial->codec;
    Tail tail = {0};
    int marker = codec->unread_marker ? codec->unread_marker : next_marker(codec, &tail.has_stray_bytes);
    while (jpeg_is_restart(marker))
        marker = next_marker(codec, &tail.has_stray_bytes);
    while (marker == JPEG_COM || (marker >= JPEG_APP0 && marker <= APP_LAST) || jpeg_is_restart(marker)) {
        tail.has_segments = true;
        if (!jpeg_is_restart(marker)) {
            int high = next_byte(codec);
            skip(codec, (high << 8 | next_byte(codec)) - 2);
        }
        marker = next_marker(codec, &(bool){false});
    }
    tail.has_end_marker = marker == JPEG_EOI && !serial->ran_out;
    return tail;
}

/* After the last coefficient. Phones put other data where the end marker belongs, and libjpeg would fail on
 * it, so the rest is read here and libjpeg is shown the marker. */
static void finish(Serial *serial) {
    j_decompress_ptr codec = &serial->codec;
    InputFile *input = &serial->reader->input;
    bool ended_in_zeros = serial->ran_out ? serial->saw_zeros : follows_zeros(serial);
    bool has_segments_between_scans = serial->last_segment ? serial->last_segment->next : codec->marker_list;
    serial->finished = true;
    Tail tail = read_tail(serial);
    codec->unread_marker = JPEG_EOI;
    bool has_other_data = !tail.has_end_marker && (tail.has_stray_bytes || !serial->ran_out);
    serial->coding.has_other_tail = has_segments_between_scans || tail.has_segments || has_other_data;
    if (!tail.has_end_marker) {
        if (ended_in_zeros || codec->arith_code)
            note_damage(serial, CAUSE_TRUNCATED);
        else
            warning(&serial->reader->options.warnings,
                    "%s: the end marker is missing, but the image is complete", serial->errors.name);
        return;
    }
    if (tail.has_stray_bytes)
        note_damage(serial, CAUSE_STRAY_BYTES);
    /* The portion ended with the marker, so the input stands at the trailer. In a pipe, the signature of a
     * further image may not have arrived yet. */
    if (!input_fill(input, jpeg_format.signatures->size, serial->errors.error) ||
        !jpeg_collect_trailer(codec, serial->reader, input->offset, (Blob){input->next, input->available},
                              &serial->coding, serial->errors.error))
        jpeg_errors_escape((j_common_ptr)codec);
}

static void finish_if_complete(Serial *serial) {
    j_decompress_ptr codec = &serial->codec;
    if (!serial->finished && !serial->damaged && codec->input_iMCU_row == codec->total_iMCU_rows &&
        is_in_last_scan(codec) && !jpeg_input_complete(codec))
        finish(serial);
}

static void on_progress(j_common_ptr codec) {
    Serial *serial = (Serial *)codec;
    finish_if_complete(serial);
    if (serial->codec.input_scan_number <= MAX_SCANS)
        return;
    fail(serial->errors.error, "%s: the JPEG is over the limit of %d scans", serial->errors.name, MAX_SCANS);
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

static bool describe(Serial *serial, Error *error) {
    j_decompress_ptr codec = &serial->codec;
    int channels = codec->num_components;
    if (codec->data_precision != 8)
        ERREXIT1(codec, JERR_BAD_PRECISION, codec->data_precision);
    if (channels != 1 && channels != 3 && channels != 4)
        return fail(error, "%s: JPEG with %d components is not supported", serial->errors.name, channels);
    static const Colour colours[] = {[1] = COLOUR_GRAY, [3] = COLOUR_RGB, [4] = COLOUR_CMYK};
    ImageInfo info = image_info((int)codec->image_width, (int)codec->image_height, channels, SAMPLE_U8,
                                colours[channels], false);
    Section *page = reader_single_page(serial->reader, info, &serial->metadata, error);
    if (!page)
        return false;
    page->shared_memory =
        size_add(decoding_memory(codec), serial->is_ordinary ? raw_rows_memory(&serial->frame) : 0);
    return true;
}

bool serial_open(Serial *serial, Reader *reader, Error *error) {
    serial->reader = reader;
    serial->codec.err = jpeg_errors_init(&serial->errors, reader->input.name, error);
    serial->errors.manager.emit_message = on_message;
    if (setjmp(serial->errors.escape))
        return false;
    jpeg_create_decompress(&serial->codec);
    serial->bytes =
        (struct jpeg_source_mgr){NULL, 0, do_nothing, refill, skip, jpeg_resync_to_restart, do_nothing};
    serial->codec.src = &serial->bytes;
    serial->progress.progress_monitor = on_progress;
    serial->codec.progress = &serial->progress;
    jpeg_keep_metadata(&serial->codec);
    jpeg_read_header(&serial->codec, TRUE);
    serial->is_ordinary =
        !reader->options.prefers_libraries && frame_is_ordinary(&serial->codec, &serial->frame);
    for (jpeg_saved_marker_ptr segment = serial->codec.marker_list; segment; segment = segment->next)
        serial->last_segment = segment;
    return jpeg_collect_metadata(&serial->codec, reader, &serial->metadata, &serial->coding, error) &&
           describe(serial, error);
}

int serial_shrink(Serial *serial, int most) {
    j_decompress_ptr codec = &serial->codec;
    ImageInfo *info = &serial->reader->sections->info;
    if (setjmp(serial->errors.escape))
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
        placement_move(&info->traits.geometry.placement, axis, 0, codec->scale_denom);
    return (int)codec->scale_denom;
}

static void read_scanlines(j_decompress_ptr codec, int rows, const Planes *to) {
    for (int done = 0; done < rows;) {
        JSAMPROW lines[SCANLINE_BATCH];
        JDIMENSION count =
            jpeg_point_at_rows(lines, to->first + done * to->row_stride, to->row_stride, rows - done);
        count = jpeg_read_scanlines(codec, lines, count);
        if (count == 0)
            ERREXIT(codec, JERR_TOO_LITTLE_DATA);
        done += (int)count;
    }
    /* Adobe stores the light that is left, not the ink. */
    if (codec->num_components == 4 && codec->saw_Adobe_marker)
        invert_bytes(to->first, to->row_stride * (size_t)rows);
}

bool serial_read(Serial *serial, int rows, const Planes *to, Error *error) {
    j_decompress_ptr codec = &serial->codec;
    serial->errors.error = error;
    if (setjmp(serial->errors.escape))
        return false;
    if (!serial->started) {
        serial->started = true;
        /* How far libjpeg reads ahead depends on what it is offered, and its verdict on the last few bytes
         * with it. So it starts on the same portion, whether or not the input was shared before. */
        take_back(serial);
        refill(codec);
        if (serial->is_ordinary && codec->scale_denom == codec->scale_num)
            raw_rows_ask(codec);
        jpeg_start_decompress(codec);
    }
    if (codec->raw_data_out)
        raw_rows_read(&serial->raw, codec, &serial->frame, serial->next_row, rows, to);
    else
        read_scanlines(codec, rows, to);
    serial->next_row += rows;
    finish_if_complete(serial);
    return true;
}

bool serial_share_input(Serial *serial, uint64_t *offset, Error *error) {
    InputFile *input = &serial->reader->input;
    take_back(serial);
    *offset = input->offset;
    return input_make_seekable(input, error);
}

void serial_close(Serial *serial) {
    jpeg_destroy_decompress(&serial->codec);
    free(serial->raw.memory.data);
}
