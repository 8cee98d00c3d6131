#include "io/jpeg/huffman.h"

#ifdef HAVE_JPEGINT_H
#include <jpegint.h>
#include <string.h>

#include "io/bytes.h"

enum {
    LOOKAHEAD = 11,
    LONGEST_CODE = 16,
    LONGEST_SYMBOL = 2 * LONGEST_CODE, /* with its value's bits */
    END_OF_BLOCK = 128,                /* as a step, it passes every coefficient */
};

/* What the next bits hold: `step` coefficients on, a value in the last `size` of `length` bits. */
typedef struct {
    uint8_t length, size, step;
    int8_t unused;
} Symbol;

typedef struct {
    Symbol short_codes[1 << LOOKAHEAD]; /* a length of 0 stands for a longer code */
    int32_t limits[LONGEST_CODE + 1];   /* by length: the first code that is too large */
    int32_t offsets[LONGEST_CODE + 1];  /* by length: from a code to its place in `values` */
    const UINT8 *values;
    bool is_dc;
} Table;

/* The next bit is the word's highest. */
typedef struct {
    uint64_t word;
    int count;
    const JOCTET *next, *end;
} Bits;

typedef struct {
    struct jpeg_entropy_decoder hook;
    Bits bits;
    int invented; /* of the bits counted, the zeros that stand for data after a marker */
    unsigned until_restart;
    int last_dc[MAX_COMPS_IN_SCAN];
    const Table *dc[D_MAX_BLOCKS_IN_MCU], *ac[D_MAX_BLOCKS_IN_MCU];
    uint8_t zigzag[DCTSIZE2 + 16]; /* a damaged run may pass the last coefficient */
} Huffman;

static Symbol symbol_of(const Table *table, int code_length, int value) {
    int run = table->is_dc ? 0 : value >> 4, size = value & 15;
    return (Symbol){code_length + size, size,
                    size == 0 && run != 15 && !table->is_dc ? END_OF_BLOCK : run + 1};
}

/* libjpeg has checked that the codes fit their lengths. */
static const Table *table_of(j_decompress_ptr codec, const JHUFF_TBL *given, bool is_dc) {
    Table *table = codec->mem->alloc_small((j_common_ptr)codec, JPOOL_IMAGE, sizeof *table);
    *table = (Table){.values = given->huffval, .is_dc = is_dc};
    for (int length = 1, code = 0, index = 0; length <= LONGEST_CODE; length++, code *= 2) {
        table->offsets[length] = index - code;
        for (int i = 0; i < given->bits[length]; i++, code++, index++)
            for (int rest = 0; length <= LOOKAHEAD && rest < 1 << (LOOKAHEAD - length); rest++)
                table->short_codes[code << (LOOKAHEAD - length) | rest] =
                    symbol_of(table, length, given->huffval[index]);
        table->limits[length] = code;
    }
    return table;
}

static __attribute__((noinline)) Symbol long_symbol(j_decompress_ptr codec, const Table *table,
                                                    uint64_t word) {
    for (int length = LOOKAHEAD + 1; length <= LONGEST_CODE; length++) {
        int32_t code = (int32_t)(word >> (64 - length));
        if (code < table->limits[length])
            return symbol_of(table, length, table->values[code + table->offsets[length]]);
    }
    WARNMS(codec, JWRN_HUFF_BAD_CODE);
    return symbol_of(table, LONGEST_CODE + 1, 0);
}

static int next_byte(j_decompress_ptr codec, Bits *bits) {
    if (bits->next == bits->end) {
        codec->src->fill_input_buffer(codec);
        bits->next = codec->src->next_input_byte;
        bits->end = bits->next + codec->src->bytes_in_buffer;
    }
    return *bits->next++;
}

/* For stuffed bytes, markers and the buffer's end. */
static __attribute__((noinline)) void refill_slowly(j_decompress_ptr codec, Huffman *huffman) {
    Bits *bits = &huffman->bits;
    for (; bits->count < 56; bits->count += 8) {
        int byte = codec->unread_marker ? 0 : next_byte(codec, bits);
        if (byte == 0xff) {
            do
                codec->unread_marker = next_byte(codec, bits);
            while (codec->unread_marker == 0xff);
        }
        if (codec->unread_marker)
            huffman->invented += 8;
        else
            bits->word |= (uint64_t)byte << (56 - bits->count);
    }
}

/* Bits past `count` may be set already: they are the coming byte's own, and so are set again harmlessly. */
static inline __attribute__((always_inline)) void refill(j_decompress_ptr codec, Huffman *huffman,
                                                         Bits *bits) {
    const uint64_t ones = UINT64_MAX / 0xff;
    if (__builtin_expect(bits->end - bits->next >= 8 && !codec->unread_marker, 1)) {
        uint64_t bytes = (uint64_t)load_be32(bits->next) << 32 | load_be32(bits->next + 4);
        if (__builtin_expect(!((~bytes - ones) & bytes & ones << 7), 1)) { /* none is 0xff */
            bits->word |= bytes >> bits->count;
            bits->next += (63 - bits->count) >> 3;
            bits->count |= 56;
            return;
        }
    }
    huffman->bits = *bits;
    refill_slowly(codec, huffman);
    *bits = huffman->bits;
}

