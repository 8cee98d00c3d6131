/* Labelling by streaks: stretches of equal samples within a row. It takes three passes over a ledger.
 * 1. Strips, all at once, find their streaks and join those that touch in one union-find forest.
 * 2. One sweep in reading order numbers the roots, and gives every other streak its root's number.
 * 3. Strips paint the streaks with their numbers.
 *
 * The forest needs no locks, in the manner of Anderson and Woll (1991): a root is linked by compare-and-swap,
 * and paths are halved as they are followed. A later root is always linked to an earlier one. So a parent
 * comes before its children, no circle can form, and a tree's root is its first streak whatever the order of
 * the joins. That is why the labels do not depend on the threads. */
#include <assert.h>
#include <math.h>

#include "base/samples.h"
#include "nodes/ledger.h"
#include "nodes/regions/regions.h"
#include "simd/regions.h"

/* Each row has a slot for every streak that it could hold. Most are never touched, and so take no real
 * memory. The slots of several rows are woven together, so that those which are touched share their pages. */
enum { WOVEN_ROWS = 8 };

/* A slot holds 0 or ROOT | area for a root, BACKGROUND, or its parent's index + 1; and in the end, the
 * streak's label. region_check_count() keeps indices and areas clear of the ROOT bit and of the two marks. */
#define ROOT 0x80000000U
#define DROPPED 0xfffffffeU
#define BACKGROUND 0xffffffffU

typedef struct {
    Labelling labelling;
    int width, height, depth, words;
    size_t slots_at; /* the ledger starts with the rows' ends */
    int seed; /* or 0. With one, row 0 is a spare one, and streaks that hold a seed join its first slot */
} Labels;

typedef struct {
    int count;
    size_t row;
    int *ends; /* one past each streak's last sample */
    float *values;
} Streaks;

enum { ROWS_KEPT = 5 }; /* a row and the one above it, and three of the slice before */

static uint64_t *ends_of(const Labels *labels, void *ledger, size_t row) {
    return (uint64_t *)ledger + row * labels->words;
}

static uint32_t *slots_of(const Labels *labels, void *ledger) {
    return (uint32_t *)((char *)ledger + labels->slots_at);
}

static size_t row_number(const Labels *labels, int y, int z) {
    return (size_t)(labels->labelling.connectivity.is_3d ? z : 0) * labels->height + y + (labels->seed != 0);
}

static uint32_t slot_index(const Labels *labels, size_t row, int streak) {
    return (uint32_t)((row / WOVEN_ROWS * labels->width + streak) * WOVEN_ROWS + row % WOVEN_ROWS);
}

/* In reading order. */
static bool comes_before(const Labels *labels, uint32_t a, uint32_t b) {
    uint32_t weave = (uint32_t)labels->width * WOVEN_ROWS;
    if (a / weave == b / weave && a % WOVEN_ROWS != b % WOVEN_ROWS)
        return a % WOVEN_ROWS < b % WOVEN_ROWS;
    return a < b;
}

/* Halves the path as it goes. Any ancestor will do as a parent, so stale stores do no harm. */
static uint32_t find_root(uint32_t *slots, uint32_t streak) {
    for (;;) {
        uint32_t parent = __atomic_load_n(&slots[streak], __ATOMIC_RELAXED);
        if (!parent)
            return streak;
        uint32_t grandparent = __atomic_load_n(&slots[parent - 1], __ATOMIC_RELAXED);
        if (grandparent)
            __atomic_store_n(&slots[streak], grandparent, __ATOMIC_RELAXED);
        streak = (grandparent ? grandparent : parent) - 1;
    }
}

