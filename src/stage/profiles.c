#include "stage/profiles.h"

#include "metadata/colour_label.h"
#include "metadata/profile.h"
#include "nodes/costs.h"
#include "nodes/move.h"
#include "nodes/narrow.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"
#include "stage/alpha.h"
#include "stage/canvas.h"
#include "stage/colour.h"

enum { MOST_INKS = 4 };

static size_t pixels_scratch(const Node *node, int width, int height) {
    (void)node, (void)height;
    return 2 * ((size_t)width + ROW_SLACK) * MOST_INKS * sizeof(uint16_t);
}

static void run_link(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    char *before = scratch, *after = before + pixels_scratch(node, out->width, 1) / 2;
    void *planes[MOST_INKS];
    for (int y = 0; y < out->height; y++) {
        for (int channel = 0; channel < in->channels; channel++)
            planes[channel] = tile_rows(in, 0, channel)[y];
        sample_loops()->merge(before, planes, out->width, in->channels, sample_size(in->type));
        profile_link_apply(*(ProfileLink **)node->params, before, after, (size_t)out->width);
        for (int channel = 0; channel < out->channels; channel++)
            planes[channel] = tile_rows(out, 0, channel)[y];
        sample_loops()->split(planes, after, out->width, out->channels, sample_size(out->type));
    }
}

static Blob profile_of(Build *build, Image image) {
    Blob icc = {0};
    const char *beyond = NULL;
    if (!image.traits.is_srgb && !colour_profile(image.traits.metadata, image.traits.colour, &icc, &beyond,
                                                 &build->graph.arena, build->graph.error))
        graph_abort(&build->graph);
    if (beyond)
        graph_fail(&build->graph, "it cannot convert %s", beyond);
    return icc;
}

static void free_link(void *link) {
    profile_link_free(*(ProfileLink **)link);
}

static Node *linked(Graph *graph, Image image, Blob from, Blob to, Colour colour) {
    double white = image.traits.white;
    SampleType type = image.node->shape.type == SAMPLE_U8 && white == UINT8_MAX ? SAMPLE_U8 : SAMPLE_U16;
    ProfileLink **link = graph_alloc(graph, 1, sizeof(ProfileLink *));
    graph_defer(graph, free_link, link);
    if (!(*link = profile_link(from, image.traits.colour, to, colour, type, 0)))
        graph_fail(graph, "the colour profile is unusable");
    Input input = input_of(
        narrow_plainly(graph, pointwise_affine(graph, image.node, sample_white(type) / white, 0), type),
        type);
    Shape shape = input.node->shape;
    shape.channels = colour == COLOUR_CMYK ? MOST_INKS : 3;
    Node *node = graph_node(graph, "convert colours", shape, run_link, link, 1, &input);
    node->scratch_size = pixels_scratch;
    node->cost = COST_OF_A_PROFILE;
    return pointwise_affine(graph, node, white / sample_white(type), 0);
}

static Image converted(Build *build, Image image, Blob to, Colour colour) {
    Graph *graph = &build->graph;
    Colour own = image.traits.colour;
    Blob from = profile_of(build, image);
    if (own == COLOUR_BANDS || (blob_equal(from, to) && (own == colour || own == COLOUR_GRAY)))
        return image;
    if (image_colours(image) != (own == COLOUR_GRAY ? 1 : own == COLOUR_RGB ? 3 : MOST_INKS))
        graph_fail(graph, "the image has channels beside its colours; pick those with `channel 0,1,2`");
    bool is_linear = build_is_linear(build, image);
    image = is_linear ? colour_transfer(build, image, false) : image;
    AlphaSplit split = alpha_split(build, NULL, image, ALPHA_KEEP);
    Image colours = {split.data, image.traits};
    if (own == COLOUR_CMYK && !from.size) {
        colours.node = colour_of_inks(graph, colours.node, colours.traits.white);
        colours.traits.colour = COLOUR_RGB;
    }
    Node *node = from.size || to.size ? linked(graph, colours, from, to, colour) : colours.node;
    image.node =
        alpha_join(build, &split, own == COLOUR_GRAY ? move_channel_range(graph, node, 1, 1) : node, NULL);
    image.traits.colour = own == COLOUR_GRAY ? own : colour;
    image.traits.gamma = 0;
    image.traits.bilevel = false;
    traits_lower(&image.traits, VALUES_COMPUTED);
    return build_is_linear(build, image) ? colour_transfer(build, image, true) : image;
}

Image image_in_srgb(Build *build, Image image) {
    image = converted(build, image, (Blob){0}, COLOUR_RGB);
    image.traits.is_srgb = true;
    return image;
}

Image image_in_profile_of(Build *build, Image image, Image model) {
    Colour colour = model.traits.colour == COLOUR_CMYK ? COLOUR_CMYK : COLOUR_RGB;
    if (image.traits.colour == COLOUR_GRAY ||
        (image.traits.metadata == model.traits.metadata && image.traits.is_srgb == model.traits.is_srgb))
        return image;
    Blob to = model.traits.colour == colour ? profile_of(build, model) : (Blob){0};
    if (colour == COLOUR_CMYK && !to.size && image.traits.colour != colour)
        graph_fail(&build->graph,
                   "the image is CMYK with no profile, so RGB cannot be converted for it; put `srgb` first");
    return colour == COLOUR_CMYK && !to.size ? image : converted(build, image, to, colour);
}
