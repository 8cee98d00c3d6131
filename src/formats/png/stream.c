#include "formats/png/stream.h"

#include <assert.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "simd/png.h"

/* Each call of the inflater costs a copy of its window, so small chunks are gathered first. */
enum { PACKED_SIZE = 128 << 10 };
/* Of one batch of rows, and of one that is small enough to hold several of. */
enum { MOST_FILTERED_SIZE = 8 << 20, MOST_UNPACKED_APART = 2 << 20 };

static bool set_fault(PngStream *stream, const char *cause) {
    if (!stream->fault)
        stream->fault = cause;
    return false;
}

void png_stream_enter(PngStream *stream, const unsigned char head[CHUNK_HEAD_SIZE]) {
    stream->remaining = load_be32(head);
    memcpy(stream->name, head + 4, CHUNK_NAME_SIZE);
    stream->crc = checksum_crc(0, stream->name, CHUNK_NAME_SIZE);
}

static size_t take_bytes(PngStream *stream, unsigned char *to, size_t size, Error *error) {
    size_t got;
    if (!input_read(&stream->reader->input, to, size, &got, error) || got < size)
        set_fault(stream, CAUSE_TRUNCATED);
    return got;
}

static size_t take_content(PngStream *stream, unsigned char *to, size_t room, Error *error) {
    size_t got = take_bytes(stream, to, size_min(room, stream->remaining), error);
    stream->remaining -= (uint32_t)got;
    stream->crc = checksum_crc(stream->crc, to, got);
    return got;
}

static bool leave_chunk(PngStream *stream, Error *error) {
    unsigned char bytes[4096];
    while (stream->remaining && !stream->fault)
        take_content(stream, bytes, sizeof bytes, error);
    if (stream->fault || take_bytes(stream, bytes, CHUNK_CRC_SIZE, error) < CHUNK_CRC_SIZE)
        return false;
    return load_be32(bytes) == stream->crc || set_fault(stream, "corrupt PNG: a chunk fails its CRC");
}

static bool enter_next_chunk(PngStream *stream, Error *error) {
    unsigned char head[CHUNK_HEAD_SIZE];
    if (take_bytes(stream, head, sizeof head, error) < sizeof head)
        return false;
    png_stream_enter(stream, head);
    InputFile *input = &stream->reader->input;
    if (!input->seekable && !chunk_is(stream->name, "IDAT") &&
        input_fill(input, size_min(stream->remaining, INPUT_BUFFER_SIZE), error))
        chunk_tell_too_late(stream->reader, stream->name,
                            (Blob){input->next, size_min(input->available, stream->remaining)}, error);
    return true;
}

static void check_from_current_chunk(PngStream *stream, Error *error) {
    while (leave_chunk(stream, error) && !chunk_is(stream->name, "IEND"))
        enter_next_chunk(stream, error);
}

void png_stream_check_rest(PngStream *stream, Error *error) {
    if (enter_next_chunk(stream, error))
        check_from_current_chunk(stream, error);
}

static void gather(PngStream *stream, Error *error) {
    size_t size = 0;
    while (size < PACKED_SIZE && !stream->fault && chunk_is(stream->name, "IDAT")) {
        if (stream->remaining)
            size += take_content(stream, stream->packed + size, PACKED_SIZE - size, error);
        else if (leave_chunk(stream, error))
            enter_next_chunk(stream, error);
    }
    stream->buffers.in = stream->packed;
    stream->buffers.in_size = size;
}

/* Returns how much of `size` it filled, which is less at the end of the data and after a fault. */
static size_t inflate_into(PngStream *stream, unsigned char *to, size_t size, Error *error) {
    InflateBuffers *buffers = &stream->buffers;
    buffers->out = to;
    buffers->out_size = size;
    while (buffers->out_size > 0 && !stream->inflated_all) {
        if (buffers->in_size == 0)
            gather(stream, error);
        InflateBuffers before = *buffers;
        InflateStatus status = inflater_unpack(stream->inflater, buffers);
        bool stuck = buffers->in_size == before.in_size && buffers->out_size == before.out_size;
        if (status == INFLATE_OUT_OF_MEMORY)
            fail_memory(error);
        else if (status == INFLATE_CORRUPT)
            set_fault(stream, "corrupt PNG: the compressed pixels are damaged");
        else if (status == INFLATE_MORE && stuck)
            set_fault(stream, "corrupt PNG: the compressed pixels end early");
        stream->inflated_all = status != INFLATE_MORE || stuck;
    }
    return size - buffers->out_size;
}

static int batch_rows(Shape shape) {
    size_t stride = shape_row_bytes(shape) + 1;
    int affordable = (int)size_max(MOST_FILTERED_SIZE / stride, 1);
    return int_min(int_min(piece_rows_for(stride, UNFILTER_ROWS), affordable), shape.height);
}

static size_t filtered_size(Shape shape) {
    return (shape_row_bytes(shape) + 1) * (size_t)batch_rows(shape) + PNG_ROW_SLACK;
}

