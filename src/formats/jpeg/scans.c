#include "formats/jpeg/scans.h"

#include <pthread.h>

#include "formats/jpeg/segments.h"

/* The coarsest first steps that kept thumbnails of photographs over 41 dB: those of quality 75, and at half
 * size, where more coefficients show, of quality 90. */
enum { COARSEST_STEP = 24, COARSEST_AT_HALF_SIZE = 8 };
enum { MOST_SCANS = 32, UNSEEN = -1 };

typedef struct {
    int component; /* or ALL */
    int first, last, high_bit, low_bit;
    int tables[3]; /* by component: DC, then AC, in a nibble each */
    int interval;
    const uint8_t *data;
    size_t size;
    Huffman codes[3];
} Scan;

enum { ALL = -1 };

struct Scans {
    Reduction *reduction;
    uint8_t *file;
    uint64_t end;
    JHUFF_TBL tables[2][NUM_HUFF_TBLS]; /* DC and AC; empty if not defined */
    int low_bits[3][DCTSIZE2];          /* known so far */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int count, claimed, done;
    bool has_failed;
    Scan needed[MOST_SCANS];
};

static bool covers(const Scan *scan, int component) {
    return scan->component == ALL || scan->component == component;
}

static int first_block(const Frame *frame, int component) {
    return component ? frame->across * frame->down + component - 1 : 0;
}

static bool add_scan(Scans *scans, j_decompress_ptr codec, const Scan *scan) {
    Reduction *reduction = scans->reduction;
    bool is_dc = scan->first == 0, is_needed = false;
    if (scan->last >= DCTSIZE2 || scan->first > scan->last ||
        (is_dc ? scan->last > 0 : scan->component == ALL) || scan->low_bit > 3 || scans->count == MOST_SCANS)
        return false;
    Scan *added = &scans->needed[scans->count];
    *added = *scan;
    for (int c = 0; c < reduction->frame.components; c++) {
        if (!covers(scan, c))
            continue;
        for (int k = scan->first; k <= scan->last; k++) {
            if (scans->low_bits[c][k] != (scan->high_bit ? scan->high_bit : UNSEEN) ||
                (scan->high_bit && scan->low_bit != scan->high_bit - 1) ||
                (k > 0 && scans->low_bits[c][0] == UNSEEN))
                return false;
            scans->low_bits[c][k] = scan->low_bit;
        }
        if (scan->high_bit || scan->first >= reduction->layout.kept[first_block(&reduction->frame, c)])
            continue;
        int table = is_dc ? scan->tables[c] >> 4 : scan->tables[c] & 15;
        int step = frame_steps(codec, c)->quantval[!is_dc], lost = (step << scan->low_bit) - step;
        if ((lost > 0 && step + lost > (is_dc || reduction->side < DCTSIZE / 2 ? COARSEST_STEP
                                                                               : COARSEST_AT_HALF_SIZE)) ||
            table >= NUM_HUFF_TBLS || !huffman_build(&added->codes[c], &scans->tables[!is_dc][table]))
            return false;
        if (is_dc) /* the lost bits average half their range */
            reduction->bases[c].offset += (lost << BASIS_SHIFT) / (2 * DCTSIZE);
        is_needed = true;
    }
    scans->count += is_needed;
    return true;
}

static bool take_tables(Scans *scans, Blob segment) {
    while (segment.size > LONGEST_CODE && (segment.data[0] & 0xec) == 0) {
        JHUFF_TBL *table = &scans->tables[segment.data[0] >> 4][segment.data[0] & 3];
        size_t count = 0;
        for (int length = 1; length <= LONGEST_CODE; length++)
            count += table->bits[length] = segment.data[length];
        if (count > sizeof table->huffval || count + LONGEST_CODE >= segment.size)
            return false;
        memcpy(table->huffval, segment.data + 1 + LONGEST_CODE, count);
        segment = (Blob){segment.data + 1 + LONGEST_CODE + count, segment.size - 1 - LONGEST_CODE - count};
    }
    return segment.size == 0;
}

static bool take_scan_header(Scan *scan, j_decompress_ptr codec, Blob segment) {
    int count = segment.size ? segment.data[0] : 0;
    if (segment.size != 4 + 2 * (size_t)count || (count != 1 && count != codec->num_components))
        return false;
    for (int i = 0; i < count; i++) {
        int c = 0;
        while (c < codec->num_components && codec->comp_info[c].component_id != segment.data[1 + 2 * i])
            c++;
        if (c == codec->num_components || (count > 1 && c != i))
            return false;
        scan->component = count > 1 ? ALL : c;
        scan->tables[c] = segment.data[2 + 2 * i];
    }
    const uint8_t *rest = segment.data + 1 + 2 * count;
    scan->first = rest[0];
    scan->last = rest[1];
    scan->high_bit = rest[2] >> 4;
    scan->low_bit = rest[2] & 15;
    return true;
}

