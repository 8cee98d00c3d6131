#include "formats/zarr/chunk.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/deflate/deflate.h"
#include "formats/deflate/zstandard.h"
#include "os/descriptor.h"

#ifdef HAVE_ZARR

/* A chunk's file, and the part of it that holds the chunk. */
typedef struct {
    char path[PATH_MAX];
    int fd;
    uint64_t offset, size;
} Place;

/* No codec makes more than this of a chunk. */
static size_t packed_bound(const ZarrArray *array) {
    return array->chunk_bytes + array->chunk_bytes / 8 + 4096;
}

/* The items, and then room for them as they are packed, or for a shard's index. */
size_t zarr_chunk_scratch(const ZarrArray *array) {
    return array->chunk_bytes + size_max(packed_bound(array), array->index_bytes);
}

static bool name_file(const ZarrArray *array, const int *cell, char path[PATH_MAX]) {
    int length = snprintf(path, PATH_MAX, "%s%s", array->folder, array->keys_start_with_c ? "/c" : "");
    for (int i = 0; i < array->rank && length < PATH_MAX; i++) {
        int separator = i == 0 && !array->keys_start_with_c ? '/' : array->separator;
        length += snprintf(path + length, (size_t)(PATH_MAX - length), "%c%d", separator,
                           cell[i] / array->chunks_a_shard[i]);
    }
    return length < PATH_MAX;
}

/* Whatever removes a file changes the nearest folder that is left. */
Moment zarr_chunk_changed_at(const ZarrArray *array, const int *cell) {
    char path[PATH_MAX];
    struct stat status;
    if (!name_file(array, cell, path))
        return INT64_MAX;
    while (stat(path, &status) != 0) {
        char *slash = strrchr(path, '/');
        if (!slash)
            return INT64_MAX;
        *slash = '\0';
    }
    return moment_of(&status, WHEN_CHANGED);
}

static uint32_t castagnoli[256];

static void make_castagnoli(void) {
    for (uint32_t byte = 0; byte < COUNT_OF(castagnoli); byte++) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 8; bit++)
            rest = rest >> 1 ^ (rest & 1 ? 0x82f63b78 : 0);
        castagnoli[byte] = rest;
    }
}

/* Whether the last four bytes are the CRC-32C of those before. */
static bool has_right_checksum(const uint8_t *bytes, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_castagnoli);
    if (size < ZARR_CHECKSUM_SIZE)
        return false;
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size - ZARR_CHECKSUM_SIZE; i++)
        crc = crc >> 8 ^ castagnoli[(crc ^ bytes[i]) & UINT8_MAX];
    return ~crc == load_unsigned(bytes + size - ZARR_CHECKSUM_SIZE, ZARR_CHECKSUM_SIZE, false);
}

static bool fail_damaged(const Place *place, Error *error) {
    return fail(error, "%s: the chunk is truncated or damaged", place->path);
}

static bool fetch(const Place *place, uint64_t offset, size_t size, void *to, Error *error) {
    size_t got;
    if (!descriptor_read(place->fd, offset, to, size, size, &got))
        return fail_errno(error, place->path);
    return got == size || fail_damaged(place, error);
}

/* Narrows the place from the whole shard to one chunk. */
static bool find_in_shard(const ZarrArray *array, const int *cell, uint8_t *index, Place *place,
                          bool *is_absent, Error *error) {
    uint64_t file_size = place->size;
    if (file_size < array->index_bytes)
        return fail_damaged(place, error);
    if (!fetch(place, array->index_is_first ? 0 : file_size - array->index_bytes, array->index_bytes, index,
               error))
        return false;
    if (array->index_has_checksum && !has_right_checksum(index, array->index_bytes))
        return fail_damaged(place, error);
    size_t entry = 0;
    for (int i = 0; i < array->rank; i++)
        entry = entry * array->chunks_a_shard[i] + cell[i] % array->chunks_a_shard[i];
    index += entry * ZARR_INDEX_ENTRY;
    place->offset = load_unsigned(index, sizeof(uint64_t), array->index_is_big_endian);
    place->size = load_unsigned(index + sizeof(uint64_t), sizeof(uint64_t), array->index_is_big_endian);
    *is_absent = place->offset == UINT64_MAX && place->size == UINT64_MAX;
    return *is_absent || (place->offset <= file_size && place->size <= file_size - place->offset) ||
           fail_damaged(place, error);
}

