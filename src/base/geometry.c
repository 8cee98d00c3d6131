#include "base/geometry.h"

#include <math.h>
#include <string.h>

Geometry geometry_new(int width, int height) {
    Placement unmoved = {.across = {1, 0},
                         .down = {0, 1},
                         .density = {1, 1, 1, 1},
                         .z.step = 1,
                         .t.step = 1,
                         .stored_size = {width, height}};
    return (Geometry){.placement = unmoved, .orientation = 1};
}

/* The centre of this image's first sample, as an index among the stored ones along `stored_axis`. */
static double first_centre(const Placement *placement, Axis stored_axis) {
    if (stored_axis == AXIS_Z)
        return placement->z.start + (placement->z.step - 1) / 2;
    if (stored_axis == AXIS_T)
        return placement->t.start + (placement->t.step - 1) / 2;
    double stored[2];
    placement_trace(placement, (double[]){0.5, 0.5}, stored);
    return stored[stored_axis] - 0.5;
}

AxisScale geometry_scale(const Geometry *geometry, Axis axis) {
    const Placement *placement = &geometry->placement;
    Axis stored_axis = axis;
    if (axis <= AXIS_Y && placement_is_transposed(placement))
        stored_axis = axis == AXIS_X ? AXIS_Y : AXIS_X;
    AxisScale scale = geometry->stored[stored_axis];
    scale.origin += first_centre(placement, stored_axis) * scale.spacing;
    scale.spacing /= placement->density[axis];
    return scale;
}

void placement_index_map(const Placement *placement, double map[IMAGE_AXIS_COUNT][IMAGE_AXIS_COUNT + 1]) {
    memset(map, 0, IMAGE_AXIS_COUNT * sizeof *map);
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        map[axis][AXIS_X] = placement->across[axis];
        map[axis][AXIS_Y] = placement->down[axis];
    }
    map[AXIS_Z][AXIS_Z] = placement->z.step;
    map[AXIS_T][AXIS_T] = placement->t.step;
    for (Axis axis = AXIS_X; axis < IMAGE_AXIS_COUNT; axis++)
        map[axis][IMAGE_AXIS_COUNT] = first_centre(placement, axis);
}

AxisScale geometry_rising_scale(const Geometry *geometry, Axis axis, int length) {
    Geometry counted = *geometry;
    for (AxisScale *scale = counted.stored; scale < counted.stored + IMAGE_AXIS_COUNT; scale++)
        if (scale->spacing == 0)
            *scale = (AxisScale){1};
    AxisScale scale = geometry_scale(&counted, axis);
    double map[IMAGE_AXIS_COUNT][IMAGE_AXIS_COUNT + 1];
    placement_index_map(&geometry->placement, map);
    bool is_turned = axis <= AXIS_Y && placement_is_transposed(&geometry->placement);
    if (map[is_turned ? AXIS_Y - axis : axis][axis] < 0)
        scale.origin -= (length - 1) * scale.spacing;
    return scale;
}

double geometry_spacing_in(const Geometry *geometry, Axis axis, const Unit *unit) {
    AxisScale scale = geometry_scale(geometry, axis);
    if (!scale.unit)
        return 0;
    return scale.unit == unit ? scale.spacing : scale.spacing * scale.unit->size / unit->size;
}

void geometry_join_pages(Geometry *geometry, Cohesion least) {
    if (geometry->cohesion < least)
        geometry->cohesion = least;
}

void geometry_scatter(Geometry *geometry) {
    geometry->placement.is_lost = true;
    geometry->placement.page_offsets = NULL;
    geometry->cohesion = PAGES_LOOSE;
}

static void locate(const Geometry *geometry, double x, double y, double ground[2]) {
    const double(*matrix)[3] = geometry->georeference.matrix;
    double stored[2];
    placement_trace(&geometry->placement, (double[]){x, y}, stored);
    for (int i = 0; i < 2; i++)
        ground[i] = matrix[i][0] * stored[0] + matrix[i][1] * stored[1] + matrix[i][2];
}

static bool is_on_a_map(const Geometry *geometry) {
    return geometry->georeference.exists && !placement_is_scattered(&geometry->placement);
}

bool geometry_maps_disagree(const Geometry *a, const Geometry *b, Shape shape) {
    /* Programs round coordinates differently, so grids that lie within this share of a pixel are one. */
    const double tolerance = 0.05;
    if (!is_on_a_map(a) || !is_on_a_map(b))
        return false;
    if (a->georeference.system && b->georeference.system && a->georeference.system != b->georeference.system)
        return true;
    double first[2], second[2];
    locate(a, 0, 0, first);
    locate(a, M_SQRT1_2, M_SQRT1_2, second);
    double pixel = hypot(first[0] - second[0], first[1] - second[1]);
    /* Both maps are affine, so they differ most at a corner. */
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? shape.width : 0, y = corner & 2 ? shape.height : 0;
        locate(a, x, y, first);
        locate(b, x, y, second);
        if (hypot(first[0] - second[0], first[1] - second[1]) > tolerance * pixel)
            return true;
    }
    return false;
}

void placement_move(Placement *placement, Axis axis, double offset, double step) {
    placement->density[axis] /= fabs(step);
    if (axis == AXIS_Z) {
        placement->z.start += offset * placement->z.step;
        placement->z.step *= step;
    } else if (axis == AXIS_T) {
        placement->t.start += offset * placement->t.step;
        placement->t.step *= step;
    } else {
        double *direction = axis == AXIS_X ? placement->across : placement->down;
        for (int i = 0; i < 2; i++) {
            placement->origin[i] += offset * direction[i];
            direction[i] *= step;
        }
    }
}

void placement_transform(Placement *placement, const double map[2][3]) {
    Placement old = *placement;
    for (int i = 0; i < 2; i++) {
        placement->across[i] = map[0][0] * old.across[i] + map[1][0] * old.down[i];
        placement->down[i] = map[0][1] * old.across[i] + map[1][1] * old.down[i];
        placement->origin[i] += map[0][2] * old.across[i] + map[1][2] * old.down[i];
        double scale = hypot(map[0][i], map[1][i]);
        placement->density[i] /= fabs(scale - 1) < 1e-12 ? 1 : scale;
    }
}

void placement_transpose(Placement *placement) {
    Placement old = *placement;
    for (int i = 0; i < 2; i++) {
        placement->across[i] = old.down[i];
        placement->down[i] = old.across[i];
        placement->density[i] = old.density[1 - i];
    }
}

void placement_find(const Placement *placement, const double stored[2], double point[2]) {
    const double *across = placement->across, *down = placement->down;
    double x = stored[0] - placement->origin[0], y = stored[1] - placement->origin[1];
    double determinant = across[0] * down[1] - across[1] * down[0];
    point[0] = (x * down[1] - y * down[0]) / determinant;
    point[1] = (y * across[0] - x * across[1]) / determinant;
}

bool placement_is_transposed(const Placement *placement) {
    return placement->across[0] == 0;
}

void placement_trace(const Placement *placement, const double point[2], double stored[2]) {
    for (int i = 0; i < 2; i++)
        stored[i] = placement->origin[i] + point[0] * placement->across[i] + point[1] * placement->down[i];
}

Placement placement_of_page(const Placement *placement, int page) {
    Placement own = *placement;
    own.page_offsets = NULL;
    for (int i = 0; placement->page_offsets && i < 2; i++)
        own.origin[i] += placement->page_offsets[page][i];
    return own;
}
