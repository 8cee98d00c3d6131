/* A Netpbm file is either refused with a message, or survives being written and read again. */
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] == 'P')
        raster_check_round_trip(data, size, size > 1 && data[1] == '7' ? &npy_format : &pnm_format);
    return 0;
}
