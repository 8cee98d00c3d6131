#include "stage/canvas.h"

#include <math.h>

#include "nodes/move.h"
#include "nodes/narrow.h"
#include "nodes/pointwise.h"
#include "stage/colour.h"
#include "stage/operand.h"

int place_within(const Arg *at, Axis axis, int room) {
    double share = at->axes[axis], offset = at->highs[axis];
    return (int)(floor(share * room) + (share == 1 ? -offset : offset));
}

Image image_reframed(Graph *graph, Image image, Axis axis, int first, int length, Edge edge) {
    image.node = move_along(graph, image.node, axis, first, 1, length, edge);
    placement_move(&image.traits.placement, axis, first, 1);
    return image;
}

static Node *flat_like(Build *build, Image image, double level) {
    Node *flat = operand_image(build, &(Arg){.number = level}, image).node;
    SampleType type = image.node->shape.type;
    return type != SAMPLE_F32 && sample_holds(type, level) ? narrow_plainly(&build->graph, flat, type) : flat;
}

Image image_promoted(Build *build, Image image, Colour colour, int colours, bool with_alpha) {
    Graph *graph = &build->graph;
    int own = image_colours(image);
    with_alpha |= image.traits.has_alpha;
    if (own == colours && with_alpha == image.traits.has_alpha)
        return image;
    ChannelSource *sources = graph_alloc(graph, (size_t)colours + 1, sizeof *sources);
    for (int i = 0; i <= colours; i++)
        sources[i] = (ChannelSource){image.node, i == colours ? own : i % own};
    if (own == 1 && colour == COLOUR_CMYK) {
        sources[0] = sources[1] = sources[2] = (ChannelSource){flat_like(build, image, 0)};
        sources[3].node = pointwise_affine(graph, image.node, -1, image.traits.white);
    }
    if (!image.traits.has_alpha)
        sources[colours] = (ChannelSource){flat_like(build, image, image.traits.white)};
    image.node = move_channels(graph, sources, colours + with_alpha);
    image.traits.colour = own == colours ? image.traits.colour : colour;
    image.traits.has_alpha = with_alpha;
    image.traits.bilevel = false;
    image.traits.palette = NULL;
    return image;
}

Fill fill_of(Build *build, const Stage *stage, Image *image) {
    const Arg *given = stage_arg(stage, "edge");
    const double *rgba = given->colour;
    bool is_missing = build->no_data.exists && !given->given && !image->traits.is_complete,
         is_colour = given->yes && !is_missing;
    Edge edge = edge_of(given, image->traits.white);
    if (is_colour) {
        bool tints = image_colours(*image) == 1 && (rgba[0] != rgba[1] || rgba[0] != rgba[2]);
        *image = image_promoted(build, *image, COLOUR_RGB, tints ? 3 : image_colours(*image), rgba[3] < 1);
    }
    float *levels = graph_alloc(&build->graph, (size_t)image->node->shape.channels, sizeof *levels);
    for (int i = 0; edge.mode == EDGE_CONSTANT && i < image->node->shape.channels; i++) {
        double level = !is_colour                  ? edge.value
                       : i < image_colours(*image) ? colour_level(build, *image, rgba, i)
                                                   : rgba[3] * image->traits.white;
        levels[i] = is_missing
                        ? NAN
                        : (float)(is_colour && image->node->shape.type != SAMPLE_F32 ? rint(level) : level);
        if (!is_missing)
            traits_admit(&image->traits, levels[i]);
    }
    return (Fill){edge.mode, levels};
}

Image image_on_canvas(Graph *graph, Image image, const int first[AXIS_COUNT], const int size[AXIS_COUNT],
                      Fill fill) {
    int channels = image.node->shape.channels;
    bool is_even = true;
    for (int i = 1; i < channels; i++)
        is_even &= fill.levels[i] == *fill.levels || isnan(*fill.levels);
    ChannelSource *planes = graph_alloc(graph, (size_t)channels, sizeof *planes);
    Image plane = image;
    for (int i = 0; i < (is_even ? 1 : channels); i++) {
        plane = (Image){is_even ? image.node : move_channel_range(graph, image.node, i, 1), image.traits};
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
            plane = image_reframed(graph, plane, axis, first[axis], size[axis],
                                   (Edge){fill.mode, fill.levels[i]});
        planes[i].node = plane.node;
    }
    return (Image){is_even ? plane.node : move_channels(graph, planes, channels), plane.traits};
}
