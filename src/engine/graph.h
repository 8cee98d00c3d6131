/* The contract between filters and the engine: a graph of nodes, each of which declares its output's shape
 * and what every output sample reads. The engine owns all buffers, edges, widening and threads.
 *
 * Work on a whole page or volume is done by nodes without channels. They make no samples, but each of their
 * bands holds memory of its own, and reading one means waiting for it: see nodes/ledger.h. Such a node with a
 * `merge` is a sink of rows.
 *
 * Building may depend on samples: see nodes/kept.h. All pages of a node are alike, so unlike pages are a
 * source each, and a stream of unknown length is a graph for each image.
 *
 * The order of tasks, their grouping and the threads that share them never show in a result, so the
 * scheduler may queue, batch and mix those of several plans as it likes. */
#pragma once

#include <setjmp.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/image.h"
#include "base/limits.h"
#include "base/region.h"
#include "formats/reader.h"
#include "formats/writer.h"
#include "os/crew.h"

typedef struct Node Node;
typedef struct Graph Graph;

/* Planar samples as a table of rows, each pointing at column `x`. Rows have the slack that simd/level.h
 * promises. An input's rectangle may lie outside its image, and its rows may alias each other. */
typedef struct {
    int x, y, z; /* z counts slices */
    int width, height, depth, channels;
    SampleType type;
    void **rows;
    /* Of a node without channels: its first band's memory, empty at first, and freed after the last use. */
    Buffer *held;
    int page; /* of an output tile */
} Tile;

/* The `height` rows of one plane. A slice's planes follow one another, so that a function that treats all
 * rows alike can walk tile_row_count() of them from tile->rows. */
static inline void **tile_rows(const Tile *tile, int slice, int channel) {
    return tile->rows + ((size_t)slice * tile->channels + channel) * tile->height;
}

static inline int tile_row_count(const Tile *tile) {
    return tile->channels * tile->height;
}

/* Along one axis, output i reads `extent` inputs from i * step + offset on; `step` may be 0 or negative.
 * With tables, it reads first[i] to last[i] instead, and neither table ever decreases. Only a table of flat
 * pages, for a NODE_OTHER, may be in any order. */
typedef struct {
    int step, offset, extent;
    const int *first, *last;
} Reach;

typedef enum { EDGE_REFLECT, EDGE_MIRROR, EDGE_CLAMP, EDGE_WRAP, EDGE_CONSTANT } EdgeMode;

typedef struct {
    EdgeMode mode;
    float value; /* for EDGE_CONSTANT; the input's `type` must hold it */
} Edge;

typedef struct {
    Node *node;
    SampleType type; /* as the tile function gets it: the node's own, or SAMPLE_F32 */
    Reach reach[AXIS_COUNT];
    Edge edge;
    bool transposed; /* reach[AXIS_X] follows the output's y, and reach[AXIS_Y] its x */
    /* If set, it stands for the reach along x and y. It gives a rectangle within the image, never an empty
     * one, and never a smaller one for larger `outputs`. */
    Region (*region)(const void *context, Region outputs);
    const void *context;
    /* If set, each page reads that much further right and down, within the image. The node must be stored. */
    const struct Shift *shifts;
    int channels_read; /* if set, the tile function looks at only that many */
    bool flat_pages; /* reach[AXIS_Z] counts pages on both sides, not steps along the third axis of one volume
                      */
} Input;

/* Fills `out`, one slice deep, from `in`: a tile an input, holding exactly what `out` reaches. It allocates
 * only in `out->held`, leaves its inputs' samples alone, and gives a sample the same value in any tile. */
typedef void TileFunction(const Node *node, const Tile *in, const Tile *out, void *scratch);
/* Takes in what a sink's band holds: in order, and one call at a time. */
typedef void MergeFunction(const Node *node, int page, Range rows, const Buffer *held);

MergeFunction merge_nothing; /* for a sink whose tiles do all its work */

/* What a node computes, for code that cannot look into `compute`. Another back end supplies its own
 * function for a kind, and may read `params` only where the kind's header declares them. */
