#include "nodes/linear/running_box.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "nodes/costs.h"
#include "simd/running.h"

enum { LEAST_WIDTH = 25 }; /* narrower rows are summed more quickly term by term */

/* Each tile sums its first window before it can slide. From LEAST_TALL rows on, it takes most of that from
 * sums of blocks of rows, which all tiles share. */
enum { BLOCK_ROWS = 32, LEAST_TALL = 3 * BLOCK_ROWS };
enum { TOPS, BLOCKS, BOTTOMS, TALL_INPUTS };

typedef struct {
    int width, height;
    float weight;
} Box;

bool running_box_suits(const Node *node, const Footprint *footprint) {
    const int *size = footprint->size;
    SampleType type = loop_type(node, footprint->edge);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        if (footprint->stride[axis] != 1 || footprint->dilation[axis] != 1)
            return false;
    return type != SAMPLE_F32 && size[AXIS_X] >= LEAST_WIDTH && size[AXIS_Z] == 1 &&
           sample_white(type) * size[AXIS_X] * size[AXIS_Y] <= INT32_MAX;
}

static size_t columns_scratch(const Node *node, int width, int height) {
    (void)height;
    return ((size_t)width + node->inputs->reach[AXIS_X].extent + ROW_BLOCK) * sizeof(int32_t);
}

static void compute_blocks(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node;
    int32_t *columns = scratch;
    for (int i = 0; i < tile_row_count(out); i++) {
        memset(columns, 0, out->width * sizeof *columns);
        running_loops()->add_rows(columns, out->width, in->rows + (ptrdiff_t)i * BLOCK_ROWS, BLOCK_ROWS,
                                  in->type);
        float *sums = out->rows[i];
        for (int x = 0; x < out->width; x++)
            sums[x] = (float)columns[x];
    }
}

/* Row j holds the column sums of BLOCK_ROWS rows, from the top of the window of output row j * BLOCK_ROWS.
 * It has the edge's columns too. Floats hold such sums exactly. */
static Node *block_sums(Graph *graph, Input window, Shape result) {
    Shape shape = result;
    shape.width += window.reach[AXIS_X].extent - 1;
    shape.height = ceil_div(result.height + window.reach[AXIS_Y].extent, BLOCK_ROWS);
    window.reach[AXIS_X].extent = 1;
    window.reach[AXIS_Y] = (Reach){BLOCK_ROWS, window.reach[AXIS_Y].offset, BLOCK_ROWS};
    Node *node = graph_node(graph, "sums of blocks", shape, compute_blocks, NULL, 1, &window);
    node->scratch_size = columns_scratch;
    node->cost = COST_OF_A_COPIED_BYTE * BLOCK_ROWS;
    node->stored = true;
    return node;
}

/* The sum of each column of the window of the tile's first row. */
static void start_columns(int32_t *columns, const Node *node, const Tile *in, int channel, int top) {
    const RunningLoops *loops = running_loops();
    int height = ((const Box *)node->params)->height, count = in->width;
    memset(columns, 0, (count + ROW_BLOCK + 1) * sizeof *columns);
    if (node->input_count == 1) {
        loops->add_rows(columns, count, tile_rows(in, 0, channel), height, in->type);
        return;
    }
    int first = ceil_div(top, BLOCK_ROWS), end = (top + height) / BLOCK_ROWS;
    int above = first * BLOCK_ROWS - top, below = top + height - end * BLOCK_ROWS;
    loops->add_rows(columns, count, tile_rows(&in[TOPS], 0, channel), above, in->type);
    loops->add_rows(columns, count, tile_rows(&in[BLOCKS], 0, channel) + first - in[BLOCKS].y, end - first,
                    SAMPLE_F32);
    loops->add_rows(columns, count, tile_rows(&in[BOTTOMS], 0, channel) + BLOCK_ROWS - below, below,
                    in->type);
}

static void compute_box(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const RunningLoops *loops = running_loops();
    const Box *box = node->params;
    const Tile *bottoms = &in[node->input_count - 1];
    int32_t *columns = scratch;
    for (int channel = 0; channel < out->channels; channel++) {
        void *const *leaving = tile_rows(in, 0, channel);
        void *const *entering = tile_rows(bottoms, 0, channel) + bottoms->height - out->height;
        start_columns(columns, node, in, channel, out->y);
        for (int y = 0; y < out->height; y++) {
            if (y > 0)
                loops->slide(columns, in->width, entering[y], leaving[y - 1], in->type);
            loops->sum_along(tile_rows(out, 0, channel)[y], out->width, columns, box->width, box->weight);
        }
    }
}

/* A tall window reads only the rows at its two ends, and the blocks between them. */
static void split_window(Graph *graph, Input inputs[TALL_INPUTS], Shape result) {
    Reach across = inputs->reach[AXIS_X], down = inputs->reach[AXIS_Y];
    int *first = graph_alloc(graph, (size_t)result.height, sizeof *first);
    int *last = graph_alloc(graph, (size_t)result.height, sizeof *last);
    for (int y = 0; y < result.height; y++) {
        first[y] = ceil_div(y, BLOCK_ROWS);
        last[y] = (y + down.extent) / BLOCK_ROWS - 1;
    }
    inputs[BLOCKS] = input_of(block_sums(graph, *inputs, result), SAMPLE_F32);
    inputs[BLOCKS].reach[AXIS_X] = reach_window(0, across.extent);
    inputs[BLOCKS].reach[AXIS_Y] = (Reach){.first = first, .last = last};
    inputs[BOTTOMS] = *inputs;
    inputs[BOTTOMS].reach[AXIS_Y] = reach_window(down.offset + down.extent - BLOCK_ROWS, BLOCK_ROWS);
    inputs[TOPS].reach[AXIS_Y].extent = BLOCK_ROWS;
}

Node *running_box(Graph *graph, Node *node, const Footprint *footprint, double weight) {
    Box box = {footprint->size[AXIS_X], footprint->size[AXIS_Y], (float)weight};
    Shape shape = footprint_shape(footprint, node, SAMPLE_F32);
    Input inputs[TALL_INPUTS] = {footprint_input(footprint, node, node->shape.type)};
    bool is_tall = box.height >= LEAST_TALL && shape.width + box.width <= MAX_SIDE;
    if (is_tall)
        split_window(graph, inputs, shape);
    Node *sum = graph_node(graph, "running sums", shape, compute_box, graph_copy(graph, &box, sizeof box),
                           is_tall ? TALL_INPUTS : 1, inputs);
    sum->scratch_size = columns_scratch;
    /* Each row sums a whole window's columns before it can slide, so tiles grow with the window. */
    sum->block_width = int_clamp(round_up(6 * box.width, ROW_BLOCK), 1024, 4096);
    sum->block_height = BLOCK_ROWS;
    sum->cost = COST_OF_A_RUNNING_BOX;
    Bounds bounds = input_bounds(inputs);
    bounds.magnitude *= fabs(weight) * box.width * box.height;
    node_set_bounds(sum, bounds);
    return sum;
}
