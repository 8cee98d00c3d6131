/* World coordinates, as Greisen and Calabretta (2002) define them. FITS counts pixels from 1, and rows as
 * they are stored. */
#pragma once

#include "base/image.h"
#include "formats/fits/cards.h"

/* The cards of a linear map to the world, and of the distortions that can follow some moves. */
#define WORLD_CARDS                                                                                          \
    "WCS*|CTYPE*|CRPIX*|CRVAL*|CDELT*|CUNIT*|CROTA*|CD#_#?|PC#_#?|PV#_#?|PS#_#?|LONPOLE?|LATPOLE?|RADESYS?|" \
    "RADECSYS|EQUINOX?|A_*|B_*|AP_*|BP_*"

bool world_is_described(const Cards *cards);
/* Sets the spacing of the axes whose unit is a length or a time. */
void world_read_scales(const Cards *cards, bool is_top_down, ImageInfo *info);
/* For an image from another format, whose rows are stored from the bottom. `axes` are those of the file. */
void world_write_scales(Cards *cards, const ImageInfo *info, const int *axes, int rank);
/* Makes the input's cards hold for the image as it has been moved. False if they cannot, and have been
 * removed. */
bool world_follow(Cards *cards, bool is_top_down, const ImageInfo *info);
