#include "base/units.h"

#include <math.h>

#include "base/choices.h"
#include "base/sizes.h"

typedef struct {
    Unit unit;
    const char *spellings;
} Named;

/* The micro sign and the Greek mu look alike, and ImageJ writes the first in Latin-1 or as an escape. */
static const Named lengths[] = {
    {{"nm", "nanometer", 1e-9}, "nm|nanometer|nanometre|nanometers"},
    {{"um", "micrometer", 1e-6},
     "um|\xc2\xb5m|\xce\xbcm|\xb5m|\\u00B5m|\\u00b5m|micron|microns|micrometer|micrometre|micrometers"},
    {{"mm", "millimeter", 1e-3}, "mm|millimeter|millimetre|millimeters"},
    {{"cm", "centimeter", 1e-2}, "cm|centimeter|centimetre|centimeters"},
    {{"m", "meter", 1}, "m|meter|metre|meters"},
    {{"km", "kilometer", 1e3}, "km|kilometer|kilometre|kilometers"},
    {{"angstrom", "angstrom", 1e-10}, "angstrom|\xc3\x85|\\u00C5"},
    {{"inch", "inch", 0.0254}, "inch|inches|in"},
};

static const Named times[] = {
    {{"us", "microsecond", 1e-6}, "us|\xc2\xb5s|microsecond"},
    {{"ms", "millisecond", 1e-3}, "ms|msec|millisecond"},
    {{"s", "second", 1}, "s|sec|second|seconds"},
    {{"min", "minute", 60}, "min|minute|minutes"},
    {{"h", "hour", 3600}, "h|hr|hour|hours"},
};

static const Unit *unit_named(const Named *units, size_t count, Span name) {
    for (size_t i = 0; i < count; i++)
        if (choice_index(units[i].spellings, name) >= 0)
            return &units[i].unit;
    return NULL;
}

const Unit *length_unit_named(Span name) {
    return unit_named(lengths, COUNT_OF(lengths), name);
}

const Unit *time_unit_named(Span name) {
    return unit_named(times, COUNT_OF(times), name);
}

const Unit *length_unit_of_size(double metres) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        if (fabs(lengths[i].unit.size / metres - 1) < 1e-9)
            return &lengths[i].unit;
    return NULL;
}

const Unit *take_last_unit(Span *text) {
    const char *start = text->end;
    while (start > text->at && start[-1] != '.' && (start[-1] < '0' || start[-1] > '9'))
        start--;
    const Unit *unit = start > text->at ? length_unit_named((Span){start, text->end}) : NULL;
    if (unit)
        text->end = start;
    return unit;
}
