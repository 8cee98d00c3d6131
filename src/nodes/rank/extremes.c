/* A sample may be counted twice without changing the least or the greatest, so a window can be put together
 * from overlapping parts. A box is done an axis at a time, and each axis has the method that suits vectors:
 * - down the columns, that of van Herk (1992) and of Gil and Werman (1993), with a few comparisons for each
 *   sample whatever the height;
 * - along the rows, where that method's running extremes would be serial, streaks that grow in passes;
 * - through the slices, and for any other shape, nested columns. */
#include "nodes/rank/extremes.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "simd/extremes.h"

enum {
    MOST_TAPS = 6, /* in one pass along a box's row */
    PARENTS_TRIED = 8,
    TALLEST_PLAIN = 9, /* rows of a window that are simply compared for each output */
    NO_PARENT = -1,
};

/* A window of any shape is taken a column at a time. Each distinct column, a set of cells in y and z, is
 * reduced once a row, starting from a smaller one that it contains. The columns of a disk or ball nest, so
 * the work grows with its diameter and not with its area. */
typedef struct {
    int parent;
    int count;
    int (*cells)[2]; /* (z, y) of those that the parent lacks */
} Column;

typedef struct {
    ExtremeWindow window;
    ExtremeLoop *loop;
    NestLoop *nest;
    int size[AXIS_COUNT];
    Column *columns;
    int column_count;
    int *column_at; /* by x; NO_PARENT where the window has no cell */
    int *radii;     /* by column, if each is a streak about the middle row; else NULL */
    int most_taps;
} Extremes;

/* An odd number of cache lines, so that the lines do not share cache sets. */
static size_t line_bytes(const Node *node, int width) {
    const Extremes *extremes = node->params;
    return (size_t)round_up(width + extremes->size[AXIS_X], ROW_BLOCK) * sample_size(node->shape.type) |
           CACHE_LINE;
}

static size_t line_count(const Extremes *extremes) {
    return (size_t)extremes->column_count * (extremes->radii ? NESTED_ROWS : 1);
}

/* Lines, then room for the pointers of one call. */
static size_t extremes_scratch(const Node *node, int width, int height) {
    (void)height;
    const Extremes *extremes = node->params;
    return (line_count(extremes) + 1) * line_bytes(node, width) +
           (extremes->most_taps + ROW_SLACK) * sizeof(void *);
}

/* The window is its columns' lines, each shifted to where the column stands. */
static void join_columns(const Extremes *extremes, const Tile *out, int row, const char *lines, size_t stride,
                         const void **taps) {
    size_t size = sample_size(out->type);
    int count = 0;
    for (int x = 0; x < extremes->size[AXIS_X]; x++)
        if (extremes->column_at[x] != NO_PARENT)
            taps[count++] = lines + extremes->column_at[x] * stride + x * size;
    extremes->loop(out->rows[row], taps, count, samples_unpacked(out->type, out->width));
}

static void compute_shape(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Extremes *extremes = node->params;
    size_t stride = line_bytes(node, out->width);
    char *lines = scratch;
    const void **taps = (const void **)(lines + extremes->column_count * stride);
    for (int i = 0; i < tile_row_count(out); i++) {
        /* Line k gets the extreme of column k at every x. A parent is always an earlier column. */
        for (int k = 0; k < extremes->column_count; k++) {
            const Column *column = &extremes->columns[k];
            int count = 0;
            for (; count < column->count; count++)
                taps[count] = tile_rows(in, column->cells[count][0],
                                        i / out->height)[i % out->height + column->cells[count][1]];
            if (column->parent != NO_PARENT)
                taps[count++] = lines + column->parent * stride;
            extremes->loop(lines + k * stride, taps, count, samples_unpacked(in->type, in->width));
        }
        join_columns(extremes, out, i, lines, stride, taps);
    }
}

/* The same for a window such as a disk, where several rows share the reading of their columns. */
static void compute_round_shape(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    if (out->height < NESTED_ROWS) {
        compute_shape(node, in, out, scratch);
        return;
    }
    const Extremes *extremes = node->params;
    size_t stride = line_bytes(node, out->width);
    char *lines = scratch;
    const void **taps = (const void **)(lines + line_count(extremes) * stride);
    for (int channel = 0; channel < out->channels; channel++) {
        for (int y = 0; y < out->height; y += NESTED_ROWS) {
            /* The last block steps back over rows that are done already, sooner than run short. */
            int top = int_min(y, out->height - NESTED_ROWS);
            extremes->nest(lines, stride, tile_rows(in, 0, channel) + top + extremes->size[AXIS_Y] / 2,
                           extremes->radii, extremes->column_count, samples_unpacked(in->type, in->width));
            for (int i = y - top; i < NESTED_ROWS; i++)
                join_columns(extremes, out, channel * out->height + top + i, lines + i * stride,
                             NESTED_ROWS * stride, taps);
        }
    }
}

