/* From decoded samples, native-endian where they are whole bytes, to the pixels that a reader delivers. */
#pragma once

#include "io/tiff/page.h"

/* Whether a decoded strip's rows need no tiff_unpack(). */
bool tiff_rows_are_pixels(const TiffPage *page);

/* `palette` has room for four bytes an index. */
bool tiff_load_palette(const TiffFile *file, const TiffPage *page, unsigned char *palette, Error *error);

/* The first `width` pixels of a row of one plane's block. Leaves the other planes' channels alone. */
void tiff_unpack(const TiffPage *page, const unsigned char *palette, int plane, const unsigned char *from,
                 int width, void *pixels);

/* Once all planes are there: puts black at 0 and makes alpha straight. */
void tiff_finish_pixels(const TiffPage *page, void *pixels, size_t count);
