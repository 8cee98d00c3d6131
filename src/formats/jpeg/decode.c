/* Chooses how a JPEG is decoded. There are three ways besides libjpeg alone (serial.c):
 * - at full size, a walk (walk.c) cuts the scan into rows, which threads decode as bands (bands.c);
 * - at a reduced size, the walk keeps each block's lowest coefficients, and reduce.c makes pixels of them;
 * - a progressive file gets those coefficients from its first scans (scans.c).
 * They take only regular data, and never judge a file. From the first row that they cannot make, the serial
 * decoder's rows are used, and its verdict. So what is accepted does not depend on the way or the threads. */
#include <pthread.h>
#include <unistd.h>

#include "formats/jpeg/bands.h"
#include "formats/jpeg/scans.h"
#include "formats/jpeg/segments.h"
#include "formats/jpeg/serial.h"
#include "os/descriptor.h"
#include "simd/samples.h"

enum {
    LEAST_THREADS_FOR_BANDS = 3, /* with two, the other is busy with what follows the decoder */
    BAND_ROWS_AN_OVERLAP = 8,
    REDUCED_PIECE_PIXELS = 1 << 19, /* at full size */
    QUICKLY_DECODED_PIXELS = 1 << 19,
};

typedef struct {
    Serial serial;
    int factor;
    Reduction *reduction; /* if the factor is over 1 */

    pthread_mutex_t lock;
    bool has_begun;
    Bands *bands;
    Walk *walk;
    Scans *scans;
    Buffer *rows;   /* of MCUs, as the walk leaves them; or they point into the scans' memory */
    int *rows_read; /* of pixels, in each */
    int spool;      /* the serial decoder's rows, once it has been needed; else -1 */
    Error verdict;
} Jpeg;

static bool has_one_huffman_scan(Serial *serial) {
    j_decompress_ptr codec = &serial->codec;
    bool is_plain = !codec->arith_code && !jpeg_has_multiple_scans(codec);
    for (int i = 0; is_plain && i < codec->num_components; i++)
        is_plain = codec->cur_comp_info[i] == &codec->comp_info[i];
    return is_plain;
}

static int mcu_height(const Jpeg *jpeg) {
    return DCTSIZE * jpeg->serial.frame.down / jpeg->factor;
}

static void share_among_threads(Jpeg *jpeg, Section *page, int mcu_rows, size_t row_memory) {
    page->sharing = SHARED_BY_ALL_WORKERS;
    page->gives_planes = true;
    page->piece_rows = mcu_rows * mcu_height(jpeg);
    page->worker_memory = raw_rows_memory(&jpeg->serial.frame) + (mcu_rows + 2) * row_memory +
                          (jpeg->serial.codec.progressive_mode ? 0 : walk_thread_memory());
}

static void choose_bands(Reader *reader) {
    Jpeg *jpeg = reader->state;
    Serial *serial = &jpeg->serial;
    if (jpeg->factor > 1 || jpeg->has_begun || serial->started || !serial->is_ordinary ||
        !has_one_huffman_scan(serial) || !reader->input.seekable || reader->options.salvage)
        return;
    int rows =
        piece_rows_for(shape_row_bytes(reader->sections->info.shape), mcu_height(jpeg)) / mcu_height(jpeg);
    share_among_threads(jpeg, reader->sections,
                        int_max(rows, BAND_ROWS_AN_OVERLAP * bands_overlap(&serial->frame)),
                        4 * reader->input.size / serial->frame.mcu_rows);
}

static bool open_jpeg(Reader *reader, Error *error) {
    Jpeg *jpeg = reader->state = arena_alloc(&reader->arena, 1, sizeof *jpeg);
    if (!jpeg)
        return fail_memory(error);
    *jpeg = (Jpeg){.factor = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .spool = -1};
    Serial *serial = &jpeg->serial;
    if (!serial_open(serial, reader, error))
        return false;
    reader->sections->gives_planes = serial->is_ordinary;
    if (reader->options.likely_workers >= LEAST_THREADS_FOR_BANDS)
        choose_bands(reader);
    return true;
}

static bool can_reduce(Serial *serial, const Reader *reader) {
    j_decompress_ptr codec = &serial->codec;
    bool has_usual_scan = codec->comps_in_scan == 1 || codec->comps_in_scan == codec->num_components;
    return serial->is_ordinary && !reader->options.salvage &&
           (codec->progressive_mode ? !codec->arith_code && has_usual_scan : has_one_huffman_scan(serial));
}

