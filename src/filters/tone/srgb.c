#include "stage/profiles.h"

static Image build_srgb(Build *build, const Stage *stage, Image image) {
    (void)stage;
    return image_in_srgb(build, image);
}

const Filter srgb_filter = {
    .name = "srgb",
    .summary = "Convert the colours to sRGB",
    .details =
        "Through the profile or colour label, which is then dropped: relative colorimetric, with black point "
        "compensation. CMYK becomes RGB, and unlabelled RGB and gray stay. HDR colour is refused.",
    .example = "srgb",
    .fidelity = VALUES_MOVED,
    .build = build_srgb,
};
