/* Packs literals and repeats for formats/deflate/repeats.c. Every level writes the same bytes.
 *
 * Bits gather in a 64-bit word. A flush leaves at most 7 in it, so 56 may be put before the next. It stores
 * the whole word, so the output always needs room for 8 bytes beyond those that count. */
#pragma once

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "simd/level.h"

enum {
    SYMBOLS = 286, /* 256 literals, the end of the block, and 29 ranges of lengths */
    END_OF_BLOCK = 256,
    LONGEST_CODE = 14, /* so that four fit in a word, beside the bits left over */
    UNIT = 16, /* repeats are whole units: shorter ones cost more in branches than they save in bits */
    LONGEST_REPEAT = 256, /* the most whole units within a match's 258 bytes */
    SMALL_BYTES = 64,     /* the signed bytes nearest to 0, which have a quicker way */
    UNIT_ROOM = 64,       /* for two units, or for the ending */
};

typedef struct {
    uint16_t bits[SYMBOLS]; /* in the order written, lowest first */
    uint8_t lengths[SYMBOLS];
    bool is_mostly_small; /* a hint: nearly all literals are among the SMALL_BYTES */
} Code;

typedef struct {
    unsigned char *next;
    uint64_t word;
    unsigned count;
} Bits;

static inline void put(Bits *bits, uint64_t value, unsigned length) {
    bits->word |= value << bits->count;
    bits->count += length;
}

static inline void flush(Bits *bits) {
    uint64_t word = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? bits->word : __builtin_bswap64(bits->word);
    memcpy(bits->next, &word, sizeof word);
    bits->next += bits->count / 8;
    bits->word >>= bits->count & ~7U;
    bits->count %= 8;
}

static inline void put_symbol(Bits *bits, const Code *code, unsigned symbol) {
    put(bits, code->bits[symbol], code->lengths[symbol]);
}

/* How many bytes from `at` on, in whole units, repeat the one before. */
static inline size_t repeat_at(const unsigned char *at, const unsigned char *end) {
    uint64_t repeated = at[-1] * (UINT64_MAX / 0xff), unit[2];
    size_t length = 0;
    for (; length < LONGEST_REPEAT && (size_t)(end - at) >= length + UNIT; length += UNIT) {
        memcpy(unit, at + length, UNIT);
        if ((unit[0] ^ repeated) | (unit[1] ^ repeated))
            break;
    }
    return length;
}

/* For lengths from 11 to 257, whose symbols come in fours with one more extra bit each time. */
static inline unsigned repeat_symbol(size_t length, unsigned *extra_bits) {
    assert(length >= 11 && length <= 257);
    /* Its top three bits pick the symbol, and the others follow it as they are. */
    unsigned rest = (unsigned)length - 3;
    *extra_bits = 29 - (unsigned)__builtin_clz(rest);
    return END_OF_BLOCK + 1 + 4 * *extra_bits + (rest >> *extra_bits);
}

typedef struct {
    /* Packs the whole units of `size` bytes. False if the output passes `full`. */
    bool (*put_units)(Bits *bits, const Code *code, const unsigned char *from, size_t size,
                      const unsigned char *full);
} DeflateLoops;

SIMD_FAMILY(DeflateLoops, deflate_loops)
