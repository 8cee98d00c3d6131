/* Nodes whose every sample depends only on the same sample of their inputs. */
#pragma once

#include "engine/graph.h"
#include "simd/point.h"

/* A float node that calls `loop` on each row; an input of one channel serves all channels. The shape is the
 * first input's, with the most channels of any. Up to MAX_POINT_INPUTS inputs; `constants` are copied. */
Node *pointwise_inputs(Graph *graph, const char *name, PointLoop *loop, const Input *inputs, int count,
                       PointConstants constants);
/* The same for one node, or two of one size (`b` may be NULL). */
Node *pointwise(Graph *graph, const char *name, PointLoop *loop, Node *a, Node *b, PointConstants constants);

/* v * scale + bias; `node` itself if that changes nothing. */
Node *pointwise_affine(Graph *graph, Node *node, double scale, double bias);
/* The same for several nodes of one size. */
Node *pointwise_nodes(Graph *graph, const char *name, PointLoop *loop, Node *const *nodes, int count,
                      PointConstants constants);

/* A node of `type` whose `run` reads `node` as floats. */
Node *pointwise_retyped(Graph *graph, const char *name, Node *node, SampleType type, TileFunction *run,
                        void *params);
/* With 0 for NaN, infinities and what is beyond LARGEST_MODERATE. */
Node *pointwise_moderate(Graph *graph, Node *node);

/* Whether a gain is so modest that it will not take the values of an integer image to infinity. */
static inline bool stays_finite(double gain) {
    return gain < 1e6;
}
