/* Ranks among the samples that are present. Most windows miss nothing, and the usual methods serve those;
 * only the others are ranked again. */
#include <math.h>
#include <string.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "nodes/rank/extremes.h"
#include "nodes/rank/rank.h"
#include "simd/missing.h"
#include "simd/samples.h"

enum { WINDOWS, USUAL_RESULT, AFFECTED, COVER };

static size_t cells_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return (size_t)((const RankWindow *)node->params)->count * sizeof(float *);
}

/* Where each cell of the window lies for the first output of a row. */
static void point_at_cells(const float **cells, const RankWindow *window, const Tile *in, int channel,
                           int row) {
    const int *size = window->footprint.size;
    for (int z = 0; z < size[AXIS_Z]; z++)
        for (int y = 0; y < size[AXIS_Y]; y++)
            for (int x = 0; x < size[AXIS_X]; x++)
                if (rank_has_cell(window, x, y, z))
                    *cells++ = (const float *)tile_rows(in, z, channel)[row + y] + x;
}

static bool has_any(const float *flags, int count) {
    int found = 0;
    for (int x = 0; x < count; x++)
        found |= flags[x] != 0;
    return found;
}

static void compute_ranking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const RankWindow *window = node->params;
    for (int i = 0; i < tile_row_count(out); i++) {
        const float *affected = in[AFFECTED].rows[i % tile_row_count(&in[AFFECTED])];
        memcpy(out->rows[i], in[USUAL_RESULT].rows[i], out->width * sizeof(float));
        if (!has_any(affected, out->width))
            continue;
        point_at_cells(scratch, window, &in[WINDOWS], i / out->height, i % out->height);
        missing_loops()->rank_present(out->rows[i], scratch, window->count, affected, window->share,
                                      out->width);
    }
}

Node *ranked_among_present(Graph *graph, Node *node, bool whole_pixels, Node *usual,
                           const RankWindow *window) {
    Node *telling = whole_pixels ? move_channel_range(graph, node, 0, 1) : node;
    Node *absent = pointwise_affine(
        graph, pointwise(graph, "find what is present", POINT_IS_NUMBER, telling, NULL, (PointConstants){0}),
        -1, 1);
    Footprint around = window->footprint;
    around.edge.value = 0; /* a constant edge is present */
    Input inputs[] = {
        [WINDOWS] = footprint_input(&window->footprint, node, SAMPLE_F32),
        [USUAL_RESULT] = input_of(usual, SAMPLE_F32),
        [AFFECTED] = input_of(extreme_in_window(graph, absent, &around, window->cells, false), SAMPLE_F32),
    };
    Node *result =
        graph_node(graph, "rank beside holes", footprint_shape(&window->footprint, node, SAMPLE_F32),
                   compute_ranking, graph_copy(graph, window, sizeof *window), COUNT_OF(inputs), inputs);
    result->scratch_size = cells_scratch;
    result->cost = (float)window->count; /* as if about a twentieth of the windows were affected */
    node_set_bounds(result, (Bounds){input_bounds(&inputs[WINDOWS]).magnitude, true});
    return result;
}

/* Offsets in the scratch, which begins with the cells. All rows are of floats, `pitch` apart. */
typedef struct {
    size_t pitch, table, windows, cover, affected, result, end;
} Widened;

static Widened widened_layout(const Node *node, int width, int height) {
    const int *size = ((const RankWindow *)node->params)->footprint.size;
    size_t rows = ((size_t)height + size[AXIS_Y] - 1) * size[AXIS_Z] * node->shape.channels;
    Widened at = {.pitch = size_round_up((size_t)width + size[AXIS_X], ROW_BLOCK) + ROW_BLOCK};
    size_reserve(&at.end, 1, cells_scratch(node, width, height));
    at.table = size_reserve(&at.end, rows, sizeof(void *));
    at.windows = size_reserve(&at.end, rows, at.pitch * sizeof(float));
    at.cover = size_reserve(&at.end, at.pitch, sizeof(float));
    at.affected = size_reserve(&at.end, at.pitch, sizeof(float));
    at.result = size_reserve(&at.end, at.pitch, sizeof(float));
    return at;
}

static size_t widened_scratch(const Node *node, int width, int height) {
    return widened_layout(node, width, height).end;
}

/* The windows as floats, with NaN where the cover is 0. */
static Tile widened_windows(const Tile *in, const Widened *at, char *scratch) {
    Tile windows = in[WINDOWS];
    float *cover = (float *)(scratch + at->cover), *row = (float *)(scratch + at->windows);
    windows.type = SAMPLE_F32;
    windows.rows = (void **)(scratch + at->table);
    for (int z = 0; z < windows.depth; z++) {
        for (int y = 0; y < windows.height; y++) {
            sample_loops()->widen(cover, tile_rows(&in[COVER], z, 0)[y], windows.width, in->type);
            for (int channel = 0; channel < windows.channels; channel++, row += at->pitch) {
                sample_loops()->widen(row, tile_rows(&in[WINDOWS], z, channel)[y], windows.width, in->type);
                for (int x = 0; x < windows.width; x++)
                    row[x] = cover[x] > 0 ? row[x] : NAN;
                tile_rows(&windows, z, channel)[y] = row;
            }
        }
    }
    return windows;
}

/* Only a tile that has a clear pixel is turned into floats. */
static void compute_covered_ranking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const RankWindow *window = node->params;
    const SampleLoops *loops = sample_loops();
    Widened at = widened_layout(node, out->width, out->height);
    float *affected = (float *)((char *)scratch + at.affected),
          *result = (float *)((char *)scratch + at.result);
    Tile windows = {0};
    for (int y = 0; y < out->height; y++) {
        float cover_range[2] = {1, 1};
        loops->widen_range(cover_range, in[AFFECTED].rows[y], out->width, out->type);
        if (cover_range[0] > 0) {
            for (int i = y; i < tile_row_count(out); i += out->height)
                memcpy(out->rows[i], in[USUAL_RESULT].rows[i], out->width * sample_size(out->type));
            continue;
        }
        if (!windows.rows)
            windows = widened_windows(in, &at, scratch);
        loops->widen(affected, in[AFFECTED].rows[y], out->width, out->type);
        for (int x = 0; x < out->width; x++)
            affected[x] = affected[x] == 0;
        for (int channel = 0; channel < out->channels; channel++) {
            loops->widen(result, tile_rows(&in[USUAL_RESULT], 0, channel)[y], out->width, out->type);
            point_at_cells(scratch, window, &windows, channel, y);
            missing_loops()->rank_present(result, scratch, window->count, affected, window->share,
                                          out->width);
            loops->narrow(tile_rows(out, 0, channel)[y], result, out->width, 1, out->type);
        }
    }
}

Node *ranked_among_covered(Graph *graph, Node *node, Node *cover, Node *usual, const RankWindow *window) {
    Footprint around = window->footprint;
    around.edge.value = 1; /* a constant edge is covered */
    Input inputs[] = {
        [WINDOWS] = footprint_input(&window->footprint, node, window->type),
        [USUAL_RESULT] = input_of(usual, window->type),
        [AFFECTED] = input_of(extreme_in_window(graph, cover, &around, window->cells, true), window->type),
        [COVER] = footprint_input(&around, cover, window->type),
    };
    Node *result = graph_node(graph, "rank beside clear pixels", usual->shape, compute_covered_ranking,
                              graph_copy(graph, window, sizeof *window), COUNT_OF(inputs), inputs);
    result->scratch_size = widened_scratch;
    result->cost = (float)window->count;
    return result;
}
