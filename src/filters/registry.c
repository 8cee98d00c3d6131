#include "filters/registry.h"

/* Each is the `const Filter NAME_filter` of a file in a folder below this one. */
// clang-format off
#define EACH_FILTER(X)                                                                                       \
    X(copy)                                                                                                  \
    X(gaussian)                                                                                              \
    X(kernel)                                                                                                \
    X(gabor)                                                                                                 \
    X(box)                                                                                                   \
    X(unsharp)                                                                                               \
    X(sobel)                                                                                                 \
    X(laplacian)                                                                                             \
    X(deconvolve)                                                                                            \
    X(convlayer)                                                                                             \
    X(resize)                                                                                                \
    X(thumbnail)                                                                                             \
    X(erode)                                                                                                 \
    X(dilate)                                                                                                \
    X(open)                                                                                                  \
    X(close)                                                                                                 \
    X(tophat)                                                                                                \
    X(blackhat)                                                                                              \
    X(morphgradient)                                                                                         \
    X(median)                                                                                                \
    X(rank)                                                                                                  \
    X(expr)                                                                                                  \
    X(stencil)                                                                                               \
    X(add)                                                                                                   \
    X(subtract)                                                                                              \
    X(multiply)                                                                                              \
    X(divide)                                                                                                \
    X(abs)                                                                                                   \
    X(invert)                                                                                                \
    X(clip)                                                                                                  \
    X(gamma)                                                                                                 \
    X(normalize)                                                                                             \
    X(threshold)                                                                                             \
    X(canny)                                                                                                 \
    X(gray)                                                                                                  \
    X(channel)                                                                                               \
    X(flatten)                                                                                               \
    X(crop)                                                                                                  \
    X(pad)                                                                                                   \
    X(flip)                                                                                                  \
    X(rotate)                                                                                                \
    X(project)                                                                                               \
    X(page)                                                                                                  \
    X(colormap) \
    X(levels) \
    X(clahe) \
    X(ridges) \
    X(bilateral) \
    X(nlmeans) \
    X(save) \
    X(load) \
    X(label) \
    X(fill) \
    X(distance) \
    X(watershed) \
    X(split) \
    X(stats) \
    X(measure) \
    X(peaks) \
    X(compare)
// clang-format on

#define DECLARE(name) extern const Filter name##_filter;
#define LIST(name) &name##_filter,

EACH_FILTER(DECLARE)

const Filter *const all_filters[] = {EACH_FILTER(LIST) NULL};