static void join(const Labels *labels, uint32_t *slots, uint32_t a, uint32_t b) {
    for (;;) {
        a = find_root(slots, a);
        b = find_root(slots, b);
        if (a == b)
            return;
        /* This fails if another worker has linked the later root meanwhile. Then the roots are found again.
         */
        uint32_t earlier = comes_before(labels, a, b) ? a : b, later = earlier == a ? b : a, still_root = 0;
        if (__atomic_compare_exchange_n(&slots[later], &still_root, earlier + 1, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
    }
}

/* False for NaN too. */
static bool is_foreground(float value) {
    return fabsf(value) > 0;
}

/* Joins the equal streaks of two rows that overlap, or with a `slack` of 1, that touch at a corner. Both rows
 * go from left to right, so `first`, the first of the other row that can touch, never goes back. */
static void join_rows(const Labels *labels, uint32_t *slots, const Streaks *own, const Streaks *other) {
    int slack = labels->labelling.connectivity.has_diagonals;
    for (int i = 0, first = 0, start = 0; i < own->count; start = own->ends[i++]) {
        if (!is_foreground(own->values[i]))
            continue;
        while (other->ends[first] + slack <= start)
            first++;
        for (int k = first; k < other->count && (k ? other->ends[k - 1] : 0) < own->ends[i] + slack; k++)
            if (other->values[k] == own->values[i])
                join(labels, slots, slot_index(labels, own->row, i), slot_index(labels, other->row, k));
    }
}

static void find_streaks(const Labels *labels, const Tile *image, int y, int z, uint64_t *ends,
                         Streaks *streaks) {
    const void *row = tile_rows(image, z - image->z, 0)[y - image->y];
    region_loops()->find_ends(ends, row, labels->width, sample_size(image->type));
    streaks->row = row_number(labels, y, z);
    streaks->count = list_ends(streaks->ends, ends, labels->width);
    for (int i = 0; i < streaks->count; i++)
        streaks->values[i] = sample_at(row, (size_t)streaks->ends[i] - 1, image->type);
}

static void join_seeded(const Labels *labels, uint32_t *slots, const Streaks *streaks, const uint8_t *seeds) {
    for (int i = 0, start = 0; i < streaks->count; start = streaks->ends[i++])
        if (is_foreground(streaks->values[i]) &&
            memchr(seeds + start, labels->seed, (size_t)(streaks->ends[i] - start)))
            join(labels, slots, slot_index(labels, streaks->row, i), 0);
}

static size_t streaks_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    const Labels *labels = node->params;
    return labels->words * sizeof(uint64_t) +
           (size_t)ROWS_KEPT * labels->width * (sizeof(int) + sizeof(float));
}

static void compute_joins(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Labels *labels = node->params;
    const Tile *image = &in[LEDGER_INPUTS];
    Connectivity connectivity = labels->labelling.connectivity;
    uint32_t *slots = slots_of(labels, ledger_memory(in));
    uint64_t *unkept_ends = scratch;
    Streaks kept[ROWS_KEPT], *own = kept, *behind = kept + 2;
    for (size_t i = 0; i < ROWS_KEPT; i++) {
        kept[i].ends = (int *)(unkept_ends + labels->words) + 2 * i * labels->width;
        kept[i].values = (float *)(kept[i].ends + labels->width);
    }
    assert(out->x == 0 && out->width == labels->width);
    /* The row above the strip, and the slice before, belong to other workers, who may not have got there yet.
     * So their streaks are found again here. Their slots follow from the samples alone, and start as roots.
     */
    int slack = connectivity.has_diagonals, next_behind = int_max(out->y - slack, 0);
    if (out->y > 0)
        find_streaks(labels, image, out->y - 1, out->z, unkept_ends, &own[(out->y - 1) % 2]);
    for (int y = out->y; y < out->y + out->height; y++) {
        Streaks *streaks = &own[y % 2];
        find_streaks(labels, image, y, out->z,
                     ends_of(labels, ledger_memory(in), row_number(labels, y, out->z)), streaks);
        for (int i = 0; i < streaks->count; i++)
            if (!is_foreground(streaks->values[i]))
                slots[slot_index(labels, streaks->row, i)] = BACKGROUND;
        if (labels->seed)
            join_seeded(labels, slots, streaks, image[1].rows[y - out->y]);
        if (y > 0)
            join_rows(labels, slots, streaks, &own[(y - 1) % 2]);
        if (!connectivity.is_3d || out->z == 0)
            continue;
        for (int near = int_max(y - slack, 0); near <= int_min(y + slack, labels->height - 1); near++) {
            if (near == next_behind)
                find_streaks(labels, image, next_behind++, out->z - 1, unkept_ends, &behind[near % 3]);
            join_rows(labels, slots, streaks, &behind[near % 3]);
        }
    }
}

static bool is_border_row(const Labels *labels, size_t row) {
    int y = (int)(row % labels->height), z = (int)(row / labels->height);
    return y == 0 || y == labels->height - 1 ||
           (labels->labelling.connectivity.is_3d && (z == 0 || z == labels->depth - 1));
}

/* Adds each streak's length to its root, or marks that as DROPPED. A parent comes before its children, so by
 * the time that they look, it is a root with the ROOT bit or points at one. */
static void sum_areas(const Labels *labels, void *ledger, int *ends) {
    uint32_t *slots = slots_of(labels, ledger);
    for (size_t row = 0; row < (size_t)labels->height * labels->depth; row++) {
        int count = list_ends(ends, ends_of(labels, ledger, row), labels->width);
        bool is_border = is_border_row(labels, row);
        for (int i = 0, start = 0; i < count; start = ends[i++]) {
            uint32_t *slot = &slots[slot_index(labels, row, i)];
            if (*slot == BACKGROUND)
                continue;
            if (*slot && !(slots[*slot - 1] & ROOT))
                *slot = slots[*slot - 1];
            uint32_t *root = *slot ? &slots[*slot - 1] : slot;
            if (labels->labelling.drops_border && (is_border || i == 0 || i == count - 1))
                *root = DROPPED;
            else if (*root != DROPPED)
                *root = (*root | ROOT) + (uint32_t)(ends[i] - start);
        }
    }
}

static void compute_numbering(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)out;
    const Labels *labels = node->params;
    const Labelling *how = &labels->labelling;
    bool selects = how->drops_border || how->least_area > 1 || how->most_area < INFINITY;
    if (selects)
        sum_areas(labels, ledger_memory(in), scratch);
    uint32_t *slots = slots_of(labels, ledger_memory(in)), last = 0;
    for (size_t row = 0; row < (size_t)labels->height * labels->depth; row++) {
        int count = list_ends(scratch, ends_of(labels, ledger_memory(in), row), labels->width);
        for (int i = 0; i < count; i++) {
            uint32_t *slot = &slots[slot_index(labels, row, i)];
            uint32_t area = *slot & ~ROOT;
            bool has_parent = *slot && !(*slot & ROOT);
            /* The parent came earlier, so its slot holds the label by now. */
            if (has_parent)
                *slot = slots[*slot - 1];
            else if (*slot >= DROPPED || (selects && (area < how->least_area || area > how->most_area)))
                *slot = 0;
            else
                *slot = how->only_marks ? 1 : ++last;
        }
    }
    if (last > MAX_LABEL)
        node_fail(node, TOO_MANY_LABELS);
}

