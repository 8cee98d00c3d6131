/* GDAL's metadata: XML items about the file, and about each band. */
#pragma once

#include "base/buffer.h"
#include "base/image.h"

/* Whether it gives a band a scale, an offset, a unit or a name. */
bool gdal_calibrates(const char *xml);

typedef struct {
    bool calibration; /* those four */
    bool notes;       /* all else, but for statistics and the old file's layout */
} GdalKept;

/* Fills `text` with the items that hold for `info`'s channels, and a NUL. Leaves it empty if none does. */
bool gdal_describe(const char *xml, const ImageInfo *info, GdalKept kept, Buffer *text, Error *error);
