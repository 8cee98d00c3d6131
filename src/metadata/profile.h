/* Making and judging ICC profiles, through Little CMS. */
#pragma once

#include "base/blob.h"
#include "base/image.h"

/* A reader calls this when it meets a profile. Without the library, the functions below find every profile
 * unusable. */
bool profile_load_library(const char *file, Error *error);

enum { CHROMATICITIES = 8 }; /* x and y of white, red, green and blue */

/* From a sample s, of 0 to 1, to light: (scale * s + offset)^power from `knee` up, and slope * s below. */
typedef struct {
    double power, scale, offset, slope, knee;
} ToneCurve;

/* For gray or RGB. Leaves `icc` empty if the chromaticities are impossible. */
bool profile_make(Colour colour, const double chromaticities[CHROMATICITIES], ToneCurve curve, Blob *icc,
                  Arena *arena, Error *error);
/* The matrix that takes linear light from one set of primaries to another. White stays white. */
void profile_gamut_matrix(const double from[CHROMATICITIES], const double to[CHROMATICITIES],
                          double matrix[3][3]);
/* Whether gray or RGB samples would look much the same without it. */
bool profile_is_like_srgb(Blob icc, Colour colour);

/* From one profile to another, relative colorimetric with black point compensation, on packed pixels of 8 or
 * 16 bits. */
typedef struct ProfileLink ProfileLink;

/* An empty profile is sRGB. NULL if either is unusable. */
ProfileLink *profile_link(Blob from, Colour from_colour, Blob to, Colour to_colour, SampleType type,
                          int extra_channels);
void profile_link_apply(ProfileLink *link, const void *from, void *to, size_t count); /* from any thread */
void profile_link_free(void *link);

/* For an RGB profile that is three curves and a matrix: the linear sRGB light that each 8-bit level of each
 * channel adds to a pixel. False for any other profile. */
bool profile_find_lights(Blob icc, float lights[3][256][3]);

/* False if it has none. */
bool profile_description(Blob icc, char *text, size_t size);
