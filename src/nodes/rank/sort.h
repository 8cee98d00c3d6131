/* Replaces the samples of a block by their places in sorted order, which are small and distinct at any depth.
 */
#pragma once

#include <stdint.h>

#include "engine/graph.h"

/* A block of one channel of a tile. */
typedef struct {
    int channel, left, width, height;
} RankBlock;

/* Sorts the block, in all the tile's slices, and sets places[z * plane + y * pitch + x]. `items` has room for
 * twice as many samples. Returns what rank_write() needs, which lies in `items`. */
const uint64_t *rank_sort(const Tile *in, RankBlock block, uint32_t *places, int pitch, int plane,
                          uint64_t *items);
/* Fills the block with the samples at `places`, which holds row after row. */
void rank_write(const Tile *out, RankBlock block, const uint32_t *places, const uint64_t *sorted);
