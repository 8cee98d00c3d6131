/* Reading a PNG's pixel chunks, and what follows them, without libpng. */
#pragma once

#include "formats/deflate/deflate.h"
#include "formats/png/chunks.h"

/* Rows that are inflated, but still filtered. */
typedef struct {
    unsigned char *filtered;
    bool is_waiting; /* to be unfiltered */
    int good_rows;
    const char *fault; /* the stream's, once these were inflated */
} PngBatch;

/* Start from {0}, with `reader`. Damage is not an Error, since --salvage may accept it: it sets `fault`. */
typedef struct {
    Reader *reader;
    const char *fault;
    char name[CHUNK_NAME_SIZE]; /* of the current chunk */
    uint32_t remaining, crc;
    Inflater *inflater;
    InflateBuffers buffers;
    bool inflated_all, has_lost_rows;
    unsigned char *packed;
    PngBatch batches[UNPACKED_PIECES];
    unsigned char *above; /* unfiltering touches only this and its own batch */
} PngStream;

/* Enters the chunk whose head was the last thing consumed. */
void png_stream_enter(PngStream *stream, const unsigned char head[CHUNK_HEAD_SIZE]);
/* These three are for 8 or 16 bits a sample, without interlacing. The first says how the section is best
 * read. */
void png_stream_describe(Section *section);
/* As reader_unpack(). After the last row, the rest of the file is checked. */
bool png_stream_unpack(PngStream *stream, int y, int rows, Error *error);
/* Returns the rows that it could read. `fault` becomes any that was found up to their end. */
int png_stream_read(PngStream *stream, int y, int rows, unsigned char *pixels, const char **fault,
                    Error *error);
/* From between two chunks: checks the rest of the file. */
void png_stream_check_rest(PngStream *stream, Error *error);
void png_stream_close(PngStream *stream);
