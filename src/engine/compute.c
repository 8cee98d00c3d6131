/* Takes tiles through a group's steps. Each step writes to its buffer in the worker's workspace, where the
 * later ones find it, and the root writes straight to the band. */
#include <assert.h>

#include "engine/checks.h"
#include "engine/worker.h"
#include "os/clock.h"
#include "simd/level.h"

static Tile output_tile(const TileSite *site, int index, Region region, char *band) {
    const Group *group = site->group;
    const Step *step = &group->steps[index];
    Shape shape = step->node->shape;
    Tile tile = {.x = region.x.start,
                 .y = region.y.start,
                 .z = page_slice(shape, site->page),
                 .width = range_length(region.x),
                 .height = range_length(region.y),
                 .depth = 1,
                 .channels = shape.channels,
                 .type = shape.type,
                 .rows = (void **)(site->worker->workspace + step->rows_at)};
    bool is_root = step->node == group->root;
    tile.page = site->page;
    tile.held = is_root ? band_held(group, band) : NULL;
    size_t stride = is_root ? group->stride : step->stride;
    int origin = is_root ? group_columns(group).start : site->regions[index].x.start;
    for (int channel = 0; channel < tile.channels; channel++) {
        char *first =
            is_root ? band_row(group, band, channel, tile.y) : step_row(site->worker, step, channel, 0);
        first += (tile.x - origin) * sample_size(tile.type);
        void **rows = tile_rows(&tile, 0, channel);
        for (int y = 0; y < tile.height; y++)
            rows[y] = first + y * stride;
    }
    return tile;
}

static void compute_columns(const TileSite *site, int index, Range columns, char *band) {
    if (range_length(columns) == 0)
        return;
    const Step *step = &site->group->steps[index];
    char *workspace = site->worker->workspace;
    Region region = {columns, site->regions[index].y};
    Tile *inputs = (Tile *)(workspace + step->tiles_at);
    for (int k = 0; k < step->node->input_count; k++)
        inputs[k] = gather_input(site, index, k, region);
    Tile out = output_tile(site, index, region, band);
    step->node->compute(step->node, inputs, &out, workspace + step->scratch_at);
}

bool sides_can_be_made_apart(const Node *node, int width) {
    /* In a narrower tile, two further calls would cost more than the copy that they save. */
    enum { LEAST_WIDTH_IN_SIDES = 10 };
    if (node->input_count != 1 || node->whole || node->block_width || node->shape.channels == 0)
        return false;
    const Input *input = node->inputs;
    const Reach *reach = &input->reach[AXIS_X];
    if (input->region || input->transposed || reach->first || reach->step != 1)
        return false;
    return width / LEAST_WIDTH_IN_SIDES >= ROW_BLOCK + reach->extent;
}

/* Rows are copied whole if a tile reads beyond their ends. This gives the middle of `columns` that needs no
 * copy, or all of them. It is whole blocks from their start, so the loops that make the left side stop short
 * of it. */
static Range middle_without_copies(const Step *step, Range columns) {
    const Node *node = step->node;
    if (!sides_can_be_made_apart(node, range_length(columns)) || !step->feeds->copies_for_edges)
        return columns;
    const Reach *reach = &node->inputs->reach[AXIS_X];
    int first = -reach->offset, end = first + node->inputs->node->shape.width - reach->extent + 1;
    Range middle = columns;
    if (first > columns.start)
        middle.start += round_up(first - columns.start, ROW_BLOCK);
    if (end < columns.end)
        middle.end = columns.start + (end - columns.start) / ROW_BLOCK * ROW_BLOCK;
    return middle.start < middle.end ? middle : columns;
}

static void compute_step(const TileSite *site, int index, char *band) {
    const Worker *worker = site->worker;
    const Step *step = &site->group->steps[index];
    assert(tile_fits_plan(site, index));
    double started = worker->stage_seconds ? clock_seconds() : 0;
    Range all = site->regions[index].x, middle = middle_without_copies(step, all);
    compute_columns(site, index, (Range){all.start, middle.start}, band);
    compute_columns(site, index, middle, band);
    compute_columns(site, index, (Range){middle.end, all.end}, band);
    if (worker->stage_seconds)
        worker->stage_seconds[step->node->stage] += clock_seconds() - started;
}

void compute_part(const Worker *worker, const Task *task, int part, char *band) {
    const Group *group = task->group;
    int across = group_count_across(group, group->part_width);
    int tiles_across = ceil_div(group->part_width, group->tile_width);
    int top = task->band * group->band_rows + part / across * group->part_height;
    Range rows = range_overlap((Range){top, top + group->part_height}, group_band(group, task->band));
    Range columns = range_part(part % across, tiles_across, group_count_across(group, group->tile_width));
    Range down = range_of_parts(rows, group->tile_height);
    Region *regions = (Region *)worker->workspace;
    TileSite site = {worker, group, regions, task->page};
    /* Going down first, a tile finds in the cache the stored rows that it shares with the one above. */
    for (int x = columns.start; x < columns.end; x++) {
        for (int y = down.start; y < down.end; y++) {
            Region tile = {group_columns_of(group, x, group->tile_width),
                           group_rows_of(group, y, group->tile_height)};
            group_regions(group, tile, regions);
            for (int i = 0; i < group->step_count; i++)
                if (!region_is_empty(regions[i]) && !group->steps[i].is_skipped &&
                    !group->root->graph->has_fault)
                    compute_step(&site, i, band);
        }
    }
    fill_margins(group, band, rows);
}
