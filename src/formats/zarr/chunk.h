/* Finding one chunk of an array, and unpacking it. */
#pragma once

#include "formats/zarr/array.h"
#include "os/folder.h"

size_t zarr_chunk_scratch(const ZarrArray *array);
/* `cell` is in the order of the array's dimensions. The chunk's items then start at `scratch`, unless it is
 * absent. */
bool zarr_chunk_read(const ZarrArray *array, const int *cell, void *scratch, bool *is_absent, Error *error);
Moment zarr_chunk_changed_at(const ZarrArray *array, const int *cell);