static int shrink_jpeg(Reader *reader, double most) {
    Jpeg *jpeg = reader->state;
    Serial *serial = &jpeg->serial;
    const Frame *frame = &serial->frame;
    Section *page = reader->sections;
    bool reduces = can_reduce(serial, reader);
    /* Our reduction is sharp enough to go a little further, where that saves time worth the accuracy. But
     * libjpeg may yet have to take over, and it only repeats 4:2:2's chroma. */
    bool goes_further = reduces && frame->across == frame->down &&
                        (int64_t)page->info.shape.width * page->info.shape.height > QUICKLY_DECODED_PIXELS;
    if ((jpeg->factor = serial_shrink(serial, (int)(goes_further ? most * 4 / 3 : most))) == 1)
        return 1;
    page->sharing = SHARED_BY_NONE;
    page->gives_planes = false;
    page->piece_rows = 1;
    if (reduces && (jpeg->reduction = arena_alloc(&reader->arena, 1, sizeof(Reduction))) &&
        reduction_plan(jpeg->reduction, &serial->codec, frame, jpeg->factor))
        share_among_threads(jpeg, page, ceil_div(REDUCED_PIECE_PIXELS, frame->width * DCTSIZE * frame->down),
                            reduction_row_bytes(jpeg->reduction));
    return jpeg->factor;
}

/* Leaves neither a walk nor scans if the file does not suit them. */
static void begin(Jpeg *jpeg, const Reader *reader) {
    j_decompress_ptr codec = &jpeg->serial.codec;
    const Frame *frame = &jpeg->serial.frame;
    uint64_t offset;
    jpeg->has_begun = true;
    jpeg->rows = calloc((size_t)frame->mcu_rows, sizeof *jpeg->rows);
    jpeg->rows_read = calloc((size_t)frame->mcu_rows, sizeof *jpeg->rows_read);
    if (!serial_share_input(&jpeg->serial, &offset, &jpeg->verdict) || !jpeg->rows || !jpeg->rows_read)
        return;
    if (jpeg->factor == 1) {
        McuLayout layout = bands_layout(frame);
        if ((jpeg->bands = bands_open(codec, frame, reader, jpeg->rows)))
            jpeg->walk = walk_open(codec, frame, reader, offset, &layout, bands_take_mcu, jpeg->bands);
        return;
    }
    jpeg->reduction->rows = jpeg->rows;
    if (codec->progressive_mode)
        jpeg->scans = scans_open(codec, reader, offset, jpeg->reduction);
    else
        jpeg->walk = walk_open(codec, frame, reader, offset, &jpeg->reduction->layout, reduction_take_mcu,
                               jpeg->reduction);
}

static int overlap_of(const Jpeg *jpeg) {
    return jpeg->bands ? bands_overlap(&jpeg->serial.frame) : 0;
}

/* How many rows from the top can be made without the serial decoder; `end` if all that are wanted can. */
static int regular_rows(Jpeg *jpeg, int end) {
    if (!jpeg->walk)
        return jpeg->scans && scans_decode(jpeg->scans) ? end : 0;
    int wanted = int_min(ceil_div(end, mcu_height(jpeg)) + overlap_of(jpeg), jpeg->serial.frame.mcu_rows);
    int walked = walk_to(jpeg->walk, wanted);
    return walked == wanted ? end : int_max(walked - overlap_of(jpeg), 0) * mcu_height(jpeg);
}

/* A row of MCUs is freed once its own pixels have been read, and those of the neighbours that lean on it. */
static void release_rows(Jpeg *jpeg, int y, int rows) {
    int tall = mcu_height(jpeg), overlap = overlap_of(jpeg), last = jpeg->serial.frame.mcu_rows - 1;
    pthread_mutex_lock(&jpeg->lock);
    for (int i = y; i < y + rows; i++)
        jpeg->rows_read[i / tall]++;
    for (int row = int_max(y / tall - overlap, 0); row <= int_min((y + rows - 1) / tall + overlap, last);
         row++)
        if (jpeg->rows_read[int_max(row - overlap, 0)] == tall && jpeg->rows_read[row] == tall &&
            jpeg->rows_read[int_min(row + overlap, last)] == tall) {
            free(jpeg->rows[row].data);
            jpeg->rows[row].data = NULL;
        }
    pthread_mutex_unlock(&jpeg->lock);
}

/* Threads ask for rows in any order, so those from `first` on are kept in a spool. */
static void decode_serially(Jpeg *jpeg, const Reader *reader, int first, uint8_t *row, Error *error) {
    Shape shape = reader->sections->info.shape;
    size_t bytes = shape_row_bytes(shape);
    if ((jpeg->spool = spool_open()) < 0)
        fail_spool(error, reader->input.name);
    for (int y = 0; y < shape.height && !error->failed; y++)
        if (serial_read(&jpeg->serial, 1, &(Planes){row, bytes}, error) && y >= first &&
            !descriptor_write(jpeg->spool, y * bytes, row, bytes))
            fail_spool(error, reader->input.name);
}

