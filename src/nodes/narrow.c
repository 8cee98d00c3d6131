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

typedef struct {
    uint64_t clipped, negative, not_numbers;
} Clipping;

static void tell_causes(Clipping *clipping, const Narrowing *narrowing, const float *row, int width,
                        int clipped, bool may_be_nan) {
    float lowest = narrowing->type == SAMPLE_S16 ? INT16_MIN : 0;
    clipping->clipped += (uint64_t)clipped;
    clipping->negative +=
        (uint64_t)sample_loops()->count_within(row, width, -INFINITY, (lowest - 0.5F) / narrowing->scale);
    if (may_be_nan)
        clipping->not_numbers +=
            (uint64_t)(width - sample_loops()->count_within(row, width, -INFINITY, INFINITY));
}

static void add_clipping(NarrowingCounts *counts, Clipping clipping) {
    if (clipping.clipped == 0)
        return;
    atomic_fetch_add_explicit(&counts->clipped, clipping.clipped, memory_order_relaxed);
    atomic_fetch_add_explicit(&counts->negative, clipping.negative, memory_order_relaxed);
    atomic_fetch_add_explicit(&counts->not_numbers, clipping.not_numbers, memory_order_relaxed);
}

void narrow_count_clipped(NarrowingCounts *counts, uint64_t too_large, uint64_t negative) {
    if (counts)
        add_clipping(counts, (Clipping){too_large + negative, negative});
}

static void compute_narrow(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Narrowing *narrowing = node->params;
    NarrowingCounts *counts = narrowing->counts;
    Clipping clipping = {0};
    for (int i = 0; i < tile_row_count(out); i++) {
        int clipped = narrow_row(narrowing, out->rows[i], in->rows[i], out->width);
        if (counts && clipped > 0)
            tell_causes(&clipping, narrowing, in->rows[i], out->width, clipped,
                        node->inputs->node->bounds.may_be_nan);
    }
    add_clipping(counts, clipping);
    for (int i = 0; counts && i < narrowing->colours * out->height; i++) {
        look_for_signal(&counts->saw_signal, in->rows[i], out->width, SAMPLE_F32);
        look_for_signal(&counts->kept_signal, out->rows[i], out->width, out->type);
    }
}

Node *narrow_counting(Graph *graph, Node *node, const Narrowing *narrowing) {
    Node *result =
        pointwise_retyped(graph, narrowing->level > 0 ? "to black and white" : "round", node, narrowing->type,
                          compute_narrow, graph_copy(graph, narrowing, sizeof *narrowing));
    result->kind = NODE_NARROWING;
    return result;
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
    float marker;
    float low, high;    /* what lies from one to the other would be stored as the marker */
    float below, above; /* where it goes instead, by the side that it lies on */
} Marking;

/* Moving a sample off a marker at the end of the range hides that it was clipped, so that is counted here. */
static void count_hidden_clipping(Clipping *clipping, const Marking *marking, const float *row, int width) {
    const Narrowing *narrowing = &marking->narrowing;
    float low = (marking->marker - 1) / narrowing->scale, high = (marking->marker + 1) / narrowing->scale;
    if (narrowing->excuses) {
        low = fminf(low, narrowing->excused[0]);
        high = fmaxf(high, narrowing->excused[1]);
    }
    int under = isinf(marking->low) ? sample_loops()->count_within(row, width, -INFINITY, low) : 0;
    int over = isinf(marking->high) ? sample_loops()->count_within(row, width, high, INFINITY) : 0;
    clipping->clipped += (uint64_t)(under + over);
    clipping->negative += (uint64_t)under;
}

static void compute_marking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Marking marking = *(const Marking *)node->params;
    Clipping clipping = {0};
    for (int i = 0, width = out->width; i < tile_row_count(out); i++) {
        const float *from = in->rows[i];
        float *to = out->rows[i];
        bool is_colour = i < marking.narrowing.colours * out->height;
        for (int x = 0; x < width; x++) {
            float scaled = from[x] * marking.narrowing.scale;
            float aside = scaled < marking.marker ? marking.below : marking.above;
            bool collides = is_colour & (scaled >= marking.low) & (scaled <= marking.high);
            float present = collides ? aside : scaled;
            to[x] = isnan(scaled) ? marking.marker : present;
        }
        if (is_colour && marking.narrowing.type != SAMPLE_F32)
            count_hidden_clipping(&clipping, &marking, from, width);
    }
    add_clipping(marking.narrowing.counts, clipping);
}

Node *narrow_nan_to(Graph *graph, Node *node, const Narrowing *narrowing, float marker) {
    SampleType type = narrowing->type;
    Marking marking = {*narrowing, marker, marker, marker};
    if (type == SAMPLE_F32) {
        /* Towards 0, since the marker may be the largest float. Readers may take a denormal number for 0. */
        marking.below = marking.above = marker == 0 ? FLT_MIN : nextafterf(marker, 0);
    } else {
        bool has_below = sample_holds(type, marker - 1);
        bool has_above =
            sample_holds(type, marker + 1) && (narrowing->highest == 0 || marker < narrowing->highest);
        marking.low = has_below ? marker - 0.5F : -INFINITY;
        marking.high = has_above ? marker + 0.5F : INFINITY;
        marking.below = has_below ? marker - 1 : marker + 1;
        marking.above = has_above ? marker + 1 : marker - 1;
    }
    return pointwise_retyped(graph, "NaN to no-data", node, SAMPLE_F32, compute_marking,
                             graph_copy(graph, &marking, sizeof marking));
}

typedef struct {
    float most;
    const char *way_out;
} LabelLimit;

static void compute_label_check(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const LabelLimit *limit = node->params;
    float range[2] = {0, 0};
    for (int i = 0; i < tile_row_count(out); i++) {
        sample_loops()->widen_range(range, in->rows[i], out->width, SAMPLE_F32);
        memcpy(out->rows[i], in->rows[i], out->width * sizeof(float));
    }
    if (range[1] > limit->most)
        node_fail(node, "there are labels over %g, the most that this depth holds; %s", limit->most,
                  limit->way_out);
}

Node *narrow_labels(Graph *graph, Node *node, double most, const char *way_out) {
    LabelLimit limit = {(float)most, way_out};
    Node *checked = pointwise_retyped(graph, "check labels", node, SAMPLE_F32, compute_label_check,
                                      graph_copy(graph, &limit, sizeof limit));
    node_set_gain(checked, 1);
    return checked;
}
