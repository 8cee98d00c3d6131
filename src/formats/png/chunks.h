/* PNG's chunks, and the metadata in them. */
#pragma once

#include "formats/codec.h"

enum {
    CHUNK_NAME_SIZE = 4,
    CHUNK_HEAD_SIZE = 8, /* length and name */
    CHUNK_CRC_SIZE = 4,
    CHUNK_FRAME_SIZE = CHUNK_HEAD_SIZE + CHUNK_CRC_SIZE,
    MAX_CHUNK_SIZE = 64 << 20, /* of metadata; also of all that is unpacked from one file */
};

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define RAW_PROFILE "Raw profile type "
#define XMP_KEYWORD "XML:com.adobe.xmp"

bool chunk_is(const void *name, const char *wanted);

/* Start from {0}, with `reader`. */
typedef struct {
    Reader *reader;
    Metadata metadata;
    Chunk *last_colour, *last_text;
    size_t unpacked;
} ChunkCollector;

/* Keeps what it knows, ignores the malformed, and tells of the rest. */
bool chunk_collect(ChunkCollector *collector, const char *name, Blob content, Error *error);
/* For a chunk after the pixels in a pipe, which comes too late. `start` is some of its content. */
void chunk_tell_too_late(const Reader *reader, const char *name, Blob start);
/* For a seekable file: collects what follows the pixels, whose first chunk starts at `offset`. */
bool chunk_collect_trailing(ChunkCollector *collector, uint64_t offset, Error *error);

/* Puts the head before, and the CRC after, content that is already at chunk + CHUNK_HEAD_SIZE. Returns the
 * whole size. */
size_t chunk_frame(unsigned char *chunk, const char *name, size_t content_size);
bool chunk_write(OutputFile *output, const char *name, Blob content, Error *error);
bool chunk_write_palette(OutputFile *output, const Palette *palette, Error *error);
/* All that goes between IHDR and the palette or the pixels. */
bool chunk_write_metadata(OutputFile *output, const Metadata *metadata, Error *error);
