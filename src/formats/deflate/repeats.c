/* Writes one block with dynamic Huffman codes (RFC 1951, section 3.2.7), in a single pass over the data.
 *
 * The data is taken in units of 16 bytes. A unit that only repeats the byte before it becomes part of a match
 * at distance 1, and any other becomes 16 literals, so there is one branch a unit and none a byte. The code
 * comes from a sample of a thirteenth of the data, which spares a pass for counting. The loop over the
 * units is in simd/loops/codecs/deflate.c. */
#include "formats/deflate/repeats.h"

#include <stdint.h>
#include <stdlib.h>

#include "simd/deflate.h"

enum {
    SAMPLED_SPAN = 256,
    SAMPLING_STEP = 13 * SAMPLED_SPAN, /* an odd factor, so that samples seldom fall on the same columns */
    HEADER_ROOM = 256,
};

/* Deflate packs bits from the lowest up, but a Huffman code from its highest bit down. */
static unsigned reversed(unsigned code, unsigned length) {
    unsigned result = 0;
    for (unsigned i = 0; i < length; i++)
        result |= (code >> i & 1) << (length - 1 - i);
    return result;
}

static void count_samples(const unsigned char *from, size_t size, uint32_t counts[SYMBOLS]) {
    enum { TALLIES = 4 }; /* so that equal neighbours need not wait for each other */
    uint32_t tallies[TALLIES][END_OF_BLOCK] = {0};
    for (size_t start = 1; start + SAMPLED_SPAN <= size; start += SAMPLING_STEP) {
        for (const unsigned char *at = from + start, *end = at + SAMPLED_SPAN; at < end;) {
            unsigned extra_bits;
            size_t repeat = repeat_at(at, end);
            if (repeat > 0)
                counts[repeat_symbol(repeat, &extra_bits)]++;
            for (int i = 0; i < UNIT && repeat == 0; i++)
                tallies[i % TALLIES][at[i]]++;
            at += repeat > 0 ? repeat : UNIT;
        }
    }
    for (int i = 0; i < TALLIES; i++)
        for (int literal = 0; literal < END_OF_BLOCK; literal++)
            counts[literal] += tallies[i][literal];
}

/* One large byte sends a whole unit the slow way, after a wasted try at the quick one. */
static bool is_mostly_small(const uint32_t counts[SYMBOLS]) {
    enum { LEAST_SMALL_FOR_A_LARGE = 32 };
    size_t small = 0, large = 0;
    for (int literal = 0; literal < END_OF_BLOCK; literal++) {
        if ((uint8_t)(literal + SMALL_BYTES / 2) < SMALL_BYTES)
            small += counts[literal];
        else
            large += counts[literal];
    }
    return small >= LEAST_SMALL_FOR_A_LARGE * large;
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Huffman's algorithm in van Leeuwen's form, with two queues: the sorted leaves, and the merged nodes, which
 * are made in order of weight. So the lightest node is always at the front of one of them. A key is a count
 * times SYMBOLS, plus its symbol. Returns the longest length. */
static int find_lengths(const uint64_t keys[SYMBOLS], uint64_t least_count, Code *code) {
    uint64_t weights[2 * SYMBOLS];
    int parents[2 * SYMBOLS], depths[2 * SYMBOLS], longest = 0;
    for (int i = 0; i < SYMBOLS; i++)
        weights[i] = keys[i] / SYMBOLS + least_count;
    for (int made = SYMBOLS, leaf = 0, node = SYMBOLS; made < 2 * SYMBOLS - 1; made++) {
        weights[made] = 0;
        for (int child = 0; child < 2; child++) {
            bool takes_leaf = leaf < SYMBOLS && (node == made || weights[leaf] <= weights[node]);
            int taken = takes_leaf ? leaf++ : node++;
            weights[made] += weights[taken];
            parents[taken] = made;
        }
    }
    /* A parent is made after its children, so going backwards from the root meets it first. */
    depths[2 * SYMBOLS - 2] = 0;
    for (int i = 2 * SYMBOLS - 3; i >= 0; i--) {
        depths[i] = depths[parents[i]] + 1;
        longest = depths[i] > longest ? depths[i] : longest;
        if (i < SYMBOLS)
            code->lengths[keys[i] % SYMBOLS] = (uint8_t)depths[i];
    }
    return longest;
}

/* Every symbol gets a code, since the counts are of a sample: they are scaled by 16, and one that was never
 * seen counts as a quarter of an occurrence or more. Raising that floor flattens the tree, until it is
 * shallow enough.
 */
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
    /* The canonical code, which a reader rebuilds from the lengths alone (section 3.2.2). */
    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (int i = 0; i < SYMBOLS; i++)
            if (code->lengths[i] == length)
                code->bits[i] = (uint16_t)reversed(next++, length);
}

/* The code lengths are themselves coded. Giving all 16 lengths a code of 4 bits, and the three symbols that
 * repeat a length none, makes them plain numbers. Of the two 1-bit distance codes, only distance 1 is used.
 */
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

/* If the stream goes on, an empty stored block brings it to a whole byte, as zlib's Z_SYNC_FLUSH does. */
static void put_ending(Bits *bits, const Code *code, bool last) {
    put_symbol(bits, code, END_OF_BLOCK);
    if (!last)
        put(bits, 0, 3); /* the stored block's head */
    put(bits, 0, -bits->count % 8);
    if (!last)
        put(bits, 0xffff0000, 32); /* its length of 0, and the complement of that */
    flush(bits);
}

size_t deflate_repeats(const unsigned char *from, size_t size, unsigned char *to, size_t room, bool last) {
    if (room < HEADER_ROOM + 2 * UNIT_ROOM)
        return 0;
    uint32_t counts[SYMBOLS] = {0};
    Code code;
    count_samples(from, size, counts);
    make_code(counts, &code);
    code.is_mostly_small = is_mostly_small(counts);
    Bits bits = {to};
    put_header(&bits, &code, last);
    if (!deflate_loops()->put_units(&bits, &code, from, size, to + room - (size_t)2 * UNIT_ROOM))
        return 0;
    for (const unsigned char *end = from + size, *at = end - size % UNIT; at < end; at++) {
        put_symbol(&bits, &code, *at);
        flush(&bits);
    }
    put_ending(&bits, &code, last);
    return (size_t)(bits.next - to);
}
