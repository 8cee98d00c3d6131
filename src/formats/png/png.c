#include "formats/codec.h"

extern const Decoder png_decoder;
extern const Encoder png_encoder;

const Format png_format = {
    .name = "png",
    .title = "PNG",
    .extensions = "png",
    .signatures = {SIGNATURE(1, "PNG")}, /* loosely, so that a damaged signature is called that */
    .holds_alpha = true,
    .holds_resolution = true,
    .holds_16_bits = true,
    .most_palette_colours = 256,
    .holds_palette_alpha = true,
    .metadata = {.profile = true, .png_chunks = true},
    .compressions = 1U << COMPRESSION_NONE | 1U << COMPRESSION_FAST | 1U << COMPRESSION_BEST,
    .decoder = &png_decoder,
    .encoder = &png_encoder,
};
