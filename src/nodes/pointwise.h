/* Nodes whose every sample depends only on the same sample of their inputs. Their costs and bounds follow
 * from the step. */
#pragma once

#include "engine/graph.h"
#include "simd/pointwise.h"

/* The parameters of NODE_POINTWISE and NODE_BY_ALPHA. */
typedef struct {
    PointStep step;
    PointConstants constants;
} Pointwise;

/* Gives floats; an input of one channel serves all channels, and one that reaches one row serves all rows.
 * The result has `shape`'s size, and the most channels of any. Up to MAX_POINT_INPUTS inputs. */
Node *pointwise_inputs(Graph *graph, const char *name, PointStep step, Shape shape, const Input *inputs,
                       int count, PointConstants constants);
/* The same for several nodes of one size. */
Node *pointwise_nodes(Graph *graph, const char *name, PointStep step, Node *const *nodes, int count,
                      PointConstants constants);
/* The same for one or two (`b` may be NULL). */
Node *pointwise(Graph *graph, const char *name, PointStep step, Node *a, Node *b, PointConstants constants);
/* The step on each colour channel, with alpha as its second input. Alpha itself passes. */
Node *pointwise_by_alpha(Graph *graph, const char *name, PointStep step, Node *node,
                         PointConstants constants);
/* In the node's own type if `stays_whole` and that type is unsigned and holds both constants; else in floats.
 */
Node *pointwise_typed(Graph *graph, const char *name, PointStep step, Node *node, double k0, double k1,
                      bool stays_whole);

/* v * scale + bias; `node` itself if that changes nothing. */
Node *pointwise_affine(Graph *graph, Node *node, double scale, double bias);
/* With 0 for NaN, infinities and what is beyond LARGEST_MODERATE. */
Node *pointwise_moderate(Graph *graph, Node *node);
/* White where `node` is above `level`, else 0; in integers where the image's own type allows. */
Node *pointwise_above(Graph *graph, Node *node, double level, Traits traits);
/* Whether that goes from floats straight to bytes, and how it then fills a tile. */
bool above_gives_bytes(const Node *node, Traits traits);
void above_to_bytes(const Tile *in, const Tile *out, float level);

/* A node of `type` whose `compute` reads `node` as floats. */
Node *pointwise_retyped(Graph *graph, const char *name, Node *node, SampleType type, TileFunction *compute,
                        void *params);

static inline bool is_unsigned(const Node *node) {
    return node->shape.type == SAMPLE_U8 || node->shape.type == SAMPLE_U16;
}
