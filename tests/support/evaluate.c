#include "engine/engine.h"
#include "pipeline/pipeline.h"
#include "support/rasters.h"

#include "support/evaluate.h"

#include <stdio.h>
#include <string.h>

#include "simd/level.h"

static struct {
    char algorithms[4096];
    ImageInfo info;
    size_t memory;
    Error error;
} last;

const char *last_algorithms(void) {
    return last.algorithms;
}

ImageInfo last_info(void) {
    return last.info;
}

size_t last_memory(void) {
    return last.memory;
}

const char *text_of(const char *format, ...) {
    enum { SIZE = 1024 };
    char *text = picture_memory(SIZE, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, SIZE, format, arguments);
    va_end(arguments);
    return text;
}

void picture_save(const char *path, Picture picture) {
    Shape shape = picture.shape;
    int colours = shape.channels - picture.has_alpha;
    ImageInfo info = image_info(shape.width, shape.height, shape.channels, shape.type,
                                colours == 1   ? COLOUR_GRAY
                                : colours == 3 ? COLOUR_RGB
                                               : COLOUR_BANDS,
                                picture.has_alpha);
    info.shape = shape;
    info.traits.is_volume = shape_pages(shape) != shape.slices;
    Raster raster = raster_new(info);
    for (size_t i = 0; i < picture_count(picture); i++)
        store_sample(raster.pixels, i, shape.type, picture.values[i]);
    WriteOptions options = raster_write_options(FORMAT_TIFF);
    options.compression = COMPRESSION_NONE;
    Error error = {0};
    remove(path); /* replacing a file would wait for the disk */
    if (!raster_write((WriteTarget){path}, &raster, NULL, &options, &error))
        fail_msg("%s", error.message);
    raster_free(&raster);
}

static Picture picture_load(const char *path, ImageInfo info) {
    ReadOptions options = raster_read_options();
    Picture picture = picture_new(info.shape);
    picture.has_alpha = info.traits.has_alpha;
    Reader *reader = reader_open(path, &options, &last.error);
    assert_non_null(reader);
    for (int page = 0; page < shape_pages(info.shape); page++) {
        Raster raster = raster_read(reader, 0, page, info.shape.height, &last.error);
        assert_non_null(raster.pixels);
        double *values = picture_at(picture, 0, 0, page, 0);
        for (size_t i = 0; i < picture_count(picture) / shape_pages(info.shape); i++)
            values[i] = sample_at(raster.pixels, i, raster.info.shape.type);
        raster_free(&raster);
    }
    reader_close(reader);
    return picture;
}

enum { MOST_OUTPUTS = 8 };

typedef struct {
    Build build;
    int threads;
    Writer *writers[MOST_OUTPUTS];
    int writer_count;
} Run;

static void attach_writers(void *context) {
    Run *run = context;
    for (const Result *output = run->build.results; output; output = output->next) {
        WriteOptions options = raster_write_options(output->format);
        options.lanes = run->threads;
        options.compression = output->format == FORMAT_TIFF ? COMPRESSION_NONE : COMPRESSION_DEFAULT;
        WriteTarget target = {output->path ? output->path : "evaluated.tif",
                              .pages = shape_pages(output->info.shape)};
        Writer *writer = run->writers[run->writer_count++] = writer_open(&target, &options, &last.error);
        PieceLayout layout;
        if (!writer || !writer_begin_run(writer, &output->info, NULL, &layout, &last.error))
            graph_abort(&run->build.graph);
        graph_sink(&run->build.graph, output->node, writer, &layout);
        last.info = output->info;
    }
}

static bool run_graph(Run *run, const Evaluation *how) {
    Graph *graph = &run->build.graph;
    const Plan *plan = graph_try(graph, attach_writers, run) ? plan_make(graph, run->threads) : NULL;
    if (!plan)
        return false;
    last.memory = plan_memory(plan);
    for (int i = 0; i < graph->node_count; i++) {
        size_t used = strlen(last.algorithms);
        if (plan_computes(plan, graph->nodes[i]))
            snprintf(last.algorithms + used, sizeof last.algorithms - used, "%s\n", graph->nodes[i]->name);
    }
    if (how->inspect)
        how->inspect(&run->build, how->context);
    bool ok = plan_run(plan, &(RunOptions){0}, &last.error);
    for (int i = 0; ok && i < run->writer_count; i++)
        ok = writer_commit(run->writers[i], &last.error);
    return ok;
}

static bool run_pipeline(const char *text, Picture picture, Evaluation how) {
    picture_save("picture.tif", picture);
    remove("evaluated.tif");
    memset(&last, 0, sizeof last);
    Run run = {.threads = how.threads ? how.threads : 2};
    BuildOptions options = {{DEFAULT_MAX_PIXELS, (size_t)4 << 30},
                            raster_read_options(),
                            FORMAT_TIFF,
                            how.depth,
                            how.white,
                            .background = {1, 1, 1},
                            .linear = how.linear};
    options.read.lanes = run.threads;
    Pipeline pipeline;
    bool ok = pipeline_parse(&pipeline, text, strlen(text), NULL, &options.read, &last.error);
    Reader *reader = ok ? reader_open("picture.tif", &options.read, &last.error) : NULL;
    ok = reader &&
         build_graph(&run.build, &pipeline.chain, reader, 0, "picture.tif", &options, &last.error) &&
         run_graph(&run, &how);
    for (int i = 0; i < run.writer_count; i++)
        writer_close(run.writers[i]);
    build_free(&run.build);
    reader_close(reader);
    pipeline_free(&pipeline);
    return ok;
}

Picture evaluate_with(const char *pipeline, Picture picture, Evaluation how) {
    if (!run_pipeline(pipeline, picture, how))
        fail_msg("%s: %s", pipeline, last.error.message);
    return picture_load("evaluated.tif", last.info);
}

Picture evaluate(const char *pipeline, Picture picture) {
    return evaluate_with(pipeline, picture, (Evaluation){DEPTH_FLOAT});
}

const char *evaluate_failure(const char *pipeline, Picture picture) {
    if (run_pipeline(pipeline, picture, (Evaluation){DEPTH_FLOAT}))
        fail_msg("%s: did not fail", pipeline);
    return last.error.message;
}

void assert_gives(const char *pipeline, Picture picture, Picture wanted, double tolerance) {
    for (SimdLevel level = SIMD_GENERIC; level <= simd_best_level(); level++) {
        simd_limit(level);
        const char *what =
            text_of("%s, on %s at %s", pipeline, sample_name(picture.shape.type), simd_level_name(level));
        assert_pictures_close(evaluate(pipeline, picture), wanted, tolerance, what);
    }
}
