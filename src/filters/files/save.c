
#include "base/template.h"
#include "stage/result.h"

#define NO_FORMAT "the extension names no format; end it with %s"

static Depth depth_of(const Stage *stage) {
    return (Depth)(DEPTH_1 + stage_arg(stage, "depth")->choice);
}

static bool prepare_save(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *path = stage_arg(stage, "path");
    if (format_unwritable(path->path))
        return fail_at(error, path->excerpt, "save: imfilt does not write %s", format_unwritable(path->path));
    const Format *format = format_of_extension(path->path);
    if (format && !format_holds_depth(format, depth_of(stage)))
        return fail_at(error, stage_arg(stage, "depth")->excerpt,
                       "save: %s cannot hold this depth; save a TIFF", format->title);
    return template_keeps_extension(path->path) || format ||
           fail_at(error, path->excerpt, "save: " NO_FORMAT, format_extensions_text());
}

static Image build_save(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const char *path = stage_arg(stage, "path")->path;
    const Format *format = format_of_extension(build_path(build, path));
    if (!format)
        graph_fail(graph, "%s: " NO_FORMAT, path, format_extensions_text());
    Result *result = build_result(build, stage, path, format, depth_of(stage), image);
    result->quality = (int)stage_arg(stage, "quality")->number;
    return image;
}

const Filter save_filter = {
    .name = "save",
    .summary = "Write the image at this point, and go on",
    .details = "The file has the type that an output at this point would have; -d, -t and -z do not apply. "
               "Later stages get the unrounded values. A pipeline that ends in save needs no -o.",
    .example = "save {/.}-full.png | resize 50%",
    .params =
        (const Param[]){{"path", PARAM_OUTPUT, .positional = true, .required = true,
                         .help = "The file, with the placeholders of -O; its extension names the format."},
                        {"depth", PARAM_CHOICE, .choices = CHOICES_OF(EACH_DEPTH),
                         .help = "The file's samples, as -d gives the output's."},
                        {"quality", PARAM_INTEGER, .min = 1, .max = 100,
                         .help = "A lossy file's quality; by default that of -q."},
                        {0}},
    .conduct = {EFFECT_MOVES, MISSING_STAYS},
    .only_saves = true,
    .prepare = prepare_save,
    .build = build_save,
};
