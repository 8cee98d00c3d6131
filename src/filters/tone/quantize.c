#include <math.h>

#include "formats/quantizer.h"
#include "nodes/lookup.h"
#include "nodes/narrow.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/gaps.h"
#include "stage/operand.h"
#include "stage/profiles.h"

/* `row` counts through all pages. */
static void pack_row(Rgba *pixels, Kept kept, bool has_alpha, int64_t row) {
    int colours = kept.shape.channels - has_alpha;
    void *planes[4];
    for (int c = 0; c < 4; c++)
        planes[c] = kept_row(kept, (int)(row / kept.shape.height),
                             c < 3 ? c % colours : kept.shape.channels - 1, (int)(row % kept.shape.height));
    sample_loops()->merge(pixels, planes, kept.shape.width, 4, 1);
    for (int x = 0; !has_alpha && x < kept.shape.width; x++)
        pixels[x].channels[3] = UINT8_MAX;
}

static void free_quantizer(void *quantizer) {
    free(*(Quantizer **)quantizer);
}

/* Gray or RGB at 8 bits, with or without alpha. */
static Kept in_bytes(Build *build, Image *image) {
    Graph *graph = &build->graph;
    *image = image_with_gaps_clear(build, *image);
    if (image->traits.colour.model == COLOUR_CMYK)
        *image = image_in_srgb(build, *image);
    int colours = image_colours(*image);
    if (colours != 1 && colours != 3)
        graph_fail(graph,
                   "it takes gray or RGB, and the image has %d channels; pick three with `channel 0,1,2`",
                   colours);
    if (build_is_linear(build, *image))
        *image = colour_transfer(build, *image, false);
    Node *scaled = pointwise_affine(graph, image->node, UINT8_MAX / image_white(*image), 0);
    return build_evaluate(build, narrow_plainly(graph, scaled, SAMPLE_U8));
}

static void add_given(Graph *graph, ColourTable *given, Rgba colour) {
    if (rgba_alpha(colour) == 0)
        return;
    colour.channels[3] = UINT8_MAX;
    if (!colour_table_add(given, colour))
        graph_fail(graph, "palette= has more than %d colours; `quantize` it first", MOST_COLOURS);
}

static void add_colours_of_image(Build *build, ColourTable *given, Image image) {
    Graph *graph = &build->graph;
    Kept kept = in_bytes(build, &image);
    Rgba *pixels = graph_alloc(graph, (size_t)kept.shape.width, sizeof *pixels);
    for (int64_t row = 0; row < (int64_t)kept.shape.height * shape_pages(kept.shape); row++) {
        pack_row(pixels, kept, image_has_alpha(image), row);
        for (int x = 0; x < kept.shape.width; x++)
            add_given(graph, given, pixels[x]);
    }
    if (given->count == 0 && !build->options->reads_no_samples)
        graph_fail(graph, "palette= has no visible colour");
}

/* Empty without palette=. */
static const ColourTable *given_colours(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const Arg *palette = stage_arg(stage, "palette");
    ColourTable *given = graph_alloc(graph, 1, sizeof *given);
    if (arg_is_image(palette))
        add_colours_of_image(build, given, operand_image(build, palette, image));
    for (int i = 0; i < palette->count; i++) {
        Rgba colour = {{[3] = UINT8_MAX}};
        for (int c = 0; c < 3; c++)
            colour.channels[c] = (uint8_t)lrint(UINT8_MAX * palette->list[3 * i + c]);
        add_given(graph, given, colour);
    }
    return given;
}

static bool all_are_gray(const ColourTable *table) {
    for (const Rgba *colour = table->colours; colour < table->colours + table->count; colour++)
        if (colour->channels[0] != colour->channels[1] || colour->channels[0] != colour->channels[2])
            return false;
    return true;
}

static int choose_colours(Graph *graph, const Stage *stage, Quantizer *quantizer, const ColourTable *given,
                          Rgba colours[MOST_COLOURS + 1]) {
    int most = (int)stage_arg(stage, "n")->number;
    memcpy(colours, given->colours, sizeof given->colours);
    int count = given->count ? quantizer_adopt(quantizer, given->count, colours)
                             : quantizer_choose(quantizer, most, colours);
    if (count > most)
        graph_fail(graph, "clear pixels need an entry of their own, which makes %d; `flatten` first, or %s",
                   count, given->count ? "give a colour less" : "ask for 2 or more");
    return count;
}

