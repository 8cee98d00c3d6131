/* Reading a directory's metadata. */
#pragma once

#include "io/metadata.h"
#include "io/tiff/lane.h"
#include "io/tiff/stack.h"

/* What a TIFF input passes to a TIFF output. */
typedef struct TiffFields {
    int scheme;
    int samples, photometric, alpha; /* as in TiffPage */
    Calibration calibration;
    int geo_count;
    ExifEntry geo[8]; /* GeoTIFF's tags, as stored */
} TiffFields;

/* Whether an entry of the main directory says something of the picture that filtering leaves true. */
bool tiff_is_descriptive(const ExifEntry *entry);

/* Checksums of the metadata that is true of single pages: resolution, profile and georeference. Each is 0
 * where the page has none. */
typedef struct {
    uint32_t parts[3];
} TiffSignature;

TiffSignature tiff_signature(const TiffDirectory *directory);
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
/* A tag's values and a NUL in `arena`; NULL when absent, or lost from a file that is being salvaged. */
bool tiff_load_entry(const TiffFieldReader *reader, const TiffEntry *entry, Arena *arena, void **values,
                     Error *error);
