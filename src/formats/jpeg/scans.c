/* A progressive file (ITU-T T.81, annex G) sends coefficients in bands of frequencies, and each band first
 * without its lowest bits, which later scans refine. A reduced image needs only the lowest frequencies, and
 * hides the lack of their last bits. So most scans need no decoding: the whole file is read, its scans are
 * listed by their markers alone, and only the first scans of the bands that are kept are decoded.
 *
 * Those are independent, as a refining scan is not: no two write the same coefficient, so threads share the
 * rows without a lock. The list must show a complete and orderly progression all the same. Any other file is
 * left to libjpeg, which judges it. Damage within a scan that is passed over goes unseen, and changes no
 * pixel. */
#include "formats/jpeg/scans.h"

#include <pthread.h>

#include "formats/jpeg/segments.h"
#include "os/system.h"

/* The coarsest first steps that kept thumbnails of photographs over 41 dB: those of quality 75, and at half
 * size, where more coefficients show, of quality 90. */
enum { COARSEST_STEP = 24, COARSEST_AT_HALF_SIZE = 8 };
enum { MOST_SCANS = 32, MOST_MISSING_BITS = 3, UNSEEN = -1 };

typedef struct {
    int component;         /* or ALL */
    int first, last;       /* the band, in zigzag order */
    int high_bit, low_bit; /* the lowest bit that was known before, 0 in a first scan; and the lowest after */
    int tables[3];         /* by component: DC, then AC, in a nibble each */
    int interval;          /* between restart markers, or 0 */
    const uint8_t *data;
    size_t size;
    Huffman codes[3];
    Coefficient coefficients[1 << COEFFICIENT_BITS]; /* of an AC scan, with their low bits */
} Scan;

enum { ALL = -1 };

struct Scans {
    Reduction *reduction;
    uint8_t *file;
    char *coefficients; /* of all the reduction's rows */
    uint64_t end;
    JHUFF_TBL tables[2][NUM_HUFF_TBLS]; /* DC and AC; empty if not defined */
    int low_bits[3][DCTSIZE2];          /* the lowest known so far, or UNSEEN */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int count, claimed, done; /* of `needed` */
    bool has_failed;
    Scan needed[MOST_SCANS];
};

static bool covers(const Scan *scan, int component) {
    return scan->component == ALL || scan->component == component;
}

static int first_block(const Frame *frame, int component) {
    return component ? frame->across * frame->down + component - 1 : 0;
}

/* A DC scan has nothing else, and an AC scan has one component. */
static bool has_valid_band(const Scan *scan) {
    if (scan->first == 0)
        return scan->last == 0;
    return scan->component != ALL && scan->first <= scan->last && scan->last < DCTSIZE2;
}

/* Notes the bits that the scan gives a component. False unless it follows on from the earlier scans: a first
 * scan comes once and after the DC's, and a refining one adds the next bit. */
static bool advance_progression(int low_bits[DCTSIZE2], const Scan *scan) {
    bool refines = scan->high_bit > 0;
    if ((refines && scan->low_bit != scan->high_bit - 1) || (scan->first > 0 && low_bits[0] == UNSEEN))
        return false;
    for (int k = scan->first; k <= scan->last; k++) {
        if (low_bits[k] != (refines ? scan->high_bit : UNSEEN))
            return false;
        low_bits[k] = scan->low_bit;
    }
    return true;
}

/* An AC's missing bits were cut off towards zero, so half their range is added away from it. */
static int16_t with_low_bits(int value, int missing) {
    int sign = (value > 0) - (value < 0);
    return (int16_t)(value * (1 << missing) + sign * (((1 << missing) - 1) / 2));
}

/* Makes a first scan ready to decode for one component. Each missing bit doubles the quantisation step, so
 * this is false if that makes it too coarse, or if the codes are unusable. */