static void compute_painting(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Labels *labels = node->params;
    assert(out->x == 0 && out->width == labels->width);
    for (int y = 0; y < out->height; y++) {
        size_t row = row_number(labels, out->y + y, out->z);
        region_loops()->paint(out->rows[y], ends_of(labels, ledger_memory(in), row),
                              slots_of(labels, ledger_memory(in)) + slot_index(labels, row, 0), WOVEN_ROWS,
                              labels->width);
    }
}

void region_check_count(Graph *graph, double pixels) {
    if (pixels > 2e9)
        graph_fail(graph, "%.0f pixels in one page or volume are over the limit of 2,000,000,000", pixels);
}

/* `seeds` may be NULL. */
static Ledger joined_streaks(Graph *graph, Node *node, Labelling labelling, Node *seeds, int seed) {
    Shape shape = node->shape;
    Connectivity connectivity = labelling.connectivity;
    Labels labels = {labelling,
                     shape.width,
                     shape.height,
                     connectivity.is_3d ? shape_depth(shape) : 1,
                     ceil_div(shape.width, WORD_BITS),
                     .seed = seed};
    size_t rows = (size_t)labels.height * labels.depth + (seed != 0), bytes = 0;
    region_check_count(graph, (double)rows * shape.width);
    size_reserve(&bytes, rows * labels.words, sizeof(uint64_t));
    labels.slots_at = size_reserve(&bytes, size_round_up(rows, WOVEN_ROWS) * shape.width, sizeof(uint32_t));
    Ledger ledger =
        ledger_open(graph, shape, connectivity.is_3d, bytes, true, graph_copy(graph, &labels, sizeof labels));

    Input inputs[] = {input_of(node, shape.type), input_of(seeds, SAMPLE_U8)};
    /* The row above; and in a volume the slice before, where a diagonal neighbour may lie in the row below.
     */
    inputs->reach[AXIS_Y] = reach_window(-1, 2 + connectivity.is_3d);
    if (connectivity.is_3d)
        inputs->reach[AXIS_Z] = reach_window(-1, 2);
    ledger_fill(&ledger, "join streaks", compute_joins, seeds ? 2 : 1, inputs)->scratch_size =
        streaks_scratch;
    return ledger;
}

