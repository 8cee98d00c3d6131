/* A PGM or PPM file is either refused with a message, or survives being written and read again. */
#include <stdlib.h>
#include <string.h>

#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] != 'P')
        return 0;
    ReadOptions reading = raster_read_options();
    reading.limits.pixels = 1 << 14;
    reading.salvage = size % 2;
    Error error = {0};
    const char *path = file_holding(data, size);
    Raster first = raster_load(path, &reading, &error);
    if (error.failed == (first.pixels != NULL))
        abort();
    if (!first.pixels)
        return 0;
    WriteOptions writing = raster_write_options(&pnm_format);
    raster_write((WriteTarget){file_holding("", 0)}, &first, NULL, &writing, &error);
    Raster second = raster_load(path, &reading, &error);
    if (error.failed || second.size != first.size || memcmp(first.pixels, second.pixels, first.size) != 0)
        abort();
    raster_free(&first);
    raster_free(&second);
    return 0;
}