static InflateStatus unpack_blosc(const Place *place, InflateBuffers *buffers, Error *error) {
    size_t size;
    if (!blosc_load(place->path, error) ||
        blosc->blosc_cbuffer_validate(buffers->in, buffers->in_size, &size) != 0 ||
        size != buffers->out_size ||
        blosc->blosc_decompress_ctx(buffers->in, buffers->out, size, 1) != (int)size)
        return INFLATE_CORRUPT;
    buffers->out_size = 0;
    return INFLATE_END;
}

static InflateStatus unpack_zstd(const Place *place, InflateBuffers *buffers, Error *error) {
    ZstdUnpacker unpacker = {0};
    InflateStatus status = zstd_start_unpacking(&unpacker, place->path, error)
                               ? zstd_unpack(&unpacker, buffers)
                               : INFLATE_CORRUPT;
    while (status == INFLATE_END && buffers->in_size > 0)
        status = zstd_unpack(&unpacker, buffers);
    zstd_unpacker_free(&unpacker);
    return status;
}

static InflateStatus unpack_deflate(Packing packing, InflateBuffers *buffers) {
    Inflater *inflater = inflater_new();
    if (!inflater)
        return INFLATE_OUT_OF_MEMORY;
    if (packing == PACKED_BY_GZIP)
        inflater_reset_for_gzip(inflater);
    InflateStatus status = inflater_unpack(inflater, buffers);
    /* With its output full, it may have stopped short of the checksum. */
    uint8_t spare;
    InflateBuffers rest = {buffers->in, buffers->in_size, &spare, 1};
    if (status == INFLATE_MORE && buffers->out_size == 0)
        status = inflater_unpack(inflater, &rest);
    inflater_free(inflater);
    return rest.out_size == 1 ? status : INFLATE_CORRUPT;
}

static bool unpack(const ZarrArray *array, const Place *place, uint8_t *items, Error *error) {
    bool is_plain = array->packing == PACKED_BY_NOTHING;
    uint8_t *packed = is_plain ? items : items + array->chunk_bytes;
    if (place->size > packed_bound(array))
        return fail_damaged(place, error);
    size_t size = (size_t)place->size;
    if (!fetch(place, place->offset, size, packed, error))
        return false;
    if (array->has_checksum && !has_right_checksum(packed, size))
        return fail_damaged(place, error);
    InflateBuffers buffers = {packed, array->has_checksum ? size - ZARR_CHECKSUM_SIZE : size, items,
                              array->chunk_bytes};
    if (is_plain)
        return buffers.in_size == array->chunk_bytes || fail_damaged(place, error);
    InflateStatus status;
    if (array->packing == PACKED_BY_BLOSC)
        status = unpack_blosc(place, &buffers, error);
    else if (array->packing == PACKED_BY_ZSTD)
        status = unpack_zstd(place, &buffers, error);
    else
        status = unpack_deflate(array->packing, &buffers);
    if (status == INFLATE_OUT_OF_MEMORY)
        return fail_memory(error);
    return (status == INFLATE_END && buffers.out_size == 0) || fail_damaged(place, error);
}

bool zarr_chunk_read(const ZarrArray *array, const int *cell, void *scratch, bool *is_absent, Error *error) {
    Place place = {.offset = 0};
    if (!name_file(array, cell, place.path))
        return fail(error, "%s: the path of a chunk is too long", array->folder);
    if (!zarr_open_file(place.path, &place.fd, &place.size, error))
        return false;
    *is_absent = place.fd < 0;
    if (*is_absent)
        return true;
    bool is_read = (!array->is_sharded || find_in_shard(array, cell, scratch, &place, is_absent, error)) &&
                   (*is_absent || unpack(array, &place, scratch, error));
    close(place.fd);
    return is_read;
}

#endif
