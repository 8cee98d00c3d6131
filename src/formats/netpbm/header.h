/* The headers of PBM, PGM, PPM and PAM, and the numbers of their ASCII kinds. */
#pragma once

#include "os/input_file.h"

typedef struct {
    double width, height, depth, maxval;
    bool is_ascii, is_bitmap; /* the second is PBM, where 1 is black */
    bool has_alpha, is_cmyk;
    int last_letter; /* the space that ended it */
} NetpbmHeader;

/* From the file's first byte. */
bool netpbm_read_header(InputFile *input, NetpbmHeader *header, Error *error);
/* False at the file's end, or with `error` set. */
bool netpbm_read_sample(InputFile *input, const NetpbmHeader *header, unsigned *sample, Error *error);
int netpbm_peek(InputFile *input, Error *error);       /* EOF at the end, and after a failure */
uint64_t netpbm_row_bytes(const NetpbmHeader *header); /* of the binary kinds */
