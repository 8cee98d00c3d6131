/* The JSON of an OME-Zarr image: 0.4 in Zarr 2, and 0.5 in Zarr 3. */
#pragma once

#include "formats/zarr/library.h"
#include "formats/zarr/zarr.h"

#ifdef HAVE_ZARR

/* What all levels share. */
typedef struct {
    int version;
    int rank;
    int axes[BOX_AXES];  /* of a box, for each dimension */
    int chunk[BOX_AXES]; /* by axis */
} ZarrLayout;

/* Each is NULL when memory runs out. In version 3, an array's or a group's attributes are part of its
 * description. */
json_t *zarr_array_description(const ZarrLayout *layout, const ImageInfo *info);
json_t *zarr_array_attributes(const ZarrLayout *layout, const ImageInfo *info);
/* Without levels. */
json_t *zarr_image_attributes(const ZarrLayout *layout, const ImageInfo *info);
/* False when memory runs out. */
bool zarr_add_level(json_t *attributes, const ZarrLayout *layout, const AxisScale scales[IMAGE_AXIS_COUNT]);

#endif
