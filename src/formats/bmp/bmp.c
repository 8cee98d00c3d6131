#include "formats/codec.h"

extern const Decoder bmp_decoder;
extern const Encoder bmp_encoder;

const Format bmp_format = {
    .name = "bmp",
    .title = "BMP",
    .extensions = "bmp",
    .signatures = {SIGNATURE(0, "BM")},
    .holds_alpha = true,
    .holds_resolution = true,
    .most_palette_colours = 256,
    .compressions = 1U << COMPRESSION_NONE,
    .decoder = &bmp_decoder,
    .encoder = &bmp_encoder,
};
