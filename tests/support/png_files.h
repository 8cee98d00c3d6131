/* PNG files put together by hand, so that they can be of any kind, and wrong in any way. */
#pragma once

#include "base/blob.h"

typedef struct {
    unsigned char *data; /* to free() */
    size_t size;
} PngFile;

/* The signature and IHDR. `kind` is the colour type. */
PngFile png_file_start(int width, int height, int depth, int kind, bool interlaced);
void png_file_add(PngFile *file, const char *name, Blob content);
/* Deflates filtered rows into IDAT chunks of at most `chunk_size` bytes. */
void png_file_add_rows(PngFile *file, Blob rows, size_t chunk_size);
/* Makes each chunk's CRC right again. */
void png_file_mend(PngFile *file);
