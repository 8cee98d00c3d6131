/* How an array of either version lies in its files. */
#pragma once

#include "base/box.h"
#include "formats/items.h"
#include "formats/zarr/node.h"

typedef enum { PACKED_BY_NOTHING, PACKED_BY_BLOSC, PACKED_BY_ZSTD, PACKED_BY_GZIP, PACKED_BY_ZLIB } Packing;

/* Lists are in the order of the array's own dimensions. */
typedef struct {
    const char *folder;
    int rank;
    double lengths[BOX_AXES];
    int chunk[BOX_AXES];         /* the innermost */
    ptrdiff_t strides[BOX_AXES]; /* within a chunk, in bytes */
    size_t chunk_bytes;
    ItemType type;
    uint8_t fill[8]; /* the item that an absent chunk holds */
    Packing packing;
    bool has_checksum; /* after each chunk */
    bool keys_start_with_c;
    char separator;
    /* A shard is a file with a grid of chunks, and an index of their places. */
    bool is_sharded, index_is_first, index_has_checksum, index_is_big_endian;
    int chunks_a_shard[BOX_AXES];
    size_t index_bytes; /* with its checksum */
} ZarrArray;

enum { ZARR_INDEX_ENTRY = 16, ZARR_CHECKSUM_SIZE = 4, ZARR_MOST_CHUNK_BYTES = 1 << 30 };

#ifdef HAVE_ZARR
/* Refuses by name what it does not read. `folder` must outlive the array. */
bool zarr_array_parse(ZarrArray *array, const ZarrNode *node, const char *folder, Error *error);
#endif
