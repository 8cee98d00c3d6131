/* Turning stages into a graph, for one run of one input's pages. */
#pragma once

#include "nodes/narrow.h"
#include "stage/filter.h"

typedef enum { DEPTH_DEFAULT, DEPTH_1, DEPTH_8, DEPTH_16, DEPTH_S16, DEPTH_FLOAT } Depth;

typedef struct {
    Limits limits;
    ReadOptions read; /* for operand images */
    Format format;    /* of the main output */
    Depth depth;
    double white; /* 0: the input's own */
    double background[3];
    bool linear, no_orient;
    bool uses_no_data_tags; /* --nodata auto */
    NoData no_data;         /* --nodata N */
} BuildOptions;

/* An image ready to be written: the main result, or a `save`. */
typedef struct Result {
    struct Result *next;
    const Stage *stage; /* the `save`, or NULL */
    const char *path;   /* the `save`'s, placeholders and all */
    Format format;
    Node *node; /* for graph_sink() */
    ImageInfo info;
    bool could_keep_palette; /* had the input been read as indices */
    bool changes_depth;
    NarrowingCounts counts;
} Result;

/* What a stage made, for --explain. */
typedef struct StageShape {
    struct StageShape *next;
    const Stage *stage;
    Shape shape;
} StageShape;

struct Build {
    Graph graph; /* nodes of the input and the outputs have stage 0 */
    const BuildOptions *options;
    /* In a file of unequal pages, each run is built apart. These follow the pages through `page` stages. */
    int first_page, total_pages;
    bool is_partial; /* the file has other runs */
    bool in_branch, dropped;
    NoData no_data; /* what NaN stands for, under --nodata */
    /* For the first stage: how many times the decoder shrank the image, and its upright size before that. */
    int shrink, full_size[2];
    Result *results; /* in the order made, the main one last; without those that `page` left no pages for */
    StageShape *shapes;
    struct OpenOperand *operands;
};

/* Builds run `run` of `reader`, which messages call `file`. `build` must not move, and needs build_free()
 * whatever the result. With several runs it may be repeated on one reader, until that is read. */
bool build_graph(Build *build, const Chain *chain, Reader *reader, int run, const char *file,
                 const BuildOptions *options, Error *error);
void build_free(Build *build);

/* For filters: */

Image build_chain(Build *build, const Chain *chain, Image in);
/* The image of a PARAM_OPERAND that is a file or a branch. */
Image build_operand(Build *build, const Arg *operand, Image in);
/* Reads `operand` as floats beside `in`: one page serves all pages. Fails on any other mismatch but one
 * channel against many, which the tile function broadcasts. */
Input build_operand_input(Build *build, Image operand, Image in);
/* Converts `image` for `format` and adds it to the outputs. */
void build_result(Build *build, const Stage *stage, const char *path, Format format, Depth depth,
                  Image image);
/* Every 3-D stage calls this: it marks the image as a volume, and fails if the file's pages are unequal. */
void build_use_slices(Build *build, Image *image);
void build_need_equal_pages(Build *build, const Node *node);
/* "FILE: STAGE: " and the text. */
void build_warn(Build *build, const char *format, ...) PRINTF_LIKE(2, 3);
/* Ends the build of a run of which a `page` stage keeps nothing; the outputs so far stand. */
_Noreturn void build_drop_run(Build *build);
/* Whether --linear applies to `image`, whose values then stand for linear light. */
bool build_is_linear(const Build *build, Image image);
