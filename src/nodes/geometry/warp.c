#include "nodes/geometry/warp.h"

#include <math.h>
#include <string.h>

#include "base/samples.h"
#include "engine/range.h"
#include "nodes/costs.h"
#include "nodes/footprint.h"
#include "simd/warp.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = 32, ALPHA = 3 };
/* Further out, a position is only outside. */
static const double farthest = 1e9;

typedef struct {
    Warp warp; /* first, for whoever reads the parameters of a NODE_WARP */
    Shape source;
} Warping;

static Range within(double low, double high, int length, EdgeMode edge) {
    bool folds = edge != EDGE_CONSTANT && edge != EDGE_CLAMP && (low < 0 || high > length - 1);
    if (folds || !(low <= high))
        return (Range){0, length};
    return (Range){(int)fmin(fmax(low, 0), length - 1), (int)fmin(fmax(high, 0), length - 1) + 1};
}

/* A rectangle's image is convex unless it crosses the horizon, so its corners bound it. */
static Region region_read(const void *context, Region outputs) {
    const Warping *warping = context;
    const Warp *warp = &warping->warp;
    Region all = {{0, warping->source.width}, {0, warping->source.height}};
    if (warp->shifts)
        return all;
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY}, side = 0,
           margin = warp->taps / 2.0 + 1;
    for (int i = 0; i < 4 * warp->map_count; i++) {
        const double(*m)[3] = warp->maps[i / 4].m;
        double x = i & 1 ? outputs.x.end - 1 : outputs.x.start,
               y = i & 2 ? outputs.y.end - 1 : outputs.y.start;
        double w = m[2][0] * x + m[2][1] * y + m[2][2];
        side = i % 4 ? side : w;
        if (!(w * side > 0))
            return all;
        for (int axis = 0; axis < 2; axis++) {
            double at = (m[axis][0] * x + m[axis][1] * y + m[axis][2]) / w;
            low[axis] = fmin(low[axis], at - margin);
            high[axis] = fmax(high[axis], at + margin);
        }
    }
    return (Region){within(low[AXIS_X], high[AXIS_X], warping->source.width, warp->edge),
                    within(low[AXIS_Y], high[AXIS_Y], warping->source.height, warp->edge)};
}

typedef struct {
    int index[MOST_TAPS]; /* in the tile, or OUTSIDE */
    float weights[MOST_TAPS];
    bool is_outside; /* altogether */
} AxisTaps;

static float tap_weight(int taps, int i, float t) {
    if (taps == 1)
        return 1;
    if (taps == 2)
        return i ? t : 1 - t;
    return CUBIC_WEIGHT(i, t);
}

static AxisTaps taps_at(const Warp *warp, double position, int length, int start) {
    double to_first_tap = warp->taps == 1 ? 0.5 : 1 - warp->taps / 2.0;
    position = fabs(position) < farthest ? position + to_first_tap : -farthest;
    int first = (int)floor(position);
    float t = (float)(position - first);
    AxisTaps taps = {.is_outside = true};
    for (int i = 0; i < warp->taps; i++) {
        int index = edge_index(warp->edge, first + i, length);
        taps.is_outside &= index == OUTSIDE;
        taps.index[i] = index == OUTSIDE ? OUTSIDE : index - start;
        taps.weights[i] = tap_weight(warp->taps, i, t);
    }
    return taps;
}

/* The source's own channels, whether they are planes or packed. */
static int channel_count(const Tile *tile) {
    return sample_is_packed(tile->type) ? (int)sample_size(tile->type) : tile->channels;
}

static float sample_of(const Tile *in, int channel, int y, int x) {
    if (!sample_is_packed(in->type))
        return sample_at(tile_rows(in, 0, channel)[y], (size_t)x, in->type);
    const uint8_t *pixel = (const uint8_t *)in->rows[y] + (ptrdiff_t)x * channel_count(in);
    bool is_weighted = in->type == SAMPLE_PACKED_4 && channel != ALPHA;
    return is_weighted ? (float)(pixel[channel] * pixel[ALPHA]) / UINT8_MAX : (float)pixel[channel];
}

