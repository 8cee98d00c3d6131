/* ImageJ's description is lines of KEY=VALUE. */
#include "formats/tiff/description/stack.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/sizes.h"
#include "formats/tiff/description/ome.h"

static const char *const axis_keys[STACK_AXIS_COUNT] = {"channels", "slices", "frames"};
static const char *const unit_keys[AXIS_COUNT] = {"unit", "yunit", "zunit"};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool imagej_describes(const char *description) {
    return starts_with(description, "ImageJ=") || starts_with(description, "SCIFIO=");
}

bool description_is_structural(const char *description) {
    /* The rest are tifffile's, ScanImage's, slide scanners', and the XML of OME and other microscopes. */
    return imagej_describes(description) || (description[0] == '{' && strstr(description, "\"shape\"")) ||
           starts_with(description, "shape=") || starts_with(description, "state.") ||
           starts_with(description, "Aperio") || description[0] == '<' || ome_describes(description);
}

static const char *value_of(const char *description, const char *key) {
    for (const char *line = description; (line = strchr(line, '\n'));)
        if (starts_with(++line, key) && line[strlen(key)] == '=')
            return line + strlen(key) + 1;
    return "";
}

static double number_of(const char *description, const char *key) {
    double number = strtod(value_of(description, key), NULL);
    return isfinite(number) ? number : 0;
}

static int count_of(const char *description, const char *key) {
    return (int)fmin(fmax(number_of(description, key), 1), MAX_SIDE + 1);
}

static void copy_name(const char *description, const char *key, char name[UNIT_NAME_SIZE]) {
    const char *value = value_of(description, key);
    snprintf(name, UNIT_NAME_SIZE, "%.*s", (int)size_min(strcspn(value, "\r\n"), UNIT_NAME_SIZE), value);
}

static void copy_value_function(const char *description, char function[VALUE_FUNCTION_SIZE]) {
    static const char *const keys[] = {"cf", "c0", "c1", "c2", "c3", "c4", "vunit", "zeroclip"};
    for (size_t i = 0, length = 0; i < COUNT_OF(keys) && *value_of(description, "cf"); i++) {
        const char *value = value_of(description, keys[i]);
        int size = (int)size_min(strcspn(value, "\r\n"), 40);
        if (size > 0)
            length +=
                snprintf(function + length, VALUE_FUNCTION_SIZE - length, "%s=%.*s\n", keys[i], size, value);
    }
}

/* Function 0 is c0 + c1 * x. `zeroclip` bends it. */
static void read_straight_line(const char *description, Calibration *calibration) {
    if (starts_with(value_of(description, "cf"), "0") &&
        !starts_with(value_of(description, "zeroclip"), "true")) {
        calibration->value_offset = number_of(description, "c0");
        calibration->value_scale = number_of(description, "c1");
    }
}

/* The fastest axis first, as in order=zct. */
static void set_strides(const char *description, Stack *stack) {
    static const char letters[] = "czt";
    const char *order = value_of(description, "order");
    order += strspn(order, "xy");
    if (strspn(order, letters) != STACK_AXIS_COUNT || order[0] == order[1] || order[0] == order[2] ||
        order[1] == order[2])
        order = letters;
    for (int i = 0, stride = 1; i < STACK_AXIS_COUNT; i++) {
        ptrdiff_t axis = strchr(letters, order[i]) - letters;
        stack->strides[axis] = stride;
        stride *= stack->lengths[axis];
    }
}

Stack imagej_parse(const char *description, int samples) {
    Stack stack = {0};
    Calibration *calibration = &stack.calibration;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        copy_name(description, unit_keys[axis], calibration->units[axis]);
    copy_name(description, "tunit", calibration->time_unit);
    copy_name(description, "mode", calibration->mode);
    copy_value_function(description, calibration->value_function);
    read_straight_line(description, calibration);
    copy_name(description, "vunit", calibration->value_unit);
    calibration->display_range[0] = number_of(description, "min");
    calibration->display_range[1] = number_of(description, "max");
    calibration->origin[AXIS_X] = number_of(description, "xorigin");
    calibration->origin[AXIS_Y] = number_of(description, "yorigin");
    calibration->origin[AXIS_Z] = number_of(description, "zorigin");
    calibration->slice_spacing = number_of(description, "spacing");
    calibration->frame_interval = number_of(description, "finterval");

    double product = 1;
    for (int axis = 0; axis < STACK_AXIS_COUNT; axis++) {
        stack.lengths[axis] = count_of(description, axis_keys[axis]);
        product *= stack.lengths[axis];
    }
    stack.pages =
        *value_of(description, "images") ? count_of(description, "images") : (int)fmin(product, MAX_SIDE + 1);
    if (stack.lengths[STACK_CHANNEL] == samples && product == (double)stack.pages * samples) {
        stack.lengths[STACK_CHANNEL] = 1; /* they are the pixel's own */
    } else if (product != stack.pages) {
        stack.lengths[STACK_CHANNEL] = stack.lengths[STACK_FRAME] = 1; /* as ImageJ reads it */
        stack.lengths[STACK_SLICE] = stack.pages;
    }
    set_strides(description, &stack);
    return stack;
}

