/* Moves bands between the planar layout and the readers' and writers' interleaved one. */
#include "engine/worker.h"
#include "simd/samples.h"

static size_t whole_lines(size_t bytes) {
    return size_round_up(bytes, CACHE_LINE);
}

/* `top` is the band's first row. */
static bool read_rows(const Worker *worker, const Task *task, Range rows, int top, char *band, Error *error) {
    const Group *group = task->group;
    const Node *source = group->root;
    Shape shape = source->shape;
    size_t row_bytes = shape_row_bytes(shape);
    int lane = group_is_serial(group) ? task->page % group->streams : worker->lane;
    if (source->page_run->gives_planes)
        return reader_read_planes(source->reader, lane, rows.start, range_length(rows),
                                  &(Planes){(uint8_t *)band_row(group, band, 0, rows.start - top),
                                            group->stride,
                                            shape.channels > 1 ? group->band_rows * group->stride : 0},
                                  error);
    void **planes = (void **)worker->workspace;
    bool direct = shape.channels == 1 && group->stride == row_bytes;
    char *pixels = direct ? band_row(group, band, 0, rows.start - top)
                          : worker->workspace + whole_lines(shape.channels * sizeof *planes);
    if (!reader_read(source->reader, lane, source->page_run->first_page + task->page, rows.start,
                     range_length(rows), pixels, error))
        return false;
    for (int y = rows.start; y < rows.end && !direct && task->uses > 0; y++, pixels += row_bytes) {
        for (int channel = 0; channel < shape.channels; channel++)
            planes[channel] = band_row(group, band, channel, y - top);
        sample_loops()->split(planes, pixels, shape.width, shape.channels, sample_size(shape.type));
    }
    return true;
}

bool read_band(const Worker *worker, const Task *task, char *band, Error *error) {
    const bool *used = task->group->rows_used;
    Range rows = group_band(task->group, task->band);
    for (Range run = {rows.start, rows.start}; run.end < rows.end; run.start = run.end) {
        while (used && run.start < rows.end && !used[run.start])
            run.start++;
        for (run.end = run.start; run.end < rows.end && (!used || used[run.end]);)
            run.end++;
        if (range_length(run) > 0 && !read_rows(worker, task, run, rows.start, band, error))
            return false;
    }
    fill_margins(task->group, band, (Range){0, range_length(rows)});
    return true;
}

/* A sink's band holds a Piece, then its pixels, then room for their encoding. */
bool encode_band(const Worker *worker, const Task *task, char *band, Error *error) {
    const Group *store = task->group->steps[0].feeds[0].store;
    Shape shape = store->root->shape;
    size_t row_bytes = shape_row_bytes(shape);
    Range rows = group_band(task->group, task->band);
    char *pixels = band + whole_lines(sizeof(Piece));
    Piece *piece = (Piece *)band;
    *piece = (Piece){.page = task->page,
                     .y = rows.start,
                     .rows = range_length(rows),
                     .pixels = pixels,
                     .encoded =
                         (unsigned char *)pixels + whole_lines(row_bytes * range_length(rows)) + CACHE_LINE};
    bool keeps_planes = task->group->root->layout.takes_planes;
    void **planes = (void **)worker->workspace;
    piece->planes = keeps_planes ? (const uint8_t *const *)planes : NULL;
    for (int y = rows.start; y < rows.end; y++, pixels += row_bytes) {
        char *from = worker->bands[group_task(store, task->page, y / store->band_rows)];
        for (int channel = 0; channel < shape.channels; channel++)
            planes[channel] = band_row(store, from, channel, y % store->band_rows);
        if (keeps_planes)
            planes += shape.channels;
        else
            sample_loops()->merge(pixels, planes, shape.width, shape.channels, sample_size(shape.type));
    }
    return writer_encode(task->group->root->writer, worker->lane, piece, error);
}

bool append_band(const Task *task, const char *band, Error *error) {
    const Node *sink = task->group->root;
    if (sink->writer)
        return writer_append(sink->writer, (const Piece *)band, error);
    sink->merge(sink, task->page, group_band(task->group, task->band), (const Buffer *)band);
    return true;
}
