/* Making and judging ICC profiles, through Little CMS. */
#pragma once

#include "base/blob.h"
#include "base/image.h"

enum { CHROMATICITIES = 8 }; /* x and y of white, red, green and blue */

/* From a sample s, of 0 to 1, to light: (scale * s + offset)^power from `knee` up, and slope * s below. */
typedef struct {
    double power, scale, offset, slope, knee;
} ToneCurve;

/* For gray or RGB. Leaves `icc` empty if the chromaticities are impossible. */
bool profile_make(Colour colour, const double chromaticities[CHROMATICITIES], ToneCurve curve, Blob *icc,
                  Arena *arena, Error *error);
/* Whether gray or RGB samples would look much the same without it. */
bool profile_is_like_srgb(Blob icc, Colour colour);
