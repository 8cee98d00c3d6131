/* Colour that is named without a profile: PNG's cICP, gAMA and cHRM, and EXIF's and TIFF's tags. */
#pragma once

#include "metadata/metadata.h"

/* For Traits.gamma. */
double colour_label_gamma(const Metadata *metadata);
/* The profile and the labels, for metadata_carry(). */
bool colour_carry(const Metadata *from, const Recipient *recipient, Metadata *to, Arena *arena, Error *error);
/* A profile for samples of `colour`; none if they are sRGB or unlabelled. `*beyond` names a label that no
 * profile can stand for. */
bool colour_profile(const Metadata *metadata, Colour colour, Blob *icc, const char **beyond, Arena *arena,
                    Error *error);
/* Removes the tags that name a colour space. */
void colour_unlabel(Exif *exif);
bool colour_is_the_same(const Metadata *a, const Metadata *b);
