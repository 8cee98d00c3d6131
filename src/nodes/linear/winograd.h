/* A layer of 3x3 kernels by Winograd's minimal filtering, F(2x2, 3x3) in Lavin and Gray (2016). It makes four
 * outputs with 16 products for each input channel, not 36. No output reads a sample outside its own window.
 */
#pragma once

#include "engine/graph.h"
#include "simd/layer.h"

/* The weights at the 16 points, as the cells of a layer; or NULL if there are too few channels to gain. */
const LayerWeights *winograd_weights(Graph *graph, const LayerWeights *layer);
size_t winograd_scratch_size(const LayerWeights *points);
/* Makes rows `y` and `y + 1` of `out`. Returns false if they must be made again as plain sums, because a
 * result is not finite: its differences may have turned an infinity into NaN. */
bool winograd_mix_rows(const LayerWeights *points, const Tile *in, const Tile *out, int y, void *scratch);
