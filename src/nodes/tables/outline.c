#include "nodes/tables/outline.h"

#include <math.h>

void outline_add(Outline *outline, int start, int end, int y, const int entries[DIRECTION_COUNT]) {
    if (outline->count == 0) {
        outline->origin[0] = start;
        outline->origin[1] = y;
    }
    double count = end - start, middle = (start + end - 1) / 2.0 - outline->origin[0],
           down = y - outline->origin[1];
    outline->count += count;
    outline->x += count * middle;
    outline->y += count * down;
    outline->xx += count * middle * middle + count * (count * count - 1) / 12;
    outline->xy += count * middle * down;
    outline->yy += count * down * down;
    for (int i = 0; i < DIRECTION_COUNT; i++)
        outline->entries[i] += entries[i];
}

/* Crofton's formula: the region's width, seen from each direction, summed over half a turn. A width is the
 * number of entries times the distance between the lines. Each direction stands for the angles that are
 * nearest to it. */
static double perimeter_of(const Outline *outline, double width, double height) {
    const double *entries = outline->entries;
    double slant = atan2(height, width);
    return slant * entries[ACROSS] * height + (M_PI / 2 - slant) * entries[DOWN] * width +
           M_PI / 4 * (entries[DOWN_RIGHT] + entries[DOWN_LEFT]) * width * height / hypot(width, height);
}

double *outline_describe(const Outline *outline, const double spacing[2], double *cells) {
    double count = outline->count, width = spacing[0], height = spacing[1];
    double xx = (count * outline->xx - outline->x * outline->x) / (count * count) * width * width;
    double xy = (count * outline->xy - outline->x * outline->y) / (count * count) * width * height;
    double yy = (count * outline->yy - outline->y * outline->y) / (count * count) * height * height;
    double mean = (xx + yy) / 2, half_gap = hypot((xx - yy) / 2, xy);
    double perimeter = perimeter_of(outline, width, height), angle = atan2(2 * xy, xx - yy) * (90 / M_PI);
    *cells++ = perimeter;
    *cells++ = 4 * M_PI * count * width * height / (perimeter * perimeter);
    *cells++ = 4 * sqrt(mean + half_gap);
    *cells++ = 4 * sqrt(fmax(mean - half_gap, 0));
    *cells++ = angle <= -90 ? 90 : angle;
    return cells;
}
