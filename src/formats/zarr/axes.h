/* Which of an array's dimensions is which axis of the image, and how each is scaled. */
#pragma once

#include "base/image.h"
#include "formats/zarr/node.h"
#include "formats/zarr/zarr.h"

#ifdef HAVE_ZARR

/* `multiscale` may be NULL. */
void zarr_find_axes(const json_t *multiscale, const ZarrNode *array, int rank, int dimensions[BOX_AXES]);
void zarr_read_scales(const json_t *multiscale, const int dimensions[BOX_AXES], Geometry *geometry);

#endif
