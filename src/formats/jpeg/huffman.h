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

/* A code and the value after it, where both lie within a few bits. */
typedef struct {
    uint8_t bits;  /* 0 if they are longer, or if the code ends more than one block */
    uint8_t zeros; /* before the value, or BLOCK_ENDS */
    int16_t value;
} Coefficient;

enum { COEFFICIENT_BITS = 11, BLOCK_ENDS = DCTSIZE2 };

typedef struct {
    Coefficient coefficients[1 << COEFFICIENT_BITS];
    Huffman dc, ac;
    Leap leaps[1 << LEAP_BITS];
} BlockCodes;

/* These are false if a table is missing or impossible. */
bool huffman_build(Huffman *huffman, const JHUFF_TBL *table);
bool huffman_build_block(BlockCodes *codes, const JHUFF_TBL *dc, const JHUFF_TBL *ac);

void huffman_list_coefficients(Coefficient coefficients[1 << COEFFICIENT_BITS], const Huffman *ac);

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

/* The coefficients after the DC. Those before `kept` go to `block`, whose [kept] may be spoilt.
 *
 * Each look in a table must wait for the one before, and that sets the pace. So the bits are filled up after
 * the look has begun, and not before it: any step leaves enough of them for the next look. */
static inline __attribute__((always_inline)) bool huffman_take_ac(Bits *bits, const BlockCodes *codes,
                                                                  int16_t *block, int kept) {
    for (int k = 1; k < DCTSIZE2; k++) {
        while (k < kept) {
            Coefficient next = codes->coefficients[bits_peek(bits, COEFFICIENT_BITS)];
            bits_fill(bits);
            if (__builtin_expect(next.bits == 0, 0))
                break;
            bits_drop(bits, next.bits);
            k += next.zeros;
            block[int_min(k++, kept)] = next.value;
        }
        if (k >= DCTSIZE2)
            return true;
        while (k >= kept) {
            Leap leap = codes->leaps[bits_peek(bits, LEAP_BITS)];
            bits_fill(bits);
            if (k + (leap.coefficients & ~LEAP_ENDS) >= DCTSIZE2)
                break;
            bits_drop(bits, leap.bits);
            if (leap.coefficients & LEAP_ENDS)
                return true;
            k += leap.coefficients;
        }
        int symbol = huffman_take(bits, &codes->ac);
        if (symbol < 0 || (symbol % 16 == 0 && symbol != SIXTEEN_ZEROS))
            return symbol >= 0;
        k += symbol / 16;
        block[int_min(k, kept)] = (int16_t)bits_take_signed(bits, symbol % 16);
    }
    return true;
}
