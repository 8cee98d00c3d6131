/* A NIfTI file, plain or in gzip, is either refused with a message, or its header can follow a move. */
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Format *format = format_named("nifti");
    if (format)
        raster_check_rewrite(file_holding(data, size), format);
    return 0;
}