static bool prepare_component(Scans *scans, j_decompress_ptr codec, Scan *scan, int component) {
    Reduction *reduction = scans->reduction;
    bool is_dc = scan->first == 0;
    int step = frame_steps(codec, component)->quantval[is_dc ? 0 : 1], coarse_step = step << scan->low_bit;
    int coarsest = is_dc || reduction->side < DCTSIZE / 2 ? COARSEST_STEP : COARSEST_AT_HALF_SIZE;
    if (scan->low_bit > 0 && coarse_step > coarsest)
        return false;
    /* A DC's missing bits were cut off downwards, and average half their range. A DC is eight times its
     * block's mean, and every block lacks the same, so it goes into the basis's offset. */
    if (is_dc)
        reduction->bases[component].offset += ((coarse_step - step) << BASIS_SHIFT) / (2 * DCTSIZE);
    int table = is_dc ? scan->tables[component] >> 4 : scan->tables[component] & 15;
    if (table >= NUM_HUFF_TBLS ||
        !huffman_build(&scan->codes[component], &scans->tables[is_dc ? 0 : 1][table]))
        return false;
    if (is_dc)
        return true;
    huffman_list_coefficients(scan->coefficients, &scan->codes[component]);
    for (size_t i = 0; i < COUNT_OF(scan->coefficients); i++)
        scan->coefficients[i].value = with_low_bits(scan->coefficients[i].value, scan->low_bit);
    return true;
}

/* The codes are built now, since the file may redefine a table before the next scan. */
static bool add_scan(Scans *scans, j_decompress_ptr codec, const Scan *scan) {
    const Reduction *reduction = scans->reduction;
    if (!has_valid_band(scan) || scan->low_bit > MOST_MISSING_BITS || scans->count == MOST_SCANS)
        return false;
    Scan *added = &scans->needed[scans->count];
    *added = *scan;
    bool is_needed = false;
    for (int c = 0; c < reduction->frame.components; c++) {
        if (!covers(scan, c))
            continue;
        if (!advance_progression(scans->low_bits[c], scan))
            return false;
        if (scan->high_bit > 0 || scan->first >= reduction->layout.kept[first_block(&reduction->frame, c)])
            continue;
        if (!prepare_component(scans, codec, added, c))
            return false;
        is_needed = true;
    }
    scans->count += is_needed;
    return true;
}

/* Each table is a byte with its class (0 or 1) and number (0 to 3), the count of codes of each length, and
 * the symbols. */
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
        if (at[1] != 0 && !jpeg_is_restart(at[1]))
            return at;
        at += 2;
    }
    return NULL;
}

/* Only segments that bear on the scans are expected among them. */
static bool take_segment(Scans *scans, j_decompress_ptr codec, int marker, Blob segment, Scan *next) {
    if (marker == MARKER_SCAN)
        return take_scan_header(next, codec, segment);
    if (marker == MARKER_CODES)
        return take_tables(scans, segment);
    if (marker != MARKER_INTERVAL || segment.size != 2)
        return false;
    next->interval = (int)load_be16(segment.data);
    return true;
}

/* Starts at the first scan's data. Returns where the end marker ends, or NULL. */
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
        if (!take_segment(scans, codec, marker, segment, &scan))
            return NULL;
    }
}

static bool prepare(Scans *scans, j_decompress_ptr codec, const Reader *reader, uint64_t offset) {
    const Reduction *reduction = scans->reduction;
    size_t size = reader->input.size - offset;
    Error ignored = {0};
    if (!limits_allow_memory(&reader->options.limits, "", size, &ignored) ||
        !(scans->file = system_allocate_large(1 + size)) ||
        !input_read_at(&reader->input, offset, scans->file + 1, size, &size, &ignored))
        return false;
    *scans->file = 0; /* coded_take() looks at the byte before a scan's data */
    memset(scans->low_bits, UNSEEN, sizeof scans->low_bits);
    for (int i = 0; i < NUM_HUFF_TBLS; i++) {
        scans->tables[0][i] = codec->dc_huff_tbl_ptrs[i] ? *codec->dc_huff_tbl_ptrs[i] : (JHUFF_TBL){0};
        scans->tables[1][i] = codec->ac_huff_tbl_ptrs[i] ? *codec->ac_huff_tbl_ptrs[i] : (JHUFF_TBL){0};
    }
    const uint8_t *end = list_scans(scans, codec, scans->file + 1, scans->file + 1 + size);
    if (!end)
        return false;
    /* A file that lacks any bit of any coefficient is unfinished, even if a thumbnail would not show it. */
    for (int i = 0; i < reduction->frame.components * DCTSIZE2; i++)
        if (scans->low_bits[i / DCTSIZE2][i % DCTSIZE2] != 0)
            return false;
    size_t row_bytes = reduction_row_bytes(reduction), bytes = row_bytes * reduction->frame.mcu_rows;
    if (!(scans->coefficients = system_allocate_large(bytes)))
        return false;
    memset(scans->coefficients, 0, bytes);
    for (int row = 0; row < reduction->frame.mcu_rows; row++)
        reduction->rows[row].data = scans->coefficients + row * row_bytes;
    scans->end = offset + (size_t)(end - scans->file - 1);
    return true;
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
    if (!scans)
        return;
    free(scans->file);
    free(scans->coefficients);
    free(scans);
}

