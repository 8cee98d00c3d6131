/* A scan's coded data, as plain bits and a list of the markers that stood among them. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* More than any MCU takes, so that a reader which starts within the data needs no other check. */
enum { CODED_SLACK = 2048, NO_MARKER = 0 };

typedef struct {
    size_t at;      /* in bits */
    uint64_t after; /* in the file */
    int code;
} Marker;

/* Start from {0}. The last marker is the first that is no restart, or NO_MARKER where the bytes ended. */
typedef struct {
    Buffer bytes, markers;
    size_t own_bits;
} Coded;

/* `size` bytes from `offset` in the file, of which the first `own` make `own_bits`. from[-1] is looked at
 * too. False without memory. */
bool coded_take(Coded *coded, const uint8_t *from, size_t size, size_t own, uint64_t offset);
void coded_free(Coded *coded);

typedef struct {
    uint64_t held; /* from the top */
    const uint8_t *next;
    int count;
} Bits;

/* Makes at least 56 available. */
static inline void bits_fill(Bits *bits) {
    bits->held |= load_be64(bits->next) >> bits->count;
    bits->next += (unsigned)(63 - bits->count) / 8;
    bits->count |= 56;
}

static inline unsigned bits_peek(const Bits *bits, int count) {
    return (unsigned)(bits->held >> (64 - count));
}

static inline void bits_drop(Bits *bits, int count) {
    bits->held <<= count;
    bits->count -= count;
}

/* `count` may be 0. */
static inline int bits_take(Bits *bits, int count) {
    int value = (int)(bits->held >> 1 >> (63 - count));
    bits_drop(bits, count);
    return value;
}

/* A coefficient of that many bits. */
static inline int bits_take_signed(Bits *bits, int size) {
    int is_positive = (int)((int64_t)bits->held >> 63);
    return bits_take(bits, size) - (((1 << size) - 1) & ~is_positive);
}

static inline Bits bits_at(const Coded *coded, size_t position) {
    Bits bits = {.next = (const uint8_t *)coded->bytes.data + position / 8};
    bits_fill(&bits);
    bits_drop(&bits, (int)(position % 8));
    return bits;
}

static inline size_t bits_position(const Bits *bits, const Coded *coded) {
    return 8 * (size_t)(bits->next - (const uint8_t *)coded->bytes.data) - bits->count;
}

/* Whether only the bits that fill up a byte lie between `position` and the marker. */
bool coded_reaches(const Marker *marker, size_t position);
/* The same, for the restart marker that ends `interval`. */
bool coded_restarts(const Marker *marker, size_t position, int interval);