/* After a pass, each sample is the extreme of the streak that starts there. The next makes streaks several
 * times as long by laying those end to end, with the last moved back to end where it should. */
static void compute_across(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Extremes *extremes = node->params;
    const int length = extremes->size[AXIS_X];
    assert(length > 1 && extremes->most_taps > 1 && extremes->most_taps <= MOST_TAPS);
    size_t size = sample_size(out->type);
    char *lines[] = {scratch, (char *)scratch + line_bytes(node, out->width)};
    for (int i = 0; i < tile_row_count(out); i++) {
        const char *from = in->rows[i];
        for (int streak = 1, pass = 0; streak < length; pass++) {
            int longer = int_min(streak * extremes->most_taps, length), count = ceil_div(longer, streak);
            const void *taps[MOST_TAPS];
            for (int k = 0; k < count; k++)
                taps[k] = from + int_min(k * streak, longer - streak) * size;
            char *to = longer == length ? out->rows[i] : lines[pass % 2];
            extremes->loop(to, taps, count, samples_unpacked(in->type, in->width - longer + 1));
            from = to;
            streak = longer;
        }
    }
}

/* The windows of `count` neighbouring outputs all hold rows count - 1 to length - 1. Each is that shared
 * middle, some rows above it, and some rows below. */
static void reduce_block(const Extremes *extremes, void **out, void **in, int count, int width, void *line) {
    int length = extremes->size[AXIS_Y];
    assert(count <= length);
    /* Upwards, each output becomes the extreme from its own first row to the end of the middle. */
    extremes->loop(out[count - 1], (const void *const *)in + count - 1, length - count + 1, width);
    for (int y = count - 2; y >= 0; y--)
        extremes->loop(out[y], (const void *[]){in[y], out[y + 1]}, 2, width);
    /* Downwards, each takes in its last row, and `prefix`: the extreme of those between the middle and that.
     */
    const void *prefix = NULL;
    for (int y = 1; y < count; y++) {
        const void *taps[] = {out[y], in[length - 1 + y], prefix};
        extremes->loop(out[y], taps, prefix ? 3 : 2, width);
        if (!prefix) {
            prefix = taps[1];
        } else if (y < count - 1) {
            extremes->loop(line, taps + 1, 2, width);
            prefix = line;
        }
    }
}

static void compute_down(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Extremes *extremes = node->params;
    int block = extremes->size[AXIS_Y] <= TALLEST_PLAIN ? 1 : extremes->size[AXIS_Y];
    for (int channel = 0; channel < out->channels; channel++)
        for (int y = 0; y < out->height; y += block)
            reduce_block(extremes, tile_rows(out, 0, channel) + y, tile_rows(in, 0, channel) + y,
                         int_min(block, out->height - y), samples_unpacked(out->type, out->width), scratch);
}

typedef struct {
    const bool *cells;
    int width, lines; /* a line is one (z, y) */
} Mask;

static bool has_cell(const Mask *mask, int x, int line) {
    return !mask->cells || mask->cells[(size_t)line * mask->width + x];
}

static bool contains_column(const Mask *mask, int outer, int inner) {
    for (int line = 0; line < mask->lines; line++)
        if (has_cell(mask, inner, line) && !has_cell(mask, outer, line))
            return false;
    return true;
}

static int compare_pairs(const void *a, const void *b) {
    const int *first = a, *second = b;
    return first[0] != second[0] ? first[0] - second[0] : first[1] - second[1];
}

/* `examples` holds an x for each column so far. */
static void add_column(Graph *graph, Extremes *extremes, const Mask *mask, int x, int cell_count,
                       int *examples) {
    Column column = {NO_PARENT};
    for (int k = extremes->column_count - 1; k >= int_max(extremes->column_count - PARENTS_TRIED, 0); k--)
        if (column.parent == NO_PARENT && contains_column(mask, x, examples[k]))
            column.parent = k;
    /* Two columns that contain each other are the same one. */
    if (column.parent != NO_PARENT && contains_column(mask, examples[column.parent], x)) {
        extremes->column_at[x] = column.parent;
        return;
    }
    column.cells = graph_alloc(graph, (size_t)cell_count, sizeof *column.cells);
    for (int line = 0; line < mask->lines; line++) {
        if (has_cell(mask, x, line) &&
            (column.parent == NO_PARENT || !has_cell(mask, examples[column.parent], line))) {
            column.cells[column.count][0] = line / extremes->size[AXIS_Y];
            column.cells[column.count++][1] = line % extremes->size[AXIS_Y];
        }
    }
    examples[extremes->column_count] = x;
    extremes->column_at[x] = extremes->column_count;
    extremes->columns[extremes->column_count++] = column;
}