/* From the sums of a pixel's channels. */
static void pack_pixel(uint8_t *pixel, const float *sums, SampleType type) {
    float scale = 1;
    if (type == SAMPLE_PACKED_4) {
        scale = sums[ALPHA] > 0 ? UINT8_MAX / sums[ALPHA] : 0;
        pixel[ALPHA] = (uint8_t)lrintf(sums[ALPHA]);
    }
    for (int channel = 0; channel < ALPHA; channel++)
        pixel[channel] = (uint8_t)lrintf(sums[channel] * scale);
}

/* For the pixels that the vector loop leaves. A tap of no weight is not read, so a NaN edge stays outside. */
static void interpolate_one(const Warping *warping, const Tile *in, const WarpLine *line, const Tile *out,
                            int y, int x) {
    const Warp *warp = &warping->warp;
    double w = line->w[0] + line->w[1] * x;
    AxisTaps across = taps_at(warp, (line->u[0] + line->u[1] * x) / w + in->x, warping->source.width, in->x);
    AxisTaps down = taps_at(warp, (line->v[0] + line->v[1] * x) / w + in->y, warping->source.height, in->y);
    bool is_outside = across.is_outside || down.is_outside;
    float sums[ALPHA + 1] = {0}; /* of a packed pixel */
    for (int channel = 0; channel < channel_count(in); channel++) {
        double sum = is_outside ? warp->levels[channel] : 0;
        for (int i = 0; !is_outside && i < warp->taps; i++) {
            for (int k = 0; k < warp->taps; k++) {
                if (down.weights[i] == 0 || across.weights[k] == 0)
                    continue;
                bool is_edge = down.index[i] == OUTSIDE || across.index[k] == OUTSIDE;
                sum += (double)down.weights[i] * across.weights[k] *
                       (is_edge ? warp->levels[channel]
                                : sample_of(in, channel, down.index[i], across.index[k]));
            }
        }
        if (sample_is_packed(out->type))
            sums[channel] = (float)sum;
        else
            ((float *)tile_rows(out, 0, channel)[y])[x] = (float)sum;
    }
    if (sample_is_packed(out->type))
        pack_pixel((uint8_t *)out->rows[y] + x * sample_size(out->type), sums, out->type);
}

/* Whether the outputs from `start` to before `end` all lie well beyond one side of the image. Unless they
 * cross the horizon, they lie on a line between the first and the last. */
static bool is_beyond(const Warping *warping, const Tile *in, const WarpLine *line, int start, int end) {
    double first_w = line->w[0] + line->w[1] * start, last_w = line->w[0] + line->w[1] * (end - 1);
    if (warping->warp.edge != EDGE_CONSTANT || !(first_w * last_w > 0))
        return false;
    const double *lines[] = {line->u, line->v}, origin[] = {in->x, in->y},
                 length[] = {warping->source.width, warping->source.height};
    for (int axis = 0; axis < 2; axis++) {
        double a = origin[axis] + (lines[axis][0] + lines[axis][1] * start) / first_w,
               b = origin[axis] + (lines[axis][0] + lines[axis][1] * (end - 1)) / last_w;
        if ((a < -MOST_TAPS && b < -MOST_TAPS) ||
            (a > length[axis] + MOST_TAPS && b > length[axis] + MOST_TAPS))
            return true;
    }
    return false;
}

static void fill_with_edge(const Warp *warp, const Tile *out, int y, int start, int end) {
    if (sample_is_packed(out->type)) {
        size_t size = sample_size(out->type), count = (end - start) * size;
        uint8_t *first = (uint8_t *)out->rows[y] + start * size;
        pack_pixel(first, warp->levels, out->type);
        for (size_t done = size; done < count; done *= 2)
            memcpy(first + done, first, size_min(done, count - done));
        return;
    }
    for (int channel = 0; channel < out->channels; channel++) {
        float *row = tile_rows(out, 0, channel)[y], level = warp->levels[channel];
        for (int x = start; x < end; x++)
            row[x] = level;
    }
}

