/* What the stages of one graph share while it is built. */
#pragma once

#include "base/table.h"
#include "device/device.h"
#include "nodes/kept.h"
#include "stage/filter.h"

// clang-format off
#define EACH_DEPTH(X) \
    X(DEPTH_1, "1") X(DEPTH_8, "8") X(DEPTH_16, "16") \
    X(DEPTH_S16, "s16") X(DEPTH_FLOAT, "float")
// clang-format on
typedef enum { DEPTH_DEFAULT, EACH_DEPTH(CHOICE_CONSTANT) } Depth;

static inline bool format_holds_depth(const Format *format, Depth depth) {
    if (format->is_bilevel)
        return depth <= DEPTH_1;
    return depth >= DEPTH_S16 ? format->holds_real_numbers : depth != DEPTH_16 || format->holds_16_bits;
}

// clang-format off
#define EACH_ALONG(X) X(ALONG_Z, "z") X(ALONG_T, "t") X(ALONG_C, "c")
// clang-format on
typedef enum { ALONG_DEFAULT, EACH_ALONG(CHOICE_CONSTANT) } Along;

typedef struct {
    Limits limits;
    MemoryMeter meter;
    Crew *crew;
    Device *device;        /* or NULL */
    ReadOptions read;      /* for operand images */
    const char *input;     /* the name that placeholders take */
    int first_page;        /* what a table counts from */
    Table *table;          /* where the rows go, if the pipeline ends in a table */
    Warnings notes;        /* what stages find, for -v */
    bool reads_no_samples; /* a rehearsal, in which stages that look at them see zeros */
    bool has_no_image;     /* the main output is a table, or there is none */
    const Format *format;  /* of the main output */
    Depth depth;
    double white; /* 0: the input's own */
    double background[3];
    bool linear, no_orient;
    bool strips;
    bool replaces;        /* the main output takes the input's place */
    bool ignores_no_data; /* --nodata none */
    NoData no_data;       /* --nodata N, which stands for a file's own tag */
    NoData no_data_out;
    Along along;
    AxisScale spacing[AXIS_COUNT];    /* --spacing */
    const char *const *channel_files; /* --stack --along c: the inputs after the first */
    int channel_file_count;
} BuildOptions;

/* What a stage made, for --explain. */
typedef struct StageShape {
    struct StageShape *next;
    const Stage *stage;
    Shape shape;
} StageShape;

/* An operand, or what `load` reads. */
typedef struct OpenFile {
    struct OpenFile *next;
    const char *path;
    bool is_labels;
    Reader *reader;
    Image image;
} OpenFile;

/* The image at an `as` stage, and where its pages lie in the file. */
typedef struct NamedImage {
    struct NamedImage *next;
    const ImageName *name;
    Image image;
    int first_page, total_pages;
    bool is_partial;
} NamedImage;

/* An image whose samples are in memory. */
typedef struct {
    Kept kept;
    Traits traits;
} KeptImage;

/* The stage that is being built. */
typedef struct {
    Conduct conduct;
    Image unjoined;        /* its input, before a hyperstack's channels became those of one pixel */
    NoData operand_marker; /* of the first of its operands that has one */
    bool has_3d_operand;
} CurrentStage;

struct Build {
    Graph graph; /* nodes of the input and the outputs have stage 0 */
    const BuildOptions *options;
    Traits input;             /* as the file has them */
    const Node *input_chunks; /* the node that decodes an input that is a store */
    bool looked_at_samples;   /* so the graph itself may depend on any of them */
    CurrentStage current;
    /* In a file of unequal pages, each section is built apart. These follow the pages through `page` stages.
     */
    int first_page, total_pages;
    bool is_partial; /* the file has other sections */
    bool in_branch, dropped;
    bool is_last_evaluation; /* nothing else will read the graph's sources */
    bool reads_labels;       /* files are taken as they are stored */
    /* For the first stage: how many times the decoder shrank the image, and its upright size before that. */
    int shrink, full_size[2];
    struct Result
        *results; /* in the order made, the main one last; without those that `page` left no pages for */
    StageShape *shapes;
    OpenFile *files;
    NamedImage *named;
    Image last; /* what the pipeline has made, before any format has a say */
    /* For a stage that gathers sections: each one's image. Otherwise there are none. */
    KeptImage *gathered;
    int gathered_count;
};

/* `build` must not move, and needs build_free(). */
void build_init(Build *build, const char *file, const BuildOptions *options, Error *error);
void build_free(Build *build);
/* Builds and computes an image in a graph of its own, and keeps its samples in this one's memory. Planning
 * costs as much as the graph is large, so many small images must not share one. False if `page` left nothing.
 */
bool build_apart(Build *build, Image (*make)(Build *apart, const void *context), const void *context,
                 KeptImage *result);

/* Every 3-D stage calls this first: it marks the image as a volume, and fails if the file's pages are
 * unequal. If the image has one slice and many time points, time becomes its third axis. */
void build_use_slices(Build *build, Image *image);
/* The same for a stage that takes all slices at once, but does not make later stages 3-D. */
void build_gather_slices(Build *build, Image *image);
void build_need_equal_pages(Build *build, const Node *node);
/* Whether a 3-D stage made the image, or an operand that the current stage has built so far. */
bool build_is_3d(const Build *build, Image image);
/* "FILE: STAGE: " and the text. */
void build_warn(Build *build, const char *format, ...) PRINTF_LIKE(2, 3);
void build_note(Build *build, const char *format, ...) PRINTF_LIKE(2, 3); /* the same, under -v */
/* The Arg as a factor. Warns of one so large that it was most likely meant as a percentage. */
double build_factor(Build *build, const Arg *arg);
/* Under -v, calls `teller` with the row of floats that `node` has for each page, once that is computed. */
typedef void ValueTeller(const Build *build, int page, const float *values);
void build_note_values(Build *build, Node *node, ValueTeller *teller);
/* What a template comes to for the input, with 0 for {page}. */
const char *build_path(Build *build, const char *template);
const NamedImage *build_named(Build *build, const ImageName *name);
/* The samples of `node`, now. */
Kept build_evaluate(Build *build, Node *node);
/* Ends the build of a section of which a `page` stage keeps nothing; the outputs so far stand. */
_Noreturn void build_drop_section(Build *build);
/* Whether --linear applies to `image`, whose values then stand for linear light. */
bool build_is_linear(const Build *build, Image image);
/* The z of the first page, in a file whose sections are built apart. */
int build_first_slice(const Build *build);

#define PAGES_PARAM                                                                                          \
    {                                                                                                        \
        "pages", PARAM_CHOICE, .choices = "all|each",                                                        \
                               .help = "Measure all slices together, or each page alone; all is the "        \
                                       "default on ImageJ stacks and after a 3-D stage."                     \
    }

/* What the stage's PAGES_PARAM comes to for `image`. */
bool build_spans_slices(Build *build, const Stage *stage, Image *image);
