/* Whole pages in memory, taken through the readers and writers as the engine would take them. */
#pragma once

#include "formats/reader.h"
#include "formats/writer.h"
#include "metadata/metadata.h"

typedef struct {
    ImageInfo info;
    unsigned char *pixels; /* of all its pages */
    size_t size;
} Raster;

Raster raster_new(ImageInfo info); /* black */
Raster raster_noise(ImageInfo info, uint32_t seed);
Raster raster_ramps(ImageInfo info); /* smooth enough for JPEG; 8-bit */
void raster_free(Raster *raster);

/* Both use the vector loops, and two workers. */
ReadOptions raster_read_options(void);
WriteOptions raster_write_options(const Format *format);

/* Reads one page of a run, `step` rows at a time. `pixels` is NULL on failure. */
Raster raster_read(Reader *reader, int run, int page, int step, Error *error);
Raster raster_load(const char *path, const ReadOptions *options, Error *error); /* the first page */
/* Fills in the target's counts. */
bool raster_write(WriteTarget target, const Raster *raster, const Metadata *metadata,
                  const WriteOptions *options, Error *error);

/* The path of a file that holds these bytes until the next call. */
const char *file_holding(const void *data, size_t size);
/* Aborts unless the file is refused with a message, or its last page can be moved, written as `format` with
 * the file's metadata, and read again. */
void raster_check_rewrite(const char *path, const Format *format);
/* Aborts unless the file is refused with a message, or survives being written as `format` and read again. */
void raster_check_round_trip(const uint8_t *data, size_t size, const Format *format);
