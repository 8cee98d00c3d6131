/* Of OME's XML, only the attributes of Pixels and TiffData elements are needed. */
#include "formats/tiff/stack.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "metadata/xml.h"

static const char axis_letters[STACK_AXIS_COUNT] = {'C', 'Z', 'T'};

static double number(const char *element, const char *stem, char letter, double otherwise) {
    char name[32];
    snprintf(name, sizeof name, "%s%c", stem, letter);
    const char *text = xml_attribute(element, name);
    double value = *text ? strtod(text, NULL) : otherwise;
    return isfinite(value) && value >= 0 ? value : otherwise;
}

/* In ImageJ's spelling, which is ASCII. Beyond ASCII, OME's units start with a micro sign or are angstroms.
 */
static void copy_unit(const char *text, const char *otherwise, char unit[UNIT_NAME_SIZE]) {
    size_t length = strcspn(text, "\"'\n");
    if (!length)
        snprintf(unit, UNIT_NAME_SIZE, "%s", otherwise);
    else if (isalpha((unsigned char)text[0]))
        snprintf(unit, UNIT_NAME_SIZE, "%.*s", (int)size_min(length, UNIT_NAME_SIZE), text);
    else if (isalpha((unsigned char)text[length - 1]))
        snprintf(unit, UNIT_NAME_SIZE, "u%c", text[length - 1]);
    else
        snprintf(unit, UNIT_NAME_SIZE, "angstrom");
}

static Calibration read_calibration(const char *pixels) {
    static const char *const unit_names[AXIS_COUNT] = {"PhysicalSizeXUnit", "PhysicalSizeYUnit",
                                                       "PhysicalSizeZUnit"};
    Calibration calibration = {
        .pixel_size = {number(pixels, "PhysicalSize", 'X', 0), number(pixels, "PhysicalSize", 'Y', 0)},
        .slice_spacing = number(pixels, "PhysicalSize", 'Z', 0),
        .frame_interval = number(pixels, "TimeIncrement", 0, 0),
    };
    for (int axis = 0; axis < AXIS_COUNT && calibration.pixel_size[0] + calibration.slice_spacing > 0;
         axis++) {
        copy_unit(xml_attribute(pixels, unit_names[axis]), "um", calibration.units[axis]);
        if (axis > 0 && strcmp(calibration.units[axis], calibration.units[AXIS_X]) == 0)
            calibration.units[axis][0] = 0;
    }
    if (calibration.frame_interval > 0)
        copy_unit(xml_attribute(pixels, "TimeIncrementUnit"), "sec", calibration.time_unit);
    return calibration;
}

bool ome_describes(const char *description) {
    return xml_next_element(description, "OME");
}

static bool read_axes(const char *pixels, int samples, int pages, Stack *stack) {
    const char *order = xml_attribute(pixels, "DimensionOrder");
    if (strncmp(order, "XY", 2) != 0)
        return false;
    double product = 1;
    for (int i = 0; i < STACK_AXIS_COUNT; i++) {
        const char *letter = memchr(axis_letters, order[2 + i], sizeof axis_letters);
        if (!letter || stack->lengths[letter - axis_letters])
            return false;
        double length = number(pixels, "Size", *letter, 1) / (*letter == 'C' ? samples : 1);
        if (length < 1 || length != floor(length) || length * product > pages)
            return false;
        stack->lengths[letter - axis_letters] = (int)length;
        stack->strides[letter - axis_letters] = (int)product;
        product *= length;
    }
    return product == pages;
}

/* TiffData elements may put any plane in any directory. */
static bool planes_are_in_order(const char *pixels, const Stack *stack) {
    for (const char *data = pixels; (data = xml_next_element(data, "TiffData"));) {
        double page = 0;
        for (int axis = 0; axis < STACK_AXIS_COUNT; axis++)
            page += number(data, "First", axis_letters[axis], 0) * stack->strides[axis];
        if (page != number(data, "IFD", 0, 0))
            return false;
    }
    return true;
}

bool ome_parse(const char *description, Shape shape, int pages, const char *name, Stack *stack,
               Error *error) {
    const char *pixels = xml_next_element(description, "Pixels"), *problem = NULL;
    *stack = (Stack){0};
    if (!pixels)
        problem = "keeps its description in another file";
    else if (xml_next_element(pixels, "Pixels"))
        problem = "holds several images";
    else if (number(pixels, "Size", 'X', 0) != shape.width || number(pixels, "Size", 'Y', 0) != shape.height)
        problem = "describes pages of another size";
    else if (!read_axes(pixels, shape.channels, pages, stack))
        problem = "describes more or fewer planes than it has pages";
    else if (!planes_are_in_order(pixels, stack))
        problem = "stores its planes out of order";
    if (!problem) {
        stack->pages = pages;
        stack->calibration = read_calibration(pixels);
    }
    return !problem || pages == 1 ||
           fail(error,
                "%s: this OME-TIFF %s, so its axes would be misread; save it as one ImageJ hyperstack, or "
                "remove the description with `tiffset -u 270` to filter plain pages",
                name, problem);
}
