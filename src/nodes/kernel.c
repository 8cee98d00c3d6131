#include "nodes/kernel.h"

#include <math.h>

Kernel kernel_box(int width, int height, int depth) {
    return (Kernel){.size = {width, height, depth}, .is_3d = depth > 1};
}

size_t kernel_cell_count(const Kernel *kernel) {
    return (size_t)kernel->size[AXIS_X] * kernel->size[AXIS_Y] * kernel->size[AXIS_Z];
}

double kernel_sum(const Kernel *kernel) {
    size_t count = kernel_cell_count(kernel);
    return kernel->cells ? weights_sum(kernel->cells, count) : (double)count;
}

double weights_sum(const double *weights, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    return sum;
}

double weights_magnitude(const double *weights, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(weights[i]);
    return sum;
}
