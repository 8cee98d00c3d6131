#include "formats/jpeg/bands.h"

#include "formats/jpeg/segments.h"

/* Recoding may need the difference between any two DCs. */
enum { DC_SIZES = LARGEST_DC_SIZE + 2, HEADER_ROOM = 64 };

typedef struct {
    JHUFF_TBL table; /* the file's, with the sizes that it lacks as its longest codes */
    unsigned codes[DC_SIZES];
    int lengths[DC_SIZES];
} DcCodes;

typedef struct {
    struct jpeg_decompress_struct codec;
    JpegErrors errors;
    bool has_tables;
    Buffer file;
    RawRows raw;
} Lane;

struct Bands {
    Frame frame;
    const char *name;
    DcCodes dc[3];
    JQUANT_TBL steps[3];
    JHUFF_TBL ac[3];
    Buffer *rows;
    /* Of the row being recoded. */
    uint64_t pending;
    int pending_count, last_dc[3];
    int lane_count;
    Lane *lanes[];
};

static bool complete_dc_codes(DcCodes *dc, const JHUFF_TBL *table) {
    dc->table = *table;
    unsigned code = 0;
    int index = 0;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        code *= 2;
        for (int i = 0; i < table->bits[length] && index < 256; i++, code++) {
            int size = table->huffval[index++];
            if (size >= DC_SIZES)
                return false;
            dc->codes[size] = code;
            dc->lengths[size] = length;
        }
    }
    for (int size = 0; size < DC_SIZES && index <= DC_SIZES; size++) {
        if (dc->lengths[size])
            continue;
        dc->table.huffval[index++] = (UINT8)size;
        dc->table.bits[LONGEST_CODE]++;
        dc->codes[size] = code++;
        dc->lengths[size] = LONGEST_CODE;
    }
    return index == DC_SIZES && code < 1U << LONGEST_CODE;
}

static bool copy_tables(Bands *bands, j_decompress_ptr codec, int component) {
    const jpeg_component_info *info = &codec->comp_info[component];
    const JQUANT_TBL *steps = frame_steps(codec, component);
    if (!steps || int_max(info->dc_tbl_no, info->ac_tbl_no) >= NUM_HUFF_TBLS ||
        !codec->dc_huff_tbl_ptrs[info->dc_tbl_no] || !codec->ac_huff_tbl_ptrs[info->ac_tbl_no])
        return false;
    bands->steps[component] = *steps;
    bands->ac[component] = *codec->ac_huff_tbl_ptrs[info->ac_tbl_no];
    return complete_dc_codes(&bands->dc[component], codec->dc_huff_tbl_ptrs[info->dc_tbl_no]);
}

Bands *bands_open(j_decompress_ptr codec, const Frame *frame, const Reader *reader, Buffer *rows) {
    Bands *bands = calloc(1, sizeof *bands + reader->options.lanes * sizeof(Lane *));
    if (!bands)
        return NULL;
    *bands = (Bands){*frame, reader->input.name, .rows = rows, .lane_count = reader->options.lanes};
    for (int component = 0; component < frame->components; component++)
        if (!copy_tables(bands, codec, component)) {
            free(bands);
            return NULL;
        }
    return bands;
}

void bands_close(Bands *bands) {
    for (int i = 0; bands && i < bands->lane_count; i++) {
        Lane *lane = bands->lanes[i];
        if (!lane)
            continue;
        jpeg_destroy_decompress(&lane->codec);
        free(lane->file.data);
        free(lane->raw.memory.data);
        free(lane);
    }
    free(bands);
}

McuLayout bands_layout(const Frame *frame) {
    return (McuLayout){{1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5}, frame->blocks};
}

/* 1 to 56 bits. */
static inline void put_bits(Bands *bands, Buffer *row, uint64_t value, int count) {
    bands->pending = bands->pending << count | value;
    bands->pending_count += count;
    store_be64((uint8_t *)row->data + row->size, bands->pending << (64 - bands->pending_count));
    row->size += (size_t)bands->pending_count / 8;
    bands->pending_count %= 8;
}

static void copy_bits(Bands *bands, Buffer *row, const Coded *coded, size_t start, size_t end) {
    for (const uint8_t *bytes = coded->bytes.data; start < end; start += 56) {
        int count = (int)size_min(end - start, 56);
        put_bits(bands, row, load_be64(bytes + start / 8) << start % 8 >> (64 - count), count);
    }
}

static void recode(Bands *bands, Buffer *row, const Mcu *mcu) {
    Bits bits = bits_at(mcu->coded, mcu->start);
    for (int block = 0; block < bands->frame.blocks; block++) {
        int component = frame_component(&bands->frame, block);
        int difference = mcu->coefficients[block] - bands->last_dc[component];
        int size = difference ? 32 - __builtin_clz((unsigned)abs(difference)) : 0;
        const DcCodes *dc = &bands->dc[component];
        put_bits(bands, row,
                 dc->codes[size] << size | ((unsigned)(difference - (difference < 0)) & ((1U << size) - 1)),
                 dc->lengths[size] + size);
        bands->last_dc[component] = mcu->coefficients[block];
        int16_t ignored[2];
        huffman_take_dc(&bits, &mcu->codes[block]->dc, ignored);
        size_t start = bits_position(&bits, mcu->coded);
        huffman_take_ac(&bits, mcu->codes[block], ignored, 1);
        copy_bits(bands, row, mcu->coded, start, bits_position(&bits, mcu->coded));
    }
}

