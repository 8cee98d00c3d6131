/* Presents an input as its node declared it. This is the one place where edges and widening happen.
 *
 * A tile is a table of row pointers, so rows and slices beyond the image cost nothing: their entries point at
 * the real rows that stand for them, or all at one row of the constant. Columns beyond the image must really
 * lie beside their row. They get there in the cheapest of three ways:
 * - a stored row may carry them already (Feed.padded);
 * - a fused step's row may have margins, which are filled now (Feed.pads_in_place);
 * - any other row is copied, and so is every row that must be widened to floats. Of a wide tile, compute.c
 *   leaves only the sides to that. */
#include <assert.h>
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
    if (type == SAMPLE_U8 || sample_is_packed(type))
        memset(row, (int)value, count * sample_size(type));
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
                             sample_size(type), 0);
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

/* The columns beyond the image are the same for every row, so they are folded once a tile. */
static void map_columns(const Gather *gather, int start, int end) {
    for (int x = start; x < end; x++)
        gather->columns[x - gather->need.start] =
            edge_fold(gather->edge.mode, x, gather->width) - gather->origin;
}

/* Rows that lie evenly apart in memory. */
typedef struct {
    char *first; /* of channel 0, or NULL for a constant */
    int count;
} Rows;

/* Where an input's samples lie: in a store, or else in the buffer of a step. */
typedef struct {
    const Group *store;
    int step;
    int left, top; /* of the input's image, in the stored one */
} Holder;

static Holder holder_of(const TileSite *site, const Feed *feed) {
    const Step *maker = feed->store ? NULL : &site->group->steps[feed->step];
    if (!maker || !maker->is_skipped)
        return (Holder){feed->store, feed->step};
    const Reach *crop = maker->node->inputs->reach;
    return (Holder){maker->feeds->store, .left = crop[AXIS_X].offset, .top = crop[AXIS_Y].offset};
}

/* The column of the input's image that its rows start at. */
static int origin_of(const TileSite *site, Holder holder) {
    return holder.store ? group_columns(holder.store).start - holder.left
                        : site->regions[holder.step].x.start;
}

/* From row `y` of the input's image to the end of the band or buffer that holds it. */
static Rows rows_from(const TileSite *site, Holder holder, int page, int y) {
    const Group *store = holder.store;
    if (!store) {
        Range made = site->regions[holder.step].y;
        assert(made.start <= y && y < made.end);
        return (Rows){step_row(site->worker, &site->group->steps[holder.step], 0, y - made.start),
                      made.end - y};
    }
    y += holder.top;
    int number = y / store->band_rows;
    return (Rows){band_row(store, live_band(site->worker, store, page, number), 0, y),
                  group_band(store, number).end - y};
}

/* Points at the real rows of one slice, or with NULL at none where the edge is a constant. */
static void find_rows(const TileSite *site, Holder holder, const Input *input, const Tile *tile, int slice,
                      int page) {
    const Group *store = holder.store;
    const Step *maker = store ? NULL : &site->group->steps[holder.step];
    size_t stride = store ? store->stride : maker->stride;
    size_t plane_bytes = stride * (store ? store->band_rows : maker->height);
    for (int y = 0; y < tile->height;) {
        int row = edge_index(input->edge.mode, tile->y + y, input->node->shape.height);
        Rows found = {NULL, 1};
        if (page != OUTSIDE && row != OUTSIDE) {
            found = rows_from(site, holder, page, row);
            /* Beyond the image, the next row need not be the one below. */
            bool is_inside = row == tile->y + y;
            int wanted = int_min(tile->height - y, input->node->shape.height - row);
            found.count = is_inside ? int_min(found.count, wanted) : 1;
        }
        for (int channel = 0; channel < tile->channels; channel++) {
            void **rows = tile_rows(tile, slice, channel) + y;
            for (int i = 0; i < found.count; i++)
                rows[i] = found.first ? found.first + channel * plane_bytes + i * stride : NULL;
        }
        y += found.count;
    }
}

/* The rows point at column Gather.origin, or are NULL. This makes each point at the tile's first column, with
 * all the tile's columns behind it. */
static void present_rows(const Gather *gather, const Feed *feed, const Tile *tile, char *workspace) {
    bool overhangs = range_length(gather->inside) < tile->width && !feed->padded;
    bool copies = tile->type != gather->stored_type || (overhangs && !feed->pads_in_place);
    ptrdiff_t shift = (ptrdiff_t)(tile->x - gather->origin) * (ptrdiff_t)sample_size(tile->type);
    char *copy = workspace + feed->copy_at, *constant = NULL;
    size_t count = (size_t)tile->depth * tile->channels * tile->height;
    /* Most tiles lie well inside the image, and keep their type. */
    if (!copies && !overhangs && gather->edge.mode != EDGE_CONSTANT) {
        for (void **row = tile->rows, **end = row + count; row < end && shift != 0; row++)
            *row = (char *)*row + shift;
        return;
    }
    for (void **row = tile->rows; row < tile->rows + count; row++) {
        char *from = *row;
        if (!from) {
            if (!constant) {
                constant = workspace + feed->constant_at;
                fill_constant(constant, tile->type, tile->width, gather->edge.value);
            }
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

Tile gather_input(const TileSite *site, int step, int k, Region outputs) {
    const Node *node = site->group->steps[step].node;
    const Input *input = &node->inputs[k];
    const Feed *feed = &site->group->steps[step].feeds[k];
    char *workspace = site->worker->workspace;
    Shape shape = input->node->shape;
    Region need = input_need_on_page(input, outputs, site->page);
    Range slices = input_slices(input, node, site->page);
    Tile tile = {need.x.start,         need.y.start,         slices.start,
                 range_length(need.x), range_length(need.y), range_length(slices),
                 shape.channels,       input->type,          (void **)(workspace + feed->rows_at)};
    /* A node without channels has no samples to present, only the memory that its band holds. */
    if (shape.channels == 0) {
        char *band = live_band(site->worker, feed->store, input_page(input, node, site->page, tile.z),
                               tile.y / feed->store->band_rows);
        tile.held = band_held(feed->store, band);
        return tile;
    }

    Holder holder = holder_of(site, feed);
    Range inside = {int_clamp(0, need.x.start, need.x.end), int_clamp(shape.width, need.x.start, need.x.end)};
    Gather gather = {.edge = input->edge,
                     .width = shape.width,
                     .type = input->type,
                     .stored_type = shape.type,
                     .need = need.x,
                     .inside = inside,
                     .origin = origin_of(site, holder),
                     .columns = (int *)(workspace + feed->columns_at)};
    /* If the tile sees only the constant, a fused input may not have been made at all. */
    bool only_constant = input->edge.mode == EDGE_CONSTANT && range_length(inside) == 0;
    if (!feed->padded) {
        map_columns(&gather, need.x.start, inside.start);
        map_columns(&gather, inside.end, need.x.end);
    }
    for (int z = 0; z < tile.depth; z++)
        find_rows(site, holder, input, &tile, z,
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