/* NULL unless every column is a streak about the middle row. */
static int *find_radii(Graph *graph, const Extremes *extremes, const Mask *mask, const int *examples) {
    if (extremes->size[AXIS_Z] > 1 || mask->lines % 2 == 0 || extremes->column_count == 0)
        return NULL;
    int *radii = graph_alloc(graph, (size_t)extremes->column_count, sizeof *radii), middle = mask->lines / 2;
    for (int k = 0; k < extremes->column_count; k++) {
        while (radii[k] < middle && has_cell(mask, examples[k], middle + radii[k] + 1))
            radii[k]++;
        for (int line = 0; line < mask->lines; line++)
            if (has_cell(mask, examples[k], line) != (abs(line - middle) <= radii[k]))
                return NULL;
    }
    return radii;
}

/* Returns the vector operations for one output vector. */
static double find_columns(Graph *graph, Extremes *extremes, const bool *cells) {
    Mask mask = {cells, extremes->size[AXIS_X], extremes->size[AXIS_Y] * extremes->size[AXIS_Z]};
    size_t width = (size_t)mask.width;
    int(*by_count)[2] = graph_alloc(graph, width, sizeof *by_count);
    int *examples = graph_alloc(graph, width, sizeof *examples);
    extremes->columns = graph_alloc(graph, width, sizeof(Column));
    extremes->column_at = graph_alloc(graph, width, sizeof(int));
    extremes->most_taps = int_max(mask.width, mask.lines + 1);
    for (int x = 0; x < mask.width; x++) {
        for (int line = 0; line < mask.lines; line++)
            by_count[x][0] += has_cell(&mask, x, line);
        by_count[x][1] = x;
        extremes->column_at[x] = NO_PARENT;
    }
    /* From the fewest cells up, so that the best parents for a column are the last few before it. */
    qsort(by_count, width, sizeof *by_count, compare_pairs);
    for (int i = 0; i < mask.width; i++)
        if (by_count[i][0] > 0)
            add_column(graph, extremes, &mask, by_count[i][1], by_count[i][0], examples);
    extremes->radii = find_radii(graph, extremes, &mask, examples);
    double operations = COST_OF_AN_UNALIGNED_COMPARISON * mask.width;
    for (int k = 0; k < extremes->column_count; k++)
        operations += extremes->columns[k].count + COST_OF_STORING_A_COLUMN;
    return operations;
}

static Node *extremes_node(Graph *graph, Node *node, const Footprint *footprint, const bool *cells,
                           bool least) {
    const int *size = footprint->size;
    SampleType type = loop_type(node, footprint->edge);
    Extremes *extremes = graph_alloc(graph, 1, sizeof *extremes);
    *extremes = (Extremes){{cells, least},
                           least ? extreme_loops()->least[type] : extreme_loops()->greatest[type],
                           least ? extreme_loops()->nest_least[type] : extreme_loops()->nest_greatest[type],
                           {size[AXIS_X], size[AXIS_Y], size[AXIS_Z]},
                           .column_count = 1};
    Input input = footprint_input(footprint, node, type);
    Node *result = graph_node(graph, "van Herk", footprint_shape(footprint, node, type), compute_down,
                              extremes, 1, &input);
    double operations = COST_OF_VAN_HERK;
    if (cells || size[AXIS_Z] > 1) {
        extremes->column_count = 0;
        operations = find_columns(graph, extremes, cells);
        result->name = graph_text(graph, "%d nested columns", extremes->column_count);
        result->compute = extremes->radii ? compute_round_shape : compute_shape;
    } else if (size[AXIS_X] > 1) {
        /* The fewest passes, and then the fewest taps that do it in those. The nudges keep exact powers
         * exact. */
        double passes = ceil(log(size[AXIS_X]) / log(MOST_TAPS) - 1e-9);
        extremes->most_taps = (int)ceil(pow(size[AXIS_X], 1 / passes) - 1e-9);
        operations =
            passes * (COST_OF_AN_UNALIGNED_COMPARISON * extremes->most_taps + COST_OF_A_PASS_ALONG_A_ROW);
        result->name = "growing streaks";
        result->compute = compute_across;
    }
    result->scratch_size = extremes_scratch;
    result->cost = (float)(operations * (double)sample_size(type) / sizeof(float));
    result->kind = NODE_EXTREME;
    result->takes_packed = result->takes_views = true;
    node_set_gain(result, 1);
    /* An edge that never wins shows only in a window with no pixel. */
    if (footprint->edge.value == (least ? INFINITY : -INFINITY) && node_is_finite(node) &&
        footprint_holds_anchor(footprint, cells))
        node_set_bounds(result, node->bounds);
    return result;
}

Node *extreme_in_window(Graph *graph, Node *node, const Footprint *footprint, const bool *cells, bool least) {
    if (cells)
        return extremes_node(graph, node, footprint, cells, least);
    for (int i = 0; i < AXIS_COUNT; i++) {
        Footprint pass = footprint_along(footprint, pass_order[i], node);
        if (pass.size[pass_order[i]] > 1)
            node = extremes_node(graph, node, &pass, NULL, least);
    }
    return node;
}
