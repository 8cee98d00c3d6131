/* A store is either refused with a message, or gives its last page. The input holds its files: for each, a
 * digit that picks its name, then its bytes, then the separator. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define SEPARATOR "\n----\n"

static const char *const keys[] = {"zarr.json", ".zgroup",     ".zattrs", ".zarray",   "0.0",
                                   "c/0/0",     "0/zarr.json", "0/c/0/0", "0/.zarray", "0/0.0"};

static void put_file(const char *store, const uint8_t *entry, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", store, keys[(uint8_t)(entry[0] - '0') % COUNT_OF(keys)]);
    FILE *file = folder_make_above(path, strlen(store)) ? fopen(path, "wb") : NULL;
    if (!file || fwrite(entry + 1, 1, size - 1, file) != size - 1 || fclose(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char store[] = "/tmp/imfilt-fuzz-XXXXXX";
    if (!mkdtemp(store))
        abort();
    for (size_t start = 0; start < size;) {
        const uint8_t *next = memmem(data + start, size - start, SEPARATOR, strlen(SEPARATOR));
        size_t end = next ? (size_t)(next - data) : size;
        if (end > start)
            put_file(store, data + start, end - start);
        start = end + strlen(SEPARATOR);
    }
    raster_check_rewrite(store, &tiff_format);
    folder_remove(store);
    return 0;
}
