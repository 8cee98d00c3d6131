#include "io/bytes.h"

/* Spelled as vectors because GCC does not vectorise loops of unknown length at -O2. */
typedef uint16_t Block __attribute__((vector_size(16), aligned(1), may_alias));

void swap_be16(void *samples, size_t bytes) {
    if (HOST_IS_BIG_ENDIAN)
        return;
    unsigned char *at = samples;
    for (; bytes >= sizeof(Block); at += sizeof(Block), bytes -= sizeof(Block))
        *(Block *)at = *(Block *)at << 8 | *(Block *)at >> 8;
    for (; bytes >= 2; at += 2, bytes -= 2)
        store_be16(at, (unsigned)at[1] << 8 | at[0]);
}

void invert_bytes(void *data, size_t bytes) {
    unsigned char *at = data;
    for (; bytes >= sizeof(Block); at += sizeof(Block), bytes -= sizeof(Block))
        *(Block *)at = ~*(Block *)at;
    for (; bytes > 0; at++, bytes--)
        *at = (unsigned char)~*at;
}

void pack_bits(unsigned char *to, const unsigned char *samples, size_t count) {
    /* The product gathers the eight top bits in its highest byte. */
    for (; count >= 8; samples += 8, count -= 8) {
        uint64_t eight = (uint64_t)load_be32(samples) << 32 | load_be32(samples + 4);
        *to++ = (unsigned char)((eight & UINT64_C(0x8080808080808080)) * UINT64_C(0x0002040810204081) >> 56);
    }
    unsigned last = 0;
    for (size_t i = 0; i < count; i++)
        last |= (samples[i] & 0x80u) >> i;
    if (count)
        *to = (unsigned char)last;
}
