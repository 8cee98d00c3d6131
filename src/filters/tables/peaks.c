#include <math.h>

#include "filters/tables/tabulation.h"
#include "nodes/regions/regions.h"
#include "stage/objects.h"
#include "stage/window.h"

static Image build_peaks(Build *build, const Stage *stage, Image image) {
    image = as_tabulated(build, stage, image);
    const Kernel *window = stage_arg(stage, "window")->kernel;
    const Arg *count = stage_arg(stage, "count");
    need_one_channel(build, image);
    if (window->is_3d)
        build_use_slices(build, &image);
    Node *peaks = region_peaks(&build->graph, image.node, NULL, window,
                               arg_level(stage_arg(stage, "above"), image_white(image)));
    table_of_peaks(&build->graph, tabulation(build, stage, image), peaks,
                   count->given ? count->number : INFINITY);
    return image;
}

const Filter peaks_filter = {
    .name = "peaks",
    .summary = "A table: local maxima, highest first",
    .details = "The columns are x y value, and z in a volume. A peak is over the window's cells before it in "
               "reading "
               "order, and not under those after it; cells outside the image take no part. Ties go in "
               "reading order.",
    .example = "gray | gaussian 2 | peaks 15 count=10",
    .params = (const Param[]){{"window", PARAM_WINDOW, .positional = true, .required = true,
                               .help = "The cells that a peak must top."},
                              {"above", PARAM_LEVEL, .fallback = "0", .help = "A peak must be over this."},
                              {"count", PARAM_INTEGER, .max = 1e15,
                               .help = "The most rows for each page or volume."},
                              VOLUME_PARAM,
                              HEADER_PARAM,
                              {0}},
    .conduct = {EFFECT_TABULATES, MISSING_SKIPPED},
    .build = build_peaks,
};
