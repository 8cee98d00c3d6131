/* The list of inputs: the operands, then those of --files-from. */
#pragma once

#include "base/arena.h"
#include "cli/options.h"

typedef struct {
    const char **names;
    int count;
    char *listed;    /* the text that --files-from's names point into */
    Arena shortened; /* names of stores that were typed with a slash at their end */
} Inputs;

/* Skips the first `skipped` operands. Needs inputs_free() whatever the result. */
bool inputs_gather(Inputs *inputs, const Options *options, int skipped, Error *error);
void inputs_free(Inputs *inputs);

static inline bool in_shard(const Options *options, int position) {
    return position % options->shard_count == options->shard;
}
