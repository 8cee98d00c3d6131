/* Jansson, which reads and writes JSON, and c-blosc. */
#pragma once

#include "os/library.h"

#ifdef HAVE_ZARR

#include <blosc.h>
#include <jansson.h>

// clang-format off
#define EACH_JANSSON_FUNCTION(X) \
    X(json_loadb) X(json_dumps) X(json_delete) X(json_pack) X(json_object_get) X(json_object_size) \
    X(json_object_set_new) X(json_array_get) X(json_array_size) X(json_array_append_new) \
    X(json_string_value) X(json_number_value)
// clang-format on

typedef struct {
    EACH_JANSSON_FUNCTION(LIBRARY_MEMBER)
} Jansson;

extern const Jansson *const jansson; /* for use after jansson_load() */
bool jansson_load(const char *file, Error *error);

// clang-format off
#define EACH_BLOSC_FUNCTION(X) \
    X(blosc_cbuffer_validate) X(blosc_decompress_ctx)
// clang-format on

typedef struct {
    EACH_BLOSC_FUNCTION(LIBRARY_MEMBER)
} Blosc;

extern const Blosc *const blosc; /* for use after blosc_load() */
bool blosc_load(const char *file, Error *error);

/* These take NULL, and values of another kind, for absent ones. */
const json_t *member_of(const json_t *object, const char *key);
const json_t *element_of(const json_t *array, size_t index);
size_t count_of(const json_t *array);
const char *string_of(const json_t *string); /* "" if it is absent */
double number_of(const json_t *number, double otherwise);

#endif