/* libjpeg has read this one's header. */
static Scan first_scan(j_decompress_ptr codec) {
    Scan scan = {codec->comps_in_scan > 1 ? ALL : codec->cur_comp_info[0]->component_index,
                 codec->Ss,
                 codec->Se,
                 codec->Ah,
                 codec->Al,
                 .interval = (int)codec->restart_interval};
    for (int i = 0; i < codec->comps_in_scan; i++)
        scan.tables[codec->cur_comp_info[i]->component_index] = codec->cur_comp_info[i]->dc_tbl_no << 4;
    return scan;
}

/* At the next marker that is no restart, or NULL. */
static const uint8_t *end_of_data(const uint8_t *at, const uint8_t *end) {
    while (end - at >= 2 && (at = memchr(at, 0xff, (size_t)(end - at - 1))) != NULL) {
        if (at[1] != 0 && (at[1] & ~7) != JPEG_RST0)
            return at;
        at += 2;
    }
    return NULL;
}

/* Returns where the end marker ends, or NULL. */
static const uint8_t *list_scans(Scans *scans, j_decompress_ptr codec, const uint8_t *at,
                                 const uint8_t *end) {
    Scan scan = first_scan(codec);
    for (int marker = MARKER_SCAN;;) {
        if (marker == MARKER_SCAN) {
            scan.data = at;
            if (!(at = end_of_data(at, end)))
                return NULL;
            scan.size = (size_t)(at - scan.data);
            if (!add_scan(scans, codec, &scan))
                return NULL;
        }
        if (end - at >= 2 && load_be16(at) == (0xff00 | JPEG_EOI))
            return at + 2;
        if (end - at < 4 || at[0] != 0xff || load_be16(at + 2) < 2 ||
            load_be16(at + 2) > (size_t)(end - at - 2))
            return NULL;
        marker = at[1];
        Blob segment = {at + 4, load_be16(at + 2) - 2};
        at = segment.data + segment.size;
        if (marker == MARKER_INTERVAL && segment.size == 2)
            scan.interval = (int)load_be16(segment.data);
        else if (marker == MARKER_SCAN ? !take_scan_header(&scan, codec, segment)
                                       : marker != MARKER_CODES || !take_tables(scans, segment))
            return NULL;
    }
}

static bool prepare(Scans *scans, j_decompress_ptr codec, const Reader *reader, uint64_t offset) {
    const Reduction *reduction = scans->reduction;
    size_t size = reader->input.size - offset;
    Error ignored = {0};
    if (!limits_allow_memory(&reader->options.limits, "", size, &ignored) ||
        !(scans->file = malloc(1 + size)) ||
        !input_read_at(&reader->input, offset, scans->file + 1, size, &size, &ignored))
        return false;
    *scans->file = 0;
    memset(scans->low_bits, UNSEEN, sizeof scans->low_bits);
    for (int i = 0; i < NUM_HUFF_TBLS; i++) {
        scans->tables[0][i] = codec->dc_huff_tbl_ptrs[i] ? *codec->dc_huff_tbl_ptrs[i] : (JHUFF_TBL){0};
        scans->tables[1][i] = codec->ac_huff_tbl_ptrs[i] ? *codec->ac_huff_tbl_ptrs[i] : (JHUFF_TBL){0};
    }
    const uint8_t *end = list_scans(scans, codec, scans->file + 1, scans->file + 1 + size);
    for (int i = 0; end && i < reduction->frame.components * DCTSIZE2; i++)
        end = scans->low_bits[i / DCTSIZE2][i % DCTSIZE2] == 0 ? end : NULL;
    for (int row = 0; end && row < reduction->frame.mcu_rows; row++)
        end = (reduction->rows[row].data = calloc(1, reduction_row_bytes(reduction))) ? end : NULL;
    scans->end = end ? offset + (size_t)(end - scans->file - 1) : 0;
    return end;
}

Scans *scans_open(j_decompress_ptr codec, const Reader *reader, uint64_t offset, Reduction *reduction) {
    Scans *scans = calloc(1, sizeof *scans);
    if (!scans)
        return NULL;
    scans->reduction = reduction;
    scans->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    scans->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    if (prepare(scans, codec, reader, offset))
        return scans;
    scans_close(scans);
    return NULL;
}

