/* Memory that grows on demand. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

/* Start from {0}, and free() `data`. */
typedef struct {
    void *data;
    size_t capacity;
    size_t size; /* what buffer_append() has added */
} Buffer;

/* Keeps the content. */
static inline bool buffer_reserve(Buffer *buffer, size_t capacity, Error *error) {
    if (buffer->data && capacity <= buffer->capacity)
        return true;
    void *data = capacity < PTRDIFF_MAX ? realloc(buffer->data, size_max(capacity, 1)) : NULL;
    if (!data) {
        fail_memory(error);
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

static inline bool buffer_append(Buffer *buffer, const void *item, size_t size, Error *error) {
    size_t end = size_add(buffer->size, size);
    if (!buffer_reserve(buffer, end > buffer->capacity ? size_add(end, end / 2) : end, error))
        return false;
    memcpy((char *)buffer->data + buffer->size, item, size);
    buffer->size = end;
    return true;
}
