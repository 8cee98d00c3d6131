#include "formats/zarr/zarr.h"

#ifdef HAVE_ZARR

const Format zarr_format = {
    .name = "zarr",
    .title = "Zarr",
    .extensions = "zarr",
    .holds_alpha = true,
    .holds_16_bits = true,
    .holds_pages = true,
    .holds_real_numbers = true,
    .holds_wide_samples = true,
    .holds_white = true,
    .is_store = true,
    .compressions = 1U << COMPRESSION_ZSTD,
    .decoder = &zarr_decoder,
    .encoder = &zarr_encoder,
};

#endif