static Palette *quantized(Graph *graph, const Stage *stage, const ColourTable *given, Kept kept,
                          bool has_alpha, Kept indices) {
    Shape shape = kept.shape;
    int64_t rows = (int64_t)shape.height * shape_pages(shape);
    Rgba *pixels = graph_alloc(graph, (size_t)shape.width, sizeof *pixels), colours[MOST_COLOURS + 1];
    float(*errors)[4] = graph_alloc(graph, (size_t)shape.width + 2, sizeof *errors);
    Quantizer **quantizer = graph_alloc(graph, 1, sizeof(Quantizer *));
    graph_defer(graph, free_quantizer, quantizer);
    if (!(*quantizer = quantizer_new()))
        graph_fail(graph, "out of memory");
    for (int64_t row = 0; row < rows; row++) {
        pack_row(pixels, kept, has_alpha, row);
        quantizer_add(*quantizer, pixels, (size_t)shape.width);
    }
    int count = choose_colours(graph, stage, *quantizer, given, colours), bits = 1;
    for (int64_t row = 0; row < rows; row++) {
        if (row % shape.height == 0)
            memset(errors, 0, (shape.width + 2) * sizeof *errors);
        pack_row(pixels, kept, has_alpha, row);
        quantizer_map_row(*quantizer, (uint8_t *)indices.samples + row * shape.width, pixels, shape.width,
                          stage_arg(stage, "dither")->yes ? errors : NULL);
    }
    while (1 << bits < count)
        bits *= 2;
    Palette *palette = palette_new(&graph->arena, count, bits);
    if (!palette)
        graph_fail(graph, "out of memory");
    for (int i = 0; i < 4 * count; i++)
        palette->colours[i / 4][i % 4] = (uint16_t)(257 * colours[i / 4].channels[i % 4]);
    return palette;
}

static bool is_black_and_white(const Palette *palette) {
    return palette->count == 2 && palette_is_gray(palette) && !palette_has_alpha(palette) &&
           abs(palette->colours[0][0] - palette->colours[1][0]) == UINT16_MAX;
}

static Image build_quantize(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const ColourTable *given = given_colours(build, stage, image);
    /* Grays cannot make up for an error in hue, so dither goes by brightness alone. */
    if (given->count > 0 && all_are_gray(given) && stage_arg(stage, "dither")->yes)
        image = colour_to_gray(build, image);
    if (!all_are_gray(given))
        image = image_able_to_show(build, image, (double[]){1, 0, 0});
    Kept kept = in_bytes(build, &image);
    Shape shape = kept.shape;
    shape.channels = 1;
    Kept indices = kept_new(graph, shape);
    Palette *palette = quantized(graph, stage, given, kept, image_has_alpha(image), indices);

    /* The result is indices, as from a file with a palette. A later stage gets their colours. */
    palette->channels =
        (given->count > 0 && all_are_gray(given) ? 1 : image_colours(image)) + image_has_alpha(image);
    image.node = kept_node(graph, indices);
    values_renew(&image.traits.values, SAMPLE_U8);
    traits_recolour(&image.traits, COLOUR_GRAY, false);
    if (given->count > 0 && is_black_and_white(palette)) {
        image.node = lookup_colours(graph, image.node, palette, 1);
        image.traits.values.bilevel = true;
        return image;
    }
    image.traits.colour.palette = palette;
    image.traits.colour.palette_use = PALETTE_RETAINED;
    return image;
}

static bool prepare_quantize(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *palette = stage_arg(stage, "palette");
    if (palette->given && stage_arg(stage, "n")->given)
        return fail_at(error, palette->excerpt, "quantize: give either N or palette=");
    return !palette->given || palette->list || arg_is_image(palette) ||
           fail_at(error, palette->excerpt,
                   "quantize: palette is two or more colours, such as black,white, or an image");
}

const Filter quantize_filter = {
    .name = "quantize",
    .summary = "Reduce to a palette",
    .details =
        "Exact if the image has no more colours, alpha included, at 8 bits; else by median cut, refined by "
        "k-means. Pages "
        "of one size share a palette. As the last stage it gives a palette file, with the fewest bits. "
        "Opaque pixels stay opaque, and clear or missing ones clear.",
    .example = "quantize 16 dither=yes",
    .params = (const Param[]){{"n", PARAM_INTEGER, .positional = true, .fallback = "256", .min = 1,
                               .max = MOST_COLOURS, .help = "The most colours."},
                              {"palette", PARAM_PALETTE,
                               .help = "In place of N: take the nearest of these colours, or of those in an "
                                       "image. black,white gives one bit a pixel."},
                              {"dither", PARAM_SWITCH, .fallback = "no",
                               .help = "Spread each pixel's error, as Floyd and Steinberg do."},
                              {0}},
    .conduct = {EFFECT_DEPICTS, MISSING_STAYS, .keeps_bilevel = true},
    .prepare = prepare_quantize,
    .build = build_quantize,
};
