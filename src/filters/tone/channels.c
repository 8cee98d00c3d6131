/* gray, channel and flatten. */
#include "nodes/move.h"
#include "stage/colour.h"
#include "stage/hyperstack.h"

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
            return fail_at(error, list->place, "channel: N must be a whole number, or a list such as 2,1,0");
    return true;
}

static Image picked_from_hyperstack(Build *build, Image image, const int *picks, int count) {
    if (count == 1) {
        image = hyperstack_unfolded(&build->graph, image);
        image.node = hyperstack_channel(&build->graph, image.node, *picks);
        return hyperstack_folded(build, image);
    }
    image = hyperstack_as_pixels(build, image, picks, count);
    image.traits.colour = count == 3 ? COLOUR_RGB : COLOUR_GRAY;
    return count == 3 ? image : hyperstack_as_pages(build, image);
}

static Image picked_from_pixels(Graph *graph, Image image, const int *picks, int count) {
    Traits *traits = &image.traits;
    int channels = image.node->shape.channels, *origins = graph_alloc(graph, (size_t)count, sizeof *origins);
    ChannelSource *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    for (int i = 0; i < count; i++) {
        sources[i] = (ChannelSource){image.node, picks[i]};
        origins[i] = traits->source_channels && traits->fidelity > VALUES_COMPUTED
                         ? traits->source_channels[picks[i]]
                         : picks[i];
    }
    traits->has_alpha &= (count == 2 || count > 3) && picks[count - 1] == channels - 1;
    traits->colour = colour_of_count(count - traits->has_alpha);
    if (count > 1 || channels > 1) {
        image.node = move_channels(graph, sources, count);
        traits->source_channels = origins;
        traits->palette = NULL;
    }
    return image;
}

static Image build_channel(Build *build, const Stage *stage, Image image) {
    const int *picks = stage->prepared, count = stage_arg(stage, "n")->count;
    int stacked = hyperstack_channel_count(image), available = int_max(stacked, image.node->shape.channels);
    for (int i = 0; i < count; i++)
        if (picks[i] >= available)
            graph_fail(&build->graph, "there is no channel %d: the image has %d, counted from 0", picks[i],
                       available);
    return stacked > 1 ? picked_from_hyperstack(build, image, picks, count)
                       : picked_from_pixels(&build->graph, image, picks, count);
}

static Image build_flatten(Build *build, const Stage *stage, Image image) {
    const Arg *colour = stage_arg(stage, "colour");
    return colour_flatten(build, image, colour->given ? colour->colour : build->options->background);
}

const Filter gray_filter = {
    .name = "gray",
    .summary = "Colour to gray",
    .details = "0.299 R + 0.587 G + 0.114 B. Alpha is kept. CMYK is first made RGB without a profile, and "
               "any other number of channels gives their mean.",
    .example = "gray",
    .fidelity = VALUES_MOVED,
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
    .prepare = prepare_channel,
    .fidelity = VALUES_MOVED,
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
    .fidelity = VALUES_MOVED,
    .build = build_flatten,
};
