#include "stage/colour.h"

#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "simd/convolve.h"
#include "simd/steps.h"
#include "stage/alpha.h"

static const float luma_weights[] = {0.299F, 0.587F, 0.114F};

static void run_channel_sum(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int y = 0; y < out->height; y++)
        convolve_loops()->across_rows(out->rows[y], out->width, in->rows + y, in->height, in->type,
                                      node->params, in->channels);
}

static Node *channel_sum(Graph *graph, Node *node, const float *weights) {
    Input input = input_of(node, loop_type(node, (Edge){0}));
    Shape shape = node->shape;
    shape.type = SAMPLE_F32;
    shape.channels = 1;
    size_t bytes = node->shape.channels * sizeof *weights;
    Node *sum =
        graph_node(graph, "gray", shape, run_channel_sum, graph_copy(graph, weights, bytes), 1, &input);
    sum->cost = 2.0F * (float)node->shape.channels;
    sum->finite = node->finite;
    return sum;
}

/* Each ink takes its share of the light, with no profile. */
static Node *luma_of_inks(Graph *graph, Node *inks, double white) {
    Node *light = pointwise_affine(graph, inks, -1, white);
    return pointwise(graph, "gray", point_loops()->product,
                     channel_sum(graph, move_channel_range(graph, light, 0, 3), luma_weights),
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
        Node *gray = image.traits.colour == COLOUR_CMYK ? luma_of_inks(graph, split.data, image.traits.white)
                                                        : channel_sum(graph, split.data, weights);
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
        double level = background_level(background, image.traits.colour, i), white = image.traits.white;
        level = build_is_linear(build, image) ? light_of(level, image.traits.gamma) : level;
        channels[i].node = pointwise(graph, "flatten", point_loops()->over,
                                     move_channel_range(graph, image.node, tints ? 0 : i, 1), alpha,
                                     (PointConstants){{(float)(1 / white), (float)(level * white)}});
        channels[i].node->finite = image.node->finite;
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
    PointLoop *loop = gamma > 0   ? step_loops()->gamma
                      : to_linear ? point_loops()->from_srgb
                                  : point_loops()->to_srgb;
    float power = gamma > 0 && to_linear ? (float)(1 / gamma) : (float)gamma;
    Node *node = pointwise(&build->graph, to_linear ? "to linear light" : "from linear light", loop,
                           split.data, NULL, (PointConstants){{(float)image.traits.white, power}});
    node->cost = 40;
    node->finite = image.node->finite;
    image.node = alpha_join(build, &split, node, NULL);
    return image;
}
