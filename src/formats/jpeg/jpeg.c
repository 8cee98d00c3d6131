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
    .takes_quality = true,
    .decoder = &jpeg_decoder,
    .encoder = &jpeg_encoder,
};
