#include "formats/codec.h"

extern const Decoder jpeg_decoder;
extern const Encoder jpeg_encoder;

const Format jpeg_format = {
    .name = "jpeg",
    .title = "JPEG",
    .extensions = "jpg jpeg jpe jfif",
    .signatures = {SIGNATURE(0, "\xff\xd8\xff")},
    .holds_cmyk = true,
    .metadata = {.profile = true, .exif_colour = true},
    .compressions = 1U << COMPRESSION_BEST,
    .usual_quality = 90,
    .holds_resolution = true,
    .is_always_lossy = true,
    .decoder = &jpeg_decoder,
    .encoder = &jpeg_encoder,
};
