/* rotate, warp and deskew. */
#include "nodes/warp.h"

#include <math.h>

#include "nodes/pointwise.h"
#include "stage/alpha.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/orientation.h"

#define METHOD_PARAM                                                                                         \
    {                                                                                                        \
        "method", PARAM_CHOICE, .positional = true, .fallback = "bilinear",                                  \
                                .choices = "nearest|bilinear|bicubic", .help = "How to interpolate."         \
    }
#define OUTSIDE_PARAM(usual)                                                                                 \
    {                                                                                                        \
        "edge", PARAM_FILL, .fallback = (usual), .choices = FILL_CHOICES,                                    \
                            .help = "What lies outside the image; with --nodata, by default that."           \
    }

static void follow_map(Placement *placement, const Warp *warp) {
    const double(*m)[3] = warp->maps->m;
    placement->is_lost |= warp->map_count > 1 || m[2][0] != 0 || m[2][1] != 0;
    double corners[2][3];
    for (int i = 0; i < 2; i++)
        memcpy(corners[i], (double[]){m[i][0], m[i][1], m[i][2] + (1 - m[i][0] - m[i][1]) / 2},
               sizeof *corners);
    if (m[2][0] == 0 && m[2][1] == 0)
        placement_transform(placement, (const double(*)[3])corners);
}

static Image warped(Build *build, const Stage *stage, Image image, Warp warp) {
    const Arg *method = stage_arg(stage, "method");
    warp.taps = method && arg_is(method, "nearest") ? 1 : method && arg_is(method, "bicubic") ? 4 : 2;
    Fill fill = fill_of(build, stage, &image);
    AlphaSplit split = alpha_split(build, NULL, image, warp.taps == 1 ? ALPHA_CHANNEL : ALPHA_WEIGHTED);
    int channels = image.node->shape.channels;
    float *levels = graph_copy(&build->graph, fill.levels, channels * sizeof *levels);
    for (int i = 0; split.mode == ALPHA_WEIGHTED && i < channels - 1; i++)
        levels[i] *= (float)(levels[channels - 1] / split.white);
    warp.edge = fill.mode;
    warp.levels = levels;
    image.node = alpha_join(build, &split, warp_node(&build->graph, split.data, warp), NULL);
    follow_map(&image.traits.placement, &warp);
    if (warp.taps > 1) {
        traits_lower(&image.traits, VALUES_AVERAGED);
        traits_overshoot(&image.traits, warp.taps == 4 ? 0.3 : 0);
        image.traits.bilevel = false;
    }
    return image;
}

/* Clockwise about the centres; exact at right angles. */
static WarpMap turn(double degrees, Shape from, int width, int height) {
    double radians = fmod(degrees, 360) * M_PI / 180, c = cos(radians), s = sin(radians),
           x = (width - 1) / 2.0, y = (height - 1) / 2.0;
    if (fmod(degrees, 90) == 0) {
        c = rint(c);
        s = rint(s);
    }
    return (WarpMap){{{c, s, (from.width - 1) / 2.0 - c * x - s * y},
                      {-s, c, (from.height - 1) / 2.0 + s * x - c * y},
                      {0, 0, 1}}};
}

static Image build_rotate(Build *build, const Stage *stage, Image image) {
    static const int quarters[] = {1, ORIENTATION_90, ORIENTATION_180, ORIENTATION_270};
    Graph *graph = &build->graph;
    double degrees = fmod(fmod(stage_arg(stage, "angle")->number, 360) + 360, 360);
    bool grows = arg_is(stage_arg(stage, "fit"), "grow");
    if (fmod(degrees, grows ? 90 : 180) == 0)
        return image_oriented(graph, image, quarters[(int)degrees / 90]);
    Shape shape = image.node->shape;
    double c = fabs(cos(degrees * M_PI / 180)), s = fabs(sin(degrees * M_PI / 180));
    double width = grows ? ceil(shape.width * c + shape.height * s - 1e-9) : shape.width;
    double height = grows ? ceil(shape.height * c + shape.width * s - 1e-9) : shape.height;
    graph_check_size(graph, width, height, 1);
    WarpMap map = turn(degrees, shape, (int)width, (int)height);
    return warped(build, stage, image,
                  (Warp){(int)width, (int)height, graph_copy(graph, &map, sizeof map), 1});
}

