/* Zarr 2 and 3 in a folder: an array, or an OME-Zarr image. */
#pragma once

#include "base/box.h"
#include "formats/codec.h"

/* What a Zarr input passes to a Zarr output. Lists are in the order of a box's axes. */
typedef struct ZarrImage {
    int version;
    int dimensions[BOX_AXES]; /* the array's, or NO_DIMENSION */
    int chunk[BOX_AXES];
    bool has_further_levels;
} ZarrImage;

enum { NO_DIMENSION = -1 };

#define ZARR_AXIS_NAMES "xyztc"
/* The attribute of an array that says what OME cannot: its white, and that its channels are those of a pixel.
 */
#define ZARR_OWN_NOTES "imfilt"
#define ZARR_COLOURS "gray|rgb|cmyk|bands"

extern const Decoder zarr_decoder;
extern const Encoder zarr_encoder;
