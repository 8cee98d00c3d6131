#include "stage/objects.h"

Connectivity connectivity_of(Build *build, const Stage *stage, Image *image) {
    const Arg *connect = stage_arg(stage, "connect");
    Connectivity connectivity = {arg_is(connect, "6") || arg_is(connect, "26"),
                                 arg_is(connect, "8") || arg_is(connect, "26")};
    if (connectivity.is_3d)
        build_use_slices(build, image);
    return connectivity;
}

void need_one_channel(Build *build, Image image) {
    int channels = image.node->shape.channels;
    if (channels > 1)
        graph_fail(&build->graph,
                   "it takes one channel, and the image has %d; put `%sgray` or `channel N` before it",
                   channels, image.traits.has_alpha ? "flatten | " : "");
}

Image image_of_labels(Image image, Node *labels) {
    image.node = labels;
    traits_renew(&image.traits, SAMPLE_U16, COLOUR_GRAY);
    return image;
}
