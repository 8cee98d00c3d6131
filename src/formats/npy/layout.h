/* NumPy's .npy: a magic string, a Python dictionary, and packed values. Images and kernels share this. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "formats/items.h"

enum {
    NPY_LEAD = 12,              /* the bytes that tell the header's size; every header is longer */
    NPY_LONGEST_HEADER = 10012, /* NumPy's own limit */
    NPY_MOST_AXES = 5,
};

typedef struct NpyLayout {
    char kind; /* b, i, u, f or c */
    int item_size;
    bool big_endian, fortran_order;
    int rank;
    double size[NPY_MOST_AXES];
} NpyLayout;

/* Where the values start, within the two limits above; 0 on failure. */
size_t npy_header_size(const char *name, const uint8_t lead[NPY_LEAD], Error *error);
/* `header` is the file's first `size` bytes. */
bool npy_parse_header(const char *name, const uint8_t *header, size_t size, NpyLayout *layout, Error *error);
/* Of an item, or of either part of a complex one. */
static inline ItemType npy_item_type(const NpyLayout *layout) {
    if (layout->kind == 'c')
        return (ItemType){'f', layout->item_size / 2, layout->big_endian};
    return (ItemType){layout->kind, layout->item_size, layout->big_endian};
}
