#include "base/blob.h"

#include <string.h>

#include "base/sizes.h"

bool blob_join(Blob *to, Blob first, Blob second, Arena *arena, Error *error) {
    size_t size = size_add(first.size, second.size);
    unsigned char *copy = arena_alloc(arena, size_add(size, 1), 1);
    if (!copy)
        return fail_memory(error);
    if (first.size)
        memcpy(copy, first.data, first.size);
    if (second.size)
        memcpy(copy + first.size, second.data, second.size);
    *to = (Blob){copy, size};
    return true;
}

bool blob_copy(Blob *to, Blob from, Arena *arena, Error *error) {
    return blob_join(to, from, (Blob){0}, arena, error);
}

bool blob_equal(Blob a, Blob b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

bool blob_holds(Blob blob, Blob part) {
    return blob.size && memmem(blob.data, blob.size, part.data, part.size);
}

bool blob_take_prefix(Blob *blob, Blob prefix) {
    if (blob->size < prefix.size || memcmp(blob->data, prefix.data, prefix.size) != 0)
        return false;
    *blob = (Blob){blob->data + prefix.size, blob->size - prefix.size};
    return true;
}
