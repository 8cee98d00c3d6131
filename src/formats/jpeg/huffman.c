#include "formats/jpeg/huffman.h"

bool huffman_build(Huffman *huffman, const JHUFF_TBL *table) {
    if (!table)
        return false;
    memset(huffman->quick, 0, sizeof huffman->quick);
    memcpy(huffman->symbols, table->huffval, sizeof huffman->symbols);
    for (int length = 1, code = 0, index = 0; length <= LONGEST_CODE; length++, code *= 2) {
        int count = table->bits[length], spare = QUICK_BITS - length;
        if (code + count >= 1 << length || index + count > 256) /* no code is all ones */
            return false;
        for (int i = 0; spare >= 0 && i < count << spare; i++) {
            huffman->quick[(code << spare) + i].length = (uint8_t)length;
            huffman->quick[(code << spare) + i].symbol = table->huffval[index + (i >> spare)];
        }
        huffman->offsets[length] = index - code;
        code += count;
        index += count;
        huffman->ends[length] = (unsigned)code << (LONGEST_CODE - length);
    }
    return true;
}

static Leap leap_from(const Huffman *huffman, unsigned start) {
    Bits bits = {(uint64_t)start << (64 - LEAP_BITS)};
    int used = 0, coefficients = 0;
    while (used < LEAP_BITS && coefficients < DCTSIZE2 / 2) {
        int symbol = huffman_take(&bits, huffman);
        if (symbol < 0 || -bits.count > LEAP_BITS)
            break;
        bits_drop(&bits, symbol % 16);
        used = -bits.count;
        if (symbol % 16 == 0 && symbol != SIXTEEN_ZEROS)
            return (Leap){(uint8_t)used, (uint8_t)(coefficients | LEAP_ENDS)};
        coefficients += symbol / 16 + 1;
    }
    return (Leap){(uint8_t)used, (uint8_t)(used ? coefficients : DCTSIZE2)};
}

static Coefficient coefficient_from(const Huffman *huffman, unsigned start) {
    Bits bits = {(uint64_t)start << (64 - COEFFICIENT_BITS)};
    int symbol = huffman_take(&bits, huffman);
    if (symbol < 0 || (symbol % 16 == 0 && symbol != 0 && symbol != SIXTEEN_ZEROS))
        return (Coefficient){0};
    int value = bits_take_signed(&bits, symbol % 16);
    if (-bits.count > COEFFICIENT_BITS)
        return (Coefficient){0};
    return (Coefficient){(uint8_t)-bits.count, (uint8_t)(symbol == 0 ? BLOCK_ENDS : symbol / 16),
                         (int16_t)value};
}

void huffman_list_coefficients(Coefficient coefficients[1 << COEFFICIENT_BITS], const Huffman *ac) {
    for (unsigned start = 0; start < 1U << COEFFICIENT_BITS; start++)
        coefficients[start] = coefficient_from(ac, start);
}

bool huffman_build_block(BlockCodes *codes, const JHUFF_TBL *dc, const JHUFF_TBL *ac) {
    if (!huffman_build(&codes->dc, dc) || !huffman_build(&codes->ac, ac))
        return false;
    huffman_list_coefficients(codes->coefficients, &codes->ac);
    for (unsigned start = 0; start < COUNT_OF(codes->leaps); start++)
        codes->leaps[start] = leap_from(&codes->ac, start);
    return true;
}
