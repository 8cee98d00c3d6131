#include "stage/hyperstack.h"

#include "nodes/move.h"

/* Pages `first`, `first + step`, ... with these axes. */
static Node *pages_as(Graph *graph, Node *node, int first, int step, int channels, int slices, int frames) {
    Shape shape = node->shape;
    if (channels == shape.stack_channels && slices == shape.slices && frames == shape.frames)
        return node;
    Node *picked = move_pages(graph, node, first, channels * slices * frames);
    picked->inputs->reach[AXIS_Z].step = step;
    picked->shape.stack_channels = channels;
    picked->shape.slices = slices;
    picked->shape.frames = frames;
    return picked;
}

Image hyperstack_folded(Build *build, Image image) {
    Shape shape = image.node->shape;
    if (!build->options->read.along_time)
        return image;
    image.node =
        pages_as(&build->graph, image.node, 0, 1, shape.stack_channels * shape.slices, shape.frames, 1);
    image.traits.folded_slices = shape.slices;
    return image;
}

Image hyperstack_unfolded(Graph *graph, Image image) {
    Shape shape = image.node->shape;
    int slices = image.traits.folded_slices;
    if (slices)
        image.node = pages_as(graph, image.node, 0, 1, shape.stack_channels / slices, slices, shape.slices);
    return image;
}

Node *hyperstack_channel(Graph *graph, Node *node, int index) {
    return pages_as(graph, node, index, node->shape.stack_channels, 1, node->shape.slices,
                    node->shape.frames);
}

Node *hyperstack_frames(Graph *graph, Node *node, int first, int count) {
    Shape shape = node->shape;
    return pages_as(graph, node, first * shape.stack_channels * shape.slices, 1, shape.stack_channels,
                    shape.slices, count);
}

Image hyperstack_as_pixels(Build *build, Image image, const int *channels, int count) {
    Graph *graph = &build->graph;
    image = hyperstack_unfolded(graph, image);
    ChannelSource *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    for (int i = 0; i < count; i++)
        sources[i].node = hyperstack_channel(graph, image.node, channels ? channels[i] : i);
    image.node = move_channels(graph, sources, count);
    image.traits.palette = NULL;
    return hyperstack_folded(build, image);
}

Image hyperstack_as_pages(Build *build, Image image) {
    Graph *graph = &build->graph;
    image = hyperstack_unfolded(graph, image);
    Shape shape = image.node->shape;
    image.node = pages_as(graph, move_channels_to_pages(graph, image.node), 0, 1, shape.channels,
                          shape.slices, shape.frames);
    return hyperstack_folded(build, image);
}

int hyperstack_channel_count(Image image) {
    return image.node->shape.channels > 1
               ? 1
               : image.node->shape.stack_channels / int_max(image.traits.folded_slices, 1);
}
