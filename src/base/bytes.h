/* Integers and samples in a file's byte order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* For a function that packs or unpacks bits: Intel's older shifts by a variable take three times as long. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define WITH_QUICK_SHIFTS __attribute__((target_clones("bmi2", "default")))
#else
#define WITH_QUICK_SHIFTS
#endif

static inline unsigned load_be16(const unsigned char *from) {
    return (unsigned)from[0] << 8 | from[1];
}

static inline uint32_t load_be32(const unsigned char *from) {
    return (uint32_t)load_be16(from) << 16 | load_be16(from + 2);
}

static inline uint64_t load_be64(const unsigned char *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

static inline uint64_t load_unsigned(const unsigned char *from, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | from[big_endian ? i : size - 1 - i];
    return value;
}

static inline unsigned load_le16(const unsigned char *from) {
    return (unsigned)load_unsigned(from, 2, false);
}

static inline uint32_t load_le32(const unsigned char *from) {
    return (uint32_t)load_unsigned(from, 4, false);
}

static inline void store_le16(unsigned char *to, unsigned value) {
    to[0] = (unsigned char)value;
    to[1] = (unsigned char)(value >> 8);
}

static inline void store_le32(unsigned char *to, uint32_t value) {
    store_le16(to, value);
    store_le16(to + 2, value >> 16);
}

static inline void store_be16(unsigned char *to, unsigned value) {
    to[0] = (unsigned char)(value >> 8);
    to[1] = (unsigned char)value;
}

static inline void store_be32(unsigned char *to, uint32_t value) {
    store_be16(to, value >> 16);
    store_be16(to + 2, value);
}

static inline void store_be64(unsigned char *to, uint64_t value) {
    value = HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
    memcpy(to, &value, sizeof value);
}

/* Turns big-endian 16-bit samples into native ones, or back. They need no alignment. */
void swap_be16(void *samples, size_t bytes);
void swap_bytes(void *data, size_t size, size_t unit); /* reverses each `unit` bytes */
void invert_bytes(void *data, size_t bytes);
/* Each sample's top bit, eight to a byte from the left, padded with zeros. */
void pack_bits(unsigned char *to, const unsigned char *samples, size_t count);

/* The value of a floating-point number in IEEE's layout, with fields of these widths. */
double ieee_value(uint64_t bits, int exponent_bits, int fraction_bits);
