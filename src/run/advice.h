/* The warnings that only the finished samples can give. */
#pragma once

#include "pipeline/pipeline.h"
#include "stage/result.h"

/* Of one output, over all its runs of pages. Start from {0}. */
typedef struct {
    uint64_t samples, clipped, collisions;
    bool risked_signal, kept_signal;
} Damage;

void damage_add(Damage *damage, const Result *result);
/* `save` is the stage that wrote `name`, or NULL for the main output. */
void damage_warn(const Damage *damage, const Chain *chain, const Stage *save, const char *name,
                 const Warnings *warnings);
