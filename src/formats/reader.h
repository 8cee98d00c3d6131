/* Reading an image of any format, a few rows at a time. Every failure and warning names the file. */
#pragma once

#include "base/blob.h"
#include "base/box.h"
#include "base/error.h"
#include "base/image.h"
#include "base/limits.h"
#include "base/loss.h"
#include "formats/format.h"
#include "os/folder.h"

typedef struct Reader Reader;

typedef struct {
    Limits limits;
    bool salvage; /* accept a truncated file, with a warning */
    int workers;  /* how many threads may read at once; at least 1 */
    Warnings warnings;
    bool prefers_libraries; /* to our own quicker decoders; tests compare the two */
    Losses losses;
    PaletteUse palettes;     /* ImageJ's are a view unless they are indexed */
    bool keeps_wide_samples; /* delivers them as WideType says, and not rounded to float */
    bool along_time;         /* pages that their file gives no axis are time points */
    int likely_workers;      /* of `workers`; it may choose a method, but never changes a pixel */
    bool picks_series;       /* of a file that has several images */
    int series;
    bool prefers_views; /* to reads, even where they are slower; tests compare the two */
} ReadOptions;

/* How far workers can share sequential pages. */
typedef enum {
    SHARED_BY_NONE,
    SHARED_BY_PAGES,       /* each worker may be in a page of its own */
    SHARED_BY_ALL_WORKERS, /* each row is read once, and reads begin roughly in order, but may overlap in time
                            */
} Sharing;

/* A file's rule from stored samples to values: stored * scale + offset. */
typedef struct {
    double scale, offset; /* a scale of 0 says that there is no rule */
    SampleType stored_type;
} ValueScale;

/* Consecutive pages that share one shape and meaning. Most files are a single section. */
typedef struct {
    ImageInfo info; /* of the pixels as stored, not yet upright; shape_pages() counts the section's pages */
    int first_page;
    /* A sequential page is read from its top to its bottom, without gaps and by one call at a time, before
     * any other page is begun. Otherwise any rows may be read in any order, by all workers at once. */
    bool sequential;
    Sharing sharing;
    bool is_stored_plainly; /* so reading a page again costs less than holding it */
    bool gives_planes;      /* see reader_read_planes() */
    bool gives_views;       /* see reader_view() */
    bool unpacks_apart;     /* see reader_unpack() */
    int piece_rows;         /* reads that start and end on multiples of this decode nothing twice */
    size_t shared_memory, worker_memory; /* what decoding will allocate, once and for each worker */
    int chunk[BOX_AXES];                 /* the sides of a store's chunks, or zeros; see reader_read_box() */
    const Metadata *metadata;            /* lives as long as the reader */
    /* A decoder sets its scale and offset, and goes on delivering stored samples. reader.c applies it, and
     * makes `info` describe the values. */
    ValueScale value_scale;
} Section;

/* Reads only headers. "-" is standard input. NULL on failure. */
Reader *reader_open(const char *path, const ReadOptions *options, Error *error);
/* The pages of all the files as one image. `paths` must outlive the reader. */
Reader *reader_open_stack(const char *const *paths, int count, const ReadOptions *options, Error *error);
void reader_close(Reader *reader); /* accepts NULL */

const Format *reader_format(const Reader *reader);
int reader_page_count(const Reader *reader);
int reader_series_count(const Reader *reader); /* the images that its file has to pick from */
int reader_section_count(const Reader *reader);
const Section *reader_section(const Reader *reader, int index);

/* Before any read: lets a decoder that can do so cheaply deliver an image up to `most` times smaller, or a
 * third more if it filters well, and updates section 0's shape and placement. Returns the factor f it chose,
 * 1 if none. A side of n pixels becomes ceil(n / f), whose last pixel may be only partly covered. */
int reader_shrink(Reader *reader, double most);

/* Before any read: says that most rows will only be skipped. A decoder may then choose another method, and
 * update its section's `sharing`, `piece_rows` and memory. The pixels stay the same. */
void reader_expect_skips(Reader *reader);
/* Whether the section's sequential rows may be passed with reader_skip() instead of being read. */
bool reader_can_skip(const Reader *reader, const Section *section);
/* It still notices damage. */
bool reader_skip(Reader *reader, int y, int rows, Error *error);

/* Fills `pixels` with packed rows of interleaved native-endian samples, black at 0, alpha straight, CMYK as
 * amounts of ink. `pixels` has 64 spare bytes at its end. No two threads use one `worker` at once. Reading a
 * sequential page's last row also checks what follows it in the file. */
bool reader_read(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error);
/* The same, for the one page of a section that `gives_planes`. */
bool reader_read_planes(Reader *reader, int worker, int y, int rows, const Planes *to, Error *error);

/* For a section that `unpacks_apart`: does the first half of reading a piece, which another thread may then
 * finish with reader_read(). Either all pieces are unpacked, in order, or none is. A piece may be unpacked
 * while earlier ones are read, but only once the one UNPACKED_PIECES before it has been. */
enum { UNPACKED_PIECES = 3 };
bool reader_unpack(Reader *reader, int y, int rows, Error *error);

/* What reader_read() would give, where it lies in the system's cache of the file, for a section that
 * `gives_views`. Empty if these rows must be read after all. simd/level.h's slack may be read after them.
 * Another program can change them at any moment. */
Blob reader_view(Reader *reader, int worker, int page, int y, int rows);
void reader_end_view(Reader *reader, Blob view);
/* After using a view: fails if it showed zeros in place of what the file no longer gives. */
bool reader_check_views(const Reader *reader, Error *error);
size_t reader_view_memory(size_t workers); /* that is resident beside the views themselves */

/* Where the samples of a box go. */
typedef struct {
    ImageBox box;
    Shape slab; /* the planes are those of these pages in turn, of which the box's first is the first */
    void *const *rows; /* each plane's, as many as the box has, at its first column */
    int step;          /* in samples, from one pixel to the next */
} BoxTarget;

/* For a section with chunks, from any thread. `scratch` has its `worker_memory`. */
bool reader_read_box(const Reader *reader, const BoxTarget *target, void *scratch, Error *error);
/* When anything that such a read depends on last changed. */
Moment reader_box_changed_at(const Reader *reader, ImageBox box);
