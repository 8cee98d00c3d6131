#include "io/jpeg/huffman.h"

#ifdef HAVE_JPEGINT_H
#include <jpegint.h>
#include <string.h>

#include "base/sizes.h"
#include "io/bytes.h"

enum {
    LOOKAHEAD = 11,
    LONGEST_CODE = 16,
    END_OF_BLOCK = 128, /* as a step, it passes every coefficient */
    REFILLED_BITS = 56,
    SYMBOLS_A_REFILL = 3,
    /* A refill sets all 64 bits, so the next symbol can be looked up without waiting for the next refill. */
    LONGEST_SHORT_SYMBOL = (64 - LOOKAHEAD) / SYMBOLS_A_REFILL,
    /* The most that a block reads: two codes' length for each symbol, and what refills load beyond. */
    BLOCK_BYTES = DCTSIZE2 * 2 * LONGEST_CODE / 8 + 16,
    DATA_BYTES = 4096,
};

/* What the next `length` bits hold: `step` coefficients on, a value that is those bits plus `bias`. */
typedef struct {
    uint8_t length, step;
    uint16_t bias;
} Symbol;

typedef struct {
    Symbol short_symbols[1 << LOOKAHEAD]; /* a length of 0 stands for a longer one */
    int32_t limits[LONGEST_CODE + 1];     /* by length: the first code that is too large */
    int32_t offsets[LONGEST_CODE + 1];    /* by length: from a code to its place in `values` */
    const UINT8 *values;
    bool is_dc;
} Table;

/* The next bit is the word's highest. */
typedef struct {
    uint64_t word;
    int count;
    const JOCTET *next;
} Bits;

typedef struct {
    struct jpeg_entropy_decoder hook;
    Bits bits;
    JOCTET *end; /* of `data`; after a marker, zeros follow it */
    unsigned until_restart;
    int last_dc[MAX_COMPS_IN_SCAN];
    const Table *dc[D_MAX_BLOCKS_IN_MCU], *ac[D_MAX_BLOCKS_IN_MCU];
    uint8_t zigzag[DCTSIZE2];
    /* Without stuffed bytes, so that a refill needs no branch. A whole MCU may run on into the zeros. */
    JOCTET data[DATA_BYTES + (D_MAX_BLOCKS_IN_MCU + 1) * BLOCK_BYTES];
} Huffman;

/* `code_and_sign` holds the code and the bit after it, which is 0 before a negative value. */
static Symbol symbol_of(const Table *table, int code_length, unsigned code_and_sign, int meaning) {
    int run = table->is_dc ? 0 : meaning >> 4, size = meaning & 15;
    unsigned excess = (code_and_sign >> 1 << size) + (code_and_sign & 1 ? 0 : (1U << size) - 1);
    return (Symbol){code_length + size, size == 0 && run != 15 && !table->is_dc ? END_OF_BLOCK : run + 1,
                    (uint16_t)-excess};
}

static void enter_short_code(Table *table, int length, unsigned code, int meaning) {
    int spare = LOOKAHEAD - length - 1;
    for (unsigned code_and_sign = 2 * code; code_and_sign < 2 * code + 2; code_and_sign++) {
        Symbol symbol = symbol_of(table, length, code_and_sign, meaning);
        for (unsigned rest = 0; symbol.length <= LONGEST_SHORT_SYMBOL && rest < 1U << spare; rest++)
            table->short_symbols[code_and_sign << spare | rest] = symbol;
    }
}

/* libjpeg has checked that the codes fit their lengths. */
static const Table *table_of(j_decompress_ptr codec, const JHUFF_TBL *given, bool is_dc) {
    Table *table = codec->mem->alloc_small((j_common_ptr)codec, JPOOL_IMAGE, sizeof *table);
    *table = (Table){.values = given->huffval, .is_dc = is_dc};
    for (int length = 1, code = 0, index = 0; length <= LONGEST_CODE; length++, code *= 2) {
        table->offsets[length] = index - code;
        for (int i = 0; i < given->bits[length]; i++, code++, index++)
            if (length < LOOKAHEAD)
                enter_short_code(table, length, (unsigned)code, given->huffval[index]);
        table->limits[length] = code;
    }
    return table;
}

static __attribute__((noinline)) Symbol long_symbol(j_decompress_ptr codec, const Table *table,
                                                    uint64_t word) {
    bool has_short_code = (int32_t)(word >> (65 - LOOKAHEAD)) < table->limits[LOOKAHEAD - 1];
    for (int length = has_short_code ? 1 : LOOKAHEAD; length <= LONGEST_CODE; length++) {
        int32_t code = (int32_t)(word >> (64 - length));
        if (code < table->limits[length])
            return symbol_of(table, length, (unsigned)(word >> (63 - length)),
                             table->values[code + table->offsets[length]]);
    }
    WARNMS(codec, JWRN_HUFF_BAD_CODE);
    return symbol_of(table, LONGEST_CODE + 1, (unsigned)(word >> (62 - LONGEST_CODE)), 0);
}

static int next_byte(j_decompress_ptr codec) {
    if (codec->src->bytes_in_buffer == 0)
        codec->src->fill_input_buffer(codec);
    codec->src->bytes_in_buffer--;
    return *codec->src->next_input_byte++;
}

