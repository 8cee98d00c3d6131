#include "nodes/linear/fixed.h"

#include <math.h>

enum { SCALES_TRIED = 256 };

/* The most that a sum of samples from 0 to 1 moves when the weights are rounded to multiples of 1 / scale. */
static double rounding_error(const double *weights, int count, double scale) {
    double up = 0, down = 0;
    for (int i = 0; i < count; i++) {
        double error = rint(weights[i] * scale) - weights[i] * scale;
        up += fmax(error, 0);
        down += fmax(-error, 0);
    }
    bool keeps_sum = fabs(up - down) < 1e-3;
    return keeps_sum ? fmax(up, down) / scale : INFINITY;
}

/* Scales differ by chance in how well they round, so many are tried. The first keeps whole weights exact. */
static double best_scale(const double *weights, int count, double *error) {
    double largest = 0, sum = weights_sum(weights, (size_t)count);
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabs(weights[i]));
    double most = INT16_MAX / largest, best = exp2(floor(log2(most)));
    *error = rounding_error(weights, count, best);
    for (int i = 0; *error > 0 && i < SCALES_TRIED; i++) {
        double scale = most * (1 - 0.25 * i / SCALES_TRIED);
        scale = fabs(sum * scale) >= 1 ? trunc(sum * scale) / sum : scale;
        double own = rounding_error(weights, count, scale);
        best = own < *error ? scale : best;
        *error = fmin(own, *error);
    }
    return best;
}

bool fixed_taps(Graph *graph, const Node *node, const Footprint *footprint, const double *weights,
                double tolerance, FixedTaps *taps) {
    int width = footprint->size[AXIS_X], height = footprint->size[AXIS_Y];
    /* A single column has no sample to widen twice, and gains nothing. */
    bool suits = fixed_loops()->beats_floats() && loop_type(node, footprint->edge) == SAMPLE_U8 &&
                 footprint->size[AXIS_Z] == 1 && height % 2 == 1 && height >= 3 && width > 1 &&
                 width <= MOST_FIXED_CELLS / height;
    for (Axis axis = AXIS_X; axis < AXIS_Z; axis++)
        suits &= footprint->stride[axis] == 1 && footprint->dilation[axis] == 1;
    double magnitude = suits ? weights_magnitude(weights, (size_t)width * height) : 0;
    if (!(magnitude > 1e-20 && magnitude < 1e20))
        return false;
    double error, scale = best_scale(weights, width * height, &error);
    if (error > tolerance * magnitude)
        return false;
    int16_t(*pairs)[2] = graph_alloc(graph, (size_t)width * (height + 1), sizeof *pairs);
    for (int x = 0; x < width; x++) {
        for (int y = 0; y < height; y++) {
            int i = x * (height + 1) + y;
            pairs[i][1] = pairs[i + 1][0] = (int16_t)rint(weights[y * width + x] * scale);
        }
    }
    *taps = (FixedTaps){width, height, (const int16_t(*)[2])pairs, (float)(1 / scale)};
    return true;
}
