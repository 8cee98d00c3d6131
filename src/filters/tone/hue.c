/* tint and saturate. */
#include <math.h>

#include "base/matrix.h"
#include "nodes/linear/direct.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/build.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/profiles.h"

static Image build_tint(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const double *rgb = stage_arg(stage, "colour")->colour, amount = stage_arg(stage, "amount")->number / 100;
    image = image_able_to_show(build, image, rgb);
    int colours = image_colours(image);
    ChannelSource *channels = graph_alloc(graph, (size_t)colours, sizeof *channels);
    for (int i = 0; i < colours; i++)
        channels[i].node = pointwise_affine(graph, move_channel_range(graph, image.node, i, 1), 1 - amount,
                                            amount * colour_level(build, image, rgb, i));
    return image_with_colours(graph, image, move_channels(graph, channels, colours));
}

/* As the W3C's Filter Effects define them, both matrices keep a colour's luma, scale the rest by `along`, and
 * add `across` times the rest turned by a right angle. */
static Matrix about_luma(double along, double across) {
    static const double luma[] = {0.213, 0.715, 0.072};
    static const Matrix turn = {{{-0.213, -0.715, 0.928}, {0.143, 0.140, -0.283}, {-0.787, 0.715, 0.072}}};
    Matrix matrix;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            matrix.m[row][column] =
                luma[column] + along * ((row == column) - luma[column]) + across * turn.m[row][column];
    return matrix;
}

static Image build_saturate(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    if (image_colours(image) == 1)
        return image;
    if (image.traits.colour.model == COLOUR_CMYK)
        image = image_in_srgb(build, image);
    if (image_colours(image) != 3)
        graph_fail(graph, "it takes RGB, and the image has %d channels; pick three with `channel 0,1,2`",
                   image_colours(image));
    double amount = build_factor(build, stage_arg(stage, "amount")),
           angle = stage_arg(stage, "hue")->number * M_PI / 180;
    Matrix mix = matrix_product(about_luma(cos(angle), sin(angle)), about_luma(amount, 0));
    Node *colours = image_colour_channels(graph, image);
    ChannelSource channels[3];
    for (int i = 0; i < 3; i++) {
        float weights[] = {(float)mix.m[i][0], (float)mix.m[i][1], (float)mix.m[i][2]};
        channels[i] =
            (ChannelSource){direct_channel_sum(graph, colours, graph_copy(graph, weights, sizeof weights))};
    }
    values_overshoot(&image.traits.values, 2 * amount);
    return image_with_colours(graph, image, move_channels(graph, channels, 3));
}

const Filter tint_filter = {
    .name = "tint",
    .summary = "Mix a colour in",
    .details = "Alpha stays as it is, so at 100% a logo becomes its silhouette. Gray becomes RGB if the "
               "colour has a hue.",
    .example = "tint #ff8000 25%",
    .params = (const Param[]){{"colour", PARAM_COLOUR, .positional = true, .required = true,
                               .help = "What to mix in."},
                              {"amount", PARAM_PERCENT, .positional = true, .fallback = "100%", .max = 100,
                               .help = "Its share of the result."},
                              {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .build = build_tint,
};

const Filter saturate_filter = {
    .name = "saturate",
    .summary = "Strengthen or weaken the colours, or turn their hue",
    .details = "The matrices of CSS's saturate() and then hue-rotate(). Gray stays as it is, and CMYK is "
               "first made sRGB.",
    .example = "saturate 130% hue=10",
    .params = (const Param[]){{"amount", PARAM_FACTOR, .positional = true, .required = true, .max = 10000,
                               .help = "0 gives gray, 100% changes nothing, and more is stronger."},
                              {"hue", PARAM_NUMBER, .fallback = "0", .min = -360, .max = 360,
                               .help = "Degrees to turn by; at 120, red becomes green."},
                              {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .build = build_saturate,
};
