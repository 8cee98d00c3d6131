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
        "compensation. CMYK becomes RGB, and unlabelled RGB and gray stay. PQ and HLG come to ordinary "
        "range: 203 cd/m2 is about white, and highlights roll off from 100. At the start of a pipeline, a "
        "`thumbnail` that follows may shrink a JPEG first.",
    .example = "srgb",
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .build = build_srgb,
    .passes_shrink = true,
};
