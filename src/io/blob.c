#include "io/blob.h"

#include <string.h>

#include "base/sizes.h"

bool blob_copy(Blob *to, Blob from, Arena *arena, Error *error) {
    unsigned char *copy = arena_alloc(arena, size_add(from.size, 1), 1);
    if (!copy)
        return fail_memory(error);
    if (from.size)
        memcpy(copy, from.data, from.size);
    *to = (Blob){copy, from.size};
    return true;
}

bool blob_take_prefix(Blob *blob, Blob prefix) {
    if (blob->size < prefix.size || memcmp(blob->data, prefix.data, prefix.size) != 0)
        return false;
    *blob = (Blob){blob->data + prefix.size, blob->size - prefix.size};
    return true;
}