/* Inflating is serial, and so is unfiltering, but the two can run at once. */
void png_stream_describe(Section *section) {
    Shape shape = section->info.shape;
    section->unpacks_apart =
        shape.height > UNPACKED_PIECES * batch_rows(shape) && filtered_size(shape) <= MOST_UNPACKED_APART;
    section->piece_rows = section->unpacks_apart ? batch_rows(shape) : UNFILTER_ROWS;
    section->shared_memory = INFLATER_MEMORY + PACKED_SIZE + shape_row_bytes(shape) + PNG_ROW_SLACK +
                             (section->unpacks_apart ? UNPACKED_PIECES : 1) * filtered_size(shape);
}

static Shape shape_of(const PngStream *stream) {
    return stream->reader->sections->info.shape;
}

static bool allocate(PngStream *stream, PngBatch *batch, Error *error) {
    if (!stream->inflater) {
        stream->inflater = inflater_new();
        stream->packed = malloc(PACKED_SIZE);
        stream->above = calloc(shape_row_bytes(shape_of(stream)) + PNG_ROW_SLACK, 1);
    }
    if (!batch->filtered)
        batch->filtered = calloc(filtered_size(shape_of(stream)), 1);
    return (stream->inflater && stream->packed && stream->above && batch->filtered) || fail_memory(error);
}

/* Returns how many of the rows are whole, and have a known filter. */
static int inflate_rows(PngStream *stream, unsigned char *to, int rows, Error *error) {
    size_t stride = shape_row_bytes(shape_of(stream)) + 1;
    size_t size = inflate_into(stream, to, stride * (size_t)rows, error);
    int good = 0;
    while ((size_t)(good + 1) * stride <= size && to[good * stride] < ROW_FILTER_COUNT)
        good++;
    if (good < rows)
        set_fault(stream, size == stride * (size_t)rows ? "corrupt PNG: a row has an unknown filter"
                                                        : "corrupt PNG: rows are missing");
    return good;
}

/* The checksum comes after any surplus data, which libpng forgives too. */
static void check_after_rows(PngStream *stream, Error *error) {
    unsigned char surplus[16 << 10];
    while (!stream->inflated_all)
        inflate_into(stream, surplus, sizeof surplus, error);
    check_from_current_chunk(stream, error);
}

static bool fill_batch(PngStream *stream, PngBatch *batch, int y, int rows, Error *error) {
    if (!allocate(stream, batch, error))
        return false;
    batch->good_rows = stream->has_lost_rows ? 0 : inflate_rows(stream, batch->filtered, rows, error);
    stream->has_lost_rows = batch->good_rows < rows;
    if (!stream->has_lost_rows && y + rows == shape_of(stream).height)
        check_after_rows(stream, error);
    batch->fault = stream->fault;
    batch->is_waiting = true;
    return !error->failed;
}

static void unfilter_batch(PngStream *stream, PngBatch *batch, unsigned char *pixels) {
    Shape shape = shape_of(stream);
    size_t bytes = shape_row_bytes(shape);
    batch->is_waiting = false;
    if (batch->good_rows == 0)
        return;
    /* The filters treat each byte of a pixel alike, so the swap can come before them. */
    for (int row = 0; shape.type == SAMPLE_U16 && row < batch->good_rows; row++)
        swap_be16(batch->filtered + row * (bytes + 1) + 1, bytes);
    int step = shape.channels * (int)sample_size(shape.type);
    png_loops()->unfilter(pixels, batch->filtered, stream->above, bytes, step, batch->good_rows);
    memcpy(stream->above, pixels + (size_t)(batch->good_rows - 1) * bytes, bytes);
}

static PngBatch *batch_for(PngStream *stream, int y) {
    return &stream->batches[y / batch_rows(shape_of(stream)) % UNPACKED_PIECES];
}

bool png_stream_unpack(PngStream *stream, int y, int rows, Error *error) {
    assert(rows <= batch_rows(shape_of(stream)) && !batch_for(stream, y)->is_waiting);
    return fill_batch(stream, batch_for(stream, y), y, rows, error);
}

int png_stream_read(PngStream *stream, int y, int rows, unsigned char *pixels, const char **fault,
                    Error *error) {
    Shape shape = shape_of(stream);
    /* Rows that were not unpacked beforehand all go through the first batch, which stays in the cache. */
    PngBatch *batch = batch_for(stream, y)->is_waiting ? batch_for(stream, y) : stream->batches;
    for (int done = 0; done < rows;) {
        int wanted = int_min(batch_rows(shape), rows - done);
        if (!batch->is_waiting && !fill_batch(stream, batch, y + done, wanted, error))
            return done;
        unfilter_batch(stream, batch, pixels + (size_t)done * shape_row_bytes(shape));
        *fault = batch->fault;
        done += batch->good_rows;
        if (batch->good_rows < wanted)
            return done;
    }
    return rows;
}

void png_stream_close(PngStream *stream) {
    inflater_free(stream->inflater);
    free(stream->packed);
    for (int i = 0; i < UNPACKED_PIECES; i++)
        free(stream->batches[i].filtered);
    free(stream->above);
}
