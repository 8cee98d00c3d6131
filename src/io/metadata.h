/* What a file says about its image, in terms that every format shares. */
#pragma once

#include "base/image.h"
#include "io/exif.h"

/* TIFF's own numbers. */
typedef enum { UNIT_NONE = 1, UNIT_INCH, UNIT_CENTIMETRE } ResolutionUnit;

typedef struct {
    double x, y; /* pixels a unit; 0 when unknown */
    ResolutionUnit unit;
} Resolution;

/* A PNG chunk, without its length and CRC. */
typedef struct Chunk {
    const struct Chunk *next;
    char name[5];
    Blob content;
} Chunk;

typedef struct Metadata Metadata;

/* Start from {0}. */
struct Metadata {
    Blob icc, xmp;
    Exif exif;
    Resolution resolution;
    const Chunk *png_colour;       /* gAMA, cHRM, sRGB, cICP */
    const Chunk *png_text;         /* tEXt, zTXt, iTXt */
    Blob comment;                  /* JPEG's */
    const struct TiffFields *tiff; /* what only TIFF has */
    bool georeferenced;            /* by GeoTIFF tags, which other formats drop with a warning */
};

/* What of `from`, which may be NULL, goes with the image `info`:
 * - the resolution follows the placement;
 * - a profile that does not fit the colour is dropped;
 * - EXIF's size, resolution and orientation are set right where it has them, and it always holds an
 *   orientation other than 1; XMP loses its copies of these, and its previews;
 * - `strip` drops the rest of EXIF, XMP, text and comment;
 * - `tiff` is passed on as it is.
 * The result points into `from` and `arena`. */
bool metadata_carry(const Metadata *from, const ImageInfo *info, bool strip, Metadata *to, Arena *arena,
                    Error *error);

/* Whether a profile is well formed, and for this colour. */
bool icc_fits(Blob icc, Colour colour);
/* The orientation that EXIF gives, 1 if none is valid. */
int metadata_orientation(const Metadata *metadata);
/* EXIF's resolution, or an unknown one. */
Resolution metadata_exif_resolution(const Metadata *metadata);
/* As the whole numbers that PNG and JFIF store, in a unit of `metres` unless the resolution has none. False
 * if it is unknown, or not within 1..`most`. */
bool resolution_whole(Resolution resolution, double metres, uint32_t most, uint32_t whole[2]);
/* Copies a packet without its previews, and without what would contradict the new image. */
bool xmp_carry(Blob from, Blob *to, Arena *arena, Error *error);
