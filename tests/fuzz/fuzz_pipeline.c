#include <ctype.h>
#include <stdlib.h>

#include "run/run.h"
#include "support/grids.h"
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/imfilt-fuzz-XXXXXX";
enum { PATH_SIZE = sizeof folder + 16, PICTURES = 3 };
static char kernel[PATH_SIZE], pictures[PICTURES][PATH_SIZE];

static void remove_folder(void) {
    for (int i = 0; i < PICTURES; i++)
        remove(pictures[i]);
    remove(kernel);
    remove(folder);
}

static void make_folder(void) {
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        abort();
    snprintf(kernel, sizeof kernel, "%s/k.txt", folder);
    FILE *file = fopen(kernel, "w");
    if (!file || fputs("2 2\n1 2\n3 4\n", file) < 0 || fclose(file) != 0)
        abort();
    ImageInfo kinds[PICTURES] = {image_info(13, 9, 4, SAMPLE_U8, COLOUR_RGB, true),
                                 image_info(70, 3, 1, SAMPLE_F32, COLOUR_GRAY, false),
                                 image_info(6, 7, 1, SAMPLE_U16, COLOUR_GRAY, false)};
    kinds[2].shape.slices = 3;
    kinds[2].shape.stack_channels = kinds[2].shape.frames = 2;
    WriteOptions options = raster_write_options(&tiff_format);
    for (int i = 0; i < PICTURES; i++) {
        Raster raster = raster_noise(kinds[i], (uint32_t)i);
        snprintf(pictures[i], PATH_SIZE, "%s/%d.tif", folder, i);
        if (!raster_write((WriteTarget){pictures[i]}, &raster, NULL, &options, &(Error){0}))
            abort();
        raster_free(&raster);
    }
}

/* No value starts right after a letter or digit, so such a / never begins a path. */
static bool stays_in_folder(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        uint8_t before = i > 0 ? data[i - 1] : ' ';
        if ((data[i] == '/' && !isalnum(before)) || (data[i] == '.' && before == '.'))
            return false;
    }
    return true;
}

static void estimate_work(void *context, const Planned *planned) {
    const Graph *graph = &planned->build->graph;
    for (int i = 0; i < graph->node_count; i++) {
        Shape shape = graph->nodes[i]->shape;
        *(double *)context += (graph->nodes[i]->cost + 1.0) * (shape.width + 64) * shape.height *
                              shape.channels * shape_pages(shape);
    }
}

/* Plans every pipeline, and runs those that will be quick and write no file. */
static void run(const Pipeline *pipeline, size_t choice) {
    double work = 0;
    Request request = {pipeline,
                       (const char *[]){pictures[choice % PICTURES]},
                       1,
                       "/dev/null",
                       .build = {.limits = {1 << 18, 64 << 20},
                                 .read = small_read_options,
                                 .format = &tiff_format,
                                 .linear = choice % 5 == 0,
                                 .no_data = {choice % 7 == 0, 3}},
                       .threads = 1,
                       .only_plans = true,
                       .inspect = estimate_work,
                       .context = &work};
    Table table = {0};
    request.table = &table;
    request.output = filter_makes_table(pipeline_last_filter(pipeline)) ? NULL : request.output;
    request.build.along = choice % 4 == 0 ? ALONG_T : ALONG_DEFAULT;
    Error error = {0};
    bool done = run_request(&request, NULL, &error);
    request.only_plans = false;
    if (done && work < 3e7 && pipeline->save_count == 0)
        done = run_request(&request, NULL, &error);
    free(table.cells.data);
    if (done == error.failed)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*kernel)
        make_folder();
    if (!stays_in_folder(data, size))
        return 0;
    Pipeline pipeline;
    Error error = {0};
    bool parsed = pipeline_parse(&pipeline, (const char *)data, size, folder, (Variables){0},
                                 &small_read_options, &error);
    if (parsed == error.failed || (error.has_excerpt && error.excerpt.start + error.excerpt.length > size))
        abort();
    if (parsed)
        run(&pipeline, size);
    pipeline_free(&pipeline);
    return 0;
}
