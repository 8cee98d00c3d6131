/* Keeping a GeoTIFF's place on the Earth when its pixels are cropped, scaled or turned. */
#pragma once

#include "formats/tiff/container.h"
#include "formats/tiff/fields.h"

/* Adds the tags to the container's run, and warns of those that cannot follow. */
bool tiff_add_georeference(TiffContainer *container, const TiffFields *fields, const ImageInfo *info,
                           const Warnings *warnings, Error *error);
