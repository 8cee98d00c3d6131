/* A tile is one slice deep. So work that gives many slices at once makes slabs: pages whose channels are
 * those of `depth` slices, one slice after another. */
#pragma once

#include "engine/graph.h"

/* The last slab may reach past the volume. */
Shape slab_shape(Shape volume, int depth);
Node *slab_slices(Graph *graph, Node *slabs, Shape volume, int depth);

/* One slice of a tile of slabs. */
static inline Tile slab_slice(const Tile *slabs, int slice, int channels) {
    Tile tile = *slabs;
    tile.channels = channels;
    tile.rows = tile_rows(&tile, slice, 0);
    return tile;
}
