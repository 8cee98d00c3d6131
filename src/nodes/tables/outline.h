/* A flat region's perimeter, and the ellipse that has its second moments. */
#pragma once

#include <stdbool.h>

typedef enum { ACROSS, DOWN, DOWN_RIGHT, DOWN_LEFT, DIRECTION_COUNT } Direction;

/* Start from {0}. Positions count from the region's first pixel, which keeps the sums exact. */
typedef struct {
    int origin[2];
    double count, x, y, xx, xy, yy;
    double entries[DIRECTION_COUNT]; /* how often a line of pixels in that direction enters the region */
} Outline;

/* The pixels of row `y` from `start` to before `end`. */
void outline_add(Outline *outline, int start, int end, int y, const int entries[DIRECTION_COUNT]);

#define OUTLINE_COLUMNS "perimeter", "circularity", "major", "minor", "angle"
/* Writes a cell for each of those, given the width and height of a pixel. Returns the end. */
double *outline_describe(const Outline *outline, const double spacing[2], double *cells);
