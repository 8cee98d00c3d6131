/* What a file says about its image, in terms that every format shares. */
#pragma once

#include "base/image.h"
#include "base/loss.h"
#include "metadata/exif.h"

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

typedef enum { CAPTION_TITLE, CAPTION_DESCRIPTION, CAPTION_AUTHOR, CAPTION_COPYRIGHT, CAPTION_COUNT } Caption;

#define WORLD_OF_NIFTI "its orientation in space, which only NIfTI holds"
#define WORLD_OF_FITS "its world coordinates, which only FITS holds"

typedef struct Metadata Metadata;

/* Start from {0}. */
struct Metadata {
    Blob icc, xmp;
    Exif exif;
    Resolution resolution;
    Blob iptc;                     /* its records, without Photoshop's wrapping */
    Blob photoshop;                /* its resources, as they were read or are to be written */
    const Chunk *png_colour;       /* gAMA, cHRM, sRGB, cICP, and HDR's mDCV and cLLI */
    const Chunk *png_text;         /* tEXt, zTXt, iTXt */
    Blob comment;                  /* JPEG's, or PNG's text of that name */
    Blob captions[CAPTION_COUNT];  /* from PNG's text, as UTF-8 */
    const struct TiffFields *tiff; /* what only TIFF has */
    /* How the file was coded, for an output in the same format; NULL in any other. */
    const struct JpegCoding *jpeg;
    const struct PngCoding *png;
    const struct NetpbmHeader *netpbm;
    const struct NpyLayout *npy;
    const struct AvifCoding *avif; /* or NULL */
    const struct NiftiHeader *nifti;
    const struct FitsCards *fits;
    const struct ZarrImage *zarr;
    /* What a NIfTI's or a FITS's header says of its place in the world, as a Loss's `what`; or NULL. */
    const char *world;
    bool is_ome; /* an OME-TIFF */
    bool is_lossless_webp;
    bool georeferenced;    /* by GeoTIFF tags */
    bool calibrated;       /* GDAL or ImageJ says what the values measure */
    uint32_t tiff_meaning; /* a checksum of the georeference, and of the values' scale, offset and units */
    /* Something that was passed over, as a Loss's `what`, or NULL. It is too slight to mention while the file
     * stays, and is a loss once that is replaced. */
    const char *passed_over;
};

/* What a format has room for. */
typedef struct {
    bool profile, png_chunks, tiff_fields;
    bool lone_xmp;     /* XMP, though it has no profile, EXIF or IPTC */
    bool code_points;  /* H.273's, which can name PQ and HLG */
    const char *world; /* the Metadata.world that it can keep, or NULL */
    bool exif_colour;  /* its readers heed EXIF's colour space */
} MetadataRoom;

/* Where metadata is going. */
typedef struct {
    const char *name; /* for messages */
    const Losses *losses;
    const ImageInfo *info;
    bool strip;
    MetadataRoom holds;
    bool shows_colour;            /* as against a table of values */
    double dpi;                   /* to set, or 0 */
    bool replaces, keeps_private; /* as in WriteOptions */
} Recipient;

/* What of `from`, which may be NULL, goes with the recipient's image. Reports what is lost.
 * - the resolution follows the placement;
 * - a profile that does not fit the colour is dropped, and a label that cannot be carried becomes one;
 * - EXIF's size, resolution and orientation are set right where it has them, and it always holds an
 *   orientation other than 1; XMP loses its copies of these, and its previews;
 * - what is private goes, in silence, unless `keeps_private`;
 * - the maker note and Photoshop's settings go only into a file that `replaces` their own;
 * - `strip` drops the rest of EXIF, XMP, IPTC, text and comment;
 * - `tiff` is passed on as it is.
 * The result points into `from` and `arena`. */
bool metadata_carry(const Metadata *from, const Recipient *recipient, Metadata *to, Arena *arena,
                    Error *error);
/* Whether both give samples the same colours, units and place on the Earth. */
bool metadata_means_the_same(const Metadata *a, const Metadata *b);

const Chunk *chunk_find(const Chunk *list, const char *name); /* NULL if there is none */

bool icc_is_sound(Blob icc);
/* Whether a profile is sound, and for this colour. */
bool icc_fits(Blob icc, Colour colour);
/* The orientation that EXIF gives, 1 if none is valid. */
int metadata_orientation(const Metadata *metadata);
/* EXIF's resolution, or an unknown one. */
Resolution metadata_exif_resolution(const Metadata *metadata);
/* Sets the scales of x and y, unless the resolution has no unit or is only a photo's nominal one. */
void resolution_as_spacing(Resolution resolution, AxisScale scales[2]);
/* As the whole numbers that PNG and JFIF store, in a unit of `metres` unless the resolution has none. False
 * if it is unknown, or not within 1..`most`. */
bool resolution_whole(Resolution resolution, double metres, uint32_t most, uint32_t whole[2]);

/* Whether positions that are given as shares of the width and height still hold: the image was at most
 * scaled.
 */
bool metadata_shares_hold(const ImageInfo *info);
/* For a file whose resolution has no other home than EXIF. */
bool metadata_put_resolution_in_exif(Metadata *metadata, Arena *arena, Error *error);
