/* gray, channel and flatten. */
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/stored.h"

static Image build_gray(Build *build, const Stage *stage, Image image) {
    (void)stage;
    return colour_to_gray(build, image);
}

static bool prepare_channel(Stage *stage, Arena *arena, Error *error) {
    const Arg *list = stage_arg(stage, "n");
    int *picks = arena_alloc(arena, (size_t)list->count, sizeof *picks);
    if (!(stage->prepared = picks))
        return fail_memory(error);
    for (int i = 0; i < list->count; i++)
        if ((picks[i] = (int)list->list[i]) != list->list[i])
            return fail_at(error, list->excerpt,
                           "channel: N must be a whole number, or a list such as 2,1,0");
    return true;
}

static const int *channels_of_the_file(Graph *graph, const Traits *traits, const int *picks, int count) {
    const int *earlier = traits->values.fidelity > VALUES_COMPUTED ? traits->source.channels : NULL;
    int *origins = graph_alloc(graph, (size_t)count, sizeof *origins);
    for (int i = 0; i < count; i++)
        origins[i] = earlier ? earlier[picks[i]] : picks[i];
    return origins;
}

static void pick_names(Graph *graph, Provenance *source, int channels, const int *picks, int count) {
    if (source->named_channels != channels) {
        source->named_channels = 0;
        return;
    }
    const char **names = graph_alloc(graph, (size_t)count, sizeof *names);
    for (int i = 0; i < count; i++)
        names[i] = source->channel_names[picks[i]];
    source->channel_names = names;
    source->named_channels = count;
}

static Image build_channel(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const int *picks = stage->prepared, count = stage_arg(stage, "n")->count;
    Traits *traits = &image.traits;
    /* Alpha has no marker, and a palette's indices have no channels to pick. */
    if (traits->colour.palette_use == PALETTE_RETAINED || image_has_alpha(image))
        image = image_decoded(build, image);
    int channels = image.node->shape.channels / wide_parts(traits->values.wide);
    for (int i = 0; i < count; i++)
        if (picks[i] >= channels)
            graph_fail(graph, "there is no channel %d: the image has %d, counted from 0", picks[i], channels);
    if (count == 1 && channels == 1)
        return image;
    bool keeps_alpha =
        image_has_alpha(image) && (count == 2 || count > 3) && picks[count - 1] == channels - 1;
    image.node = stored_channels(graph, image, picks, count);
    traits->source.channels = channels_of_the_file(graph, traits, picks, count);
    pick_names(graph, &traits->source, channels, picks, count);
    traits_recolour(traits, colour_of_count(count - keeps_alpha), keeps_alpha);
    return image;
}

static Image build_flatten(Build *build, const Stage *stage, Image image) {
    const Arg *colour = stage_arg(stage, "colour");
    return image_flattened(build, image, colour->given ? colour->colour : build->options->background);
}

const Filter gray_filter = {
    .name = "gray",
    .summary = "Colour to gray",
    .details = "0.299 R + 0.587 G + 0.114 B. Alpha is kept. CMYK is first made RGB without a profile, and "
               "any other number of channels gives their mean.",
    .example = "gray",
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .build = build_gray,
};

const Filter channel_filter = {
    .name = "channel",
    .summary = "Pick and order channels",
    .details =
        "One is gray, three are RGB, and other counts are plain bands. Alpha is the image's last channel, "
        "and stays "
        "alpha at the end of a list of two, or of four or more. On an ImageJ hyperstack it picks among the "
        "stack's channels; three become RGB, and other counts stay a hyperstack.",
    .example = "channel 2,1,0",
    .params = (const Param[]){{"n", PARAM_LIST, .positional = true, .required = true, .max = MAX_SIDE,
                               .help = "Which, counted from 0."},
                              {0}},
    .conduct = {EFFECT_MOVES, MISSING_STAYS, CHANNELS_JOINED, .takes_channels_as_data = true},
    .prepare = prepare_channel,
    .build = build_channel,
};

const Filter flatten_filter = {
    .name = "flatten",
    .summary = "Composite alpha away, over a colour",
    .details = "An image without alpha stays as it is. Gray becomes RGB on a coloured background.",
    .example = "flatten 336699",
    .params = (const Param[]){{"colour", PARAM_COLOUR, .positional = true,
                               .help = "The background; by default --background's, which is white."},
                              {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .build = build_flatten,
};
