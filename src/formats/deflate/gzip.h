/* A whole file in gzip's wrapping. */
#pragma once

#include "base/blob.h"
#include "formats/deflate/deflate.h"
#include "os/input_file.h"
#include "os/output_file.h"

#define GZIP_MARK "\x1f\x8b"

/* Unpacks into a file in $TMPDIR, which can then be read in any order. Start from {file}, which is seekable.
 */
typedef struct {
    const InputFile *file;
    InputFile spool; /* with what is unpacked so far */
    Inflater *inflater;
    unsigned char *memory;
    InflateBuffers buffers;
    uint64_t taken;
    InflateStatus status;
    const char *damage; /* what ended it early, or NULL */
    bool has_ended;
} Gunzip;

/* Until the spool has `size` bytes, or the file ends. Damage is no failure here. */
bool gunzip_to(Gunzip *gunzip, uint64_t size, Error *error);
/* The same, and then on to the checksums at the file's end. What lies past `size` is not kept. */
bool gunzip_all(Gunzip *gunzip, uint64_t size, Error *error);
void gunzip_close(Gunzip *gunzip);

/* Joins pieces that were deflated apart, as DEFLATE_PIECE, into one stream. Start from {0}. */
typedef struct {
    uint32_t checksum, size;
} GzipStream;

/* `head` is the first of the content. */
/* Call zlib_load() first. */
bool gzip_begin(GzipStream *stream, OutputFile *output, Blob head, Error *error);
/* `checksum` and `size` are of what the piece holds. */
bool gzip_append(GzipStream *stream, OutputFile *output, Blob piece, uint32_t checksum, size_t size,
                 Error *error);
bool gzip_end(const GzipStream *stream, OutputFile *output, Error *error);
