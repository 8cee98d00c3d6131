#include <math.h>

#include "filters/tables/tabulation.h"
#include "stage/canvas.h"
#include "stage/operand.h"

static Image build_compare(Build *build, const Stage *stage, Image image) {
    image = as_tabulated(build, stage, image);
    Graph *graph = &build->graph;
    const Arg *max = stage_arg(stage, "max"), *psnr = stage_arg(stage, "psnr"),
              *differing = stage_arg(stage, "differing");
    Image other = operand_image(build, stage_arg(stage, "operand"), image);
    Shape ours = image.node->shape, theirs = other.node->shape;
    if (ours.width != theirs.width || ours.height != theirs.height ||
        shape_pages(ours) != shape_pages(theirs))
        graph_fail(
            graph,
            "the sizes must agree, but the operand is %dx%d with %d page%s, and the image %dx%d with %d",
            theirs.width, theirs.height, shape_pages(theirs), shape_pages(theirs) == 1 ? "" : "s", ours.width,
            ours.height, shape_pages(ours));
    int own = ours.channels - image.traits.colour.has_alpha,
        others = theirs.channels - other.traits.colour.has_alpha;
    if (own != others && int_min(own, others) > 1)
        graph_fail(graph, "the operand has %d colour channels, but the image has %d", others, own);
    Comparison comparison = {image_white(image),
                             operand_matching_white(other.traits.values, image.traits.values),
                             max->given || differing->given ? arg_level(max, image_white(image)) : INFINITY,
                             psnr->given ? psnr->number : -INFINITY, differing->number};
    bool with_alpha = image.traits.colour.has_alpha || other.traits.colour.has_alpha;
    Colour colour = own > others ? image.traits.colour.model : other.traits.colour.model;
    other.traits.values.white = comparison.their_white;
    /* Samples are compared as they are stored, whatever profile gray has. */
    other.traits.colour.is_srgb = image.traits.colour.is_srgb = true;
    other = image_promoted(build, other, colour, int_max(own, others), with_alpha);
    image = image_promoted(build, image, colour, int_max(own, others), with_alpha);
    other = image_without_hidden_colour(graph, other);
    image = image_without_hidden_colour(graph, image);
    Input operand = operand_input(build, other, image);
    table_of_differences(graph, tabulation(build, stage, image), image.node, operand, comparison);
    return image;
}

const Filter compare_filter = {
    .name = "compare",
    .summary = "A table: how far the image is from another",
    .details =
        "A row for each page, with the columns differing max rmse psnr, over all channels; alpha is opaque "
        "where "
        "there is none, and clear pixels are all equal. differing counts pixels, and psnr is 20 * "
        "log10(white / rmse). Depths are matched as "
        "in subtract, and NaN differs from a number by infinity. Past a limit the rows are written, and the "
        "exit status is 1.",
    .example = "compare (median 3) psnr=10",
    .params = (const Param[]){{"operand", PARAM_OPERAND, .positional = true, .required = true,
                               .help = "An image of the same size, such as (load golden/{/})."},
                              {"max", PARAM_LEVEL, .max = 1e38, .help = "The most that a sample may differ."},
                              {"differing", PARAM_INTEGER, .max = 1e15,
                               .help = "How many pixels of a page may pass max, which is then 0 by default."},
                              {"psnr", PARAM_NUMBER, .help = "The least psnr, in decibels."},
                              VOLUME_PARAM,
                              {0}},
    .conduct = {EFFECT_TABULATES, MISSING_SKIPPED},
    .build = build_compare,
};