/* Copies the input's next byte, or notes the marker that it begins, and then those up to the next 0xff. */
static void unstuff_run(j_decompress_ptr codec, Huffman *huffman) {
    int byte = next_byte(codec);
    if (byte == 0xff) {
        do
            codec->unread_marker = next_byte(codec);
        while (codec->unread_marker == 0xff);
    }
    if (codec->unread_marker)
        return;
    *huffman->end++ = (JOCTET)byte;
    struct jpeg_source_mgr *input = codec->src;
    size_t length = size_min(input->bytes_in_buffer, (size_t)(huffman->data + DATA_BYTES - huffman->end));
    const JOCTET *stop = memchr(input->next_input_byte, 0xff, length);
    length = stop ? (size_t)(stop - input->next_input_byte) : length;
    memcpy(huffman->end, input->next_input_byte, length);
    huffman->end += length;
    input->next_input_byte += length;
    input->bytes_in_buffer -= length;
}

/* Makes BLOCK_BYTES readable from `next`, and returns where that has moved. */
static __attribute__((noinline)) const JOCTET *top_up(j_decompress_ptr codec, Huffman *huffman,
                                                      const JOCTET *next) {
    if (!codec->unread_marker) {
        size_t left = (size_t)(huffman->end - next);
        next = memmove(huffman->data, next, left);
        huffman->end = huffman->data + left;
        while (!codec->unread_marker && huffman->end < huffman->data + DATA_BYTES)
            unstuff_run(codec, huffman);
    }
    if (next + BLOCK_BYTES > huffman->end)
        memset(huffman->end, 0, (size_t)(next + BLOCK_BYTES - huffman->end));
    return next;
}

/* Bits past `count` may be set already: they are the coming byte's own, and so are set again harmlessly. */
static inline __attribute__((always_inline)) void refill(Bits *bits) {
    bits->word |= ((uint64_t)load_be32(bits->next) << 32 | load_be32(bits->next + 4)) >> bits->count;
    bits->next += (63 - bits->count) >> 3;
    bits->count |= REFILLED_BITS;
}

static inline __attribute__((always_inline)) JCOEF take_value(Bits *bits, Symbol symbol) {
    JCOEF value = (JCOEF)((bits->word >> (64 - symbol.length)) + symbol.bias);
    bits->word <<= symbol.length;
    bits->count -= symbol.length;
    return value;
}

static inline __attribute__((always_inline)) Symbol look_up(const Table *table, const Bits *bits) {
    return table->short_symbols[bits->word >> (64 - LOOKAHEAD)];
}

/* Returns the symbol's step, and sets `value`. It uses up at most LONGEST_SHORT_SYMBOL of a refill. */
static inline __attribute__((always_inline)) unsigned
take_symbol(j_decompress_ptr codec, Bits *bits, const Table *table, Symbol symbol, JCOEF *value) {
    if (__builtin_expect(symbol.length != 0, 1)) {
        *value = take_value(bits, symbol);
        return symbol.step;
    }
    refill(bits);
    symbol = long_symbol(codec, table, bits->word);
    *value = take_value(bits, symbol);
    refill(bits);
    return symbol.step;
}

static inline __attribute__((always_inline)) void decode_block(j_decompress_ptr codec, Huffman *huffman,
                                                               Bits *bits, int index, JCOEF *block) {
    if (huffman->end - bits->next < BLOCK_BYTES)
        bits->next = top_up(codec, huffman, bits->next);
    JCOEF value;
    int *dc = &huffman->last_dc[codec->MCU_membership[index]];
    refill(bits);
    take_symbol(codec, bits, huffman->dc[index], look_up(huffman->dc[index], bits), &value);
    const Table *table = huffman->ac[index];
    Symbol symbol = look_up(table, bits);
    *dc = block[0] = (JCOEF)(*dc + value);
    for (size_t k = 0;;) {
        refill(bits);
#pragma GCC unroll 3
        for (int i = 0; i < SYMBOLS_A_REFILL; i++) {
            k += take_symbol(codec, bits, table, symbol, &value);
            if (k >= DCTSIZE2 - 1) {
                if (k < END_OF_BLOCK)
                    block[DCTSIZE2 - 1] = value; /* a damaged run may pass it */
                return;
            }
            /* Before the store, whose address comes late and can hold up the loads behind it. */
            symbol = look_up(table, bits);
            block[huffman->zigzag[k]] = value;
        }
    }
}

static void begin_interval(j_decompress_ptr codec, Huffman *huffman) {
    huffman->end = huffman->data;
    huffman->bits = (Bits){.next = huffman->data};
    memset(huffman->last_dc, 0, sizeof huffman->last_dc);
    huffman->until_restart = codec->restart_interval;
}

WITH_QUICK_SHIFTS static boolean decode_mcu(j_decompress_ptr codec, JBLOCKROW *blocks) {
    Huffman *huffman = (Huffman *)codec->entropy;
    if (codec->restart_interval && huffman->until_restart == 0) {
        codec->marker->read_restart_marker(codec);
        begin_interval(codec, huffman);
        huffman->hook.insufficient_data &= codec->unread_marker != 0;
    }
    huffman->until_restart--;
    if (huffman->hook.insufficient_data)
        return TRUE;
    Bits bits = huffman->bits;
    for (int i = 0; i < codec->blocks_in_MCU; i++)
        decode_block(codec, huffman, &bits, i, *blocks[i]);
    huffman->bits = bits;
    if (bits.count < 8 * (bits.next - huffman->end)) {
        huffman->hook.insufficient_data = TRUE;
        WARNMS(codec, JWRN_HIT_MARKER);
    }
    return TRUE;
}

static void fill_zigzag(uint8_t *zigzag) {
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
    *huffman = (Huffman){*codec->entropy};
    begin_interval(codec, huffman);
    huffman->hook.decode_mcu = decode_mcu;
    fill_zigzag(huffman->zigzag);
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
