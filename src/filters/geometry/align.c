#include "filters/geometry/warping.h"
#include "nodes/geometry/drift.h"
#include "nodes/move.h"
#include "stage/channels.h"
#include "stage/colour.h"
#include "stage/operand.h"

static Node *brightness_of(Build *build, Image image) {
    if (image_has_channel_pages(image))
        image = image_with_channels_joined(&build->graph, image);
    return colour_to_gray(build, image_flattened(build, image, (double[]){0, 0, 0})).node;
}

static Image reference_of(Build *build, const Stage *stage, Image gray) {
    Graph *graph = &build->graph;
    const Arg *given = stage_arg(stage, "reference");
    if (given->given) {
        Image reference = operand_image(build, given, build->current.unjoined);
        reference.node = brightness_of(build, reference);
        return reference;
    }
    build_need_equal_pages(build, gray.node);
    if (shape_pages(gray.node->shape) == 1)
        build_warn(
            build,
            "there is one page, and nothing to align it with; name a reference, or join files with --stack");
    gray.node = move_pages(graph, gray.node, 0, 1, shape_as_plain_stack(gray.node->shape, 1));
    return gray;
}

/* A page moves against its drift. The subtraction keeps 0 from printing as -0. */
static void tell_shift(const Build *build, int page, const float *drift) {
    warning(&build->options->notes, "%s: align: page %d shifts by %.2f %.2f", build->graph.file, page,
            0.0 - drift[AXIS_X], 0.0 - drift[AXIS_Y]);
}

static Image build_align(Build *build, const Stage *stage, Image image) {
    static const WarpMap identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    Image gray = {brightness_of(build, image), image.traits};
    Input reference = operand_input(build, reference_of(build, stage, gray), gray);
    Node *drift = drift_of(&build->graph, gray.node, reference);
    build_note_values(build, drift, tell_shift);
    Shape shape = image.node->shape;
    return warped(build, stage, image, (Warp){shape.width, shape.height, &identity, 1, .shifts = drift});
}

static Conduct align_conduct(Build *build, const Stage *stage, Image image) {
    Conduct conduct = stage->filter->conduct;
    if (warp_conduct(build, stage, image).effect == EFFECT_MOVES)
        conduct.effect = EFFECT_SELECTS;
    return conduct;
}

static bool prepare_align(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *reference = stage_arg(stage, "reference");
    return !reference->given || arg_is_image(reference) ||
           fail_at(error, reference->excerpt,
                   "align: REFERENCE is an image; for one of the pages, write (page %g)", reference->number);
}

const Filter align_filter = {
    .name = "align",
    .summary = "Shift each page onto the first, or onto another image",
    .details = "It finds each page's shift by phase correlation of the brightness, with tapered edges, to "
               "0.1 pixel and up to about a "
               "third of a side. It does not turn or scale. The shift is bilinear, or nearest for labels, "
               "and -v prints it. A "
               "hyperstack's channels move together.",
    .example = "align (warp [1 0 3; 0 1 -2])",
    .params = (const Param[]){{"reference", PARAM_OPERAND, .positional = true,
                               .help = "An image of the same size; by default the first page."},
                              OUTSIDE_PARAM("zero"),
                              {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT, CHANNELS_JOINED},
    .conduct_on = align_conduct,
    .prepare = prepare_align,
    .build = build_align,
};