/* Returns the symbol's step, and sets `value`. */
static inline __attribute__((always_inline)) int take_symbol(j_decompress_ptr codec, Bits *bits,
                                                             const Table *table, int *value) {
    Symbol symbol = table->short_codes[bits->word >> (64 - LOOKAHEAD)];
    if (__builtin_expect(symbol.length == 0, 0))
        symbol = long_symbol(codec, table, bits->word);
    int all = (1 << symbol.size) - 1, raw = (int)(bits->word >> (64 - symbol.length)) & all;
    *value = raw - (all & (raw + raw - all - 1) >> 31); /* a leading 0 bit makes it negative */
    bits->word <<= symbol.length;
    bits->count -= symbol.length;
    return symbol.step;
}

static inline __attribute__((always_inline)) void decode_block(j_decompress_ptr codec, Huffman *huffman,
                                                               Bits *bits, int index, JCOEF *block) {
    int value, *dc = &huffman->last_dc[codec->MCU_membership[index]];
    refill(codec, huffman, bits);
    take_symbol(codec, bits, huffman->dc[index], &value);
    *dc = block[0] = (JCOEF)(*dc + value);
    const Table *table = huffman->ac[index];
    for (int k = 0; k < DCTSIZE2 - 1;) {
        if (bits->count < LONGEST_SYMBOL)
            refill(codec, huffman, bits);
        k += take_symbol(codec, bits, table, &value);
        if (k >= END_OF_BLOCK)
            break;
        block[huffman->zigzag[k]] = (JCOEF)value;
    }
}

static void restart(j_decompress_ptr codec, Huffman *huffman) {
    codec->marker->read_restart_marker(codec);
    huffman->bits = (Bits){0};
    huffman->invented = 0;
    memset(huffman->last_dc, 0, sizeof huffman->last_dc);
    huffman->until_restart = codec->restart_interval;
    huffman->hook.insufficient_data &= codec->unread_marker != 0;
}

WITH_QUICK_SHIFTS static boolean decode_mcu(j_decompress_ptr codec, JBLOCKROW *blocks) {
    Huffman *huffman = (Huffman *)codec->entropy;
    if (codec->restart_interval && huffman->until_restart == 0)
        restart(codec, huffman);
    huffman->until_restart--;
    if (huffman->hook.insufficient_data)
        return TRUE;
    Bits bits = huffman->bits;
    bits.next = codec->src->next_input_byte;
    bits.end = bits.next + codec->src->bytes_in_buffer;
    for (int i = 0; i < codec->blocks_in_MCU; i++)
        decode_block(codec, huffman, &bits, i, *blocks[i]);
    huffman->bits = bits;
    codec->src->next_input_byte = bits.next;
    codec->src->bytes_in_buffer = (size_t)(bits.end - bits.next);
    if (bits.count < huffman->invented) {
        huffman->hook.insufficient_data = TRUE;
        WARNMS(codec, JWRN_HIT_MARKER);
    }
    return TRUE;
}

static void fill_zigzag(uint8_t *zigzag, size_t size) {
    memset(zigzag, DCTSIZE2 - 1, size);
    for (int diagonal = 0; diagonal < 2 * DCTSIZE - 1; diagonal++) {
        for (int i = 0; i <= diagonal; i++) {
            int y = diagonal % 2 ? i : diagonal - i, x = diagonal - y;
            if (x < DCTSIZE && y < DCTSIZE)
                *zigzag++ = (uint8_t)(y * DCTSIZE + x);
        }
    }
}

void jpeg_use_quick_huffman(j_decompress_ptr codec) {
    if (codec->arith_code || jpeg_has_multiple_scans(codec) || codec->Se != DCTSIZE2 - 1)
        return;
    Huffman *huffman = codec->mem->alloc_small((j_common_ptr)codec, JPOOL_IMAGE, sizeof *huffman);
    *huffman = (Huffman){*codec->entropy, .until_restart = codec->restart_interval};
    huffman->hook.decode_mcu = decode_mcu;
    fill_zigzag(huffman->zigzag, sizeof huffman->zigzag);
    const Table *dc[NUM_HUFF_TBLS] = {0}, *ac[NUM_HUFF_TBLS] = {0};
    for (int i = 0; i < codec->blocks_in_MCU; i++) {
        const jpeg_component_info *component = codec->cur_comp_info[codec->MCU_membership[i]];
        int d = component->dc_tbl_no, a = component->ac_tbl_no;
        huffman->dc[i] = dc[d] = dc[d] ? dc[d] : table_of(codec, codec->dc_huff_tbl_ptrs[d], true);
        huffman->ac[i] = ac[a] = ac[a] ? ac[a] : table_of(codec, codec->ac_huff_tbl_ptrs[a], false);
    }
    codec->entropy = &huffman->hook;
}

#else
void jpeg_use_quick_huffman(j_decompress_ptr codec) {
    (void)codec;
}
#endif
