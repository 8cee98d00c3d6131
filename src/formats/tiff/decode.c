#include "formats/codec.h"
#include "formats/tiff/survey.h"

typedef struct {
    TiffShared shared;
    TiffSurvey survey;
    /* Each is made when first used. Sequential pages, which pass from thread to thread, have the last. */
    TiffLane *lanes[];
} State;

static bool open_tiff(Reader *reader, Error *error) {
    State *state =
        arena_alloc(&reader->arena, 1, sizeof *state + (reader->options.lanes + 1) * sizeof(TiffLane *));
    if (!state)
        return fail_memory(error);
    reader->state = state;
    state->shared = (TiffShared){
        {.input = &reader->input, .salvage = reader->options.salvage, .palettes = reader->options.palettes},
        &reader->options,
        ATOMIC_FLAG_INIT};
    if (!input_make_seekable(&reader->input, error) || !tiff_read_header(&state->shared.file, error) ||
        !tiff_survey(&state->shared, &reader->arena, &state->survey, error))
        return false;
    const Buffer *runs = &state->survey.runs;
    reader->runs = arena_alloc(&reader->arena, runs->size, 1);
    if (!reader->runs)
        return fail_memory(error);
    memcpy(reader->runs, runs->data, runs->size);
    reader->run_count = (int)(runs->size / sizeof *reader->runs);
    return true;
}

static int compare_page_to_run(const void *page, const void *element) {
    const PageRun *run = element;
    int index = *(const int *)page - run->first_page;
    return index < 0 ? -1 : index >= shape_pages(run->info.shape);
}

static bool read_tiff(Reader *reader, int lane, int page, int y, int rows, void *pixels, Error *error) {
    State *state = reader->state;
    const PageRun *run = bsearch(&page, reader->runs, reader->run_count, sizeof *run, compare_page_to_run);
    TiffLane **own = &state->lanes[run->sequential ? reader->options.lanes : lane];
    if (!*own)
        *own = tiff_lane_new(&state->shared);
    if (!*own)
        return fail_memory(error);
    return tiff_lane_read(*own, tiff_page_address(&state->survey, page), run->info.shape, y, rows, pixels,
                          error);
}

static void close_tiff(Reader *reader) {
    State *state = reader->state;
    if (!state)
        return;
    for (int i = 0; i <= reader->options.lanes; i++)
        tiff_lane_free(state->lanes[i]);
    free(state->survey.runs.data);
    free(state->survey.directories.data);
}

const Decoder tiff_decoder = {.open = open_tiff, .read = read_tiff, .close = close_tiff};
