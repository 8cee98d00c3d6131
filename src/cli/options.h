/* The command line, parsed and checked. */
#pragma once

#include "cli/option_table.h"
#include "stage/build.h"

enum { MAX_THREADS = 1024 };

typedef struct {
    bool given[OPTION_COUNT];
    const char *text[OPTION_COUNT]; /* values as typed, or NULL */
    const char **operands;
    int operand_count;
    const char **definitions; /* of -D */
    int definition_count;

    BuildOptions build; /* `format` is -t's; it and the workers are settled for each file */
    WriteOptions write;
    int threads;
    bool uses_device;
    int device; /* its number, or FIRST_GPU */
    int series;
    int shard, shard_count;
    ProgressMode progress;
    Generated generate;
} Options;

/* Needs options_free() whatever the result. */
bool options_parse(Options *options, int argc, char **argv, Error *error);
void options_free(Options *options);

/* For a command that filters images: refuses options that contradict each other, or the pipeline's end. */
bool options_agree(const Options *options, const Filter *last, Error *error);
/* Refuses a depth or a compression that `format` does not have. */
bool options_suit_format(const Options *options, const Format *format, const char *output, Error *error);
