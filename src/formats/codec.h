/* What a format supplies to reader.c and writer.c. */
#pragma once

#include "base/arena.h"
#include "formats/reader.h"
#include "formats/writer.h"
#include "metadata/metadata.h"
#include "os/input_file.h"
#include "os/output_file.h"

/* One file being read. */
typedef struct {
    InputFile input;
    ReadOptions options;
    Arena arena;   /* freed after close(); not for read(), which many lanes may be in */
    PageRun *runs; /* set by open(); they and their metadata live in `arena` */
    int run_count;
    void *state; /* the decoder's own */
    const struct Decoder *decoder;
    Format format;
    bool can_reopen; /* not a pipe or standard input */
} Source;

/* The functions mean what reader.h says. reader.c checks each run's size against the limits after open(), so
 * nothing that grows with the image is allocated before the first read(). */
typedef struct Decoder {
    bool (*open)(Source *source, Error *error); /* nothing of the input is consumed yet */
    int (*shrink)(Source *source, int most);    /* may be NULL */
    bool (*read)(Source *source, int lane, int page, int y, int rows, void *pixels, Error *error);
    void (*close)(Source *source); /* may be NULL; also after a failed open() */
} Decoder;

/* The file, or the files of one page each, being written. */
typedef struct {
    const char *name; /* for messages */
    WriteOptions options;
    int pages;            /* of a file, all runs together */
    uint64_t pixel_bytes; /* of a file, unencoded; at most */
    ImageInfo info;       /* of the current run; of one page when each page is a file */
    Metadata metadata;    /* of the current run, after metadata_carry(); lives until the next run begins */
    const Metadata *original; /* before that; may be NULL */
    OutputFile *output;       /* set from begin_file() to end_file() */
    void *state;              /* the encoder's own; NULL at first */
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

/* Picks the decoder by the file's content. Close the source after a failure too. */
bool source_open(Source *source, const char *path, const ReadOptions *options, Error *error);
bool source_open_stack(Source *source, const char *const *paths, int count, const ReadOptions *options,
                       Error *error);
void source_close(Source *source); /* may be repeated; leaves the arena to the caller */
int source_page_count(const Source *source);
/* For open(): makes the file one sequential page. NULL on failure. */
PageRun *source_single_page(Source *source, ImageInfo info, const Metadata *metadata, Error *error);
/* For damage past the header: fails, or with --salvage warns and returns true. */
bool source_salvage(const Source *source, const char *cause, Error *error);

/* Rows for a piece that is worth a task of its own and stays in cache; a multiple of `unit`. */
int piece_rows_for(size_t row_bytes, int unit);

#define CAUSE_TRUNCATED "the file is truncated"

extern const Decoder png_decoder, jpeg_decoder, tiff_decoder, pnm_decoder;
extern const Encoder png_encoder, jpeg_encoder, tiff_encoder, pnm_encoder, csv_encoder;
