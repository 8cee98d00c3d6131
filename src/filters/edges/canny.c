#include <string.h>

#include "filters/edges/sobel.h"
#include "nodes/linear/linear.h"
#include "nodes/per_sample.h"
#include "stage/colour.h"

/* Grades from here on mark the pixels that have been traced: the start of a trace, then the direction by
 * which each of the others was reached. The way back is thus in the image, and needs no stack. */
enum { DIRECTIONS = 8, TRACE_START = STRONG_EDGE + 1, REACHED_BY };

static const int step_x[DIRECTIONS] = {1, 1, 0, -1, -1, -1, 0, 1},
                 step_y[DIRECTIONS] = {0, 1, 1, 1, 0, -1, -1, -1};

static void run_thin(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const float *levels = node->params;
    for (int y = 0; y < out->height; y++)
        step_loops()->thin(out->rows[y], in[0].rows + y, in[1].rows[y], in[2].rows[y], out->width, levels[0],
                           levels[1]);
}

static Node *graded_crests(Graph *graph, Node *across, Node *down, const float levels[2]) {
    Input inputs[] = {input_of(sobel_length(graph, across, down), SAMPLE_F32), input_of(across, SAMPLE_F32),
                      input_of(down, SAMPLE_F32)};
    inputs[0].reach[AXIS_X] = inputs[0].reach[AXIS_Y] = reach_window(-1, 3);
    inputs[0].edge.mode = EDGE_CONSTANT;
    Shape shape = across->shape;
    shape.type = SAMPLE_U8;
    Node *node =
        graph_node(graph, "thin", shape, run_thin, graph_copy(graph, levels, 2 * sizeof *levels), 3, inputs);
    node->cost = 25;
    return node;
}

static uint8_t *grade_at(const Tile *page, int x, int y) {
    return (uint8_t *)page->rows[y] + x;
}

static bool is_untraced_edge(const Tile *page, int x, int y) {
    if (x < 0 || y < 0 || x >= page->width || y >= page->height)
        return false;
    return *grade_at(page, x, y) == WEAK_EDGE || *grade_at(page, x, y) == STRONG_EDGE;
}

static void trace(const Tile *page, int x, int y) {
    *grade_at(page, x, y) = TRACE_START;
    for (int direction = 0; direction < DIRECTIONS || *grade_at(page, x, y) != TRACE_START; direction++) {
        if (direction == DIRECTIONS) {
            direction = *grade_at(page, x, y) - REACHED_BY;
            x -= step_x[direction];
            y -= step_y[direction];
        } else if (is_untraced_edge(page, x + step_x[direction], y + step_y[direction])) {
            x += step_x[direction];
            y += step_y[direction];
            *grade_at(page, x, y) = (uint8_t)(REACHED_BY + direction);
            direction = -1;
        }
    }
}

static void run_hysteresis(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node, (void)scratch;
    for (int y = 0; y < out->height; y++)
        memcpy(out->rows[y], in->rows[y], (size_t)out->width);
    for (int y = 0; y < out->height; y++) {
        const uint8_t *row = out->rows[y], *end = row + out->width;
        for (const uint8_t *at = row; (at = memchr(at, STRONG_EDGE, (size_t)(end - at)));)
            trace(out, (int)(at - row), y);
    }
}

static bool prepare_canny(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *low = stage_arg(stage, "low"), *high = stage_arg(stage, "high");
    if (low->percent == high->percent && low->number > high->number)
        return fail_at(error, (low->given ? low : high)->place, "canny: low=%g%s is above high=%g%s",
                       low->number, low->percent ? "%" : "", high->number, high->percent ? "%" : "");
    return true;
}

static Image build_canny(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    float levels[] = {(float)arg_level(stage_arg(stage, "low"), image.traits.white),
                      (float)arg_level(stage_arg(stage, "high"), image.traits.white)};
    if (levels[0] > levels[1])
        graph_fail(graph, "low= comes to %g, which is above high=, %g", levels[0], levels[1]);
    double sigma[AXIS_COUNT] = {stage_arg(stage, "sigma")->number, stage_arg(stage, "sigma")->number};
    image = colour_to_gray(build, image);
    AlphaSplit split = alpha_split(build, NULL, image, ALPHA_KEEP);
    Kernel window = gaussian_window(sigma);
    Footprint blur = footprint_of(build, stage, &window, false, &image);
    Node *blurred = linear_gaussian(graph, split.data, &blur, sigma, false);

    Footprint around = {
        .size = {3, 3, 1}, .anchor = {1, 1}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}, .offset = {-1, -1}};
    memcpy(around.length, blur.length, sizeof around.length);
    Node *across = sobel_along(graph, blurred, &around, AXIS_X),
         *down = sobel_along(graph, blurred, &around, AXIS_Y);
    Input grades = input_of(graded_crests(graph, across, down, levels), SAMPLE_U8);
    Node *traced = graph_node(graph, "hysteresis", grades.node->shape, run_hysteresis, NULL, 1, &grades);
    traced->whole = true;
    traced->cost = 10;
    image.node = alpha_join(build, &split, per_sample_above(graph, traced, STRONG_EDGE, image.traits), &blur);
    return image;
}

const Filter canny_filter = {
    .name = "canny",
    .summary = "Thin edges by Canny's method",
    .details = "Turns colour to gray, blurs, and keeps the crests of the Sobel magnitude: those that reach "
               "high=, and those that reach low= and are joined to one, diagonals included. Edges are white "
               "on 0. edge= applies to the blur.",
    .example = "canny 1.5",
    .params =
        (const Param[]){
            {"sigma", PARAM_NUMBER, .positional = true, .required = true, .max = MAX_SIGMA,
             .help = "The blur in pixels; more leaves fewer edges."},
            {"low", PARAM_LEVEL, .fallback = "10%", .help = "The gradient that continues an edge."},
            {"high", PARAM_LEVEL, .fallback = "20%", .help = "The gradient that starts an edge."},
            EDGE_PARAM,
            {0}},
    .prepare = prepare_canny,
    .build = build_canny,
};