static bool prepare_warp(Stage *stage, Arena *arena, Error *error) {
    const Arg *given = stage_arg(stage, "matrix"), *size = stage_arg(stage, "size");
    const Kernel *kernel = given->kernel;
    if (kernel->size[AXIS_X] != 3 || kernel->size[AXIS_Y] < 2 || kernel->size[AXIS_Y] > 3 || kernel->is_3d)
        return fail_at(error, given->place, "warp: MATRIX has 2 or 3 rows of 3, as in [1 0 5; 0 1 0]");
    if (size->count == AXIS_COUNT)
        return fail_at(error, size->place, "warp: size is WxH");
    double m[3][3] = {[2] = {0, 0, 1}}, determinant = 0;
    memcpy(m, kernel->cells, kernel_cell_count(kernel) * sizeof **m);
    WarpMap *inverse = arena_alloc(arena, 1, sizeof *inverse);
    if (!inverse)
        return fail_memory(error);
    for (int i = 0; i < 3; i++) {
        for (int k = 0; k < 3; k++)
            inverse->m[k][i] = m[(i + 1) % 3][(k + 1) % 3] * m[(i + 2) % 3][(k + 2) % 3] -
                               m[(i + 1) % 3][(k + 2) % 3] * m[(i + 2) % 3][(k + 1) % 3];
        determinant += m[i][0] * inverse->m[0][i];
    }
    double scale = m[2][0] == 0 && m[2][1] == 0 ? inverse->m[2][2] : determinant;
    if (!isnormal(determinant) || !isnormal(scale))
        return fail_at(error, given->place,
                       "warp: MATRIX flattens the image to a line, so it cannot be undone");
    for (int i = 0; i < 9; i++)
        inverse->m[i / 3][i % 3] /= scale;
    stage->prepared = inverse;
    return true;
}

static Image build_warp(Build *build, const Stage *stage, Image image) {
    const Arg *size = stage_arg(stage, "size");
    Shape shape = image.node->shape;
    return warped(build, stage, image,
                  (Warp){arg_axis(size, AXIS_X, shape.width), arg_axis(size, AXIS_Y, shape.height),
                         stage->prepared, 1});
}

static Image build_deskew(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    Shape shape = image.node->shape;
    Node *gray = colour_to_gray(build, colour_flatten(build, image, (double[]){1, 1, 1})).node;
    Kept kept = build_evaluate(
        build, pointwise(graph, "to float", POINT_AFFINE, gray, NULL, (PointConstants){{1, 0}}));
    WarpMap *maps = graph_alloc(graph, (size_t)shape_pages(shape), sizeof *maps);
    for (int page = 0; page < shape_pages(shape); page++) {
        double degrees = warp_levelling_angle(graph, kept_row(kept, page, 0, 0), shape.width, shape.height,
                                              stage_arg(stage, "limit")->number);
        build_note(build, "turns by %.2f degrees", degrees);
        maps[page] = turn(degrees, shape, shape.width, shape.height);
    }
    return warped(build, stage, image, (Warp){shape.width, shape.height, maps, shape_pages(shape)});
}

const Filter rotate_filter = {
    .name = "rotate",
    .summary = "Turn by any angle",
    .details = "About the centre. Right angles only move pixels, with fit=grow. Colour is weighted by alpha, "
               "and mixes with what lies outside.",
    .example = "rotate 12 edge=clear",
    .params = (const Param[]){{"angle", PARAM_NUMBER, .positional = true, .required = true,
                               .help = "Degrees, clockwise."},
                              METHOD_PARAM,
                              {"fit", PARAM_CHOICE, .fallback = "grow", .choices = "grow|same",
                               .help = "Take the box around the turned image, or keep the size."},
                              OUTSIDE_PARAM("zero"),
                              {0}},
    .fidelity = VALUES_MOVED,
    .build = build_rotate,
};

const Filter warp_filter = {
    .name = "warp",
    .summary = "Shift, shear or change perspective by a matrix",
    .details =
        "Pixel centres lie at whole numbers, as in OpenCV. It does not blur first, so shrink with resize.",
    .example = "warp [1 0.2 -5; 0 1 0] edge=white",
    .params =
        (const Param[]){
            {"matrix", PARAM_KERNEL, .positional = true, .required = true,
             .help = "Two or three rows of three, which take (x, y, 1) of the input to the output."},
            METHOD_PARAM,
            {"size", PARAM_INTEGERS, .min = 1, .max = MAX_SIDE,
             .help = "Of the output; by default the input's."},
            OUTSIDE_PARAM("zero"),
            HEADER_PARAM,
            {0}},
    .fidelity = VALUES_MOVED,
    .prepare = prepare_warp,
    .build = build_warp,
};

const Filter deskew_filter = {
    .name = "deskew",
    .summary = "Level the lines of a scanned page",
    .details = "Each page is turned by its own angle, as rotate with fit=same does. -v prints it.",
    .example = "deskew limit=5",
    .params = (const Param[]){{"limit", PARAM_NUMBER, .fallback = "10", .max = 45,
                               .help = "The greatest angle, in degrees."},
                              OUTSIDE_PARAM("white"),
                              {0}},
    .fidelity = VALUES_MOVED,
    .build = build_deskew,
};
