/* Where tiles lie, and joining them again. */
#pragma once

#include "engine/graph.h"

/* Tiles along one axis of an image. The last moves back to end at the edge. */
typedef struct {
    int length, size, step, count;
} TileRow;

/* `size` is what was asked for, and `overlap` is less. */
TileRow tile_row(int length, int size, int overlap);

static inline int tile_start(TileRow row, int index) {
    return int_min(index * row.step, row.length - row.size);
}

/* Joins each `row.count` pages of a plain stack into one, along x or y, and skips NaN. Where tiles overlap,
 * each weighs as much as the pixel is far from its edge. If it `picks`, the heaviest alone counts. */
Node *tiles_joined(Graph *graph, Node *node, Axis axis, TileRow row, bool picks);
