#include "filters/registry.h"

/* Each is the `const Filter NAME_filter` of a file in a folder below this one. */
// clang-format off
#define EACH_FILTER(FAMILY, X) \
    FAMILY("Files") X(copy) X(load) X(save) X(as) \
    FAMILY("Linear") X(gaussian) X(kernel) X(gabor) X(box) X(unsharp) X(deconvolve) X(convlayer) \
    FAMILY("Edges") X(sobel) X(laplacian) X(canny) X(ridges) \
    FAMILY("Detail") X(bilateral) X(nlmeans) X(clahe) \
    FAMILY("Morphology") X(erode) X(dilate) X(open) X(close) X(tophat) X(blackhat) X(morphgradient) \
        X(median) X(rank) \
    FAMILY("Formulas") X(expr) X(stencil) X(add) X(subtract) X(multiply) X(divide) \
    FAMILY("Tone") X(abs) X(invert) X(clip) X(gamma) X(levels) X(contrast) X(posterize) \
        X(normalize) X(threshold) \
    FAMILY("Colour") X(gray) X(channel) X(saturate) X(tint) X(colormap) X(srgb) X(quantize) \
    FAMILY("Transparency") X(alpha) X(key) X(flatten) \
    FAMILY("Geometry") X(resize) X(thumbnail) X(crop) X(pad) X(trim) X(flip) X(rotate) X(warp) X(deskew) \
        X(align) \
    FAMILY("Layout") X(over) X(under) X(montage) X(tile) X(untile) X(page) X(project) \
    FAMILY("Objects") X(label) X(fill) X(skeleton) X(distance) X(watershed) X(split) \
    FAMILY("Tables") X(stats) X(histogram) X(measure) X(peaks) X(compare)
// clang-format on

#define NOTHING(title)
#define DECLARE(name) extern const Filter name##_filter;
#define LIST(name) &name##_filter,
#define FAMILY_ENTRY(title) {title, NULL},
#define FILTER_ENTRY(name) {NULL, &name##_filter},

EACH_FILTER(NOTHING, DECLARE)

const Filter *const all_filters[] = {EACH_FILTER(NOTHING, LIST) NULL};
const CatalogueEntry filter_catalogue[] = {EACH_FILTER(FAMILY_ENTRY, FILTER_ENTRY){NULL, NULL}};
