/* What a format supplies to reader.c and writer.c. */
#pragma once

#include "base/arena.h"
#include "formats/reader.h"
#include "formats/writer.h"
#include "metadata/cmyk.h"
#include "metadata/metadata.h"
#include "os/input_file.h"
#include "os/mapping.h"
#include "os/output_file.h"
#include "os/partial.h"

/* One file being read. */
struct Reader {
    InputFile input;
    ReadOptions options;
    Arena arena;       /* freed after close(); not for read(), which many workers may be in */
    Section *sections; /* set by open(); they and their metadata live in `arena` */
    int section_count;
    void *state; /* the decoder's own */
    const struct Decoder *decoder;
    const Format *format;
    int series_count; /* set by open() if there are several */
    bool can_reopen;  /* not a pipe or standard input */
    Mapping *mapping; /* of the input, if its rows may be viewed */
};

/* The functions mean what reader.h says. reader.c checks each section's size against the limits after open(),
 * so nothing that grows with the image is allocated before the first read(). */
typedef struct Decoder {
    bool (*open)(Reader *reader, Error *error); /* nothing of the input is consumed yet */
    int (*shrink)(Reader *reader, double most); /* may be NULL */
    bool (*read)(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error);
    void (*close)(Reader *reader); /* may be NULL; also after a failed open() */
    bool (*read_planes)(Reader *reader, int worker, int y, int rows, const Planes *to, Error *error);
    /* Where rows lie in the input, if they are stored there as read() gives them; otherwise 0. It is asked
     * only about pages that are stored plainly, and are not sequential. May be NULL. */
    uint64_t (*locate)(Reader *reader, int worker, int page, int y, int rows);
    void (*expect_skips)(Reader *reader);                        /* may be NULL */
    bool (*skip)(Reader *reader, int y, int rows, Error *error); /* may be NULL; for SHARED_BY_ALL_WORKERS */
    bool (*unpack)(Reader *reader, int y, int rows, Error *error); /* for a section that `unpacks_apart` */
    /* For a store. */
    bool (*read_box)(const Reader *reader, const BoxTarget *target, void *scratch, Error *error);
    Moment (*box_changed_at)(const Reader *reader, ImageBox box);
} Decoder;

/* The file, or the files of one page each, being written. */
struct Writer {
    const char *name; /* for messages */
    WriteOptions options;
    int pages;            /* of a file, all sections together */
    uint64_t pixel_bytes; /* of a file, unencoded; at most */
    ImageInfo info;       /* of the current section; of one page when each page is a file */
    Metadata
        metadata; /* of the current section, after metadata_carry(); lives until the next section begins */
    const Metadata *original; /* before that; may be NULL */
    OutputFile *output;       /* set from begin_file() to end_file() */
    void *state;              /* the encoder's own; NULL at first */
    bool random_access; /* the encoder's at first; begin_section() may set it for a file that needs it */

    Partial partial; /* a store's folder */
    int level;       /* of a store's pyramid, which the section is */

    /* The rest is writer.c's. */
    WriteTarget target;
    Arena section_arena;
    CmykConverter cmyk;            /* its `channels` is 0 when the section needs none */
    int pages_done, section_start; /* the second is what the first was when the section began */
    Shape section_shape;           /* with all its pages, even when each is a file */
    Shape first_shape;             /* of the first section */
};

/* The functions mean what writer.h says. writer.c has already refused what the Format
 * rules out. The order is begin_section(), then begin_file(), append()s and
 * end_file(), with more begin_section()s between pages, or with more files when each page is one (piece->page
 * is then always 0). encode() may overlap all but begin_section() and close(). */
typedef struct Encoder {
    bool random_access; /* uses output_write_at() or output_read_at() */
    bool (*begin_section)(Writer *writer, PieceLayout *layout, Error *error);
    bool (*encode)(Writer *writer, int worker, Piece *piece, Error *error); /* may be NULL */
    bool (*begin_file)(Writer *writer, Error *error);                       /* may be NULL */
    bool (*append)(Writer *writer, const Piece *piece, Error *error);
    bool (*end_file)(Writer *writer, Error *error); /* may be NULL; writer.c commits the output */
    void (*close)(Writer *writer);    /* may be NULL; at any point, while `output` is still open */
    const struct StoreEncoder *store; /* which then stands for all but begin_section() and close() */
} Encoder;

