/* Integers and samples in a file's byte order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline unsigned load_be16(const unsigned char *from) {
    return (unsigned)from[0] << 8 | from[1];
}

static inline uint32_t load_be32(const unsigned char *from) {
    return (uint32_t)load_be16(from) << 16 | load_be16(from + 2);
}

static inline void store_be16(unsigned char *to, unsigned value) {
    to[0] = (unsigned char)(value >> 8);
    to[1] = (unsigned char)value;
}

static inline void store_be32(unsigned char *to, uint32_t value) {
    store_be16(to, value >> 16);
    store_be16(to + 2, value);
}

/* Turns big-endian 16-bit samples into native ones, or back. They need no alignment. */
void swap_be16(void *samples, size_t bytes);
void invert_bytes(void *data, size_t bytes);
/* Each sample's top bit, eight to a byte from the left, padded with zeros. */
void pack_bits(unsigned char *to, const unsigned char *samples, size_t count);
