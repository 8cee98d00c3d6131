/* How filters treat alpha. */
#pragma once

#include "stage/window.h"

typedef enum { ALPHA_WEIGHTED, ALPHA_KEEP, ALPHA_CHANNEL } AlphaMode;

#define ALPHA_PARAM(usual)                                                                                   \
    {                                                                                                        \
        "alpha", PARAM_CHOICE, .choices = "weighted|keep|channel",                                           \
                               .help = "Weight colour by alpha, keep alpha as it is, or filter it like any " \
                                       "channel. The default is " usual "."                                  \
    }

/* Weighting by alpha means nothing where no neighbours mix. */
#define SAMPLE_ALPHA_PARAM                                                                                   \
    {                                                                                                        \
        "alpha", PARAM_CHOICE, .fallback = "keep", .choices = "keep|channel",                                \
                               .help = "Keep alpha as it is, or change it like any channel."                 \
    }

/* A filter runs on `data`, between alpha_split() and alpha_join(). */
typedef struct {
    Node *data;
    Node *alpha; /* the kept alpha, or NULL; a filter that moves pixels moves this too */
    AlphaMode mode;
    double white;
    /* For a weighted kernel that does not sum to 1: colour is multiplied by `gain` and gets `bias`
     * afterwards. */
    double gain, bias;
} AlphaSplit;

/* `usual` holds unless the stage has alpha=. An image without alpha passes untouched, as ALPHA_CHANNEL. */
AlphaSplit alpha_split(Build *build, const Stage *stage, Image in, AlphaMode usual);
/* `footprint`, which may be NULL, takes the kept alpha from each window's anchor. */
Node *alpha_join(Build *build, const AlphaSplit *split, Node *result, const Footprint *footprint);

AlphaMode alpha_mode(const Stage *stage, Image in, AlphaMode usual);
/* alpha_split() for a weighted sum over `footprint`, which it may change. */
AlphaSplit alpha_split_window(Build *build, const Stage *stage, Image in, AlphaMode usual,
                              Footprint *footprint);
/* alpha_split() for a stage with SAMPLE_ALPHA_PARAM. */
AlphaSplit alpha_split_samples(Build *build, const Stage *stage, Image image);
