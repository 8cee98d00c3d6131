/* A file holds its whole key, a CRC of the data, and the data. Keys share a fixed number of names, which
 * bounds the folder's size without any pruning. */
#include "device/cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "formats/deflate/deflate.h"
#include "os/output_file.h"

enum { NAMES = 4093, MOST_MEGABYTES = 256 };

static char *path_of(const char *key) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int name = (int)(text_hash(key) % NAMES);
    if (cache && cache[0] == '/')
        return text_printed("%s/imfilt/%d.bin", cache, name);
    return home && home[0] == '/' ? text_printed("%s/.cache/imfilt/%d.bin", home, name) : NULL;
}

void *cache_load(const char *key, size_t *size) {
    char *path = path_of(key), *content = NULL;
    FILE *file = path ? fopen(path, "rb") : NULL;
    size_t length = 0, key_size = strlen(key) + 1, start = key_size + sizeof(uint32_t);
    if (file) {
        content = read_text(file, path, MOST_MEGABYTES, true, &length, &(Error){0});
        fclose(file);
    }
    free(path);
    if (content && length > start && memcmp(content, key, key_size) == 0) {
        *size = length - start;
        if (memcmp(content + key_size, &(uint32_t){checksum_crc(0, content + start, *size)},
                   sizeof(uint32_t)) == 0)
            return memmove(content, content + start, *size);
    }
    free(content);
    return NULL;
}

void cache_store(const char *key, const void *data, size_t size) {
    Error ignored = {0};
    char *path = path_of(key);
    OutputFile *file = path ? output_open(path, false, &ignored) : NULL;
    if (file && output_append(file, key, strlen(key) + 1, &ignored) &&
        output_append(file, &(uint32_t){checksum_crc(0, data, size)}, sizeof(uint32_t), &ignored) &&
        output_append(file, data, size, &ignored))
        output_commit(file, &ignored);
    output_close(file);
    free(path);
}
