/* A run of bytes that something else owns. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const unsigned char *data;
    size_t size; /* 0 when absent */
} Blob;

/* A string literal, without the NUL that C adds. */
#define BLOB_OF(literal) ((Blob){(const unsigned char *)(literal), sizeof(literal) - 1})

/* The copy is followed by a NUL. */
bool blob_copy(Blob *to, Blob from, Arena *arena, Error *error);
/* Whether it starts with these bytes, which are then taken off. */
bool blob_take_prefix(Blob *blob, Blob prefix);
