/* Units of length and time, as users type them and as files name them. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;      /* as imfilt prints it: "um" for a micrometre */
    const char *full_name; /* as OME-Zarr spells it */
    double size;           /* in metres or seconds */
} Unit;

#define LENGTH_UNITS "nm, um, mm, cm, m or km"

/* Each knows the spellings that microscopes and ImageJ write, such as "micron". NULL for any other text. */
const Unit *length_unit_named(Span name);
const Unit *time_unit_named(Span name);
/* The one of that many metres; NULL if there is none. */
const Unit *length_unit_of_size(double metres);
/* Removes a unit of length from the end of `text`, where it follows a number. NULL if there is none. */
const Unit *take_last_unit(Span *text);
