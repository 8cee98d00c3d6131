/* Offsets are taken in batches. For each row of a tile, each offset of the batch gets its row of weights, and
 * then all are added to the row's sums at once. The sums are of differences from the centre, so that a flat
 * area stays exactly flat. Patch sums are made afresh, not slid, so that a NaN stays in its window. */
#include "nodes/detail/pairs.h"

#include <stdlib.h>
#include <string.h>

/* A batch's rows of weights and of patch sums stay in the second cache. */
enum { MOST_OFFSETS = 8, OFFSETS_OF_PATCHES = 4, SIDES = 2 };

/* The weights of a rectangle of pixels against those at an offset, a row at a time. */
typedef struct {
    PatchRow row;
    int count;
    float **ring; /* twice the patch's height, so that any run of its rows lies in a line */
    int newest;
    float *weights; /* a ring of `kept` rows */
    int kept, slot;
} Scan;

typedef struct {
    const Pairs *pairs;
    const DetailLoops *loops;
    const Tile *in, *out;
    size_t pitch;
    int batch;
    float **rings;
    float *row_sums, *squares, *weights, *totals, *sums;
} Work;

/* An offset within a slice has one scan, which keeps rows for its opposite. Any other has two, of a row each.
 */
static size_t weight_rows(const Pairs *pairs) {
    return (size_t)pairs->radius[AXIS_Y] + SIDES;
}

static size_t lay_out(Work *work, int channels, int width, int height, char *scratch) {
    const Pairs *pairs = work->pairs;
    bool skips_nan = pairs->likeness.skips_nan;
    /* An odd number of cache lines. When NaN is skipped, a row of patch sums is followed by their counts. */
    size_t pitch = (size_t)round_up(width + pairs->radius[AXIS_X] + pairs->patch[AXIS_X], ROW_BLOCK) +
                   CACHE_LINE / sizeof(float);
    pitch = work->pitch = skips_nan ? 2 * pitch : pitch;
    work->batch = pairs->compares_patches ? OFFSETS_OF_PATCHES : MOST_OFFSETS;
    size_t ring_rows = (size_t)work->batch * SIDES * pairs->patch[AXIS_Y], end = 0;
    size_t rows[] = {ring_rows, 1, work->batch * weight_rows(pairs),
                     (size_t)height * (skips_nan ? channels : 1), (size_t)height * channels};
    float **parts[] = {&work->row_sums, &work->squares, &work->weights, &work->totals, &work->sums};
    work->rings = (float **)scratch;
    size_reserve(&end, 2 * ring_rows, sizeof(float *));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        size_t at = size_reserve(&end, rows[i], pitch * sizeof(float));
        *parts[i] = scratch ? (float *)(scratch + at) : NULL;
    }
    return size_add(end, ROW_SLACK * sizeof(float));
}

static const Pairs *pairs_of(const Node *node) {
    return &((const PairedMean *)node->params)->pairs;
}

static size_t pairs_scratch(const Node *node, int width, int height) {
    return lay_out(&(Work){pairs_of(node)}, node->shape.channels, width, height, NULL);
}

static void scan_row(const Work *work, Scan *scan, float *out) {
    scan->newest = (scan->newest ? scan->newest : scan->row.height) - 1;
    if (work->pairs->compares_patches)
        work->loops->weigh_patches(out, scan->ring + scan->newest, &scan->row, scan->count);
    else
        work->loops->weigh_pixels(out, &scan->row, scan->count);
    scan->row.own++;
    scan->row.other++;
}

/* Where the first pixel's weight lies, in the oldest row that the scan keeps. */
static const float *oldest_weights(const Work *work, const Scan *scan) {
    return scan->weights + scan->slot * work->pitch + scan->row.width - 1;
}

/* Puts the next row of weights in the place of the oldest. */
static const float *next_weights(const Work *work, Scan *scan) {
    const float *first = oldest_weights(work, scan);
    scan_row(work, scan, scan->weights + scan->slot * work->pitch);
    scan->slot = scan->slot + 1 < scan->kept ? scan->slot + 1 : 0;
    return first;
}

/* `corner` is from the output tile's. The rows above the tile are weighed now, and kept. */
static Scan begin_scan(const Work *work, int index, const int corner[AXIS_COUNT], const PairOffset *offset,
                       int width) {
    const int *patch = work->pairs->patch, *radius = work->pairs->radius, *at = offset->at;
    const Tile *in = work->in;
    void **own = tile_rows(in, radius[AXIS_Z] + corner[AXIS_Z], 0) + radius[AXIS_Y] + corner[AXIS_Y];
    int column = radius[AXIS_X] + corner[AXIS_X];
    Scan scan = {{own, own + (ptrdiff_t)at[AXIS_Z] * tile_row_count(in) + at[AXIS_Y], in->height,
                  in->channels * patch[AXIS_Z], column, column + at[AXIS_X], patch[AXIS_X], patch[AXIS_Y],
                  work->pairs->likeness, offset->power, work->squares, work->pitch / 2},
                 width + patch[AXIS_X] - 1,
                 work->rings + (ptrdiff_t)index * 2 * patch[AXIS_Y],
                 .weights =
                     work->weights + (index / SIDES * weight_rows(work->pairs) + index % SIDES) * work->pitch,
                 .kept = at[AXIS_Z] ? 1 : at[AXIS_Y] + 1};
    for (int y = 1; y < patch[AXIS_Y]; y++)
        scan_row(work, &scan, NULL);
    for (int y = 1; y < scan.kept; y++)
        next_weights(work, &scan);
    return scan;
}

