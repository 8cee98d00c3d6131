/* rotate, warp and deskew. */
#include "nodes/geometry/warp.h"

#include <math.h>

#include "base/matrix.h"
#include "filters/geometry/warping.h"
#include "nodes/pointwise.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/orientation.h"
#include "stage/stored.h"

#define METHOD_PARAM                                                                                         \
    {                                                                                                        \
        "method", PARAM_CHOICE,                                                                              \
            .positional = true, .choices = "nearest|bilinear|bicubic",                                       \
            .help = "How to interpolate; by default bilinear, or nearest for labels and --indexed."          \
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

static double angle_of(const Stage *stage) {
    return fmod(fmod(stage_arg(stage, "angle")->number, 360) + 360, 360);
}

static bool turns_exactly(const Stage *stage) {
    return fmod(angle_of(stage), arg_is(stage_arg(stage, "fit"), "grow") ? 90 : 180) == 0;
}

static Conduct rotate_conduct(Build *build, const Stage *stage, Image image) {
    return turns_exactly(stage) ? (Conduct){EFFECT_MOVES, MISSING_STAYS} : warp_conduct(build, stage, image);
}

static Image build_rotate(Build *build, const Stage *stage, Image image) {
    static const int quarters[] = {1, ORIENTATION_90, ORIENTATION_180, ORIENTATION_270};
    Graph *graph = &build->graph;
    double degrees = angle_of(stage);
    bool grows = arg_is(stage_arg(stage, "fit"), "grow");
    if (turns_exactly(stage))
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

static bool check_points(const Arg *points, Error *error) {
    const int *size = points->kernel->size;
    if (size[AXIS_X] != 2 || size[AXIS_Y] < 3 || size[AXIS_Y] > 4 || points->kernel->is_3d)
        return fail_at(error, points->excerpt, "warp: %s has 3 or 4 points, as in [0 0; 99 0; 99 49; 0 49]",
                       points->name);
    return !three_points_are_on_a_line(points->kernel->cells, size[AXIS_Y]) ||
           fail_at(
               error, points->excerpt,
               "warp: three points of %s lie on a line; take the corners of a triangle or a quadrilateral",
               points->name);
}

/* The map's denominator changes its sign at the horizon. */
static bool horizon_parts_points(Matrix map, const Kernel *points) {
    int in_front = 0;
    for (const double *point = points->cells; point < points->cells + kernel_cell_count(points); point += 2)
        in_front += map.m[2][0] * point[0] + map.m[2][1] * point[1] + map.m[2][2] > 0;
    return in_front % points->size[AXIS_Y] != 0;
}

static bool read_points(const Arg *from, const Arg *to, Matrix *matrix, Error *error) {
    if (!from->given || !to->given)
        return fail_at(error, from->given ? from->excerpt : to->excerpt,
                       "warp: give a MATRIX, or both from= and to=, as in: warp from=[0 0; 9 0; 0 9] to=[2 "
                       "1; 11 1; 2 10]");
    if (!check_points(from, error) || !check_points(to, error))
        return false;
    if (from->kernel->size[AXIS_Y] != to->kernel->size[AXIS_Y])
        return fail_at(error, to->excerpt, "warp: from and to must have as many points");
    *matrix = matrix_through_points(from->kernel->cells, to->kernel->cells, from->kernel->size[AXIS_Y]);
    return !horizon_parts_points(*matrix, from->kernel) ||
           fail_at(
               error, to->excerpt,
               "warp: these points would fold the image; list the corners in the same order in from and to");
}

static bool read_matrix(const Stage *stage, Matrix *matrix, Error *error) {
    const Arg *given = stage_arg(stage, "matrix"), *from = stage_arg(stage, "from"),
              *to = stage_arg(stage, "to");
    if (!given->given)
        return read_points(from, to, matrix, error);
    if (from->given || to->given)
        return fail_at(error, given->excerpt, "warp: give either MATRIX, or from= and to=");
    const Kernel *kernel = given->kernel;
    if (kernel->size[AXIS_X] != 3 || kernel->size[AXIS_Y] < 2 || kernel->size[AXIS_Y] > 3 || kernel->is_3d)
        return fail_at(error, given->excerpt, "warp: MATRIX has 2 or 3 rows of 3, as in [1 0 5; 0 1 0]");
    memcpy(matrix->m, kernel->cells, kernel_cell_count(kernel) * sizeof **matrix->m);
    return true;
}

static bool prepare_warp(Stage *stage, Arena *arena, Error *error) {
    const Arg *given = stage_arg(stage, "matrix"), *size = stage_arg(stage, "size");
    if (size->count == AXIS_COUNT)
        return fail_at(error, size->excerpt, "warp: size is WxH");
    Matrix matrix = {{[2] = {0, 0, 1}}};
    if (!read_matrix(stage, &matrix, error))
        return false;
    /* Scaled so that an affine map is known as one, and keeps its georeference. */
    double *last = matrix.m[2], scale = last[0] == 0 && last[1] == 0 && last[2] != 0 ? last[2] : 1;
    for (int i = 0; i < 9; i++)
        matrix.m[i / 3][i % 3] /= scale;
    WarpMap *inverse = arena_alloc(arena, 1, sizeof *inverse);
    if (!inverse)
        return fail_memory(error);
    if (!matrix_invert(matrix, inverse))
        return fail_at(error, given->excerpt,
                       "warp: MATRIX flattens the image to a line, so it cannot be undone");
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

static double levelling_angle(Build *build, Kept gray, int page, double limit) {
    Skew skew =
        warp_find_skew(&build->graph, kept_row(gray, page, 0, 0), gray.shape.width, gray.shape.height, limit);
    if (!skew.has_lines) {
        build_note(build, "finds no lines, and leaves the page alone");
        return 0;
    }
    if (fabs(skew.degrees) > limit) {
        build_warn(build, "the lines lie at %.1f degrees, beyond limit=%g, so the page is left alone",
                   -skew.degrees, limit);
        return 0;
    }
    build_note(build, "turns by %.2f degrees", skew.degrees);
    return skew.degrees;
}

static Image build_deskew(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    Shape shape = image.node->shape;
    Image seen = image_flattened(build, image_inspected(build, image), (double[]){1, 1, 1});
    Node *gray = colour_to_gray(build, seen).node;
    Kept kept = build_evaluate(
        build, pointwise(graph, "to float", POINT_AFFINE, gray, NULL, (PointConstants){{1, 0}}));
    WarpMap *maps = graph_alloc(graph, (size_t)shape_pages(shape), sizeof *maps);
    bool turns =
        build->options->reads_no_samples; /* a rehearsal must expect what a turn makes of the image */
    for (int page = 0; page < shape_pages(shape); page++) {
        double degrees = levelling_angle(build, kept, page, stage_arg(stage, "limit")->number);
        maps[page] = turn(degrees, shape, shape.width, shape.height);
        turns |= degrees != 0;
    }
    return turns ? warped(build, stage, image, (Warp){shape.width, shape.height, maps, shape_pages(shape)})
                 : image;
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
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT},
    .conduct_on = rotate_conduct,
    .build = build_rotate,
};

const Filter warp_filter = {
    .name = "warp",
    .summary = "Shift, shear or change perspective, by a matrix or by points",
    .details =
        "Pixel centres lie at whole numbers, as in OpenCV. It does not blur first, so shrink with resize.",
    .example = "warp [1 0.2 -5; 0 1 0] edge=white",
    .params =
        (const Param[]){
            {"matrix", PARAM_KERNEL, .positional = true,
             .help = "Two or three rows of three, which take (x, y, 1) of the input to the output."},
            METHOD_PARAM,
            {"from", PARAM_KERNEL,
             .help = "In place of MATRIX: three or four points of the input, as [x y; x y; x y]."},
            {"to", PARAM_KERNEL,
             .help = "Where those points go. Three make an affine map, and four a perspective."},
            {"size", PARAM_INTEGERS, .min = 1, .max = MAX_SIDE,
             .help = "Of the output; by default the input's."},
            OUTSIDE_PARAM("zero"),
            HEADER_PARAM,
            {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT},
    .conduct_on = warp_conduct,
    .prepare = prepare_warp,
    .build = build_warp,
};

const Filter deskew_filter = {
    .name = "deskew",
    .summary = "Level the lines of a scanned page",
    .details =
        "Each page is turned by its own angle, as rotate with fit=same does, and -v prints it. A page on "
        "which no lines stand out is left alone. So is one whose lines lie beyond the limit, with a warning.",
    .example = "deskew limit=5",
    .params = (const Param[]){{"limit", PARAM_NUMBER, .fallback = "10", .max = 45,
                               .help = "The greatest angle, in degrees."},
                              OUTSIDE_PARAM("white"),
                              {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_LEFT_OUT},
    .conduct_on = warp_conduct,
    .build = build_deskew,
};
