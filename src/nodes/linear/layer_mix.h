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

/* The parameters of NODE_LAYER. Along x, outputs `period` apart meet real samples with the same cells, and
 * read inputs `step` apart. So each input row is dealt into `step` phases, each of the `period` phases of an
 * output row is computed from neighbouring samples, and no zero of a dilation is ever multiplied. */
typedef struct {
    MixAxis axes[AXIS_COUNT];
    LayerWeights weights;
    int period, step;
    const LayerWeights *points; /* for Winograd's method, or NULL */
} Mix;

/* Gives floats. The input is 0 outside its edges. The arrays of `weights` must outlive the graph's run. */
Node *layer_mix(Graph *graph, Node *node, const MixAxis axes[AXIS_COUNT], const LayerWeights *weights);
/* Adds the bias alone: a NODE_BIAS, whose parameters are the weights. */
Node *layer_bias(Graph *graph, Node *node, const LayerWeights *weights);
