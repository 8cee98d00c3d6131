#include "filters/tables/tabulation.h"

Image as_tabulated(Build *build, const Stage *stage, Image image) {
    if (arg_is(stage_arg(stage, "pages"), "all"))
        build_use_slices(build, &image);
    return image;
}

Tabulation tabulation(Build *build, const Stage *stage, Image image) {
    bool is_3d = build_is_3d(build, image) && !arg_is(stage_arg(stage, "pages"), "each");
    if (is_3d)
        build_need_equal_pages(build, image.node);
    return (Tabulation){build->options->table, build->options->first_page + build_first_slice(build), is_3d};
}
