/* libtiff, loaded when first needed. With the libraries behind it, it takes longer to load than a small image
 * takes to filter, and most files never need it. */
#pragma once

#include <tiffio.h>

#include "base/error.h"

// clang-format off
#define EACH_LIBTIFF_FUNCTION(X) \
    X(ClientOpenExt) X(Close) X(IsCODECConfigured) X(SetField) X(ScanlineSize64) X(TileRowSize64) \
    X(OpenOptionsAlloc) X(OpenOptionsFree) X(OpenOptionsSetMaxSingleMemAlloc) \
    X(OpenOptionsSetErrorHandlerExtR) X(OpenOptionsSetWarningHandlerExtR) \
    X(RGBAImageBegin) X(RGBAImageGet) X(RGBAImageEnd) \
    X(ReadEncodedStrip) X(ReadEncodedTile) X(ReadScanline) X(WriteEncodedStrip)
// clang-format on

#define LIBTIFF_MEMBER(name) __typeof__(TIFF##name) *(name);

typedef struct {
    EACH_LIBTIFF_FUNCTION(LIBTIFF_MEMBER)
} Libtiff;

/* For use after libtiff_load() has succeeded. */
extern Libtiff libtiff;

/* From any thread, any number of times. `file` is for the message. */
bool libtiff_load(const char *file, Error *error);
