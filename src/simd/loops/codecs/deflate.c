#include "simd/loops/bytes/pixels.h"

#include "simd/deflate.h"

INLINE void put_unit(Bits *bits, const Code *code, const unsigned char *from) {
#pragma GCC unroll 4
    for (int i = 0; i < UNIT; i += 4) {
        for (int k = 0; k < 4; k++)
            put_symbol(bits, code, from[i + k]);
        flush(bits);
    }
}

INLINE void put_repeat(Bits *bits, const Code *code, size_t length) {
    unsigned extra_bits;
    put_symbol(bits, code, repeat_symbol(length, &extra_bits));
    /* The one further bit, a 0, is the code of distance 1. */
    put(bits, (length - 3) & ((1U << extra_bits) - 1), extra_bits + 1);
    flush(bits);
}

#if VECTOR_BYTES == 32
/* The filtered bytes of a photograph are nearly all small, and so few that shuffles can look up their codes.
 * An entry has the code, and its length in the top bits. Its bytes are in separate tables, whose parts are
 * differences as in look_up() of tones.c. */
enum { PART = 16, PARTS = SMALL_BYTES / PART, ENTRY_CODE_BITS = 12, NO_ENTRY = UINT16_MAX };

typedef struct {
    Whole parts[2][PARTS];
} SmallCodes;

/* Index 0 is the least signed byte that has an entry. The last index stands for all that have none. */
static SmallCodes small_codes(const Code *code) {
    uint8_t bytes[2][PART + SMALL_BYTES] = {0};
    for (int index = 0; index < SMALL_BYTES; index++) {
        uint8_t literal = (uint8_t)(index - SMALL_BYTES / 2);
        bool has_entry = index < SMALL_BYTES - 1 && code->lengths[literal] <= ENTRY_CODE_BITS;
        int entry = has_entry ? code->bits[literal] | code->lengths[literal] << ENTRY_CODE_BITS : NO_ENTRY;
        bytes[0][PART + index] = (uint8_t)entry;
        bytes[1][PART + index] = (uint8_t)(entry >> 8);
    }
    SmallCodes small;
    for (int half = 0; half < 2; half++)
        for (ptrdiff_t i = 0; i < PARTS; i++) {
            const __m128i *before = (const void *)(bytes[half] + i * PART);
            small.parts[half][i] =
                _mm256_broadcastsi128_si256(_mm_loadu_si128(before) ^ _mm_loadu_si128(before + 1));
        }
    return small;
}

/* A string of bits in each 64-bit lane. */
typedef struct {
    Whole bits, lengths;
} Strings;

/* Joins neighbouring entries, and then neighbouring pairs of them. */
INLINE Strings in_fours(Whole entries) {
    const Whole zero = _mm256_setzero_si256(), code_mask = _mm256_set1_epi32((1 << ENTRY_CODE_BITS) - 1);
    Whole lengths = _mm256_srli_epi16(entries, ENTRY_CODE_BITS);
    Whole pairs = (entries & code_mask) |
                  _mm256_sllv_epi32(_mm256_srli_epi32(entries, 16) & code_mask, lengths & code_mask);
    Whole pair_lengths = _mm256_madd_epi16(lengths, _mm256_set1_epi16(1));
    Whole seconds =
        _mm256_sllv_epi64(_mm256_srli_epi64(pairs, 32), _mm256_blend_epi32(pair_lengths, zero, 0xaa));
    return (Strings){_mm256_blend_epi32(pairs, zero, 0xaa) | seconds, _mm256_sad_epu8(lengths, zero)};
}

/* Puts a lane of each of `count` vectors in turn. */
INLINE void put_strings(Bits *bits, const Strings *strings, int count) {
    uint64_t lanes[2][2][4];
    memcpy(lanes, strings, (size_t)count * sizeof *strings);
    __asm__("" : "+m"(lanes)); /* loads are quicker than taking the vectors apart */
    UNROLLED
    for (int lane = 0; lane < 4; lane++) {
        UNROLLED
        for (int i = 0; i < count; i++) {
            put(bits, lanes[i][0][lane], (unsigned)lanes[i][1][lane]);
            flush(bits);
        }
    }
}

/* False, with nothing put, if either unit is a repeat or has a byte without an entry. */
INLINE bool put_two_small_units(Bits *bits, const SmallCodes *small, const unsigned char *from) {
    Whole bytes = whole_at(from), low = {0}, high = {0}, all_ones = _mm256_set1_epi8(-1);
    Whole index = _mm256_min_epu8(_mm256_add_epi8(bytes, _mm256_set1_epi8(SMALL_BYTES / 2)),
                                  _mm256_set1_epi8(SMALL_BYTES - 1));
    UNROLLED
    for (int i = 0; i < PARTS; i++) {
        low ^= _mm256_shuffle_epi8(small->parts[0][i], index);
        high ^= _mm256_shuffle_epi8(small->parts[1][i], index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(PART));
    }
    unsigned changes = ~(unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, whole_at(from - 1)));
    if (_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, all_ones)) || (uint16_t)changes == 0 ||
        changes >> UNIT == 0)
        return false;
    Strings lower = in_fours(_mm256_unpacklo_epi8(low, high)),
            upper = in_fours(_mm256_unpackhi_epi8(low, high));
    /* The first and the second half of each eight bytes, with the eights in order. */
    const Strings halves[] = {
        {_mm256_unpacklo_epi64(lower.bits, upper.bits), _mm256_unpacklo_epi64(lower.lengths, upper.lengths)},
        {_mm256_unpackhi_epi64(lower.bits, upper.bits), _mm256_unpackhi_epi64(lower.lengths, upper.lengths)}};
    Strings eights = {halves[0].bits | _mm256_sllv_epi64(halves[1].bits, halves[0].lengths),
                      halves[0].lengths + halves[1].lengths};
    if (_mm256_movemask_epi8(eights.lengths > 56))
        put_strings(bits, halves, 2);
    else
        put_strings(bits, &eights, 1);
    return true;
}
#else
typedef int SmallCodes;
#define small_codes(code) 0
#define put_two_small_units(bits, small, from) ((void)(small), false)
#endif

static bool put_units(Bits *output, const Code *code, const unsigned char *from, size_t size,
                      const unsigned char *full) {
    const SmallCodes small = small_codes(code);
    const unsigned char *at = from, *end = from + size - size % UNIT;
    Bits bits = *output;
    while (at < end && bits.next <= full) {
        if (code->is_mostly_small && at > from && end - at > UNIT && put_two_small_units(&bits, &small, at)) {
            at += 2 * (ptrdiff_t)UNIT;
            continue;
        }
        size_t repeat = at > from ? repeat_at(at, end) : 0;
        if (repeat > 0)
            put_repeat(&bits, code, repeat);
        else
            put_unit(&bits, code, at);
        at += repeat > 0 ? repeat : UNIT;
    }
    *output = bits;
    return bits.next <= full;
}

const DeflateLoops SIMD_TABLE(deflate_loops) = {put_units};