enum { KEY_SIZE = 96 }; /* of a file's path in a store */

/* What formats/store.c needs to know of a format. A chunk is that of one cell of the grid and one channel of
 * its pixels. */
typedef struct StoreEncoder {
    bool (*is_key)(const char *key); /* one that it could have written */
    /* Fails unless the folder is one that may be replaced. */
    bool (*check_old)(const Writer *writer, Error *error);
    void (*chunk_key)(const Writer *writer, BoxIndex cell, int channel, char key[KEY_SIZE]);
    /* `room` has the layout's `encoded_bytes`. Empty on failure. */
    Blob (*pack)(const Writer *writer, void *samples, void *room, Error *error);
    bool (*describe_level)(const Writer *writer, Error *error);
    bool (*describe_image)(const Writer *writer, Error *error);
} StoreEncoder;

Reader *reader_new(const ReadOptions *options, Error *error); /* of no file; NULL on failure */
/* Closes the file, and keeps what was learnt of it. May be repeated. */
void reader_let_go(Reader *reader);
const Section *reader_section_of_page(const Reader *reader, int page);
/* For open(): makes the file one sequential page. NULL on failure. */
Section *reader_single_page(Reader *reader, ImageInfo info, const Metadata *metadata, Error *error);
/* For open(): sets the lengths of a stack's axes, in the order of a box's, and checks them against the
 * limits. */
bool reader_size_stack(const Reader *reader, const double lengths[BOX_AXES], ImageInfo *info, Error *error);
/* For open(): which of `count` images to read; -1 on failure. Tells of the loss of the others if one was
 * asked for. */
int reader_pick_series(Reader *reader, int count, Error *error);
/* For open(): the whole file, in the reader's arena and within the limit on memory. */
bool reader_take_file(Reader *reader, Blob *file, Error *error);
/* For read(): rows of a whole page of RGBA, without the alpha if the image has none. */
void reader_copy_rgba(const Reader *reader, uint8_t *pixels, const uint8_t *canvas, int y, int rows);
/* After open(): maps the input, if any of its pages are worth viewing. */
void reader_prepare_views(Reader *reader);
/* For damage past the header: fails, or with --salvage warns and returns true. */
bool reader_salvage(const Reader *reader, const char *cause, Error *error);

/* Rows for a piece that is worth a task of its own and stays in cache; a multiple of `unit`. */
int piece_rows_for(size_t row_bytes, int unit);

int writer_quality(const Writer *writer);
enum { USUAL_DELAY = 100 }; /* in milliseconds, for a page that is no animation's frame */

/* For append(): the page's delay, in milliseconds. A file's only page has none unless one is given. */
int writer_delay(const Writer *writer);
int writer_plays(const Writer *writer);
/* For begin_section(): a piece is a page, and all pages of a file have one size, whatever their section. */
bool writer_take_whole_pages(Writer *writer, PieceLayout *layout, int longest_side, size_t bytes_a_pixel,
                             Error *error);
/* For begin_file(): where the file's image lies. With a file for each page, that is the page's own place. */
Placement writer_page_placement(const Writer *writer);
/* Whether a TIFF is to have OME's description: its name says so, or the file that it replaces had one. */
bool writer_is_ome(const Writer *writer);
/* For begin_section(): all pages of a file are alike. */
bool writer_take_one_array(const Writer *writer, Error *error);
/* A row of 8 bits, as RGB or RGBA. */
void writer_widen_row(const Writer *writer, const Piece *piece, int y, uint8_t *to, int channels);
/* An append() for pixels that are stored as they are. */
bool writer_append_pixels(Writer *writer, const Piece *piece, Error *error);

bool writer_append_encoded(Writer *writer, const Piece *piece, Error *error); /* for what encode() made */

#define CAUSE_TRUNCATED "the file is truncated"
