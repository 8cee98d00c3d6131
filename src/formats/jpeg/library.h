/* libjpeg, with errors that come back to the caller. */
#pragma once

#include <setjmp.h>
#include <stdio.h> /* jpeglib.h needs it */

#include <jpeglib.h>

/* After jpeglib.h: its numbers depend on the build's options, which that includes. */
#include <jerror.h>

#include "formats/codec.h"

enum { SCANLINE_BATCH = 16 }; /* the tallest row of blocks that is common */

/* Each function that calls libjpeg first arms `escape` with setjmp(). */
typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    Error *error; /* of the call in progress */
    const char *name;
} JpegErrors;

/* Warnings are ignored unless the caller sets `emit_message`. */
struct jpeg_error_mgr *jpeg_errors_init(JpegErrors *errors, const char *name, Error *error);
_Noreturn void jpeg_errors_escape(j_common_ptr codec); /* after a failure was recorded */

/* Points `lines` at up to SCANLINE_BATCH packed rows, and returns how many. */
JDIMENSION jpeg_point_at_rows(JSAMPROW lines[SCANLINE_BATCH], unsigned char *pixels, size_t row_bytes,
                              int rows);
