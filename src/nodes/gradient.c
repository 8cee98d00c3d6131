#include "nodes/gradient.h"

#include <string.h>

#include "nodes/costs.h"
#include "nodes/linear/linear.h"
#include "nodes/pointwise.h"
#include "simd/crests.h"

Node *sobel_along(Graph *graph, Node *node, const Footprint *footprint, Axis axis) {
    static const double weights[][9] = {{-1, 0, 1, -2, 0, 2, -1, 0, 1}, {-1, -2, -1, 0, 0, 0, 1, 2, 1}};
    return linear_kernel(graph, node, footprint, weights[axis]);
}

Node *sobel_length(Graph *graph, Node *across, Node *down) {
    return pointwise(graph, "magnitude", POINT_HYPOTENUSE, across, down, (PointConstants){0});
}

/* Grades from here on mark the pixels that have been traced: the start of a trace, then the direction by
 * which each of the others was reached. The way back is thus in the image, and needs no stack. */
enum { DIRECTIONS = 8, TRACE_START = STRONG_EDGE + 1, REACHED_BY };

static const int step_x[DIRECTIONS] = {1, 1, 0, -1, -1, -1, 0, 1},
                 step_y[DIRECTIONS] = {0, 1, 1, 1, 0, -1, -1, -1};

static void run_thin(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const float *levels = node->params;
    for (int y = 0; y < out->height; y++)
        crest_loops()->thin(out->rows[y], in[0].rows + y, in[1].rows[y], in[2].rows[y], out->width, levels[0],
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
    node->cost = COST_OF_THINNING;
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

Node *canny_edges(Graph *graph, Node *across, Node *down, const float levels[2], Traits traits) {
    Input grades = input_of(graded_crests(graph, across, down, levels), SAMPLE_U8);
    Node *traced = graph_node(graph, "hysteresis", grades.node->shape, run_hysteresis, NULL, 1, &grades);
    traced->whole = true;
    traced->cost = COST_OF_TRACING;
    return pointwise_above(graph, traced, STRONG_EDGE, traits);
}
