#include "stage/build.h"

static Image build_as(Build *build, const Stage *stage, Image image) {
    NamedImage named = {
        build->named,     stage_arg(stage, "name")->named, image, build->first_page, build->total_pages,
        build->is_partial};
    build->named = graph_copy(&build->graph, &named, sizeof named);
    return image;
}

const Filter as_filter = {
    .name = "as",
    .summary = "Name the image, for later stages to use",
    .details =
        "The image goes on unchanged. Any later stage can take @NAME as an operand, and load @NAME goes on "
        "with it. It is computed once, however often it is used.",
    .example = "as sharp | gaussian 8 | subtract @sharp | abs",
    .params =
        (const Param[]){
            {"name", PARAM_NAME, .positional = true, .required = true, .help = "What to call it."}, {0}},
    .conduct = {EFFECT_MOVES, MISSING_STAYS},
    .build = build_as,
};