bool imagej_other_lines(const char *description, char lines[IMAGEJ_OTHER_SIZE]) {
    static const char known[] =
        " images channels slices frames hyperstack order mode unit yunit zunit tunit spacing "
        "finterval xorigin yorigin zorigin min max cf c0 c1 c2 c3 c4 vunit zeroclip ";
    size_t used = 0;
    lines[0] = 0;
    for (const char *line = description; (line = strchr(line, '\n'));) {
        line++;
        size_t length = strcspn(line, "\r\n");
        char key[UNIT_NAME_SIZE];
        snprintf(key, sizeof key, " %.*s ", (int)size_min(strcspn(line, "=\r\n"), sizeof key), line);
        if (length == 0 || strstr(known, key))
            continue;
        if (used + length + 1 >= IMAGEJ_OTHER_SIZE)
            return false;
        used += (size_t)snprintf(lines + used, IMAGEJ_OTHER_SIZE - used, "%.*s\n", (int)length, line);
    }
    return true;
}

static void add_name(char *text, const char *key, const char *name) {
    size_t length = strlen(text);
    if (name[0])
        snprintf(text + length, IMAGEJ_TEXT_SIZE - length, "%s=%s\n", key, name);
}

static void add_number(char *text, const char *key, double number) {
    char name[UNIT_NAME_SIZE];
    snprintf(name, sizeof name, "%.15g", number);
    add_name(text, key, number != 0 ? name : "");
}

static void add_units(char *text, const Calibration *calibration, bool transposed) {
    const char *x = calibration->units[AXIS_X], *y = calibration->units[AXIS_Y],
               *z = calibration->units[AXIS_Z];
    bool swapped = transposed && y[0];
    add_name(text, unit_keys[AXIS_X], swapped ? y : x);
    add_name(text, unit_keys[AXIS_Y], swapped ? x : y);
    add_name(text, unit_keys[AXIS_Z], swapped && !z[0] ? x : z);
}

static void add_origin(char *text, const double origin[2], const Placement *placement) {
    if (origin[AXIS_X] == 0 && origin[AXIS_Y] == 0)
        return;
    double at[2];
    placement_find(placement, origin, at);
    add_number(text, "xorigin", at[AXIS_X]);
    add_number(text, "yorigin", at[AXIS_Y]);
}

void imagej_describe(const ImageInfo *info, const Calibration *calibration, bool calibrated,
                     char text[IMAGEJ_TEXT_SIZE]) {
    Shape shape = info->shape;
    const Placement *placement = &info->traits.geometry.placement;
    int lengths[STACK_AXIS_COUNT] = {shape.stack_channels, shape.slices, shape.frames}, axes = 0;
    text[0] = 0;
    add_name(text, "ImageJ", "1.11a"); /* by custom, the version that other programs give */
    add_number(text, "images", shape_pages(shape));
    for (int axis = 0; axis < STACK_AXIS_COUNT; axis++) {
        add_number(text, axis_keys[axis], lengths[axis] > 1 ? lengths[axis] : 0);
        axes += lengths[axis] > 1;
    }
    add_name(text, "hyperstack", axes > 1 ? "true" : "");
    add_name(text, "mode", shape.stack_channels > 1 ? calibration->mode : "");
    add_units(text, calibration, placement_is_transposed(placement));
    add_origin(text, calibration->origin, placement);
    AxisScale depth = geometry_scale(&info->traits.geometry, AXIS_Z);
    if (calibration->origin[AXIS_Z] != 0 && depth.spacing != 0)
        add_number(text, "zorigin", -depth.origin / depth.spacing);
    add_number(text, "spacing", depth.spacing);
    add_number(text, "finterval", geometry_scale(&info->traits.geometry, AXIS_T).spacing);
    add_name(text, "tunit", calibration->time_unit);
    if (info->traits.values.fidelity >= VALUES_AVERAGED) {
        add_number(text, "min", calibration->display_range[0]);
        add_number(text, "max", calibration->display_range[1]);
        add_name(text, "vunit", calibration->value_function[0] ? "" : calibration->value_unit);
    }
    if (calibrated)
        snprintf(text + strlen(text), IMAGEJ_TEXT_SIZE - strlen(text), "%s", calibration->value_function);
}
