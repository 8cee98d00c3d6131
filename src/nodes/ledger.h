/* Work on a whole page or volume: passes that share one block of memory, the ledger.
 *
 * The parts of a pass run at once, and each pass begins when the one before is done. So that threads never
 * show in a result, parts write to memory of their own, or in ways whose order does not matter. */
#pragma once

#include "engine/graph.h"

typedef struct {
    Graph *graph;
    Shape shape; /* of the image */
    bool is_3d;  /* a ledger serves a volume, not a page */
    void *params;
    Node *memory, *latest;
} Ledger;

/* In every pass, the tiles of the caller's inputs follow this many of the ledger's own. */
enum { LEDGER_INPUTS = 2 };

/* The memory starts as zeros. Of a `sparse` one, most pages are never touched. All passes get `params`. */
Ledger ledger_open(Graph *graph, Shape shape, bool is_3d, size_t bytes, bool sparse, void *params);
/* A pass over the image in strips of whole rows. The output tile gives only their place. */
Node *ledger_fill(Ledger *ledger, const char *name, TileFunction *compute, int input_count,
                  const Input *inputs);
/* A pass over `count` items of the ledger alone. */
Node *ledger_revise(Ledger *ledger, const char *name, TileFunction *compute, size_t count);
/* The image that the passes so far give, of one channel. */
Node *ledger_read(const Ledger *ledger, const char *name, SampleType type, TileFunction *compute,
                  int input_count, const Input *inputs);

/* A row of `count` floats for each page or volume. `compute` also gets all of `beside`, unless that is NULL.
 */
Node *ledger_values(const Ledger *ledger, const char *name, TileFunction *compute, int count, Node *beside);
/* Reads all that `node` has for the page or volume. */
Input ledger_all_of(const Ledger *ledger, Node *node);

/* Makes `node` run on strips of whole rows, which have a multiple of STRIP_UNIT. */
Node *node_in_strips(Node *node);
enum { STRIP_UNIT = 16 };
/* A node without channels that reads images of one size strip by strip. */
Node *strip_pass(Graph *graph, const char *name, Shape shape, TileFunction *compute, void *params,
                 int input_count, const Input *inputs);

/* It starts after the buffer's `size` bytes, which only align it. */
static inline void *ledger_memory(const Tile *in) {
    return (char *)in->held->data + in->held->size;
}

typedef struct {
    size_t start, end;
} Items;

/* Those of a ledger_revise() pass over `count` that one tile stands for. */
static inline Items ledger_items(const Node *node, const Tile *out, size_t count) {
    size_t parts = (size_t)node->shape.height;
    return (Items){count * (size_t)out->y / parts, count * (size_t)(out->y + out->height) / parts};
}
