/* A FITS file is either refused with a message, or its cards can follow a move. */
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Format *format = format_named("fits");
    if (format && size > 0 && data[0] == 'S')
        raster_check_rewrite(file_holding(data, size), format);
    return 0;
}
