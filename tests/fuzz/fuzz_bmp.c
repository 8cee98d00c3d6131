/* A BMP or ICO file is either refused with a message, or can be written and read again. */
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && (data[0] == 'B' || data[0] == 0))
        raster_check_rewrite(file_holding(data, size), data[0] == 'B' ? &bmp_format : &ico_format);
    return 0;
}
