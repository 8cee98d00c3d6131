#include "stage/colour.h"

#include <math.h>

#include "nodes/linear/direct.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "simd/pointwise.h"
#include "stage/alpha.h"

static const float luma_weights[] = {0.299F, 0.587F, 0.114F};

Colour colour_of_count(int colours) {
    return colours == 1 ? COLOUR_GRAY : colours == 3 ? COLOUR_RGB : COLOUR_BANDS;
}

Node *colour_of_inks(Graph *graph, Node *inks, double white) {
    Node *light = pointwise_affine(graph, inks, -1, white);
    return pointwise(graph, "inks to light", POINT_PRODUCT, move_channel_range(graph, light, 0, 3),
                     move_channel_range(graph, light, 3, 1), (PointConstants){{(float)(1 / white)}});
}

Image colour_to_gray(Build *build, Image image) {
    Graph *graph = &build->graph;
    int colours = image.node->shape.channels - image.traits.has_alpha;
    if (colours > 1) {
        AlphaSplit split = alpha_split(build, NULL, image, ALPHA_KEEP);
        float *weights = graph_alloc(graph, (size_t)colours, sizeof *weights);
        bool is_rgb = colours == 3 || image.traits.colour == COLOUR_RGB;
        for (int i = 0; i < colours; i++)
            weights[i] = !is_rgb ? 1.0F / (float)colours : i < 3 ? luma_weights[i] : 0;
        Node *gray = image.traits.colour == COLOUR_CMYK
                         ? direct_channel_sum(graph, colour_of_inks(graph, split.data, image.traits.white),
                                              luma_weights)
                         : direct_channel_sum(graph, split.data, weights);
        image.node = alpha_join(build, &split, gray, NULL);
        image.traits.bilevel = false;
        traits_lower(&image.traits, VALUES_COMPUTED);
    }
    image.traits.colour = COLOUR_GRAY;
    return image;
}

static double background_level(const double rgb[3], Colour colour, int channel) {
    double brightest = fmax(rgb[0], fmax(rgb[1], rgb[2]));
    if (colour != COLOUR_CMYK)
        return channel < 3 ? rgb[channel] : brightest;
    return channel >= 3 ? 1 - brightest : brightest > 0 ? 1 - rgb[channel] / brightest : 0;
}

static double light_of(double level, double gamma) {
    if (gamma > 0)
        return pow(level, 1 / gamma);
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

double colour_level(const Build *build, Image image, const double rgb[3], int channel) {
    double level = background_level(rgb, image.traits.colour, channel);
    return image.traits.white * (build_is_linear(build, image) ? light_of(level, image.traits.gamma) : level);
}

Image colour_flatten(Build *build, Image image, const double background[3]) {
    if (!image.traits.has_alpha)
        return image;
    Graph *graph = &build->graph;
    int colours = image.node->shape.channels - 1;
    bool tints = colours == 1 && (background[0] != background[1] || background[0] != background[2]);
    int count = tints ? 3 : colours;
    Node *alpha = move_channel_range(graph, image.node, colours, 1);
    ChannelSource *channels = graph_alloc(graph, (size_t)count, sizeof *channels);
    for (int i = 0; i < count; i++) {
        double level = colour_level(build, image, background, i), white = image.traits.white;
        channels[i].node =
            pointwise(graph, "flatten", POINT_OVER, move_channel_range(graph, image.node, tints ? 0 : i, 1),
                      alpha, (PointConstants){{(float)(1 / white), (float)level}});
    }
    image.node = move_channels(graph, channels, count);
    image.traits.colour = tints ? COLOUR_RGB : image.traits.colour;
    image.traits.has_alpha = image.traits.bilevel = false;
    traits_lower(&image.traits, VALUES_COMPUTED);
    return image;
}

Image colour_transfer(Build *build, Image image, bool to_linear) {
    double gamma = image.traits.gamma;
    if (gamma == 1)
        return image;
    AlphaSplit split = alpha_split(build, NULL, image, ALPHA_KEEP);
    PointStep step = gamma > 0 ? POINT_GAMMA : to_linear ? POINT_FROM_SRGB : POINT_TO_SRGB;
    float power = gamma > 0 && to_linear ? (float)(1 / gamma) : (float)gamma;
    Node *node = pointwise(&build->graph, to_linear ? "to linear light" : "from linear light", step,
                           split.data, NULL, (PointConstants){{(float)image.traits.white, power}});
    image.node = alpha_join(build, &split, node, NULL);
    return image;
}
