/* Windows's device-independent bitmap, which BMP and ICO files both hold. */
#pragma once

#include "base/blob.h"
#include "base/error.h"
#include "base/palette.h"
#include "base/shape.h"

/* Where the fields of its header lie, and the sizes of the header's versions. */
enum {
    DIB_WIDTH = 4,
    DIB_HEIGHT = 8,
    DIB_PLANES = 12,
    DIB_BITS = 14,
    DIB_CODING = 16,
    DIB_DATA_SIZE = 20,
    DIB_RESOLUTION = 24,
    DIB_COLOURS = 32,
    DIB_MASKS = 40,
    DIB_COLOUR_SPACE = 56,
    DIB_PROFILE = 112,
};
enum { DIB_CORE_SIZE = 12, DIB_INFO_SIZE = 40, DIB_V4_SIZE = 108, DIB_V5_SIZE = 124 };
enum { DIB_MOST_HEAD_BYTES = DIB_V5_SIZE + 4 * 256 }; /* with the palette */

/* What a BMP file has before it. */
enum { BMP_FILE_SIZE = 2, BMP_DATA_AT = 10, BMP_HEADER_SIZE = 14 };

typedef enum { DIB_PLAIN, DIB_RLE8, DIB_RLE4, DIB_FIELDS, DIB_ALPHA_FIELDS = 6 } DibCoding;

typedef struct {
    int64_t width, height;
    bool is_top_down;
    int bits;
    DibCoding coding;
    uint32_t masks[4]; /* of red, green, blue and alpha; 32 plain bits may have alpha in their spare byte */
    uint32_t resolution[2]; /* in pixels a metre */
    uint32_t profile_at, profile_size;
    Palette *palette; /* up to 8 bits; otherwise NULL */
    size_t size;      /* of all this */
} Dib;

/* `head` is as much of the first DIB_MOST_HEAD_BYTES as there is. */
bool dib_parse(Dib *dib, Blob head, const char *name, Arena *arena, Error *error);

static inline size_t dib_row_bytes(int64_t width, int bits) {
    return (size_t)((width * bits + 31) / 32 * 4);
}

static inline bool dib_has_runs(const Dib *dib) {
    return dib->coding == DIB_RLE8 || dib->coding == DIB_RLE4;
}

static inline uint8_t dib_index(const uint8_t *row, size_t x, int bits) {
    return (uint8_t)(row[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1U << bits) - 1));
}

/* 16 bits if some colour has more than 8. */
SampleType dib_sample_type(const Dib *dib);
/* A stored row as the first `channels` of red, green, blue and alpha. Only a palette gives fewer than three.
 */
void dib_colours(const Dib *dib, const uint8_t *row, void *pixels, int channels, SampleType type);
/* Of rows without a palette. Many writers leave 0 in an alpha that they do not use. */
bool dib_uses_alpha(const Dib *dib, const uint8_t *rows, size_t count);
/* Unpacks runs into a byte a pixel, in the stored order of rows. What they skip stays as it is. False if they
 * end too soon. */
bool dib_unpack_runs(const Dib *dib, Blob runs, uint8_t *indices);
