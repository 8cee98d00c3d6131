#include "support/png_files.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/sizes.h"

static unsigned char *extend(PngFile *file, size_t size) {
    unsigned char *data = realloc(file->data, file->size + size);
    if (!data)
        abort();
    *file = (PngFile){data, file->size + size};
    return data + file->size - size;
}

static void seal(unsigned char *chunk) {
    size_t size = load_be32(chunk);
    store_be32(chunk + 8 + size, (uint32_t)crc32_z(0, chunk + 4, size + 4));
}

PngFile png_file_start(int width, int height, int depth, int kind, bool interlaced) {
    PngFile file = {0};
    Blob signature = BLOB_OF("\x89PNG\r\n\x1a\n");
    memcpy(extend(&file, signature.size), signature.data, signature.size);
    unsigned char header[13] = {[8] = (unsigned char)depth, (unsigned char)kind, [12] = interlaced};
    store_be32(header, (uint32_t)width);
    store_be32(header + 4, (uint32_t)height);
    png_file_add(&file, "IHDR", (Blob){header, sizeof header});
    return file;
}

void png_file_add(PngFile *file, const char *name, Blob content) {
    unsigned char *chunk = extend(file, content.size + 12);
    store_be32(chunk, (uint32_t)content.size);
    memcpy(chunk + 4, name, 4);
    if (content.size)
        memcpy(chunk + 8, content.data, content.size);
    seal(chunk);
}

void png_file_add_rows(PngFile *file, Blob rows, size_t chunk_size) {
    uLongf size = compressBound(rows.size);
    unsigned char *packed = malloc(size);
    if (!packed || compress2(packed, &size, rows.data, rows.size, 1) != Z_OK)
        abort();
    for (size_t at = 0; at < size; at += chunk_size)
        png_file_add(file, "IDAT", (Blob){packed + at, size_min(chunk_size, size - at)});
    free(packed);
}

void png_file_mend(PngFile *file) {
    for (size_t at = 8; at + 12 <= file->size && load_be32(file->data + at) <= file->size - at - 12;
         at += (size_t)load_be32(file->data + at) + 12)
        seal(file->data + at);
}
