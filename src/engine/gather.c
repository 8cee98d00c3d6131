/* Presents an input as its node declared it. This is the one place where edges and widening happen.
 * Rows are pointed at where they lie; only widening, or columns beyond the image, can cost a copy. */
#include <string.h>

#include "base/samples.h"
#include "engine/worker.h"
#include "simd/samples.h"

typedef struct {
    Edge edge;
    int width; /* of the image */
    SampleType type, stored_type;
    Range need, inside; /* columns; `inside` is the part of `need` within the image */
    int origin;         /* the column that rows start at */
    int *columns;       /* for each column of `need` but not `inside`, its index in a row, or OUTSIDE */
} Gather;

static void fill_constant(char *row, SampleType type, int count, float value) {
    if (type == SAMPLE_U8)
        memset(row, (int)value, (size_t)count);
    else if (type == SAMPLE_F32)
        for (int i = 0; i < count; i++)
            ((float *)row)[i] = value;
    else
        for (int i = 0; i < count; i++)
            ((uint16_t *)row)[i] = (uint16_t)(int)value;
}

/* Fills columns `start` to `end` of `to`, which count from need.start. */
static void fill_outside(const Gather *gather, char *to, const char *from, int start, int end) {
    SampleType type = gather->type;
    const int *columns = gather->columns;
    if (start >= end)
        return;
    if (gather->edge.mode == EDGE_CONSTANT)
        fill_constant(to + start * sample_size(type), type, end - start, gather->edge.value);
    else if (type == gather->stored_type)
        sample_loops()->pick(to + start * sample_size(type), from, columns + start, end - start,
                             sample_size(type));
    else
        for (int i = start; i < end; i++)
            ((float *)to)[i] = sample_at(from, columns[i], gather->stored_type);
}

static void fill_both_sides(const Gather *gather, char *to, const char *from) {
    fill_outside(gather, to, from, 0, gather->inside.start - gather->need.start);
    fill_outside(gather, to, from, gather->inside.end - gather->need.start, range_length(gather->need));
}

static void copy_inside(const Gather *gather, char *to, const char *from) {
    int count = range_length(gather->inside);
    if (count == 0)
        return;
    size_t size = sample_size(gather->stored_type);
    to += (gather->inside.start - gather->need.start) * sample_size(gather->type);
    from += (gather->inside.start - gather->origin) * size;
    if (gather->type == gather->stored_type)
        memcpy(to, from, count * size);
    else
        sample_loops()->widen((float *)to, from, count, gather->stored_type);
}

static void map_columns(const Gather *gather, int start, int end) {
    for (int x = start; x < end; x++)
        gather->columns[x - gather->need.start] =
            edge_fold(gather->edge.mode, x, gather->width) - gather->origin;
}

/* Points at the real rows of one slice, or with NULL at none where the edge is a constant. */
static void find_rows(const TileSite *site, const Feed *feed, const Input *input, const Tile *tile, int slice,
                      int page) {
    const Group *store = feed->store;
    const Step *maker = store ? NULL : &site->group->steps[feed->step];
    size_t stride = store ? store->stride : maker->stride;
    size_t plane_bytes = stride * (store ? store->band_rows : maker->height);
    for (int y = 0, count; y < tile->height; y += count) {
        int row =
            page == OUTSIDE ? OUTSIDE : edge_index(input->edge.mode, tile->y + y, input->node->shape.height);
        char *first = NULL;
        count = 1;
        if (row != OUTSIDE) {
            Range held = store ? group_band(store, row / store->band_rows) : site->regions[feed->step].y;
            first =
                store ? band_row(store, site->worker->bands[group_task(store, page, row / store->band_rows)],
                                 0, row - held.start)
                      : step_row(site->worker, maker, 0, row - held.start);
            count = row == tile->y + y ? int_min(held.end - row, tile->height - y) : 1;
        }
        for (int channel = 0; channel < tile->channels; channel++) {
            void **rows = tile_rows(tile, slice, channel) + y;
            for (int i = 0; i < count; i++)
                rows[i] = first ? first + channel * plane_bytes + i * stride : NULL;
        }
    }
}