static size_t rows_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    return node->shape.channels * sizeof(float *);
}

/* The vector loop goes as far as it can. Then one vector's outputs are made one by one, and it goes on. */
static void warp_row(const Warping *warping, const Tile *in, const WarpLine *line, const Tile *out, int y,
                     void **rows) {
    const WarpSource source = {in->rows, in->width, in->height, in->channels, in->type};
    if (is_beyond(warping, in, line, 0, out->width)) {
        fill_with_edge(&warping->warp, out, y, 0, out->width);
        return;
    }
    for (int channel = 0; channel < out->channels; channel++)
        rows[channel] = tile_rows(out, 0, channel)[y];
    for (int x = 0, stride; x < out->width; x += stride) {
        /* Planes take the same loop as packed pixels where they can, so that near ties fall alike. */
        if (sample_is_packed(in->type) || (warping->warp.taps <= 2 && bilinear_loops()->suits_planes))
            x = bilinear_loops()->interpolate(rows, &source, line, warping->warp.taps, x, out->width,
                                              &stride);
        else
            x = warp_loops()->interpolate(rows, &source, line, warping->warp.taps, x, out->width, &stride);
        int end = int_min(x + stride, out->width);
        if (x < end && is_beyond(warping, in, line, x, end))
            fill_with_edge(&warping->warp, out, y, x, end);
        else
            for (int i = x; i < end; i++)
                interpolate_one(warping, in, line, out, y, i);
    }
}

static void compute_warp(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Warping *warping = node->params;
    const double(*m)[3] = warping->warp.maps[out->page % warping->warp.map_count].m;
    double shift[3] = {0};
    for (int axis = 0; node->input_count > 1 && axis < 2; axis++)
        shift[axis] = ((const float *)*in[1].rows)[axis];
    for (int y = 0; y < out->height; y++) {
        double start[3];
        for (int i = 0; i < 3; i++)
            start[i] = m[i][0] * out->x + m[i][1] * (out->y + y) + m[i][2] + shift[i];
        WarpLine line = {{start[0] - in->x * start[2], m[0][0] - in->x * m[2][0]},
                         {start[1] - in->y * start[2], m[1][0] - in->y * m[2][0]},
                         {start[2], m[2][0]}};
        warp_row(warping, in, &line, out, y, scratch);
    }
}

Node *warp_node(Graph *graph, Node *node, Warp warp) {
    Warping *warping = graph_copy(graph, &(Warping){warp, node->shape}, sizeof *warping);
    bool is_packed = sample_is_packed(node->shape.type);
    Input input = input_of(node, is_packed ? node->shape.type : loop_type(node, (Edge){0}));
    input.region = region_read;
    input.context = warping;
    node->stored = true;
    Shape shape = node->shape;
    shape.width = warp.width;
    shape.height = warp.height;
    shape.type = is_packed ? shape.type : SAMPLE_F32;
    Input inputs[] = {input, warp.shifts ? input_of(warp.shifts, SAMPLE_F32) : (Input){0}};
    inputs[1].reach[AXIS_X] = reach_all(2);
    inputs[1].reach[AXIS_Y] = reach_all(1);
    Node *result =
        graph_node(graph, "interpolate", shape, compute_warp, warping, warp.shifts ? 2 : 1, inputs);
    result->kind = warp.shifts ? NODE_OTHER : NODE_WARP;
    result->takes_views = !warp.shifts;
    result->scratch_size = rows_scratch;
    /* Every tile gets a table of all the rows that it may read, so with shifts the tiles are few. */
    result->block_width = warp.shifts ? round_up(shape.width, ROW_BLOCK) : TILE_WIDTH;
    result->block_height = TILE_HEIGHT;
    result->cost = COST_OF_A_PICKED_SAMPLE * (float)warp.taps;
    return result;
}
