/* Reading a TIFF's header, directories and field values. */
#pragma once

#include "base/palette.h"
#include "formats/tiff/tags.h"
#include "metadata/exif.h"
#include "os/input_file.h"

typedef struct {
    uint64_t position;
    size_t size;
    unsigned char bytes[2048];
} TiffStretch;

/* The bytes from the last two small reads on. A directory's values mostly follow it, and often the next
 * directory does. The second stretch is for values that all directories share. */
typedef struct {
    TiffStretch stretches[2];
    int latest; /* the one that was used last */
} TiffNearby;

/* Without `nearby`, any number of threads may read through one. */
typedef struct {
    const InputFile *input;
    bool big;     /* BigTIFF */
    bool swapped; /* its byte order is not this machine's */
    bool salvage, keeps_wide_samples;
    PaletteUse palettes;
    uint64_t first_directory;
    TiffNearby *nearby; /* may be NULL */
} TiffFile;

typedef struct {
    uint16_t tag, type;
    uint64_t count;
    uint64_t position;     /* of the values in the file */
    unsigned char held[8]; /* the values, as stored, when they fit in the entry */
} TiffEntry;

enum { MAX_TIFF_ENTRIES = 512 };

typedef struct {
    const TiffFile *file;
    uint64_t position, next; /* `next` is 0 after the last */
    int count;
    uint64_t tag_bits; /* has bit `tag % 64` of each entry, so most absent tags need no search */
    TiffEntry entries[MAX_TIFF_ENTRIES];
} TiffDirectory;

/* Each returns false. */
bool tiff_fail_truncated(const TiffFile *file, Error *error);
bool tiff_fail_corrupt(const TiffFile *file, const char *cause, Error *error);
bool tiff_fail_unsupported(const TiffFile *file, const char *what, Error *error);

bool tiff_read_header(TiffFile *file, Error *error);
bool tiff_read_bytes(const TiffFile *file, uint64_t position, void *to, size_t size, Error *error);
bool tiff_file_holds(const TiffFile *file, uint64_t position, uint64_t size);
/* Leaves out entries that are empty or of an unknown type. */
bool tiff_read_directory(const TiffFile *file, uint64_t position, TiffDirectory *directory, Error *error);

const TiffEntry *tiff_find(const TiffDirectory *directory, uint16_t tag); /* NULL when absent */
size_t tiff_entry_bytes(const TiffEntry *entry);
/* Values `first` to `first + count - 1`, in their own type and this machine's byte order. */
bool tiff_read_values(const TiffFile *file, const TiffEntry *entry, uint64_t first, size_t count, void *to,
                      Error *error);
/* The same for an entry of any integer type, widened. */
bool tiff_read_integers(const TiffFile *file, const TiffEntry *entry, uint64_t first, size_t count,
                        uint64_t *to, Error *error);
/* A tag's first value, or `otherwise`. A failure is only recorded in `error`. */
uint64_t tiff_integer(const TiffDirectory *directory, uint16_t tag, uint64_t otherwise, Error *error);
/* As much of a text as fits; empty when it is absent or unreadable. */
void tiff_text_start(const TiffDirectory *directory, uint16_t tag, char *text, size_t capacity);
