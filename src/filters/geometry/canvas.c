/* crop, pad, flip and rotate. */
#include <math.h>

#include "nodes/move.h"
#include "stage/orientation.h"
#include "stage/window.h"

static Image reframed(Graph *graph, Image image, Axis axis, int first, int length, Edge edge) {
    image.node = move_along(graph, image.node, axis, first, 1, length, edge);
    placement_move(&image.traits.placement, axis, first, 1);
    return image;
}

static Image build_crop(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const Arg *region = stage_arg(stage, "region");
    Shape shape = image.node->shape;
    int width = (int)region->axes[AXIS_X], height = (int)region->axes[AXIS_Y];
    if (width > shape.width || height > shape.height)
        graph_fail(graph, "%dx%d is larger than the image, which is %dx%d", width, height, shape.width,
                   shape.height);
    int x = region->yes ? (int)region->highs[AXIS_X] : (shape.width - width) / 2;
    int y = region->yes ? (int)region->highs[AXIS_Y] : (shape.height - height) / 2;
    if (x < 0 || y < 0 || x + width > shape.width || y + height > shape.height)
        graph_fail(graph, "%dx%d%+d%+d reaches outside the image, which is %dx%d", width, height, x, y,
                   shape.width, shape.height);
    return reframed(graph, reframed(graph, image, AXIS_X, x, width, (Edge){0}), AXIS_Y, y, height, (Edge){0});
}

static Image build_pad(Build *build, const Stage *stage, Image image) {
    const Arg *margin = stage_arg(stage, "n");
    Edge edge = edge_of(stage_arg(stage, "edge"), image.traits.white);
    if (build->no_data.exists && !stage_arg(stage, "edge")->given)
        edge.value = NAN;
    else if (edge.mode == EDGE_CONSTANT)
        traits_admit(&image.traits, edge.value);
    if (margin->count == AXIS_COUNT)
        build_use_slices(build, &image);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        int before = (int)margin->axes[axis], after = (int)margin->highs[axis];
        image = reframed(&build->graph, image, axis, -before,
                         before + shape_length(image.node->shape, axis) + after, edge);
    }
    return image;
}

static Image build_flip(Build *build, const Stage *stage, Image image) {
    bool is_horizontal = arg_is(stage_arg(stage, "direction"), "horizontal");
    return image_oriented(&build->graph, image,
                          is_horizontal ? ORIENTATION_MIRRORED : ORIENTATION_UPSIDE_DOWN);
}

static Image build_rotate(Build *build, const Stage *stage, Image image) {
    const Arg *angle = stage_arg(stage, "angle");
    return image_oriented(&build->graph, image,
                          arg_is(angle, "90")    ? ORIENTATION_90
                          : arg_is(angle, "180") ? ORIENTATION_180
                                                 : ORIENTATION_270);
}

const Filter crop_filter = {
    .name = "crop",
    .summary = "Cut out a rectangle",
    .details = "It is an error if the rectangle reaches outside the image.",
    .example = "crop 48x32+8+16",
    .params = (const Param[]){{"region", PARAM_REGION, .positional = true, .required = true,
                               .help = "The size and the top left corner; without a corner, the centre."},
                              {0}},
    .fidelity = VALUES_MOVED,
    .build = build_crop,
};

const Filter pad_filter = {
    .name = "pad",
    .summary = "Add a margin",
    .details = "A constant fills every channel, so zero is transparent where there is alpha, and edge=100% "
               "is white.",
    .example = "pad 16 edge=100%",
    .params =
        (const Param[]){
            {"n", PARAM_ENDS, .positional = true, .required = true, .max = MAX_SIDE,
             .help = "Pixels on every side, or for each axis and end: 0x0:20 adds 20 rows below."},
            {"edge", PARAM_LEVEL, .fallback = "zero", .choices = "reflect|mirror|clamp|wrap|zero",
             .help = "What fills the margin; with --nodata, by default that."},
            {0}},
    .fidelity = VALUES_MOVED,
    .build = build_pad,
};

const Filter flip_filter = {
    .name = "flip",
    .summary = "Mirror the image",
    .example = "flip horizontal",
    .params = (const Param[]){{"direction", PARAM_CHOICE, .positional = true, .required = true,
                               .choices = "horizontal|vertical",
                               .help = "horizontal swaps left and right; vertical, top and bottom."},
                              {0}},
    .fidelity = VALUES_MOVED,
    .build = build_flip,
};

const Filter rotate_filter = {
    .name = "rotate",
    .summary = "Turn by right angles",
    .example = "rotate 90",
    .params = (const Param[]){{"angle", PARAM_CHOICE, .positional = true, .required = true,
                               .choices = "90|180|270|-90", .help = "Degrees, clockwise."},
                              {0}},
    .fidelity = VALUES_MOVED,
    .build = build_rotate,
};
