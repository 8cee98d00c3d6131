/* Reading a PNG's pixel chunks, and what follows them, without libpng. */
#pragma once

#include "formats/deflate/deflate.h"
#include "formats/png/chunks.h"

/* Start from {0}, with `reader`. Damage is not an Error, since --salvage may accept it: it sets `fault`. */
typedef struct {
    Reader *reader;
    const char *fault;
    char name[CHUNK_NAME_SIZE]; /* of the current chunk */
    uint32_t remaining, crc;
    Inflater *inflater;
    InflateBuffers buffers;
    bool inflated_all;
    unsigned char *packed, *filtered, *above;
} PngStream;

/* Enters the chunk whose head was the last thing consumed. */
void png_stream_enter(PngStream *stream, const unsigned char head[CHUNK_HEAD_SIZE]);
size_t png_stream_memory(Shape shape);
/* For 8 or 16 bits a sample, without palette or interlacing. Returns the rows it could read, and checks the
 * rest of the file if `last`. */
int png_stream_read(PngStream *stream, int rows, bool last, unsigned char *pixels, Error *error);
/* From between two chunks: checks the rest of the file. */
void png_stream_check_rest(PngStream *stream, Error *error);
void png_stream_close(PngStream *stream);
