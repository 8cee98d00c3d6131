/* Moves bands between the planar layout and the readers' and writers' interleaved one. */
#include <stdlib.h>

#include "engine/worker.h"
#include "simd/samples.h"

static size_t whole_lines(size_t bytes) {
    return size_round_up(bytes, CACHE_LINE);
}

static Blob view_rows(const Worker *worker, const Task *task, Range rows) {
    const Node *source = task->group->root;
    if (!group_takes_views(task->group))
        return (Blob){0};
    return reader_view(source->reader, worker->number, source->section->first_page + task->page, rows.start,
                       range_length(rows));
}

static void split_rows(const Worker *worker, const Group *group, Range rows, const void *from, char *band) {
    Shape shape = group->root->shape;
    void **planes = (void **)worker->workspace;
    const char *pixels = from;
    for (int y = rows.start; y < rows.end; y++, pixels += shape_row_bytes(shape)) {
        for (int channel = 0; channel < shape.channels; channel++)
            planes[channel] = band_row(group, band, channel, y);
        sample_loops()->split(planes, pixels, shape.width, shape.channels, sample_size(shape.type));
    }
}

static bool read_rows(const Worker *worker, const Task *task, Range rows, char *band, Error *error) {
    const Group *group = task->group;
    const Node *source = group->root;
    Shape shape = source->shape;
    size_t row_bytes = shape_row_bytes(shape);
    /* A stream keeps its decoder from one read to the next, whichever worker does them. */
    int decoder = group_is_serial(group) ? task->page % group->streams : worker->number;
    if (group_codes_planes(group))
        return reader_read_planes(source->reader, decoder, rows.start, range_length(rows),
                                  &(Planes){(uint8_t *)band_row(group, band, 0, rows.start), group->stride,
                                            shape.channels > 1 ? group->band_rows * group->stride : 0},
                                  error);
    bool direct = shape.channels == 1 && group->stride == row_bytes;
    /* Rows that must be split are copied once from a view, and twice if they are read. */
    Blob view = direct ? (Blob){0} : view_rows(worker, task, rows);
    if (view.size > 0) {
        split_rows(worker, group, rows, view.data, band);
        reader_end_view(source->reader, view);
        return reader_check_views(source->reader, error);
    }
    char *pixels = direct ? band_row(group, band, 0, rows.start)
                          : worker->workspace + whole_lines(shape.channels * sizeof(void *));
    if (!reader_read(source->reader, decoder, source->section->first_page + task->page, rows.start,
                     range_length(rows), pixels, error))
        return false;
    /* A band without uses was decoded only to get past it. */
    if (!direct && task->uses > 0)
        split_rows(worker, group, rows, pixels, band);
    return true;
}

/* The first stretch of used rows within `rows`. It is empty if there is none. */
static Range next_used_rows(const bool *used, Range rows) {
    if (!used)
        return rows;
    int start = rows.start;
    while (start < rows.end && !used[start])
        start++;
    int end = start;
    while (end < rows.end && used[end])
        end++;
    return (Range){start, end};
}

static bool fill_band(const Worker *worker, const Task *task, char *band, Error *error) {
    Range rows = group_band(task->group, task->band);
    const Node *source = task->group->root;
    if (task->uses == 0 && reader_can_skip(source->reader, source->section))
        return reader_skip(source->reader, rows.start, range_length(rows), error);
    for (int y = rows.start; y < rows.end;) {
        Range used = next_used_rows(task->group->rows_used, (Range){y, rows.end});
        if (range_length(used) > 0 && !read_rows(worker, task, used, band, error))
            return false;
        y = used.end;
    }
    fill_margins(task->group, band, rows);
    return true;
}

bool unpack_band(const Task *task, Error *error) {
    Range rows = group_band(task->group, task->band);
    return reader_unpack(task->group->root->reader, rows.start, range_length(rows), error);
}

bool read_band(const Worker *worker, const Task *task, char *band, Error *error) {
    const Group *group = task->group;
    ViewedBand *viewed = band_viewed(group, band);
    if (!viewed)
        return fill_band(worker, task, band, error);
    /* A band starts on the image's grid of rows, even where the extent cuts it off. */
    Range rows = {task->band * group->band_rows, group_band(group, task->band).end};
    viewed->view = view_rows(worker, task, rows);
    if (viewed->view.size > 0)
        return true;
    viewed->read = malloc(group->held_bytes);
    return viewed->read ? fill_band(worker, task, viewed->read, error) : fail_memory(error);
}

/* Lists each channel of each of the rows, which the sink's store holds. */
static void list_stored_rows(const Worker *worker, const Task *task, Range rows, void **list) {
    const Group *store = task->group->steps[0].feeds[0].store;
    for (int y = rows.start; y < rows.end; y++) {
        char *from = live_band(worker, store, task->page, y / store->band_rows);
        for (int channel = 0; channel < store->root->shape.channels; channel++)
            *list++ = band_row(store, from, channel, y);
    }
}

/* A sink's band holds a Piece, then its pixels, then room for their encoding. */
bool encode_band(const Worker *worker, const Task *task, char *band, Error *error) {
    Shape shape = task->group->root->shape;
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
    void **planes = (void **)worker->workspace;
    if (group_codes_planes(task->group)) {
        list_stored_rows(worker, task, rows, planes);
        piece->planes = (const uint8_t *const *)planes;
    }
    for (int y = rows.start; y < rows.end && !piece->planes; y++, pixels += row_bytes) {
        list_stored_rows(worker, task, (Range){y, y + 1}, planes);
        sample_loops()->merge(pixels, planes, shape.width, shape.channels, sample_size(shape.type));
    }
    return writer_encode(task->group->root->writer, worker->number, piece, error);
}

bool append_rows(const Worker *worker, const Task *task, Error *error) {
    Range rows = group_band(task->group, task->band);
    list_stored_rows(worker, task, rows, (void **)worker->workspace);
    Piece piece = {task->page, rows.start, range_length(rows),
                   .pixel_rows = (const uint8_t *const *)worker->workspace};
    return writer_append(task->group->root->writer, &piece, error);
}

bool append_band(const Task *task, const char *band, Error *error) {
    const Node *sink = task->group->root;
    if (sink->writer)
        return writer_append(sink->writer, (const Piece *)band, error);
    sink->merge(sink, task->page, group_band(task->group, task->band), (const Buffer *)band);
    return true;
}
