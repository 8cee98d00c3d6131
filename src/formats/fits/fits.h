/* FITS images. CFITSIO finds them in a file, and unpacks those that are compressed in tiles. */
#pragma once

#include "base/blob.h"
#include "formats/codec.h"

/* What a FITS input passes to a FITS output. */
typedef struct FitsCards {
    Blob cards; /* but for those of the data's layout */
    bool is_top_down;
    int rank;
    bool is_flat[BOX_AXES]; /* the axis has a length of 1 */
} FitsCards;

/* The cards that say how the data lies, or that no longer hold once it changes. */
#define LAYOUT_CARDS                                                                                         \
    "SIMPLE|XTENSION|BITPIX|NAXIS*|EXTEND|NEXTEND|PCOUNT|GCOUNT|INHERIT|BSCALE|BZERO|BLANK|ZBLANK|CHECKSUM|" \
    "DATASUM|ZHECKSUM|ZDATASUM|DATAMIN|DATAMAX|END"

/* FITS has no unsigned integers but bytes. It stores the others less this, with their top bit flipped. */
static inline double unsigned_zero(int item_size) {
    return (double)(UINT64_C(1) << (8 * item_size - 1));
}

/* For items in this machine's byte order. */
void fits_flip_signs(void *items, size_t count, int item_size);
void fits_reverse_rows(void *pixels, size_t row_bytes, int rows);

extern const Decoder fits_decoder;
extern const Encoder fits_encoder;
