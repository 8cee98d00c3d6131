/* Contrast-limited equalisation (Pizer and others, 1987; Zuiderveld, 1994): a histogram for each tile, a
 * curve from each histogram, and at each pixel a mix of the four nearest curves. */
#include <math.h>

#include "nodes/costs.h"
#include "nodes/detail/detail.h"
#include "nodes/ledger.h"
#include "nodes/move.h"
#include "nodes/regions/regions.h"

typedef struct {
    int tiles[2], size[2]; /* the second is of one tile */
    double limit, white;
    float scale; /* from samples to bins */
} Clahe;

typedef struct {
    uint32_t counts[TONE_BINS];
    float curve[TONE_BINS];
} ToneTile;

static ToneTile *tile_at(const Clahe *clahe, void *ledger, int column, int row) {
    return (ToneTile *)ledger + (size_t)int_clamp(row, 0, clahe->tiles[AXIS_Y] - 1) * clahe->tiles[AXIS_X] +
           int_clamp(column, 0, clahe->tiles[AXIS_X] - 1);
}

static void compute_counting(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Clahe *clahe = node->params;
    const Tile *image = &in[LEDGER_INPUTS];
    int width = clahe->size[AXIS_X], height = clahe->size[AXIS_Y];
    for (int top = out->y, end; top < out->y + out->height; top = end) {
        end = int_min(round_up(top + 1, height), out->y + out->height);
        for (int column = 0; column < clahe->tiles[AXIS_X]; column++) {
            uint32_t tallies[TONE_TALLIES][TONE_BINS] = {0};
            for (int y = top; y < end; y++)
                detail_loops()->count_tones(*tallies, image->rows[y - out->y], column * width, width,
                                            clahe->scale, image->type);
            ToneTile *tile = tile_at(clahe, ledger_memory(in), column, top / height);
            for (int bin = 0; bin < TONE_BINS; bin++) {
                uint32_t count = 0;
                for (int i = 0; i < TONE_TALLIES; i++)
                    count += tallies[i][bin];
                if (count)
                    __atomic_fetch_add(&tile->counts[bin], count, __ATOMIC_RELAXED);
            }
        }
    }
}

static void make_curve(const Clahe *clahe, ToneTile *tile) {
    uint32_t area = 0, excess = 0, sum = 0;
    for (int bin = 0; bin < TONE_BINS; bin++)
        area += tile->counts[bin];
    uint32_t most = clahe->limit > 0 ? (uint32_t)fmin(fmax(1, clahe->limit * area / TONE_BINS), area) : area;
    for (int bin = 0; bin < TONE_BINS; bin++)
        excess += tile->counts[bin] > most ? tile->counts[bin] - most : 0;
    uint32_t rest = excess % TONE_BINS, step = rest ? TONE_BINS / rest : 1;
    for (uint32_t bin = 0; bin < TONE_BINS; bin++) {
        sum += (tile->counts[bin] > most ? most : tile->counts[bin]) + excess / TONE_BINS +
               (bin % step == 0 && bin / step < rest);
        tile->curve[bin] = (float)(clahe->white * (area ? (double)sum / area : bin / (TONE_BINS - 1.0)));
    }
}

static void compute_curves(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Clahe *clahe = node->params;
    Items tiles = ledger_items(node, out, (size_t)clahe->tiles[AXIS_X] * clahe->tiles[AXIS_Y]);
    for (size_t i = tiles.start; i < tiles.end; i++)
        make_curve(clahe, (ToneTile *)ledger_memory(in) + i);
}

/* The tile whose centre is the last at or before `at`, from -1 on; `*share` is the way to the next. */
static int tile_before(int at, int size, float *share) {
    int tile = (2 * at + size) / (2 * size) - 1;
    *share = (float)((double)at / size - 0.5 - tile);
    return tile;
}

