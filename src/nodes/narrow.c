#include "nodes/narrow.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/pointwise.h"
#include "simd/samples.h"

static int limit_row(uint16_t *row, int width, uint16_t highest) {
    int count = 0;
    for (int x = 0; x < width; x++) {
        count += (row[x] > highest) & (row[x] < UINT16_MAX);
        row[x] = row[x] < highest ? row[x] : highest;
    }
    return count;
}

static bool has_signal(const void *row, int width, SampleType type) {
    const uint8_t *bytes = row;
    if (type != SAMPLE_F32)
        return bytes[0] != 0 || memcmp(bytes, bytes + 1, width * sample_size(type) - 1) != 0;
    return sample_loops()->count_within(row, width, FLT_TRUE_MIN, INFINITY) > 0 ||
           sample_loops()->count_within(row, width, -INFINITY, -FLT_TRUE_MIN) > 0;
}

static void look_for_signal(atomic_bool *found, const void *row, int width, SampleType type) {
    if (!atomic_load_explicit(found, memory_order_relaxed) && has_signal(row, width, type))
        atomic_store_explicit(found, true, memory_order_relaxed);
}

static int narrow_row(const Narrowing *narrowing, void *out, const float *in, int width) {
    if (narrowing->level > 0) {
        sample_loops()->binarise(out, in, width, narrowing->level);
        return 0;
    }
    int clipped = sample_loops()->narrow(out, in, width, narrowing->scale, narrowing->type);
    if (narrowing->highest > 0)
        clipped += limit_row(out, width, (uint16_t)narrowing->highest);
    if (clipped > 0 && narrowing->excuses)
        clipped = int_min(clipped, width - sample_loops()->count_within(in, width, narrowing->excused[0],
                                                                        narrowing->excused[1]));
    return clipped;
}

static void run_narrow(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Narrowing *narrowing = node->params;
    NarrowingCounts *counts = narrowing->counts;
    uint64_t clipped = 0;
    for (int i = 0; i < tile_row_count(out); i++)
        clipped += (uint64_t)narrow_row(narrowing, out->rows[i], in->rows[i], out->width);
    if (counts && clipped > 0)
        atomic_fetch_add_explicit(&counts->clipped, clipped, memory_order_relaxed);
    for (int i = 0; counts && i < narrowing->colours * out->height; i++) {
        look_for_signal(&counts->saw_signal, in->rows[i], out->width, SAMPLE_F32);
        look_for_signal(&counts->kept_signal, out->rows[i], out->width, out->type);
    }
}

Node *narrow_counting(Graph *graph, Node *node, const Narrowing *narrowing) {
    return pointwise_retyped(graph, narrowing->level > 0 ? "to black and white" : "round", node,
                             narrowing->type, run_narrow, graph_copy(graph, narrowing, sizeof *narrowing));
}

Node *narrow_plainly(Graph *graph, Node *node, SampleType type) {
    if (node->shape.type == type)
        return node;
    Node *rounded = narrow_counting(graph, node, &(Narrowing){type, 1});
    rounded->kind = NODE_ROUNDING;
    return rounded;
}

typedef struct {
    Narrowing narrowing;
    float value, low, high; /* what lies from `low` to `high` is stored as `value` too */
} Marking;

static void run_marking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Marking *marking = node->params;
    const float scale = marking->narrowing.scale, value = marking->value, low = marking->low,
                high = marking->high;
    uint64_t collisions = 0;
    for (int i = 0, width = out->width; i < tile_row_count(out); i++) {
        const float *from = in->rows[i];
        float *to = out->rows[i];
        int count = 0;
        for (int x = 0; x < width; x++) {
            float scaled = from[x] * scale;
            count += (scaled >= low) & (scaled <= high);
            to[x] = isnan(scaled) ? value : scaled;
        }
        collisions += i < marking->narrowing.colours * out->height ? (uint64_t)count : 0;
    }
    if (collisions > 0)
        atomic_fetch_add_explicit(&marking->narrowing.counts->collisions, collisions, memory_order_relaxed);
}

Node *narrow_nan_to(Graph *graph, Node *node, const Narrowing *narrowing, float value) {
    SampleType type = narrowing->type;
    Marking marking = {*narrowing, value, value, value};
    if (type != SAMPLE_F32) {
        marking.low = sample_holds(type, value - 1) ? nextafterf(value - 0.5F, value) : -INFINITY;
        marking.high = sample_holds(type, value + 1) ? nextafterf(value + 0.5F, value) : INFINITY;
    }
    return pointwise_retyped(graph, "NaN to no-data", node, SAMPLE_F32, run_marking,
                             graph_copy(graph, &marking, sizeof marking));
}

static void run_label_check(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    float range[2] = {0, 0}, most = *(const float *)node->params;
    for (int i = 0; i < tile_row_count(out); i++) {
        sample_loops()->widen_range(range, in->rows[i], out->width, SAMPLE_F32);
        memcpy(out->rows[i], in->rows[i], out->width * sizeof(float));
    }
    if (range[1] > most)
        node_fail(node,
                  "there are labels over %g, the most that this depth holds; write a TIFF with -d float",
                  most);
}

Node *narrow_labels(Graph *graph, Node *node, double most) {
    float limit = (float)most;
    Node *checked = pointwise_retyped(graph, "check labels", node, SAMPLE_F32, run_label_check,
                                      graph_copy(graph, &limit, sizeof limit));
    node_set_gain(checked, 1);
    return checked;
}
