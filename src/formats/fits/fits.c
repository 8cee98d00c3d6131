#include "formats/fits/fits.h"

#include "base/bytes.h"

#ifdef HAVE_FITS

void fits_flip_signs(void *items, size_t count, int item_size) {
    uint8_t *tops = (uint8_t *)items + (HOST_IS_BIG_ENDIAN ? 0 : item_size - 1);
    for (size_t i = 0; i < count; i++)
        tops[i * item_size] ^= 0x80;
}

void fits_reverse_rows(void *pixels, size_t row_bytes, int rows) {
    for (int y = 0; y < rows / 2; y++) {
        uint8_t *upper = (uint8_t *)pixels + y * row_bytes,
                *lower = (uint8_t *)pixels + (rows - 1 - y) * row_bytes;
        for (size_t i = 0; i < row_bytes; i++) {
            uint8_t kept = upper[i];
            upper[i] = lower[i];
            lower[i] = kept;
        }
    }
}

const Format fits_format = {
    .name = "fits",
    .title = "FITS",
    .extensions = "fits fit fts",
    .signatures = {SIGNATURE(0, "SIMPLE  =")},
    .holds_16_bits = true,
    .holds_pages = true,
    .holds_real_numbers = true,
    .holds_wide_samples = true,
    .holds_no_data = true,
    .marks_floats_by_nan = true,
    .stores_planes = true,
    .metadata = {.world = WORLD_OF_FITS},
    .compressions = 1U << COMPRESSION_NONE,
    .decoder = &fits_decoder,
    .encoder = &fits_encoder,
};

#endif
