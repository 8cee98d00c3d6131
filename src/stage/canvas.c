#include "stage/canvas.h"

#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/colour.h"
#include "stage/profiles.h"
#include "stage/stored.h"

int position_within(const Arg *at, Axis axis, int room) {
    double share = at->axes[axis], offset = at->highs[axis];
    return (int)(floor(share * room) + (share == 1 ? -offset : offset));
}

Image image_promoted(Build *build, Image image, Colour colour, int colours, bool with_alpha) {
    Graph *graph = &build->graph;
    int own = image_colours(image);
    with_alpha |= image.traits.colour.has_alpha;
    if (own == colours && with_alpha == image.traits.colour.has_alpha)
        return image;
    if (own == 1 && colours > 1)
        image = image_without_gray_profile(build, image);
    ChannelSource *sources = graph_alloc(graph, (size_t)colours + 1, sizeof *sources);
    for (int i = 0; i <= colours; i++)
        sources[i] = (ChannelSource){image.node, i == colours ? own : i % own};
    if (own == 1 && colour == COLOUR_CMYK) {
        sources[0] = sources[1] = sources[2] = (ChannelSource){image_flat_channel(graph, image, 0)};
        sources[3].node = pointwise_affine(graph, image.node, -1, image.traits.values.white);
    }
    if (!image.traits.colour.has_alpha)
        sources[colours] = (ChannelSource){image_flat_channel(graph, image, image.traits.values.white)};
    image.node = move_channels(graph, sources, colours + with_alpha);
    traits_recolour(&image.traits, own == colours ? image.traits.colour.model : colour, with_alpha);
    image.traits.values.bilevel = false;
    return image;
}

static bool has_hue(const double rgb[3]) {
    return rgb[0] != rgb[1] || rgb[0] != rgb[2];
}

Image image_able_to_show(Build *build, Image image, const double rgb[3]) {
    return image_colours(image) == 1 && has_hue(rgb) ? image_promoted(build, image, COLOUR_RGB, 3, false)
                                                     : image;
}

Image image_flattened(Build *build, Image image, const double background[3]) {
    Graph *graph = &build->graph;
    if (!image_has_alpha(image))
        return image;
    image = image_able_to_show(build, image, background);
    int colours = image_colours(image);
    Node *alpha = image_alpha_channel(graph, image);
    ChannelSource *channels = graph_alloc(graph, (size_t)colours, sizeof *channels);
    for (int i = 0; i < colours; i++) {
        PointConstants constants = {
            {(float)(1 / image_white(image)), (float)colour_level(build, image, background, i)}};
        channels[i].node = pointwise(graph, "flatten", POINT_OVER,
                                     move_channel_range(graph, image.node, i, 1), alpha, constants);
    }
    image.node = move_channels(graph, channels, colours);
    image.traits.colour.has_alpha = false;
    values_lower(&image.traits.values, VALUES_COMPUTED);
    return image;
}

/* The level of each channel of a decoded image, which gains the colours or the alpha that they need. */
static const double *constant_levels(Build *build, const Arg *given, Image *image) {
    const double *rgba = given->colour;
    bool is_missing = image_has_gaps(*image) && !given->given, is_colour = given->yes && !is_missing;
    if (is_colour) {
        *image = image_able_to_show(build, *image, rgba);
        *image = image_promoted(build, *image, COLOUR_RGB, image_colours(*image), rgba[3] < 1);
    }
    int channels = image->node->shape.channels, colours = image_colours(*image);
    double *levels = graph_alloc(&build->graph, (size_t)channels, sizeof *levels);
    for (int i = 0; i < channels; i++) {
        if (is_missing) {
            levels[i] = i < colours ? NAN : 0;
        } else if (is_colour) {
            levels[i] = i < colours ? colour_level(build, *image, rgba, i) : rgba[3] * image_white(*image);
            if (image->node->shape.type != SAMPLE_F32)
                levels[i] = rint(levels[i]);
        } else {
            levels[i] = edge_level(build, given, *image);
        }
    }
    return levels;
}

Fill fill_of(Build *build, const Stage *stage, Image *image) {
    const Arg *given = stage_arg(stage, "edge");
    EdgeMode mode = edge_mode(given);
    if (mode != EDGE_CONSTANT)
        return (Fill){mode, graph_alloc(&build->graph, (size_t)image->node->shape.channels, sizeof(float))};
    if (image_is_encoded(*image)) {
        Image plain = image_inspected(build, *image);
        int channels = plain.node->shape.channels;
        const double *levels = constant_levels(build, given, &plain);
        const float *stored =
            plain.node->shape.channels == channels ? stored_levels(build, *image, levels) : NULL;
        if (stored) {
            image->traits.values.bilevel &= *levels == 0 || *levels == image_white(*image);
            return (Fill){mode, stored};
        }
        *image = image_decoded(build, *image);
    }
    const double *levels = constant_levels(build, given, image);
    float *rounded = graph_alloc(&build->graph, (size_t)image->node->shape.channels, sizeof *rounded);
    for (int i = 0; i < image->node->shape.channels; i++) {
        rounded[i] = (float)levels[i];
        if (!isnan(levels[i]))
            traits_admit(&image->traits, rounded[i]);
    }
    return (Fill){mode, rounded};
}

Image image_on_canvas(Graph *graph, Image image, const int first[AXIS_COUNT], const int size[AXIS_COUNT],
                      Fill fill) {
    int channels = image.node->shape.channels;
    bool is_even = true;
    for (int i = 1; i < channels; i++)
        is_even &= fill.levels[i] == *fill.levels || (isnan(fill.levels[i]) && isnan(*fill.levels));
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
