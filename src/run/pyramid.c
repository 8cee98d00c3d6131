#include "run/pyramid.h"

#include <stdlib.h>
#include <string.h>

#include "nodes/chunks.h"
#include "pipeline/pipeline.h"
#include "stage/result.h"
#include "stage/whole.h"

typedef struct {
    BoxJob job;
    BuildOptions options;
    Pipeline pipeline;
    const char *file;
    Shape shape; /* of the last level */
    Build build;
    PieceLayout layout;
    Error *error;
} Pyramid;

static void attach_store(void *context) {
    Pyramid *pyramid = context;
    Graph *graph = &pyramid->build.graph;
    const Result *result = pyramid->build.results;
    if (!writer_begin_section(pyramid->job.writer, &result->info, NULL, &pyramid->layout, graph->error))
        graph_abort(graph);
    pyramid->shape = result->info.shape;
    pyramid->job.sink = chunk_sink(graph, result->node, &result->info, pyramid->job.writer, &pyramid->layout);
}

static bool add_level(Pyramid *pyramid) {
    char *last = store_next_level(pyramid->job.writer);
    if (!last)
        return fail_memory(pyramid->error);
    Reader *reader = reader_open(last, &pyramid->options.read, pyramid->error);
    bool is_added = false, is_whole;
    if (reader) {
        is_added = build_graph(&pyramid->build, &pyramid->pipeline.chain, reader, 0, pyramid->file,
                               &pyramid->options, pyramid->error) &&
                   graph_try(&pyramid->build.graph, attach_store, pyramid) &&
                   boxes_run(&pyramid->job, &is_whole);
        build_free(&pyramid->build);
    }
    reader_close(reader);
    free(last);
    return is_added;
}

/* What the options said of the input is done with. Only the marker of missing samples, which a store cannot
 * hold, must be told again. */
static BuildOptions options_for_levels(const BuildOptions *options, const ImageInfo *info) {
    NoData marker = info->traits.values.no_data;
    return (BuildOptions){
        .limits = options->limits,
        .meter = options->meter,
        .crew = options->crew,
        .read = {options->limits, .workers = options->read.workers, .keeps_wide_samples = true},
        .format = options->format,
        .no_data = {marker.exists, marker.value},
        .no_data_out = {marker.exists, marker.value},
    };
}

bool pyramid_add_levels(BoxJob job, const ImageInfo *info, const BuildOptions *options, const char *file,
                        Error *error) {
    const Values *values = &info->traits.values;
    const char *text = values_name_classes(values) || values->bilevel || values->wide != WIDE_NONE
                           ? "resize 50% nearest"
                           : "resize 50% area";
    Pyramid pyramid = {job,
                       options_for_levels(options, info),
                       .file = file,
                       .shape = info->shape,
                       .layout = *job.layout,
                       .error = error};
    pyramid.job.build = &pyramid.build;
    pyramid.job.layout = &pyramid.layout;
    pyramid.job.resumes = false;
    bool is_done =
        pipeline_parse(&pyramid.pipeline, text, strlen(text), NULL, (Variables){0}, &options->read, error);
    while (is_done && (pyramid.shape.width > pyramid.layout.chunk[AXIS_X] ||
                       pyramid.shape.height > pyramid.layout.chunk[AXIS_Y]))
        is_done = add_level(&pyramid);
    pipeline_free(&pyramid.pipeline);
    return is_done;
}
