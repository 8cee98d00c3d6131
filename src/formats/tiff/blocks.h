/* Where a page's blocks lie in the file. */
#pragma once

#include "formats/tiff/page.h"

/* The rows stored in a block: tiles are always whole, but the last strip may be short. */
int tiff_block_rows(const TiffPage *page, uint64_t block);

typedef struct {
    uint64_t position, size;
} TiffExtent;

enum { TIFF_INDEX_WINDOW = 256 };

/* A window on a page's tables of offsets and sizes, so that memory does not follow the height. */
typedef struct {
    uint64_t first, count; /* `count` is 0 for a new page */
    uint64_t offsets[TIFF_INDEX_WINDOW], sizes[TIFF_INDEX_WINDOW];
} TiffBlockIndex;

/* Where a block is said to be, which may be past the file's end. */
bool tiff_locate_block(const TiffFile *file, const TiffPage *page, TiffBlockIndex *table, uint64_t block,
                       TiffExtent *extent, Error *error);
/* From the start of the first block to the end of the last. */
bool tiff_locate_page(const TiffFile *file, const TiffPage *page, TiffExtent *extent, Error *error);
