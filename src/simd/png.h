/* PNG's row filters. The table's type belongs to io, which may not include simd: its caller hands it over. */
#pragma once

#include "formats/png/loops.h"
#include "simd/level.h"

SIMD_FAMILY(PngLoops, png_loops)