bool bands_take_mcu(void *context, const Mcu *mcu) {
    Bands *bands = context;
    Buffer *row = &bands->rows[mcu->row];
    if (row->size + CODED_SLACK > row->capacity &&
        !buffer_reserve(row, 2 * (row->size + CODED_SLACK), &(Error){0}))
        return false;
    if (mcu->column == 0)
        memset(bands->last_dc, 0, sizeof bands->last_dc);
    if (mcu->column == 0 || mcu->restarts)
        recode(bands, row, mcu);
    else
        copy_bits(bands, row, mcu->coded, mcu->start, mcu->end);
    for (int block = 0; block < bands->frame.blocks; block++)
        bands->last_dc[frame_component(&bands->frame, block)] = mcu->coefficients[block];
    if (mcu->column == bands->frame.mcus_across - 1 && bands->pending_count > 0)
        put_bits(bands, row, 0xff >> bands->pending_count, 8 - bands->pending_count);
    return true;
}

static uint8_t *put_words(uint8_t *to, int count, const int *words) {
    for (int i = 0; i < count; i++, to += 2)
        store_be16(to, (unsigned)words[i]);
    return to;
}

/* Each component has tables of its own, which libjpeg holds already, and each row is a restart interval. */
static uint8_t *put_header(uint8_t *to, const Frame *frame, int height) {
    int count = frame->components;
    to = put_words(to, 6,
                   (int[]){0xff00 | MARKER_START, 0xff00 | MARKER_INTERVAL, 4, frame->mcus_across,
                           0xff00 | MARKER_EXTENDED_FRAME, 8 + 3 * count});
    *to++ = 8;
    to = put_words(to, 2, (int[]){height, frame->width});
    *to++ = (uint8_t)count;
    for (int c = 0; c < count; c++, to += 3)
        memcpy(
            to,
            (uint8_t[]){(uint8_t)(c + 1), (uint8_t)(c ? 0x11 : frame->across << 4 | frame->down), (uint8_t)c},
            3);
    to = put_words(to, 2, (int[]){0xff00 | MARKER_SCAN, 6 + 2 * count});
    *to++ = (uint8_t)count;
    for (int c = 0; c < count; c++)
        to = put_words(to, 1, (int[]){(c + 1) << 8 | c * 0x11});
    memcpy(to, (uint8_t[]){0, DCTSIZE2 - 1, 0}, 3);
    return to + 3;
}

static uint8_t *put_stuffed(uint8_t *to, const Buffer *row) {
    for (const uint8_t *from = row->data, *end = from + row->size; from < end;) {
        const uint8_t *escape = memchr(from, 0xff, (size_t)(end - from));
        size_t size = (size_t)((escape ? escape + 1 : end) - from);
        memcpy(to, from, size);
        from += size;
        to[size] = 0;
        to += size + (escape != NULL);
    }
    return to;
}

static bool wrap(const Bands *bands, Buffer *file, int first, int end, Error *error) {
    size_t room = HEADER_ROOM;
    for (int row = first; row < end; row++)
        room += 2 * bands->rows[row].size + 2;
    if (!buffer_reserve(file, room, error))
        return false;
    int tall = DCTSIZE * bands->frame.down;
    uint8_t *to =
        put_header(file->data, &bands->frame, int_min(end * tall, bands->frame.height) - first * tall);
    for (int row = first; row < end; row++)
        to = put_words(put_stuffed(to, &bands->rows[row]), 1,
                       (int[]){0xff00 | (row + 1 < end ? JPEG_RST0 + (row - first) % 8 : JPEG_EOI)});
    file->size = (size_t)(to - (uint8_t *)file->data);
    return true;
}

static bool decode(const Bands *bands, Lane *lane, int y, int rows, const Planes *to) {
    j_decompress_ptr codec = &lane->codec;
    if (setjmp(lane->errors.escape))
        return false;
    if (!lane->has_tables)
        jpeg_create_decompress(codec);
    for (int c = 0; !lane->has_tables && c < bands->frame.components; c++) {
        *(codec->quant_tbl_ptrs[c] = jpeg_alloc_quant_table((j_common_ptr)codec)) = bands->steps[c];
        *(codec->dc_huff_tbl_ptrs[c] = jpeg_alloc_huff_table((j_common_ptr)codec)) = bands->dc[c].table;
        *(codec->ac_huff_tbl_ptrs[c] = jpeg_alloc_huff_table((j_common_ptr)codec)) = bands->ac[c];
    }
    lane->has_tables = true;
    jpeg_abort_decompress(codec);
    jpeg_mem_src(codec, lane->file.data, lane->file.size);
    jpeg_read_header(codec, TRUE);
    raw_rows_ask(codec);
    jpeg_start_decompress(codec);
    lane->raw.loaded = 0;
    raw_rows_read(&lane->raw, codec, &bands->frame, y, rows, to);
    return true;
}

bool bands_read(Bands *bands, int index, int y, int rows, const Planes *to, Error *error) {
    const Frame *frame = &bands->frame;
    if (!bands->lanes[index] && !(bands->lanes[index] = calloc(1, sizeof(Lane))))
        return fail_memory(error);
    Lane *lane = bands->lanes[index];
    lane->codec.err = jpeg_errors_init(&lane->errors, bands->name, error);
    int tall = DCTSIZE * frame->down, first = int_max(y / tall - bands_overlap(frame), 0);
    int end = int_min(ceil_div(y + rows, tall) + bands_overlap(frame), frame->mcu_rows);
    return wrap(bands, &lane->file, first, end, error) && decode(bands, lane, y - first * tall, rows, to);
}