static size_t shares_scratch(const Node *node, int width, int height) {
    (void)node, (void)height;
    return ((size_t)width + ROW_BLOCK) * sizeof(float);
}

/* Between the centres of two tiles in `row`. */
static void spanning_curves(const Clahe *clahe, void *ledger, int column, int row,
                            float curves[2 * TONE_BINS]) {
    const float *left = tile_at(clahe, ledger, column, row)->curve,
                *right = tile_at(clahe, ledger, column + 1, row)->curve;
    for (ptrdiff_t bin = 0; bin < TONE_BINS; bin++) {
        curves[2 * bin] = left[bin];
        curves[2 * bin + 1] = right[bin] - left[bin];
    }
}

static void compute_mapping(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Clahe *clahe = node->params;
    const Tile *image = &in[LEDGER_INPUTS];
    const DetailLoops *loops = detail_loops();
    _Alignas(CACHE_LINE) float upper[2 * TONE_BINS], lower[2 * TONE_BINS], curves[2 * TONE_BINS];
    float *shares = memset(scratch, 0, shares_scratch(node, out->width, 1)), share;
    for (int x = 0, end, width = clahe->size[AXIS_X]; x < out->width; x = end) {
        int column = tile_before(out->x + x, width, &share), origin = column * width - out->x;
        end = int_min(origin + width + (width + 1) / 2, out->width);
        for (int i = x; i < end; i++)
            shares[i] = (float)(i - origin) / (float)width - 0.5F;
        for (int y = 0, last_row = -2; y < out->height; y++) {
            int row = tile_before(out->y + y, clahe->size[AXIS_Y], &share);
            if (row != last_row) {
                spanning_curves(clahe, ledger_memory(in), column, row, upper);
                spanning_curves(clahe, ledger_memory(in), column, row + 1, lower);
            }
            last_row = row;
            loops->blend(curves, upper, lower, share, 2 * TONE_BINS);
            loops->map_tones(out->rows[y], image->rows[y], x, end - x, curves, clahe->scale, shares,
                             image->type);
        }
    }
}

Node *detail_clahe(Graph *graph, Node *node, const int tiles[2], double limit, double white) {
    Clahe *clahe = graph_alloc(graph, 1, sizeof *clahe);
    *clahe = (Clahe){{tiles[AXIS_X], tiles[AXIS_Y]}, {0}, limit, white, (float)((TONE_BINS - 1) / white)};
    Shape shape = node->shape;
    /* As in OpenCV: unless the tiles fit both ways, both sides are mirrored up to their next multiple. */
    bool fits = shape.width % tiles[AXIS_X] == 0 && shape.height % tiles[AXIS_Y] == 0;
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        clahe->size[axis] = shape_length(shape, axis) / tiles[axis] + !fits;
        shape = shape_with_length(shape, axis, clahe->size[axis] * tiles[axis]);
    }
    region_check_count(graph, (double)clahe->size[AXIS_X] * clahe->size[AXIS_Y]);
    Ledger ledger =
        ledger_open(graph, shape, false, sizeof(ToneTile) * tiles[AXIS_X] * tiles[AXIS_Y], false, clahe);
    Input input = input_of(node, loop_type(node, (Edge){0}));
    input.edge.mode = EDGE_MIRROR;
    ledger_fill(&ledger, "count tones", compute_counting, 1, &input)->takes_views = true;
    ledger_revise(&ledger, "limit contrast", compute_curves, (size_t)tiles[AXIS_X] * tiles[AXIS_Y]);
    ledger.shape = node->shape;
    input.node = graph_second_pass(graph, node);
    Node *result = ledger_read(&ledger, "mix curves", SAMPLE_F32, compute_mapping, 1, &input);
    result->scratch_size = shares_scratch;
    result->cost = COST_OF_A_PICKED_SAMPLE;
    result->takes_views = true;
    node_set_bounds(result, (Bounds){white, node->bounds.may_be_nan});
    return result;
}