/* `to`, unless it is NULL, starts at row `y`, and gets those from `first` to `end`. */
static bool read_irregular(Jpeg *jpeg, const Reader *reader, int y, int first, int end, const Planes *to,
                           Error *error) {
    Shape shape = reader->sections->info.shape;
    size_t bytes = shape_row_bytes(shape), got;
    uint8_t *row = malloc(bytes + ROW_SLACK);
    if (!row)
        return fail_memory(error);
    pthread_mutex_lock(&jpeg->lock);
    if (jpeg->spool < 0 && !jpeg->verdict.failed)
        decode_serially(jpeg, reader, first, row, &jpeg->verdict);
    pthread_mutex_unlock(&jpeg->lock);
    bool succeeded = !jpeg->verdict.failed || fail_like(error, &jpeg->verdict);
    for (int i = int_max(first, y); to && succeeded && i < end; i++) {
        uint8_t *out = to->first + (i - y) * to->row_stride;
        succeeded =
            descriptor_read(jpeg->spool, i * bytes, to->plane_stride ? row : out, bytes, bytes, &got) ||
            fail_spool(error, reader->input.name);
        if (to->plane_stride)
            sample_loops()->split((void *[]){out, out + to->plane_stride, out + 2 * to->plane_stride}, row,
                                  shape.width, 3, 1);
    }
    free(row);
    return succeeded;
}

/* The offset after the end marker, or 0 if anything but that follows the last row. */
static uint64_t regular_end(const Jpeg *jpeg) {
    return jpeg->walk ? walk_end(jpeg->walk) : scans_end(jpeg->scans);
}

static bool read_regular(Jpeg *jpeg, const Reader *reader, int thread, int y, int rows, const Planes *to,
                         Error *error) {
    int width = reader->sections->info.shape.width;
    bool is_read = true;
    if (to && jpeg->bands)
        is_read = bands_read(jpeg->bands, thread, y, rows, to, error);
    else if (to)
        is_read = reduction_read(jpeg->reduction, y, rows, width, to, error);
    if (jpeg->walk)
        release_rows(jpeg, y, rows);
    return is_read;
}

static bool read_shared(Jpeg *jpeg, Reader *reader, int thread, int y, int rows, const Planes *to,
                        Error *error) {
    pthread_mutex_lock(&jpeg->lock);
    if (!jpeg->has_begun)
        begin(jpeg, reader);
    pthread_mutex_unlock(&jpeg->lock);
    int end = y + rows, regular = regular_rows(jpeg, end);
    if (regular > y && !read_regular(jpeg, reader, thread, y, regular - y, to, error))
        return false;
    if (regular == end && end < reader->sections->info.shape.height)
        return true;
    /* After an irregular end, the serial decoder is needed for its verdict alone. */
    if (regular < end || regular_end(jpeg) == 0)
        return read_irregular(jpeg, reader, y, regular, end, to, error);
    return jpeg_collect_trailer(&jpeg->serial.codec, reader, regular_end(jpeg), (Blob){0},
                                &jpeg->serial.coding, error);
}

static bool read_planes(Reader *reader, int thread, int y, int rows, const Planes *to, Error *error) {
    Jpeg *jpeg = reader->state;
    return reader->sections->sharing == SHARED_BY_ALL_WORKERS
               ? read_shared(jpeg, reader, thread, y, rows, to, error)
               : serial_read(&jpeg->serial, rows, to, error);
}

static bool read_jpeg(Reader *reader, int thread, int page, int y, int rows, void *pixels, Error *error) {
    (void)page;
    return read_planes(reader, thread, y, rows,
                       &(Planes){pixels, shape_row_bytes(reader->sections->info.shape)}, error);
}

/* The walk notices any damage, so nothing need be decoded. */
static bool skip_rows(Reader *reader, int y, int rows, Error *error) {
    return read_shared(reader->state, reader, 0, y, rows, NULL, error);
}

static void close_jpeg(Reader *reader) {
    Jpeg *jpeg = reader->state;
    if (!jpeg)
        return;
    for (int i = 0; jpeg->walk && i < jpeg->serial.frame.mcu_rows; i++)
        free(jpeg->rows[i].data);
    walk_close(jpeg->walk);
    bands_close(jpeg->bands);
    scans_close(jpeg->scans);
    free(jpeg->rows);
    free(jpeg->rows_read);
    if (jpeg->spool >= 0)
        close(jpeg->spool);
    serial_close(&jpeg->serial);
}

const Decoder jpeg_decoder = {.open = open_jpeg,
                              .shrink = shrink_jpeg,
                              .read = read_jpeg,
                              .close = close_jpeg,
                              .read_planes = read_planes,
                              .expect_skips = choose_bands,
                              .skip = skip_rows};