typedef enum {
    NODE_OTHER,
    NODE_MOVE,
    NODE_CHANNELS,
    NODE_POINTWISE,
    NODE_BY_ALPHA,
    NODE_ROUNDING,
    NODE_NARROWING,
    NODE_WARP,
    NODE_CHANNEL_SUM,
    NODE_DIRECT_SUM,
    NODE_FOURIER_SUM,
    NODE_RESAMPLE,
    NODE_EXTREME,
    NODE_FORMULA,
    NODE_LAYER,
    NODE_BIAS,
    NODE_BILATERAL,
    NODE_MEANS,
} NodeKind;

/* What is certain of a node's samples. */
typedef struct {
    double magnitude; /* none that is a number is larger, rounding aside; may be infinite */
    bool may_be_nan;
} Bounds;

struct Node {
    const char *name; /* the algorithm, for --explain */
    NodeKind kind;
    Shape shape;
    int input_count;
    Input *inputs;
    TileFunction *compute;
    void *params;
    /* Bytes of uninitialised, aligned scratch for an output tile of at most this size. May be NULL. */
    size_t (*scratch_size)(const Node *node, int width, int height);
    float cost;        /* roughly, vector operations for a vector of floats' worth of output; 1 by default */
    int rows_at_once;  /* a tile's rows, of all channels, cost as much as the next multiple of this */
    Bounds bounds;     /* those of its type, until node_set_gain() or node_set_bounds() */
    bool stored;       /* is never fused into the nodes that read it */
    bool takes_packed; /* it has one input, and gives the same on packed pixels as on planes */
    bool takes_views;  /* it stays within its memory even if samples change as it reads: see reader_view() */
    bool whole;        /* runs once a page, on inputs that are complete by then */
    bool in_one_band;  /* a page is made before the next is begun, so inputs are read page by page */
    int block_width, block_height; /* if set, the grid of tiles; the width is a multiple of ROW_BLOCK */
    /* The blocks are a store's chunks, of any width. A tile is any part of one, is written to its last sample
     * and no further, and is work enough for a worker. */
    bool is_chunked;
    size_t held_bytes; /* without channels: what a band is planned to hold */
    MergeFunction *merge;
    const Node *plainly; /* if set, it gives the same samples by their definition, for another back end */
    const struct ByteSum *in_bytes;   /* if set, a quicker way to its rounded samples: see nodes/bytes */
    const struct RankWindow *ranking; /* if set, it picks that rank from its one input */
    const char *device;               /* the name of the one that has taken its work over, or NULL */
    size_t device_bytes;              /* that a device holds while it runs */

    /* The rest is the engine's. */
    Graph *graph;
    const char *stage_name;
    int index, stage;
    Reader *reader;
    const Section *section;
    Writer *writer;
    PieceLayout layout;
};

/* Is told how much memory a graph is about to hold, and may wait for it. `grow` may be NULL. */
typedef struct {
    void (*grow)(void *context, size_t total);
    void *context;
} MemoryMeter;

/* May put nodes of its own in the place of others, before each plan is made. `take_over` may be NULL. */
typedef struct {
    void (*take_over)(Graph *graph, const void *context);
    const void *context;
    bool is_device; /* so a method that only the CPU has would send samples back and forth */
} BackEnd;

/* Building fails by a jump to `escape`, so that filters need not check every step. */
struct Graph {
    Arena arena;
    Limits limits;
    MemoryMeter meter;
    BackEnd back_end;
    Crew *crew; /* that plans run in, or NULL */
    Error *error;
    const char *file;       /* what failures are blamed on */
    const char *stage_name; /* of the stage being built, or NULL */
    int stage;              /* stamped on new nodes */
    Node **nodes;           /* each after its inputs */
    int node_count, node_capacity;
    int first_sink; /* the sinks among earlier nodes do not run */
    struct Cleanup *cleanups;
    jmp_buf escape;
    atomic_bool has_fault; /* see node_fail() */
    Error fault;
};

/* While the graph runs, for faults that only samples can show. Nothing that reads the node runs afterwards.
 */
