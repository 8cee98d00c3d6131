/* Windows that are written as a size or a named shape. */
#include <math.h>

#include "kernels/grid.h"
#include "pipeline/nearest.h"
#include "pipeline/parser.h"

/* In the order of WINDOW_SHAPES. */
typedef enum { SHAPE_BOX = -1, SHAPE_DISK, SHAPE_DIAMOND, SHAPE_CROSS, SHAPE_BALL } WindowShape;

static WindowShape take_shape(Span *text) {
    Span rest = *text;
    int shape = choice_index(WINDOW_SHAPES, take_name(&rest, ""));
    if (shape < 0 || !take(&rest, ":"))
        return SHAPE_BOX;
    *text = rest;
    return shape;
}

/* How many numbers `text` holds, or 0 if it holds anything else. */
static int read_lengths(Span text, double lengths[AXIS_COUNT]) {
    int count = 0;
    do {
        if (!take_number(&text, '.', &lengths[count++]))
            return 0;
    } while (count < AXIS_COUNT && take_times(&text));
    return span_empty(text) ? count : 0;
}

bool is_window_shape(Span text) {
    double lengths[AXIS_COUNT];
    return take_shape(&text) != SHAPE_BOX || read_lengths(text, lengths) > 0;
}

static bool shape_holds(WindowShape shape, const double radius[AXIS_COUNT], double x, double y, double z) {
    if (shape == SHAPE_CROSS)
        return x == 0 || y == 0;
    if (shape == SHAPE_DIAMOND)
        return fabs(x) + fabs(y) <= radius[AXIS_X];
    /* Without dividing, so that cells on the surface are found exactly. Below 1, a radius spans one cell. */
    double a = fmax(radius[AXIS_X], 1), b = fmax(radius[AXIS_Y], 1), c = fmax(radius[AXIS_Z], 1);
    x *= b * c, y *= a * c, z *= a * b;
    return x * x + y * y + z * z <= (a * b * c) * (a * b * c);
}

static bool draw_shape(const Binding *binding, WindowShape shape, const double radius[AXIS_COUNT],
                       Kernel *kernel) {
    const int *size = kernel->size;
    Parser *parser = binding->parser;
    GridSource source = {binding->stage->filter->name, .arena = &parser->pipeline->arena,
                         .options = parser->options, .error = parser->error};
    double *cell = grid_alloc(&source, (double)size[AXIS_X] * size[AXIS_Y] * size[AXIS_Z]);
    if (!cell)
        return false;
    kernel->cells = cell;
    for (int z = -(size[AXIS_Z] / 2); z <= size[AXIS_Z] / 2; z++)
        for (int y = -(size[AXIS_Y] / 2); y <= size[AXIS_Y] / 2; y++)
            for (int x = -(size[AXIS_X] / 2); x <= size[AXIS_X] / 2; x++)
                *cell++ = shape_holds(shape, radius, x, y, z);
    return true;
}

bool make_window_shape(const Binding *binding, Kernel *kernel) {
    Span text = binding->value->token.text;
    WindowShape shape = take_shape(&text);
    bool is_box = shape == SHAPE_BOX;
    double lengths[AXIS_COUNT] = {0, 0, is_box}, cells = 1;
    int count = read_lengths(text, lengths);
    if (count == 0 || (!is_box && count != 1 && !(shape == SHAPE_BALL && count == AXIS_COUNT)))
        return refuse(binding, "takes %s after the colon",
                      shape == SHAPE_BALL ? "a radius, or three such as 6x6x2," : "one radius");
    kernel->is_3d = count == AXIS_COUNT || shape == SHAPE_BALL;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (axis >= count && (axis != AXIS_Z || kernel->is_3d))
            lengths[axis] = lengths[AXIS_X];
        double side = is_box ? lengths[axis] : 2 * floor(lengths[axis]) + 1;
        if (side < 1 || side != floor(side))
            return refuse(binding, is_box ? "must be in whole cells, at least 1 along each axis"
                                          : "cannot have a negative radius");
        cells *= side;
        if (cells > MAX_KERNEL_CELLS)
            return refuse(binding, "is " OVER_CELL_LIMIT);
        if (side > MAX_SIDE)
            return refuse(binding, "is " OVER_SIDE_LIMIT);
        kernel->size[axis] = (int)side;
    }
    return is_box || draw_shape(binding, shape, lengths, kernel);
}
