/* gray, channel and flatten. */
#include "nodes/move.h"
#include "stage/colour.h"
#include "stage/hyperstack.h"

static Image build_gray(Build *build, const Stage *stage, Image image) {
    (void)stage;
    return colour_to_gray(build, image);
}

static Image build_channel(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    image = hyperstack_unfolded(graph, image);
    Shape shape = image.node->shape;
    int index = (int)stage_arg(stage, "n")->number,
        count = shape.channels > 1 ? shape.channels : shape.stack_channels;
    if (index >= count)
        graph_fail(graph, "there is no channel %d: the image has %d, counted from 0", index, count);
    image.node = shape.channels == 1 && count > 1 ? hyperstack_channel(graph, image.node, index)
                                                  : move_channel_range(graph, image.node, index, 1);
    image.traits.colour = COLOUR_GRAY;
    image.traits.has_alpha = false;
    if (shape.channels > 1) {
        const int *sources = image.traits.source_channels;
        image.traits.source_channels =
            graph_copy(graph, sources && image.traits.fidelity > VALUES_COMPUTED ? sources + index : &index,
                       sizeof index);
        image.traits.palette = NULL;
    }
    return hyperstack_folded(build, image);
}

static Image build_flatten(Build *build, const Stage *stage, Image image) {
    const Arg *colour = stage_arg(stage, "colour");
    return colour_flatten(build, image, colour->given ? colour->axes : build->options->background);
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
    .summary = "One channel, as a gray image",
    .details = "Alpha is the last channel. On an ImageJ hyperstack, it picks one of the stack's channels.",
    .example = "channel 1",
    .params = (const Param[]){{"n", PARAM_INTEGER, .positional = true, .required = true, .max = MAX_SIDE,
                               .help = "Which, counted from 0."},
                              {0}},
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
