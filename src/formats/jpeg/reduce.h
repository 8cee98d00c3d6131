/* A JPEG at a half, a quarter or an eighth of its size, from the lowest frequencies of its blocks alone. */
#pragma once

#include "formats/jpeg/walk.h"
#include "simd/jpeg.h"

typedef struct {
    Frame frame;
    int side; /* of a luma block's samples */
    McuLayout layout;
    BlockBasis bases[3];
    Buffer *rows; /* the coefficients of each row of MCUs */
} Reduction;

/* False if the file's quantisation does not allow it. */
bool reduction_plan(Reduction *reduction, j_decompress_ptr codec, const Frame *frame, int factor);
size_t reduction_row_bytes(const Reduction *reduction);
McuVisitor reduction_take_mcu; /* its context is the Reduction */
bool reduction_read(const Reduction *reduction, int y, int rows, int width, const Planes *to, Error *error);
