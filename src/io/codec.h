/* What a format supplies to reader.c and writer.c. */
#pragma once

#include "base/arena.h"
#include "io/input.h"
#include "io/metadata.h"
#include "io/output.h"
#include "io/reader.h"
#include "io/writer.h"

/* One file being read. */
typedef struct {
    Input input;
    ReadOptions options;
    Arena arena;   /* freed after close(); not for read(), which many lanes may be in */
    PageRun *runs; /* set by open(); each run's metadata is set */
    int run_count;
    void *state; /* the decoder's own */
} Source;

/* The functions mean what reader.h says. reader.c checks each run's size against the limits after open(), so
 * nothing that grows with the image is allocated before the first read(). */
typedef struct {
    bool (*open)(Source *source, Error *error); /* nothing of the input is consumed yet */
    int (*shrink)(Source *source, int most);    /* may be NULL */
    bool (*read)(Source *source, int lane, int page, int y, int rows, void *pixels, Error *error);
    void (*close)(Source *source); /* also after a failed open() */
} Decoder;

/* The file, or the files of one page each, being written. */
typedef struct {
    const char *name; /* for messages */
    WriteOptions options;
    int pages;            /* of a file, all runs together */
    uint64_t pixel_bytes; /* of a file, unencoded; at most */
    ImageInfo info;       /* of the current run; of one page when each page is a file */
    Metadata metadata;    /* of the current run, after metadata_carry(); lives until the next run begins */
    Output *output;       /* set from begin_file() to end_file() */
    void *state;          /* the encoder's own; NULL at first */
} Sink;

/* The functions mean what writer.h says. writer.c has already refused a compression that is not in
 * `compressions`, and what FormatFacts rules out. The order is begin_run(), then begin_file(), append()s and
 * end_file(), with more begin_run()s between pages, or with more files when each page is one (piece->page is
 * then always 0). encode() may overlap all but begin_run() and close(). */
typedef struct {
    unsigned compressions; /* a bit for each Compression it takes, besides the default */
    bool random_access;    /* uses output_write_at() or output_read_at() */
    bool (*begin_run)(Sink *sink, PieceLayout *layout, Error *error);
    bool (*encode)(Sink *sink, int lane, Piece *piece, Error *error);
    bool (*begin_file)(Sink *sink, Error *error); /* may be NULL */
    bool (*append)(Sink *sink, const Piece *piece, Error *error);
    bool (*end_file)(Sink *sink, Error *error); /* may be NULL; writer.c commits the output */
    void (*close)(Sink *sink);                  /* may be NULL; at any point, while `output` is still open */
} Encoder;

extern const Decoder png_decoder, jpeg_decoder, pnm_decoder;
extern const Encoder png_encoder, jpeg_encoder, pnm_encoder, csv_encoder;
extern const Decoder tiff_decoder __attribute__((weak));
extern const Encoder tiff_encoder __attribute__((weak));