static void begin_offset(const Work *work, int index, const PairOffset *offset, Scan scans[SIDES]) {
    int dx = offset->at[AXIS_X], dy = offset->at[AXIS_Y], dz = offset->at[AXIS_Z], width = work->out->width;
    if (dz == 0) {
        scans[0] = begin_scan(work, SIDES * index, (int[]){-int_max(dx, 0), -dy, 0}, offset, width + abs(dx));
        return;
    }
    scans[0] = begin_scan(work, SIDES * index, (int[]){0, 0, 0}, offset, width);
    scans[1] = begin_scan(work, SIDES * index + 1, (int[]){-dx, -dy, -dz}, offset, width);
}

/* Within a slice the offset points down or along the row, so a row's weights are wanted again dy rows on. */
static void weigh_offset(const Work *work, const PairOffset *offset, Scan scans[SIDES],
                         WeightedRow sides[SIDES]) {
    int dx = offset->at[AXIS_X];
    sides[0].weights = next_weights(work, scans);
    if (offset->at[AXIS_Z] != 0) {
        sides[1].weights = next_weights(work, scans + 1);
        return;
    }
    sides[0].weights += int_max(dx, 0);
    sides[1].weights = oldest_weights(work, scans) + int_max(-dx, 0);
}

/* The rows under the output tile's first, and the column under its first. */
static void **centre_rows(const Work *work, int *column) {
    const int *patch = work->pairs->patch, *radius = work->pairs->radius;
    *column = radius[AXIS_X] + patch[AXIS_X] / 2;
    return tile_rows(work->in, radius[AXIS_Z] + patch[AXIS_Z] / 2, 0) + radius[AXIS_Y] + patch[AXIS_Y] / 2;
}

/* Channels share their total of weights, unless each may lack other neighbours. */
static float *totals_of(const Work *work, int channel, int y) {
    size_t plane = work->pairs->likeness.skips_nan ? (size_t)channel : 0;
    return work->totals + (plane * work->out->height + y) * work->pitch;
}

static void add_row(const Work *work, int y, const PairOffset *offsets, int count,
                    WeightedRow (*sides)[SIDES]) {
    int column;
    void **row = centre_rows(work, &column) + y;
    bool skips_nan = work->pairs->likeness.skips_nan;
    for (int channel = 0; channel < work->out->channels; channel++, row += work->in->height) {
        for (int i = 0; i < count; i++) {
            const int *at = offsets[i].at;
            ptrdiff_t away = (ptrdiff_t)at[AXIS_Z] * tile_row_count(work->in) + at[AXIS_Y];
            sides[i][0].samples = (float *)row[away] + column + at[AXIS_X];
            sides[i][1].samples = (float *)row[-away] + column - at[AXIS_X];
        }
        work->loops->add_neighbours(work->sums + ((size_t)channel * work->out->height + y) * work->pitch,
                                    channel == 0 || skips_nan ? totals_of(work, channel, y) : NULL,
                                    (float *)*row + column, (const WeightedRow *)sides, SIDES * count,
                                    skips_nan, work->out->width);
    }
}

static void add_batch(const Work *work, const PairOffset *offsets, int count) {
    Scan scans[MOST_OFFSETS][SIDES];
    WeightedRow sides[MOST_OFFSETS][SIDES];
    for (int i = 0; i < count; i++)
        begin_offset(work, i, &offsets[i], scans[i]);
    for (int y = 0; y < work->out->height; y++) {
        for (int i = 0; i < count; i++)
            weigh_offset(work, &offsets[i], scans[i], sides[i]);
        add_row(work, y, offsets, count, sides);
    }
}

static void compute_mean(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Pairs *pairs = pairs_of(node);
    Work work = {pairs, detail_loops(), in, out};
    memset(scratch, 0, lay_out(&work, out->channels, out->width, out->height, scratch));
    int patch_rows = pairs->patch[AXIS_Y];
    for (int i = 0; i < 2 * work.batch * SIDES * patch_rows; i++)
        work.rings[i] = work.row_sums + (i / (2 * patch_rows) * patch_rows + i % patch_rows) * work.pitch;
    for (size_t done = 0; done < pairs->count; done += work.batch)
        add_batch(&work, pairs->offsets + done, (int)size_min(pairs->count - done, (size_t)work.batch));
    int column;
    void **centres = centre_rows(&work, &column);
    for (int i = 0; i < tile_row_count(out); i++)
        work.loops->end_means(
            out->rows[i], (float *)centres[i / out->height * in->height + i % out->height] + column,
            work.sums + i * work.pitch, totals_of(&work, i / out->height, i % out->height), out->width);
}

Node *pairs_node(Graph *graph, const char *name, Shape shape, const Input *input, const PairedMean *mean) {
    /* Wide tiles start fewer loops. Patches keep many more rows in the cache, and lose by them. */
    enum { TILE_WIDTH = 1024, TILE_WIDTH_FOR_PATCHES = 512, TILE_HEIGHT = 64 };
    Node *node =
        graph_node(graph, name, shape, compute_mean, graph_copy(graph, mean, sizeof *mean), 1, input);
    node->scratch_size = pairs_scratch;
    node->block_width = mean->pairs.compares_patches ? TILE_WIDTH_FOR_PATCHES : TILE_WIDTH;
    node->block_height = TILE_HEIGHT;
    if (mean->pairs.likeness.is_tame)
        node_set_gain(node, 1);
    return node;
}