void node_fail(const Node *node, const char *format, ...) PRINTF_LIKE(2, 3);
void node_fail_like(const Node *node, const Error *cause);
/* Adds `size` zeros to memory that grows with what a node finds. NULL, after node_fail(), past the limit. */
void *node_extend(const Node *node, Buffer *buffer, size_t size);

static inline bool node_is_sink(const Node *node) {
    return (node->writer || node->merge) && node->index >= node->graph->first_sink;
}

void graph_init(Graph *graph, const char *file, const Limits *limits, Error *error);
void graph_free(Graph *graph);
/* Lets the back end take its nodes over. plan_make() does this itself. */
bool graph_hand_over(Graph *graph);

/* Calls `build`; false if it failed. The functions below may be called only from within. Calls may nest. */
bool graph_try(Graph *graph, void (*build)(void *context), void *context);

/* "FILE: STAGE: " and the cause. */
_Noreturn void graph_fail(Graph *graph, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void graph_abort(Graph *graph); /* when graph->error is set already */

/* Zeroed, aligned, and freed with the graph. */
void *graph_alloc(Graph *graph, size_t count, size_t size);
void *graph_copy(Graph *graph, const void *data, size_t size);
void graph_discard(Graph *graph, const void *memory); /* frees one allocation early */
/* Calls `release` when the graph is freed. */
void graph_defer(Graph *graph, void (*release)(void *thing), void *thing);
/* Empty ones for node_extend(), whose memory is freed with the graph. */
Buffer *graph_buffers(Graph *graph, int count);
/* Makes room in `array`, which holds `count` items, for one more. */
void *graph_grow(Graph *graph, void *array, int count, int *capacity, size_t size);
const char *graph_text(Graph *graph, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fails past the limits on a page's size. For sizes that may not fit an int. */
void graph_check_size(Graph *graph, double width, double height, double slices);
/* Fails if `bytes` more would pass the memory limit. */
void graph_check_memory(Graph *graph, size_t bytes);

/* Reads `node` sample for sample, as `type`, with reflected edges. */
Input input_of(Node *node, SampleType type);

static inline Reach reach_window(int offset, int extent) {
    return (Reach){.step = 1, .offset = offset, .extent = extent};
}

/* Every output reads the first `length` inputs. */
static inline Reach reach_all(int length) {
    return (Reach){.extent = length};
}

/* Each input serves `times` outputs in a row, of `length` in all. */
Reach reach_repeating(Graph *graph, int length, int times);

/* Of all that an input can present, a constant edge included. */
Bounds input_bounds(const Input *input);
/* For a node whose samples are at most `gain` times the largest that it reads. */
void node_set_gain(Node *node, double gain);
void node_set_bounds(Node *node, Bounds bounds);

/* Whether no sample is NaN, infinite or huge. Only then may an algorithm mix samples beyond a window. */
static inline bool node_is_finite(const Node *node) {
    return !node->bounds.may_be_nan && node->bounds.magnitude <= LARGEST_MODERATE;
}

/* Copies `inputs`. Nodes that no sink needs never run. */
Node *graph_node(Graph *graph, const char *name, Shape shape, TileFunction *compute, void *params,
                 int input_count, const Input *inputs);
/* The last node takes the place of `old`, for all that read it. The others from `first` on move to before it.
 */
void graph_substitute(Graph *graph, Node *old, int first);
bool graph_has_kind(const Graph *graph, int first_node, NodeKind kind); /* from that index on */
/* Another node that does what `node` does, with the same inputs and parameters. */
Node *graph_node_again(Graph *graph, const Node *node);
Node *graph_source(Graph *graph, Reader *reader, const Section *section);
/* A node with the same samples, for a second pass over them. If they come straight from a file that is cheap
 * to read again, it does that, so that no page need be held between the passes. Otherwise it is `node`. */
Node *graph_second_pass(Graph *graph, Node *node);
/* Sends `node`, of the type that the file stores, to a writer whose section has begun. */
Node *graph_sink(Graph *graph, Node *node, Writer *writer, const PieceLayout *layout);
