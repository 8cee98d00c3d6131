/* The options, described once for parsing, --help, the man page and completions. */
#pragma once

#include <stdbool.h>

#include "base/choices.h"

// clang-format off
#define EACH_PROGRESS_MODE(X) \
    X(PROGRESS_AUTO, "auto") X(PROGRESS_ALWAYS, "always") X(PROGRESS_NEVER, "never")
// clang-format on
typedef enum { EACH_PROGRESS_MODE(CHOICE_CONSTANT) } ProgressMode;
// clang-format off
#define EACH_GENERATED(X) \
    X(GENERATE_BASH, "bash") X(GENERATE_ZSH, "zsh") X(GENERATE_FISH, "fish") \
    X(GENERATE_MAN, "man")
// clang-format on
typedef enum { EACH_GENERATED(CHOICE_CONSTANT) } Generated;

typedef enum {
    OPTION_OUTPUT,
    OPTION_TEMPLATE,
    OPTION_IN_PLACE,
    OPTION_SHOW,
    OPTION_STACK,
    OPTION_FRAMES,
    OPTION_SERIES,
    OPTION_FILE,
    OPTION_DEFINE,
    OPTION_TYPE,
    OPTION_DEPTH,
    OPTION_WHITE,
    OPTION_NODATA,
    OPTION_NODATA_OUT,
    OPTION_SPACING,
    OPTION_INDEXED,
    OPTION_ALONG,
    OPTION_QUALITY,
    OPTION_PROGRESSIVE,
    OPTION_COMPRESSION,
    OPTION_CHUNK,
    OPTION_PYRAMID,
    OPTION_BACKGROUND,
    OPTION_DPI,
    OPTION_DELAY,
    OPTION_LOOP,
    OPTION_LINEAR,
    OPTION_STRIP,
    OPTION_KEEP_PRIVATE,
    OPTION_NO_ORIENT,
    OPTION_SALVAGE,
    OPTION_FILES_FROM,
    OPTION_NULL,
    OPTION_UPDATE,
    OPTION_SHARD,
    OPTION_DEPFILE,
    OPTION_THREADS,
    OPTION_CPU,
    OPTION_DEVICE,
    OPTION_MAX_PIXELS,
    OPTION_MAX_MEMORY,
    OPTION_EXPLAIN,
    OPTION_VERBOSE,
    OPTION_QUIET,
    OPTION_PROGRESS,
    OPTION_INFO,
    OPTION_JSON,
    OPTION_DEVICES,
    OPTION_HELP,
    OPTION_LIST,
    OPTION_GENERATE,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

/* What a shell should offer for an option's value. */
typedef enum { OFFER_CHOICES, OFFER_FILES, OFFER_FILTERS } Offer;

typedef struct {
    const char *name;
    char letter;       /* 0 if it has none */
    const char *value; /* what help calls the value; NULL for a switch */
    const char *summary;
    const char *details; /* for the man page; may be NULL */
    const char *choices; /* "a|b|c", in the order of the enum that they set */
    Offer offer;
    bool optional;       /* the value may be left out, so it needs `=` */
    const char *heading; /* of the group that this option begins */
    bool keeps_bytes;    /* it cannot change what an output holds, so -u takes no notice of it */
} OptionSpec;

extern const OptionSpec option_table[OPTION_COUNT];
