/* Deflate in both directions: through ISA-L where the build has it, else through zlib. DEFLATE_FAST gives
 * data that seldom repeats to repeats.h instead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef enum {
    DEFLATE_STORE,
    DEFLATE_FAST,          /* for differences between neighbours */
    DEFLATE_FAST_SEARCHED, /* for plain samples, whose matches lie too far apart for a short trial to find */
    DEFLATE_BEST,
} DeflateEffort;

typedef enum {
    DEFLATE_ZLIB,       /* a whole zlib stream, with its header and checksum */
    DEFLATE_PIECE,      /* bare blocks that end on a byte, so that another piece can follow */
    DEFLATE_LAST_PIECE, /* bare blocks that end the stream */
} DeflateFraming;

/* Each is for one thread at a time. Sizes are below 2 GB a call. */
typedef struct Deflater Deflater;
typedef struct Inflater Inflater;

enum { ZLIB_HEADER = 0x7801, ZLIB_HEADER_SIZE = 2, ZLIB_TRAILER_SIZE = 4 };
enum { DEFLATER_MEMORY = 512 << 10, INFLATER_MEMORY = 128 << 10 }; /* at most */

/* Call it before joining checksums, and before deflating with DEFLATE_STORE or DEFLATE_BEST. The fast
 * efforts need zlib only in a build without ISA-L, which links it. */
bool zlib_load(const char *file, Error *error);

Deflater *deflater_new(DeflateEffort effort); /* NULL when memory runs out */
void deflater_free(Deflater *deflater);       /* accepts NULL */
size_t deflate_bound(size_t size);
/* `to` has room for deflate_bound(size). Returns the bytes written, 0 on failure. Nothing carries over from
 * one call to the next. */
size_t deflater_pack(Deflater *deflater, DeflateFraming framing, const void *from, size_t size, void *to);

uint32_t checksum_adler(uint32_t so_far, const void *data, size_t size); /* starts from 1 */
uint32_t checksum_crc(uint32_t so_far, const void *data, size_t size);   /* starts from 0 */
uint32_t checksum_crc_join(uint32_t first, uint32_t second, size_t second_size);
uint32_t checksum_adler_join(uint32_t first, uint32_t second, size_t second_size);

typedef struct {
    const unsigned char *in;
    size_t in_size;
    unsigned char *out;
    size_t out_size;
} InflateBuffers;

typedef enum {
    INFLATE_MORE, /* the input is used up or the output is full */
    INFLATE_END,  /* of the stream, whose checksum is right */
    INFLATE_CORRUPT,
    INFLATE_OUT_OF_MEMORY, /* zlib allocates its window at first need */
} InflateStatus;

Inflater *inflater_new(void);                     /* ready for a zlib stream; NULL when memory runs out */
void inflater_reset(Inflater *inflater);          /* for another stream */
void inflater_reset_for_gzip(Inflater *inflater); /* for one member of a gzip file */
void inflater_free(Inflater *inflater);           /* accepts NULL */
/* Advances `buffers`. Output may still come after the last input was taken. */
InflateStatus inflater_unpack(Inflater *inflater, InflateBuffers *buffers);