static void present_rows(const Gather *gather, const Feed *feed, const Tile *tile, char *workspace) {
    bool overhangs = range_length(gather->inside) < tile->width && !feed->padded;
    bool copies = tile->type != gather->stored_type || (overhangs && !feed->pads_in_place);
    ptrdiff_t shift = (ptrdiff_t)(tile->x - gather->origin) * (ptrdiff_t)sample_size(tile->type);
    char *copy = workspace + feed->copy_at, *constant = NULL;
    size_t count = (size_t)tile->depth * tile->channels * tile->height;
    if (!copies && !overhangs && gather->edge.mode != EDGE_CONSTANT) {
        for (void **row = tile->rows, **end = row + count; row < end && shift != 0; row++)
            *row = (char *)*row + shift;
        return;
    }
    for (void **row = tile->rows; row < tile->rows + count; row++) {
        char *from = *row;
        if (!from) {
            if (!constant)
                fill_constant(constant = workspace + feed->constant_at, tile->type, tile->width,
                              gather->edge.value);
            *row = constant;
            continue;
        }
        *row = copies ? copy : from + shift;
        if (copies) {
            copy_inside(gather, copy, from);
            copy += feed->copy_stride;
        }
        if (overhangs)
            fill_both_sides(gather, *row, from);
    }
}

Tile gather_input(const TileSite *site, int step, int k) {
    const Node *node = site->group->steps[step].node;
    const Input *input = &node->inputs[k];
    const Feed *feed = &site->group->steps[step].feeds[k];
    char *workspace = site->worker->workspace;
    Shape shape = input->node->shape;
    Region need = input_need_on_page(input, site->regions[step], site->page);
    Range slices = input_slices(input, node, site->page);
    Tile tile = {need.x.start,         need.y.start,         slices.start,
                 range_length(need.x), range_length(need.y), range_length(slices),
                 shape.channels,       input->type,          (void **)(workspace + feed->rows_at)};
    if (shape.channels == 0) {
        int first = group_task(feed->store, input_page(input, node, site->page, tile.z),
                               tile.y / feed->store->band_rows);
        tile.held = band_held(feed->store, site->worker->bands[first]);
        return tile;
    }

    Range inside = {int_clamp(0, need.x.start, need.x.end), int_clamp(shape.width, need.x.start, need.x.end)};
    Gather gather = {input->edge,
                     shape.width,
                     input->type,
                     shape.type,
                     need.x,
                     inside,
                     feed->store ? 0 : site->regions[feed->step].x.start,
                     (int *)(workspace + feed->columns_at)};
    bool only_constant = input->edge.mode == EDGE_CONSTANT && range_length(inside) == 0;
    if (!feed->padded) {
        map_columns(&gather, need.x.start, inside.start);
        map_columns(&gather, inside.end, need.x.end);
    }
    for (int z = 0; z < tile.depth; z++)
        find_rows(site, feed, input, &tile, z,
                  only_constant ? OUTSIDE : input_page(input, node, site->page, tile.z + z));
    present_rows(&gather, feed, &tile, workspace);
    return tile;
}

void fill_margins(const Group *group, char *band, Range rows) {
    Shape shape = group->root->shape;
    int overhang = group->overhang, columns[MOST_OVERHANG];
    for (int side = 0; side < 2 && overhang > 0; side++) {
        int start = side ? shape.width : -overhang;
        Gather gather = {group->edge,       shape.width, shape.type, shape.type, {start, start + overhang},
                         .columns = columns};
        map_columns(&gather, start, start + overhang);
        for (int i = 0; i < range_length(rows) * shape.channels; i++) {
            char *row = band_row(group, band, i % shape.channels, rows.start + i / shape.channels);
            fill_outside(&gather, row + start * (ptrdiff_t)sample_size(shape.type), row, 0, overhang);
        }
    }
}
