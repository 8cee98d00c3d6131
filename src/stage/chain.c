#include "stage/chain.h"

#include <assert.h>

#include "stage/channels.h"
#include "stage/gaps.h"
#include "stage/lengths.h"
#include "stage/stored.h"

static void record_shape(Build *build, const Stage *stage, Image image) {
    StageShape **end = &build->shapes;
    while (*end)
        end = &(*end)->next;
    Shape shape = image.node->shape;
    shape.channels /= wide_parts(image.traits.values.wide);
    *end = graph_copy(&build->graph, &(StageShape){.stage = stage, .shape = shape}, sizeof **end);
}

/* The image as a filter of this conduct is to see it. */
static Image made_ready(Build *build, Conduct conduct, Image image) {
    if (conduct.effect != EFFECT_MOVES)
        image = image_decoded(build, image);
    if (conduct.missing == MISSING_BACKGROUND)
        image = image_with_gaps_as_background(build, image);
    build->current.unjoined = image;
    if (conduct.channels != CHANNELS_APART && image_has_channel_pages(image))
        image = image_with_channels_joined(&build->graph, image);
    return image;
}

static Image with_channel_pages_back(Build *build, Conduct conduct, Image result) {
    Image unjoined = build->current.unjoined;
    if (conduct.channels != CHANNELS_JOINED || !image_has_channel_pages(unjoined) ||
        result.traits.colour.model == COLOUR_RGB)
        return result;
    result = image_with_channels_as_pages(&build->graph, result);
    if (result.node->shape.stack_channels == 1) {
        result.traits.colour.palette = unjoined.traits.colour.palette;
        result.traits.colour.palette_use = unjoined.traits.colour.palette_use;
    }
    return result;
}

/* Gives the result the holes and the traits that follow from the conduct and from the stage's operands. */
static Image settled(Build *build, Conduct conduct, Image image, Image result) {
    /* `gray` of a gray image, say, has changed nothing. */
    bool is_idle = result.node == image.node && conduct.effect <= EFFECT_ADJUSTS;
    if (!is_idle && conduct.effect != EFFECT_MOVES && conduct.missing == MISSING_STAYS &&
        image_has_gaps(image) && image_has_gaps(result))
        result = image_with_gaps_of(build, result, image);
    if (!is_idle)
        conduct_follow(conduct, &result.traits);
    if (!image_has_gaps(result) && conduct.missing != MISSING_BACKGROUND)
        result.traits.values.no_data = build->current.operand_marker;
    if (!is_idle && conduct.channels != CHANNELS_APART && conduct.effect != EFFECT_MOVES)
        result.traits.source.named_channels = 0;
    if (build->current.has_3d_operand)
        geometry_join_pages(&result.traits.geometry, PAGES_JOINED);
    return with_channel_pages_back(build, conduct, result);
}

static Image build_stage(Build *build, const Stage *written, Image image) {
    const Filter *filter = written->filter;
    build->graph.stage = written->index;
    build->graph.stage_name = filter->name;
    const Stage *stage = stage_in_pixels(build, written, image);
    Conduct conduct = filter->conduct_on ? filter->conduct_on(build, stage, image) : filter->conduct;
    assert(conduct.effect != EFFECT_UNDECLARED && conduct.missing != MISSING_UNDECLARED);
    build->current = (CurrentStage){conduct};
    image = made_ready(build, conduct, image);
    Image result = settled(build, conduct, image, filter->build(build, stage, image));
    if (!stage->filter->passes_shrink)
        build->shrink = 1;
    record_shape(build, written, result);
    return result;
}

Image build_chain(Build *build, const Chain *chain, Image image) {
    Graph *graph = &build->graph;
    int outer_index = graph->stage;
    const char *outer_name = graph->stage_name;
    CurrentStage outer = build->current;
    for (int i = 0; i < chain->count; i++)
        image = build_stage(build, &chain->stages[i], image);
    graph->stage = outer_index;
    graph->stage_name = outer_name;
    build->current = outer;
    return image;
}

/* What a branch does to the pages is its own affair. */
Image build_branch(Build *build, const Chain *chain, Image image) {
    int first_page = build->first_page, total_pages = build->total_pages;
    bool is_partial = build->is_partial, was_in_branch = build->in_branch;
    build->in_branch = true;
    Image result = build_chain(build, chain, image);
    build->first_page = first_page;
    build->total_pages = total_pages;
    build->is_partial = is_partial;
    build->in_branch = was_in_branch;
    return result;
}
