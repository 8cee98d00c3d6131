/* What a filter that mixes or changes samples works on. This is where alpha, the colour under clear pixels
 * and missing samples are dealt with, by the filter's conduct:
 *
 *     Material material = material_of(build, stage, image, ALPHA_KEEP, &footprint);
 *     image.node = material_finish(build, &material, filtered(material.data), &footprint);
 */
#pragma once

#include "nodes/missing.h"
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

/* Without a footprint for material_finish(), a filter that moves pixels must move `alpha` and `holes` itself.
 */
typedef struct {
    Node *data;
    Node *alpha;   /* the kept alpha, or NULL */
    Node *cover;   /* alpha, if the colour of clear pixels must be left out; otherwise NULL */
    Node *holes;   /* NaN where the result is to be missing; or NULL */
    bool has_gaps; /* `data` has NaNs that must be left out */
    bool has_alpha;
    bool keeps_selected_colour; /* under the pixels that it makes clear */
    AlphaMode mode;
    double white;
    /* For a weighted kernel that does not sum to 1: colour is multiplied by `gain` and gets `bias`
     * afterwards. */
    double gain, bias;
} Material;

/* `usual` holds unless the stage has alpha=. An image without alpha passes untouched, as ALPHA_CHANNEL. */
AlphaMode alpha_mode(const Stage *stage, Image image, AlphaMode usual);

/* `stage` and `footprint` may be NULL. The second is the window that will read `data`, and may be changed. */
Material material_of(Build *build, const Stage *stage, Image image, AlphaMode usual, Footprint *footprint);
/* `footprint`, which may be NULL, takes the kept alpha and the holes from each window's anchor. */
Node *material_finish(Build *build, const Material *material, Node *result, const Footprint *footprint);

/* For a window that reaches through time: moves the kept alpha and the holes to its anchor there. */
void material_follow_time(Graph *graph, Material *material, const Footprint *in_time);

static inline bool material_leaves_out(const Material *material) {
    return material->has_gaps || material->cover;
}

/* `data`, with NaN for every sample that must be left out. */
Node *material_with_gaps(Build *build, const Material *material);
/* Calls `mean`, whose weights sum to 1, so that it leaves those samples out. */
Node *material_mean(Build *build, const Material *material, WeightedSum *mean, void *context);
/* What a WeightedSum is to read `footprint` as. */
Footprint footprint_for_sum(const Material *material, Footprint footprint, bool of_presence);
