/* JPEG's Huffman codes, read for a block's first coefficients, or only to find where it ends. */
#pragma once

#include "formats/jpeg/coded.h"
#include "formats/jpeg/frame.h"

enum { QUICK_BITS = 10, LEAP_BITS = 12, LONGEST_CODE = 16, LARGEST_DC_SIZE = 11, SIXTEEN_ZEROS = 0xf0 };

typedef struct {
    struct {
        uint8_t length, symbol; /* a length of 0 stands for a longer code */
    } quick[1 << QUICK_BITS];
    unsigned ends[LONGEST_CODE + 1]; /* by length: the first code past it, as 16 bits */
    int offsets[LONGEST_CODE + 1];   /* from a code to its symbol's index */
    uint8_t symbols[256];
} Huffman;

/* All the symbols that start within a few bits, passed at once. */
typedef struct {
    uint8_t bits;
    uint8_t coefficients; /* with LEAP_ENDS if the block then ends */
} Leap;

enum { LEAP_ENDS = 0x80 };

typedef struct {
    Huffman dc, ac;
    Leap leaps[1 << LEAP_BITS];
} BlockCodes;

/* These are false if a table is missing or impossible. */
bool huffman_build(Huffman *huffman, const JHUFF_TBL *table);
bool huffman_build_block(BlockCodes *codes, const JHUFF_TBL *dc, const JHUFF_TBL *ac);

/* Negative if no code fits. */
static inline int huffman_take(Bits *bits, const Huffman *huffman) {
    unsigned start = bits_peek(bits, QUICK_BITS);
    if (__builtin_expect(huffman->quick[start].length != 0, 1)) {
        bits_drop(bits, huffman->quick[start].length);
        return huffman->quick[start].symbol;
    }
    for (int length = QUICK_BITS + 1; length <= LONGEST_CODE; length++)
        if (bits_peek(bits, LONGEST_CODE) < huffman->ends[length])
            return huffman->symbols[bits_take(bits, length) + huffman->offsets[length]];
    return -1;
}

static inline bool huffman_take_dc(Bits *bits, const Huffman *huffman, int16_t *difference) {
    bits_fill(bits);
    int size = huffman_take(bits, huffman);
    if (size < 0 || size > LARGEST_DC_SIZE)
        return false;
    *difference = (int16_t)bits_take_signed(bits, size);
    return true;
}

/* The coefficients after the DC. Those before `kept` go to `block`, whose [kept] may be spoilt. */
static inline __attribute__((always_inline)) bool huffman_take_ac(Bits *bits, const BlockCodes *codes,
                                                                  int16_t *block, int kept) {
    for (int k = 1; k < DCTSIZE2; k++) {
        bits_fill(bits);
        while (k >= kept) {
            Leap leap = codes->leaps[bits_peek(bits, LEAP_BITS)];
            if (k + (leap.coefficients & ~LEAP_ENDS) >= DCTSIZE2)
                break;
            bits_drop(bits, leap.bits);
            if (leap.coefficients & LEAP_ENDS)
                return true;
            k += leap.coefficients;
            bits_fill(bits);
        }
        int symbol = huffman_take(bits, &codes->ac);
        if (symbol < 0 || (symbol % 16 == 0 && symbol != SIXTEEN_ZEROS))
            return symbol >= 0;
        k += symbol / 16;
        block[int_min(k, kept)] = (int16_t)bits_take_signed(bits, symbol % 16);
    }
    return true;
}
