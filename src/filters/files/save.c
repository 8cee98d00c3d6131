
#include "base/template.h"
#include "stage/result.h"

#define NO_FORMAT "the extension names no format; end it with .png, .jpg, .tif, .pnm or .csv"

static bool prepare_save(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *path = stage_arg(stage, "path");
    if (format_unwritable(path->path))
        return fail_at(error, path->place, "save: imfilt does not write %s", format_unwritable(path->path));
    return template_keeps_extension(path->path) || format_of_extension(path->path) ||
           fail_at(error, path->place, "save: " NO_FORMAT);
}

static Image build_save(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const char *path = stage_arg(stage, "path")->path;
    const Format *format = format_of_extension(template_keeps_extension(path) ? graph->file : path);
    if (!format)
        graph_fail(graph, "%s: " NO_FORMAT, path);
    SampleType type = image.traits.file_type;
    if ((type == SAMPLE_F32 || type == SAMPLE_S16) && !format->holds_real_numbers)
        graph_fail(graph,
                   "%s cannot hold %s samples, and -d does not apply here: save a TIFF, or write it with -o, "
                   "`normalize` and -d 8",
                   format->title, type == SAMPLE_F32 ? "float" : "signed");
    build_result(build, stage, path, format, DEPTH_DEFAULT, image);
    return image;
}

const Filter save_filter = {
    .name = "save",
    .summary = "Write the image at this point, and go on",
    .details = "The file has the input's sample type where its format allows; -d, -t and -z do not apply. "
               "Later stages get the unrounded values.",
    .example = "save {/.}-full.png | resize 50%",
    .params =
        (const Param[]){{"path", PARAM_OUTPUT, .positional = true, .required = true,
                         .help = "The file, with the placeholders of -O; its extension names the format."},
                        {0}},
    .fidelity = VALUES_MOVED,
    .prepare = prepare_save,
    .build = build_save,
};
