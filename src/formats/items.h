/* The numbers in a plain array, as .npy, NIfTI, FITS and Zarr store them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/image.h"
#include "formats/reader.h"

typedef struct {
    char kind; /* as NumPy has it: b, i, u or f */
    int size;
    bool big_endian;
} ItemType;

double item_value(ItemType type, const uint8_t *bytes);
/* The nearest that the type holds. Not for floats of under 4 bytes. */
void item_store(ItemType type, double value, uint8_t *bytes);

SampleType item_sample_type(ItemType type);
/* Sets the type of `info`, whose channels are set, to that which such items are delivered as. `is_scaled`
 * says that a ValueScale will apply. Tells if digits are lost. */
void items_describe(const Reader *reader, ItemType type, bool is_scaled, ImageInfo *info);
/* Whether items are the samples of `info` already, but for their byte order. */
bool items_are_samples(ItemType type, const ImageInfo *info);
/* `count` items, `step` bytes apart, as packed samples. A wide sample takes its item's size. */
void items_to_samples(ItemType type, const ImageInfo *info, const uint8_t *items, ptrdiff_t step,
                      void *samples, size_t count);
/* The same from `offset` in a file. What lies past its end is 0 under --salvage, and otherwise a failure. */
bool items_read(const Reader *reader, const InputFile *file, uint64_t offset, ItemType type, void *samples,
                size_t count, Error *error);

/* What the samples of `info` are, in this machine's byte order. A bilevel one is a byte. */
ItemType item_type_of(const ImageInfo *info);
/* Turns samples of 0 and 255 into booleans. */
void items_from_bilevel(uint8_t *samples, size_t count);
