#include "base/template.h"
#include "stage/input.h"

static bool prepare_load(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *path = stage_arg(stage, "path");
    return path->named || !template_uses_page(path->path) ||
           fail_at(
               error, path->excerpt,
               "load: it reads one file, so {page} has no meaning here; join the pages with --stack first");
}

static Image load_named(Build *build, const ImageName *name) {
    const NamedImage *named = build_named(build, name);
    build->first_page = named->first_page;
    build->total_pages = named->total_pages;
    build->is_partial = named->is_partial;
    return named->image;
}

static Image build_load(Build *build, const Stage *stage, Image image) {
    const Arg *path = stage_arg(stage, "path");
    if (path->named)
        return load_named(build, path->named);
    if (!build->in_branch)
        build_need_equal_pages(build, image.node);
    image = input_file(build, build_path(build, path->path), build->in_branch);
    build->first_page = 0;
    build->total_pages = shape_pages(image.node->shape);
    build->is_partial = false;
    return image;
}

const Filter load_filter = {
    .name = "load",
    .summary = "Go on with another file, or with a named image",
    .details = "The file, with its type, white and metadata, takes the image's place. In an operand, it "
               "pairs each input "
               "of a batch with a file of its own, as in subtract (load dark/{/}). It counts for -u and "
               "--depfile, and "
               "a missing one fails that input alone.",
    .example = "gaussian 8 | subtract (load {}) | abs",
    .params = (const Param[]){{"path", PARAM_INPUT, .positional = true, .required = true,
                               .help = "The file, with the placeholders of -O, or the @NAME that `as` gave."},
                              {0}},
    .conduct = {EFFECT_MOVES, MISSING_STAYS},
    .prepare = prepare_load,
    .build = build_load,
};