uint64_t scans_end(const Scans *scans) {
    return scans->end;
}

/* Where a scan's decoding stands. */
typedef struct {
    Bits bits;
    int16_t dc[3];
    int empty_blocks; /* that are left of an end-of-band run */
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
    for (int k = scan->first, last = scan->last; k <= last; k++) {
        /* The order is that of huffman_take_ac(), for the same reason. */
        Coefficient next = scan->coefficients[bits_peek(&cursor->bits, COEFFICIENT_BITS)];
        bits_fill(&cursor->bits);
        bits_drop(&cursor->bits, next.bits);
        if (next.zeros == BLOCK_ENDS)
            return true;
        if (next.bits == 0) {
            int symbol = huffman_take(&cursor->bits, &scan->codes[scan->component]);
            if (symbol < 0)
                return false;
            /* A symbol is a run of zeros and the size of the value after it. With no size, it ends the band
             * in this block and a count of those that follow, and the run says how many bits that count has.
             */
            if (symbol % 16 == 0 && symbol != SIXTEEN_ZEROS) {
                cursor->empty_blocks = (1 << symbol / 16) + bits_take(&cursor->bits, symbol / 16) - 1;
                return true;
            }
            next.zeros = (uint8_t)(symbol / 16);
            next.value = with_low_bits(bits_take_signed(&cursor->bits, symbol % 16), scan->low_bit);
        }
        k += next.zeros;
        if (k > last)
            return false;
        if (k < kept)
            block[k] = next.value;
    }
    return true;
}

static inline bool take_block(Cursor *cursor, const Scan *scan, const Reduction *reduction, int16_t *mcu,
                              int block) {
    int16_t *coefficients = mcu + reduction->layout.at[block];
    if (scan->first == 0)
        return take_dc(cursor, scan, frame_component(&reduction->frame, block), coefficients);
    return take_ac(cursor, scan, coefficients, reduction->layout.kept[block]);
}

/* A scan of all components goes by MCUs, and a scan of one by its blocks in reading order. For chroma, which
 * has one block an MCU, the two are the same. Luma has one or two each way, so a block's position splits into
 * its MCU's and its own by a shift and a mask, which are both 0 or both 1. */
WITH_QUICK_SHIFTS static bool decode_scan(const Reduction *reduction, const Scan *scan, const Coded *coded) {
    const Frame *frame = &reduction->frame;
    int columns = frame->mcus_across, rows = frame->mcu_rows, across = 0, down = 0;
    if (scan->component == 0) {
        columns = ceil_div(frame->width, DCTSIZE);
        rows = ceil_div(frame->height, DCTSIZE);
        across = frame->across - 1;
        down = frame->down - 1;
    }
    int first = first_block(frame, int_max(scan->component, 0));
    int count = scan->component == ALL ? frame->blocks : 1;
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
            int16_t *mcu =
                (int16_t *)reduction->rows[y >> down].data + (size_t)(x >> across) * reduction->layout.count;
            int block = first + (y & down) * frame->across + (x & across);
            for (int i = 0; i < count; i++)
                if (!take_block(&cursor, scan, reduction, mcu, block + i))
                    return false;
            /* The data's slack covers one MCU, so this is the only check on the bits that is needed. */
            if (bits_position(&cursor.bits, coded) > marker->at)
                return false;
        }
    /* Bytes that are left over may be padding or a sign of damage. */
    return marker->code == NO_MARKER && coded_reaches(marker, bits_position(&cursor.bits, coded));
}

/* Every row needs every scan, so each thread takes scans while there are any, and then waits for the rest. */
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
