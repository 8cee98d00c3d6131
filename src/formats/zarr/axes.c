#include "formats/zarr/axes.h"

#include <math.h>

#include "base/choices.h"

#ifdef HAVE_ZARR

/* The axis of a box that a word stands for, or -1. */
static int axis_called(const char *name) {
    static const char *const spellings[BOX_AXES] = {"x|X|lon|longitude", "y|Y|lat|latitude", "z|Z|depth",
                                                    "t|T|time", "c|C|channel|channels|band"};
    for (int axis = 0; axis < BOX_AXES; axis++)
        if (choice_index(spellings[axis], span_of(name)) >= 0)
            return axis;
    return -1;
}

/* OME's axes are objects, or before 0.4 plain names. */
static int axis_of(const json_t *axis) {
    int by_type = axis_called(string_of(member_of(axis, "type")));
    return by_type >= 0 ? by_type
                        : axis_called(string_of(json_is_object(axis) ? member_of(axis, "name") : axis));
}

/* Dimensions with a name that means something get that axis. The others take the last axes that are left. */
void zarr_find_axes(const json_t *multiscale, const ZarrNode *array, int rank, int dimensions[BOX_AXES]) {
    static const int from_the_last[BOX_AXES] = {AXIS_X, AXIS_Y, AXIS_Z, BOX_CHANNELS, AXIS_T};
    const json_t *names = member_of(multiscale, "axes");
    if (count_of(names) != (size_t)rank)
        names = member_of(array->description, "dimension_names");
    if (count_of(names) != (size_t)rank)
        names = member_of(array->attributes, "_ARRAY_DIMENSIONS");
    bool is_placed[BOX_AXES] = {false};
    for (int axis = 0; axis < BOX_AXES; axis++)
        dimensions[axis] = NO_DIMENSION;
    for (int i = 0; i < rank && count_of(names) == (size_t)rank; i++) {
        int axis = axis_of(element_of(names, i));
        is_placed[i] = axis >= 0 && dimensions[axis] == NO_DIMENSION;
        if (is_placed[i])
            dimensions[axis] = i;
    }
    const int *next = from_the_last;
    for (int i = rank - 1; i >= 0; i--) {
        while (!is_placed[i] && dimensions[*next] != NO_DIMENSION)
            next++;
        if (!is_placed[i])
            dimensions[*next] = i;
    }
}

static void transform(AxisScale *scale, const json_t *holder, int dimension) {
    const json_t *steps = member_of(holder, "coordinateTransformations");
    for (size_t i = 0; i < count_of(steps); i++) {
        double factor = number_of(element_of(member_of(element_of(steps, i), "scale"), dimension), 1);
        scale->spacing *= factor;
        scale->origin = scale->origin * factor +
                        number_of(element_of(member_of(element_of(steps, i), "translation"), dimension), 0);
    }
}

/* A level's own steps come first, and then those of the whole image. */
void zarr_read_scales(const json_t *multiscale, const int dimensions[BOX_AXES], Geometry *geometry) {
    for (Axis axis = AXIS_X; multiscale && axis < IMAGE_AXIS_COUNT; axis++) {
        int dimension = dimensions[axis];
        if (dimension == NO_DIMENSION)
            continue;
        Span unit =
            span_of(string_of(member_of(element_of(member_of(multiscale, "axes"), dimension), "unit")));
        AxisScale scale = {1, 0, axis == AXIS_T ? time_unit_named(unit) : length_unit_named(unit)};
        transform(&scale, element_of(member_of(multiscale, "datasets"), 0), dimension);
        transform(&scale, multiscale, dimension);
        scale.spacing = fabs(scale.spacing);
        if (isnormal(scale.spacing) && isfinite(scale.origin))
            geometry->stored[axis] = scale;
    }
}

#endif
