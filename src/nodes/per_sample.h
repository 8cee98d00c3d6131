/* What the steps that change each sample on its own share. */
#pragma once

#include "simd/steps.h"
#include "stage/alpha.h"

/* Weighting by alpha means nothing where no neighbours mix. */
#define SAMPLE_ALPHA_PARAM                                                                                   \
    {                                                                                                        \
        "alpha", PARAM_CHOICE, .fallback = "keep", .choices = "keep|channel",                                \
                               .help = "Keep alpha as it is, or change it like any channel."                 \
    }

/* alpha_split() for a stage with SAMPLE_ALPHA_PARAM. */
AlphaSplit per_sample_split(Build *build, const Stage *stage, Image image);

static inline bool is_unsigned(const Node *node) {
    return node->shape.type == SAMPLE_U8 || node->shape.type == SAMPLE_U16;
}

/* Runs `loop` in the node's own type if `stays_whole` and that type is unsigned and holds both constants;
 * else in floats. */
Node *per_sample(Graph *graph, const char *name, const TypedLoop *loop, Node *node, double k0, double k1,
                 bool stays_whole);
/* White where `node` is above `level`, else 0; in integers where the image's own type allows. */
Node *per_sample_above(Graph *graph, Node *node, double level, Traits traits);
