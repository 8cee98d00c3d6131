/* The fast path against libpng. Four bytes choose the file's shape, and the rest are its filtered rows. */
#include <stdlib.h>
#include <string.h>

#include "simd/png.h"
#include "support/png_files.h"
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static PngFile make_file(const uint8_t *data, size_t size) {
    static const int kinds[] = {0, 4, 2, 6};
    int channels = 1 + data[0] % 4, sample = 1 + data[0] / 4 % 2, width = 1 + data[1],
        height = 1 + data[2] % 50;
    size_t stride = 1 + (size_t)(width * channels * sample);
    /* Now and then a byte too few or too many, or a filter that does not exist. */
    size_t total = stride * (size_t)height + (data[3] == 0) - (data[3] == 1);
    unsigned char *rows = malloc(total);
    if (!rows)
        abort();
    for (size_t i = 0; i < total; i++)
        rows[i] = data[4 + i % (size - 4)] % (i % stride || data[3] == 2 ? 256 : ROW_FILTER_COUNT);
    PngFile file = png_file_start(width, height, 8 * sample, kinds[channels - 1], false);
    png_file_add_rows(&file, (Blob){rows, total}, 1 + (size_t)data[3] * data[3]);
    png_file_add(&file, "IEND", (Blob){0});
    free(rows);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 5)
        return 0;
    PngFile file = make_file(data, size);
    const char *path = file_holding(file.data, file.size);
    free(file.data);
    simd_limit(data[0] / 8 % SIMD_LEVEL_COUNT);
    ReadOptions options = raster_read_options();
    Error errors[2] = {0};
    Raster fast = raster_load(path, &options, &errors[0]);
    options.prefers_libraries = true;
    Raster plain = raster_load(path, &options, &errors[1]);
    if (errors[0].failed != errors[1].failed ||
        (fast.pixels && memcmp(fast.pixels, plain.pixels, fast.size) != 0))
        abort();
    raster_free(&fast);
    raster_free(&plain);
    return 0;
}
