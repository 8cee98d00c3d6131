/* Packing with TIFF's LZW. It is here because it takes about half of libtiff's time; libtiff does the
 * unpacking. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* All zeros before and after each call. */
typedef struct {
    uint16_t longer[256 * 4096]; /* by byte and code: the code of that string with that byte after it */
} LzwTable;

/* One strip, of at least one byte. `to` has room for 12 bits a byte, and 1/64 and 16 bytes more. Returns the
 * bytes written. */
size_t lzw_pack(LzwTable *table, const unsigned char *from, size_t size, unsigned char *to);
