#include "formats/deflate/runs.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"

enum {
    SYMBOLS = 286,
    END_OF_BLOCK = 256,
    LONGEST_CODE = 14, /* so that four fit in a word, beside the bits left over */
    UNIT = 16,         /* runs are whole units: shorter ones cost more in branches than they save in bits */
    LONGEST_RUN = 256,
    SAMPLED_SPAN = 256,
    SAMPLING_STEP = 13 * SAMPLED_SPAN,
    HEADER_ROOM = 256,
    UNIT_ROOM = 64, /* for one unit, or for the ending */
};

typedef struct {
    uint16_t bits[SYMBOLS]; /* in the order written, lowest first */
    uint8_t lengths[SYMBOLS];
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

static unsigned reversed(unsigned code, unsigned length) {
    unsigned result = 0;
    for (unsigned i = 0; i < length; i++)
        result |= (code >> i & 1) << (length - 1 - i);
    return result;
}

/* How many bytes from `at` on, in whole units, repeat the one before. */
static inline size_t run_at(const unsigned char *at, const unsigned char *end) {
    uint64_t repeated = at[-1] * (UINT64_MAX / 0xff), unit[2];
    size_t length = 0;
    for (; length < LONGEST_RUN && (size_t)(end - at) >= length + UNIT; length += UNIT) {
        memcpy(unit, at + length, UNIT);
        if ((unit[0] ^ repeated) | (unit[1] ^ repeated))
            break;
    }
    return length;
}

/* For lengths from 11 to 257, whose symbols come in fours with one more extra bit each time. */
static inline unsigned run_symbol(size_t length, unsigned *extra_bits) {
    unsigned rest = (unsigned)length - 3;
    *extra_bits = 29 - (unsigned)__builtin_clz(rest);
    return END_OF_BLOCK + 1 + 4 * *extra_bits + (rest >> *extra_bits);
}

static void count_samples(const unsigned char *from, size_t size, uint32_t counts[SYMBOLS]) {
    for (size_t start = 1; start + SAMPLED_SPAN <= size; start += SAMPLING_STEP) {
        for (const unsigned char *at = from + start, *end = at + SAMPLED_SPAN; at < end;) {
            unsigned extra_bits;
            size_t run = run_at(at, end);
            if (run > 0)
                counts[run_symbol(run, &extra_bits)]++;
            for (int i = 0; i < UNIT && run == 0; i++)
                counts[at[i]]++;
            at += run > 0 ? run : UNIT;
        }
    }
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Huffman's merging, with the sorted leaves and the merged nodes as two queues. Returns the longest length.
 */
static int find_lengths(const uint64_t keys[SYMBOLS], uint64_t least_count, Code *code) {
    uint64_t weights[2 * SYMBOLS];
    int parents[2 * SYMBOLS], depths[2 * SYMBOLS], longest = 0;
    for (int i = 0; i < SYMBOLS; i++)
        weights[i] = keys[i] / SYMBOLS + least_count;
    for (int made = SYMBOLS, leaf = 0, node = SYMBOLS; made < 2 * SYMBOLS - 1; made++) {
        weights[made] = 0;
        for (int child = 0; child < 2; child++) {
            int taken = leaf < SYMBOLS && (node == made || weights[leaf] <= weights[node]) ? leaf++ : node++;
            weights[made] += weights[taken];
            parents[taken] = made;
        }
    }
    depths[2 * SYMBOLS - 2] = 0;
    for (int i = 2 * SYMBOLS - 3; i >= 0; i--) {
        depths[i] = depths[parents[i]] + 1;
        longest = depths[i] > longest ? depths[i] : longest;
        if (i < SYMBOLS)
            code->lengths[keys[i] % SYMBOLS] = (uint8_t)depths[i];
    }
    return longest;
}

/* Every symbol gets a code, since the counts are of a sample. Raising all counts shortens the longest. */
static void make_code(const uint32_t counts[SYMBOLS], Code *code) {
    uint64_t keys[SYMBOLS], total = 0;
    for (int i = 0; i < SYMBOLS; i++) {
        keys[i] = (uint64_t)counts[i] * 16 * SYMBOLS + i;
        total += keys[i] / SYMBOLS;
    }
    qsort(keys, SYMBOLS, sizeof *keys, compare_keys);
    for (uint64_t least_count = 4 + (total >> LONGEST_CODE);
         find_lengths(keys, least_count, code) > LONGEST_CODE;)
        least_count *= 2;
    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (int i = 0; i < SYMBOLS; i++)
            if (code->lengths[i] == length)
                code->bits[i] = (uint16_t)reversed(next++, length);
}

/* The code lengths go as plain 4-bit numbers. Of the two 1-bit distance codes, only distance 1 is used. */
static void put_header(Bits *bits, const Code *code, bool last) {
    enum { DYNAMIC_BLOCK = 2, DISTANCES = 2, LENGTH_SYMBOLS = 19, REPEAT_SYMBOLS = 3 };
    put(bits, last | DYNAMIC_BLOCK << 1, 3);
    put(bits, SYMBOLS - 257, 5);
    put(bits, DISTANCES - 1, 5);
    put(bits, LENGTH_SYMBOLS - 4, 4);
    for (int i = 0; i < LENGTH_SYMBOLS; i++) {
        put(bits, i < REPEAT_SYMBOLS ? 0 : 4, 3);
        flush(bits);
    }
    for (int i = 0; i < SYMBOLS + DISTANCES; i++) {
        put(bits, reversed(i < SYMBOLS ? code->lengths[i] : 1, 4), 4);
        flush(bits);
    }
}

static inline void put_symbol(Bits *bits, const Code *code, unsigned symbol) {
    put(bits, code->bits[symbol], code->lengths[symbol]);
}

static inline void put_unit(Bits *bits, const Code *code, const unsigned char *from) {
#pragma GCC unroll 4
    for (int i = 0; i < UNIT; i += 4) {
        for (int k = 0; k < 4; k++)
            put_symbol(bits, code, from[i + k]);
        flush(bits);
    }
}

static inline void put_run(Bits *bits, const Code *code, size_t length) {
    unsigned extra_bits;
    put_symbol(bits, code, run_symbol(length, &extra_bits));
    put(bits, (length - 3) & ((1U << extra_bits) - 1), extra_bits + 1);
    flush(bits);
}

/* An empty stored block brings the stream to a whole byte. */
static void put_ending(Bits *bits, const Code *code, bool last) {
    put_symbol(bits, code, END_OF_BLOCK);
    put(bits, 0, last ? 0 : 3);
    put(bits, 0, -bits->count % 8);
    put(bits, last ? 0 : 0xffff0000, last ? 0 : 32);
    flush(bits);
}

WITH_QUICK_SHIFTS size_t deflate_runs(const unsigned char *from, size_t size, unsigned char *to, size_t room,
                                      bool last) {
    if (room < HEADER_ROOM + 2 * UNIT_ROOM)
        return 0;
    uint32_t counts[SYMBOLS] = {0};
    Code code;
    count_samples(from, size, counts);
    make_code(counts, &code);
    Bits bits = {to};
    put_header(&bits, &code, last);
    const unsigned char *at = from, *end = from + size, *full = to + room - (size_t)2 * UNIT_ROOM;
    while (end - at >= UNIT) {
        if (bits.next > full)
            return 0;
        size_t run = at > from ? run_at(at, end) : 0;
        if (run > 0)
            put_run(&bits, &code, run);
        else
            put_unit(&bits, &code, at);
        at += run > 0 ? run : UNIT;
    }
    for (; at < end; at++) {
        put_symbol(&bits, &code, *at);
        flush(&bits);
    }
    put_ending(&bits, &code, last);
    return (size_t)(bits.next - to);
}