void scans_close(Scans *scans) {
    if (scans)
        free(scans->file);
    free(scans);
}

uint64_t scans_end(const Scans *scans) {
    return scans->end;
}

/* Where a scan's decoding stands. */
typedef struct {
    Bits bits;
    int16_t dc[3];
    int empty_blocks;
} Cursor;

static inline bool take_dc(Cursor *cursor, const Scan *scan, int component, int16_t *block) {
    int16_t difference;
    if (!huffman_take_dc(&cursor->bits, &scan->codes[component], &difference))
        return false;
    cursor->dc[component] = (int16_t)(cursor->dc[component] + difference);
    *block = (int16_t)(cursor->dc[component] * (1 << scan->low_bit));
    return true;
}

static inline bool take_ac(Cursor *cursor, const Scan *scan, int16_t *block, int kept) {
    if (cursor->empty_blocks > 0) {
        cursor->empty_blocks--;
        return true;
    }
    for (int k = scan->first; k <= scan->last; k++) {
        bits_fill(&cursor->bits);
        int symbol = huffman_take(&cursor->bits, &scan->codes[scan->component]);
        if (symbol < 0)
            return false;
        if (symbol % 16 == 0 && symbol != SIXTEEN_ZEROS) {
            cursor->empty_blocks = (1 << symbol / 16) + bits_take(&cursor->bits, symbol / 16) - 1;
            return true;
        }
        k += symbol / 16;
        int value = bits_take_signed(&cursor->bits, symbol % 16), sign = (value > 0) - (value < 0);
        if (k > scan->last)
            return false;
        if (k < kept) /* the lost bits lie further from zero */
            block[k] = (int16_t)(value * (1 << scan->low_bit) + sign * (((1 << scan->low_bit) - 1) / 2));
    }
    return true;
}

/* A scan of luma alone goes by blocks, and any other by MCUs. */
WITH_QUICK_SHIFTS static bool decode_scan(const Reduction *reduction, const Scan *scan, const Coded *coded) {
    const Frame *frame = &reduction->frame;
    const McuLayout *layout = &reduction->layout;
    bool by_blocks = scan->component == 0;
    int columns = by_blocks ? ceil_div(frame->width, DCTSIZE) : frame->mcus_across;
    int rows = by_blocks ? ceil_div(frame->height, DCTSIZE) : frame->mcu_rows;
    int across = by_blocks ? frame->across - 1 : 0,
        down = by_blocks ? frame->down - 1 : 0; /* shifts and masks */
    int first = first_block(frame, int_max(scan->component, 0)),
        count = scan->component == ALL ? frame->blocks : 1;
    const Marker *marker = coded->markers.data;
    Cursor cursor = {bits_at(coded, 0)};
    for (int y = 0, since_restart = 0, intervals = 0; y < rows; y++)
        for (int x = 0; x < columns; x++, since_restart++) {
            if (scan->interval && since_restart == scan->interval) {
                if (!coded_restarts(marker, bits_position(&cursor.bits, coded), intervals++))
                    return false;
                cursor = (Cursor){bits_at(coded, marker++->at)};
                since_restart = 0;
            }
            int16_t *mcu = (int16_t *)reduction->rows[y >> down].data + (size_t)(x >> across) * layout->count;
            for (int i = 0, block = first + (y & down) * frame->across + (x & across); i < count;
                 i++, block++)
                if (scan->first == 0
                        ? !take_dc(&cursor, scan, frame_component(frame, block), mcu + layout->at[block])
                        : !take_ac(&cursor, scan, mcu + layout->at[block], layout->kept[block]))
                    return false;
            if (bits_position(&cursor.bits, coded) > marker->at)
                return false;
        }
    return true;
}

bool scans_decode(Scans *scans) {
    pthread_mutex_lock(&scans->lock);
    while (scans->claimed < scans->count) {
        const Scan *scan = &scans->needed[scans->claimed++];
        pthread_mutex_unlock(&scans->lock);
        Coded coded = {0};
        bool is_regular = coded_take(&coded, scan->data, scan->size, scan->size, 0) &&
                          decode_scan(scans->reduction, scan, &coded);
        coded_free(&coded);
        pthread_mutex_lock(&scans->lock);
        scans->has_failed |= !is_regular;
        scans->done++;
        pthread_cond_broadcast(&scans->changed);
    }
    while (scans->done < scans->count)
        pthread_cond_wait(&scans->changed, &scans->lock);
    pthread_mutex_unlock(&scans->lock);
    return !scans->has_failed;
}
