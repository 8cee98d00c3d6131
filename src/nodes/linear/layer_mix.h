/* The arithmetic of convlayer, in a form that a layer and its adjoint share. */
#pragma once

#include "engine/graph.h"
#include "simd/layer.h"

/* Cell k of output i reads input (i * stride + offset + k * dilation) / spread, where that is a whole number.
 */
typedef struct {
    int cells, stride, offset, dilation, spread;
    int length; /* of the output */
} MixAxis;

/* Gives floats. The input is 0 outside its edges. The arrays of `weights` must outlive the graph's run. */
Node *layer_mix(Graph *graph, Node *node, const MixAxis axes[AXIS_COUNT], const LayerWeights *weights);
/* Adds the bias alone. */
Node *layer_bias(Graph *graph, Node *node, const LayerWeights *weights);
