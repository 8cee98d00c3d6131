#include "formats/deflate/gzip.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/sizes.h"
#include "os/descriptor.h"

enum { STEP_BYTES = 256 << 10 };

static bool start(Gunzip *gunzip, Error *error) {
    gunzip->spool = (InputFile){.name = gunzip->file->name, .fd = -1, .seekable = true};
    gunzip->status = INFLATE_END;
    gunzip->memory = malloc((size_t)2 * STEP_BYTES);
    gunzip->inflater = inflater_new();
    if (!gunzip->memory || !gunzip->inflater)
        return fail_memory(error);
    gunzip->spool.fd = spool_open();
    return gunzip->spool.fd >= 0 || fail_spool(error, gunzip->file->name);
}

static bool refill(Gunzip *gunzip, Error *error) {
    InflateBuffers *buffers = &gunzip->buffers;
    if (buffers->in_size > 0)
        return true;
    buffers->in = gunzip->memory;
    bool is_read =
        input_read_at(gunzip->file, gunzip->taken, gunzip->memory, STEP_BYTES, &buffers->in_size, error);
    gunzip->taken += buffers->in_size;
    return is_read;
}

/* A file may be several streams in a row, and may end in padding. */
static bool unpack_step(Gunzip *gunzip, size_t wanted, uint64_t most_kept, Error *error) {
    InflateBuffers *buffers = &gunzip->buffers;
    if (!refill(gunzip, error))
        return false;
    bool has_input = buffers->in_size > 0;
    if (gunzip->status == INFLATE_END) {
        gunzip->has_ended = !has_input || *buffers->in != (unsigned char)*GZIP_MARK;
        if (gunzip->has_ended)
            return true;
        inflater_reset_for_gzip(gunzip->inflater);
    }
    unsigned char *made = buffers->out = gunzip->memory + STEP_BYTES;
    buffers->out_size = wanted;
    gunzip->status = inflater_unpack(gunzip->inflater, buffers);
    if (gunzip->status == INFLATE_OUT_OF_MEMORY)
        return fail_memory(error);
    size_t count = wanted - buffers->out_size;
    if (gunzip->status == INFLATE_CORRUPT)
        gunzip->damage = "the compressed data is damaged";
    else if (gunzip->status == INFLATE_MORE && !has_input && count == 0)
        gunzip->damage = "the file is truncated";
    gunzip->has_ended = gunzip->damage != NULL;
    InputFile *spool = &gunzip->spool;
    count = spool->size < most_kept ? size_min(count, most_kept - spool->size) : 0;
    if (!descriptor_write(spool->fd, spool->size, made, count))
        return fail_spool(error, spool->name);
    spool->size += count;
    return true;
}

bool gunzip_to(Gunzip *gunzip, uint64_t size, Error *error) {
    if (!gunzip->spool.name && !start(gunzip, error))
        return false;
    while (!gunzip->has_ended && gunzip->spool.size < size)
        if (!unpack_step(gunzip, size_min(STEP_BYTES, size - gunzip->spool.size), size, error))
            return false;
    return true;
}

bool gunzip_all(Gunzip *gunzip, uint64_t size, Error *error) {
    bool is_sound = gunzip_to(gunzip, size, error);
    while (is_sound && !gunzip->has_ended)
        is_sound = unpack_step(gunzip, STEP_BYTES, size, error);
    return is_sound;
}

void gunzip_close(Gunzip *gunzip) {
    if (gunzip->spool.name && gunzip->spool.fd >= 0)
        close(gunzip->spool.fd);
    inflater_free(gunzip->inflater);
    free(gunzip->memory);
}

/* The head goes in blocks that are stored as they are. The header has no time and no name. */
bool gzip_begin(GzipStream *stream, OutputFile *output, Blob head, Error *error) {
    *stream = (GzipStream){checksum_crc(0, head.data, head.size), (uint32_t)head.size};
    static const unsigned char header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff};
    bool is_written = output_append(output, header, sizeof header, error);
    for (size_t done = 0, size; is_written && done < head.size; done += size) {
        size = size_min(head.size - done, UINT16_MAX);
        const uint8_t block[] = {0, (uint8_t)size, (uint8_t)(size >> 8), (uint8_t)~size,
                                 (uint8_t)(~size >> 8)};
        is_written = output_append(output, block, sizeof block, error) &&
                     output_append(output, head.data + done, size, error);
    }
    return is_written;
}

bool gzip_append(GzipStream *stream, OutputFile *output, Blob piece, uint32_t checksum, size_t size,
                 Error *error) {
    stream->checksum = checksum_crc_join(stream->checksum, checksum, size);
    stream->size += (uint32_t)size;
    return output_append(output, piece.data, piece.size, error);
}

bool gzip_end(const GzipStream *stream, OutputFile *output, Error *error) {
    uint8_t end[10] = {3, 0}; /* an empty last block */
    for (int i = 0; i < 4; i++) {
        end[2 + i] = (uint8_t)(stream->checksum >> 8 * i);
        end[6 + i] = (uint8_t)(stream->size >> 8 * i);
    }
    return output_append(output, end, sizeof end, error);
}
