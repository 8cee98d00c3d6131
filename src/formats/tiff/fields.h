/* Reading a directory's metadata. */
#pragma once

#include "formats/tiff/imagej_extras.h"
#include "formats/tiff/lane.h"
#include "formats/tiff/stack.h"
#include "metadata/metadata.h"

/* What a TIFF input passes to a TIFF output. */
typedef struct TiffFields {
    int scheme;
    int samples, photometric, alpha; /* as in TiffPage */
    Calibration calibration;
    int geo_count;
    ExifEntry geo[7]; /* GeoTIFF's tags, as stored */
    const char *gdal; /* its metadata, or NULL */
    ImagejExtras extras;
} TiffFields;

/* Whether an entry of the main directory says something of the picture that filtering leaves true. */
bool tiff_is_descriptive(const ExifEntry *entry);

/* Checksums of the metadata that is true of single pages: resolution, profile, georeference with GDAL's
 * metadata, and a palette that is not applied. Each is 0 where the page has none. */
typedef struct {
    uint32_t resolution, profile, meaning, palette;
    uint32_t captions; /* these alone do not end a run */
} TiffSignature;

TiffSignature tiff_signature(const TiffDirectory *directory, const TiffPage *page);
bool tiff_signature_continues(TiffSignature run, TiffSignature page);

/* Start from {shared, arena}. */
typedef struct {
    TiffShared *shared;
    Arena *arena;
    uint64_t icc_position; /* pages often share one profile */
    Blob icc;
} TiffFieldReader;

bool tiff_read_metadata(TiffFieldReader *reader, const TiffDirectory *directory, const TiffPage *page,
                        Metadata *metadata, TiffFields *fields, Error *error);
bool tiff_is_metadata(const TiffEntry *entry); /* that tiff_read_metadata() reads */
/* Tells of the tags that mean something, and that nothing reads. */
void tiff_tell_losses(const TiffShared *shared, const TiffDirectory *directory, const TiffPage *page);
/* A tag's values and a NUL in `arena`; NULL when absent, or lost from a file that is being salvaged. */
bool tiff_load_entry(const TiffFieldReader *reader, const TiffEntry *entry, Arena *arena, void **values,
                     Error *error);
