/* CFITSIO. It is not always built for threads, so all calls take turns. */
#pragma once

#include "base/box.h"
#include "formats/fits/cards.h"
#include "formats/items.h"
#include "os/input_file.h"

typedef struct FitsFile FitsFile;

/* A header and its data. */
typedef struct {
    bool is_image; /* with samples */
    bool is_compressed;
    int bitpix, rank;
    double lengths[BOX_AXES + 1]; /* the last is the product of all further ones */
    uint64_t data_at, end;        /* the second is past the padding */
} FitsUnit;

/* `input` is seekable, and must outlive the file. NULL on failure. */
FitsFile *fits_file_open(const InputFile *input, Error *error);
void fits_file_close(FitsFile *file); /* accepts NULL */
/* Goes to a unit, counted from 0. `exists` is false past the last. */
bool fits_file_go_to(FitsFile *file, int index, FitsUnit *unit, bool *exists, Error *error);
/* Those of that unit. A compressed image gives the cards that it had before. */
bool fits_file_cards(FitsFile *file, Cards *cards);
/* From any thread: unscaled items of a compressed image, in this machine's byte order. `first` counts from 0.
 */
bool fits_file_unpack(FitsFile *file, ItemType type, uint64_t first, size_t count, void *items, Error *error);