Node *region_labels(Graph *graph, Node *node, Labelling labelling) {
    Ledger ledger = joined_streaks(graph, node, labelling, NULL, 0);
    ledger_revise(&ledger, "number regions", compute_numbering, 1)->scratch_size = streaks_scratch;
    Node *painted =
        node_in_strips(ledger_read(&ledger, "paint streaks", SAMPLE_F32, compute_painting, 0, NULL));
    node_set_bounds(painted, (Bounds){labelling.only_marks ? 1 : MAX_LABEL});
    return painted;
}

/* Slot 0 comes first of all, so it is the root of every region that holds a seed. */
static void compute_marking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Labels *labels = node->params;
    uint32_t *slots = slots_of(labels, ledger_memory(in));
    int *ends = scratch;
    for (int y = 0; y < out->height; y++) {
        size_t row = row_number(labels, out->y + y, out->z);
        int count = list_ends(ends, ends_of(labels, ledger_memory(in), row), labels->width);
        uint8_t *marks = memset(out->rows[y], 0, (size_t)out->width);
        for (int i = 0, start = 0; i < count; start = ends[i++]) {
            uint32_t slot = slot_index(labels, row, i);
            if (__atomic_load_n(&slots[slot], __ATOMIC_RELAXED) != BACKGROUND && find_root(slots, slot) == 0)
                memset(marks + start, 1, (size_t)(ends[i] - start));
        }
    }
}

Node *region_seeded(Graph *graph, Node *node, int seed) {
    Ledger ledger = joined_streaks(graph, region_mask(graph, node, false),
                                   (Labelling){{.has_diagonals = true}}, node, seed);
    Node *marked = node_in_strips(ledger_read(&ledger, "mark streaks", SAMPLE_U8, compute_marking, 0, NULL));
    marked->scratch_size = streaks_scratch;
    return marked;
}

static void compute_mask(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int i = 0; i < tile_row_count(out); i++)
        region_loops()->mask(out->rows[i], in->rows[i], out->width, *(const bool *)node->params, in->type);
}

Node *region_mask(Graph *graph, Node *node, bool zeros) {
    Input input = input_of(node, loop_type(node, (Edge){0}));
    Shape shape = node->shape;
    shape.type = SAMPLE_U8;
    return graph_node(graph, "mask", shape, compute_mask, graph_copy(graph, &zeros, sizeof zeros), 1, &input);
}
