#include "nodes/tables/select.h"

#include <math.h>
#include <string.h>

#include "base/samples.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 24 };

static void sort_few(uint32_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint32_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* Radix selection: each round finds the next digit of the answer, and moves the keys that have it to the
 * front. */
uint32_t select_key(uint32_t *keys, size_t count, size_t rank) {
    for (int shift = 32 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        if (count <= FEW_KEYS) {
            sort_few(keys, count);
            break;
        }
        size_t counts[DIGITS] = {0}, kept = 0;
        for (size_t i = 0; i < count; i++)
            counts[(keys[i] >> shift) % DIGITS]++;
        uint32_t digit = 0;
        for (; rank >= counts[digit]; digit++)
            rank -= counts[digit];
        for (size_t i = 0; i < count; i++) {
            uint32_t key = keys[i];
            keys[i] = keys[kept];
            keys[kept] = key;
            kept += (key >> shift) % DIGITS == digit;
        }
        count = kept;
    }
    return keys[rank];
}

double select_median(uint32_t *keys, size_t count) {
    if (count == 0)
        return NAN;
    double upper = float_of_order(select_key(keys, count, count / 2));
    return count % 2 ? upper : (upper + float_of_order(select_key(keys, count, count / 2 - 1))) / 2;
}
