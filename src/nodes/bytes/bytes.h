/* A quicker way through pipelines that go from bytes to bytes.
 *
 * Filters build their nodes on planes of floats, and all but two know nothing of this. Once the graph is
 * complete, it may turn out to be one chain from an 8-bit file to another: moves, with either steps that are
 * exact in bytes or one weighted sum among them. Such a chain is built anew. Its sum works in whole numbers
 * if it can, within 1/16 of a level before rounding, and its pixels stay packed as the files have them, so
 * they are never split into planes or merged again. Steps on single samples at the end of any graph become
 * one table, some first steps read packed pixels, and gray is rounded before a last median. */
#pragma once

#include "nodes/footprint.h"

/* Call it before a plan is made. It leaves any other graph as it is. */
void bytes_take_over(Graph *graph);

/* Two filters take too many forms on planes to be recognised afterwards, so they say what `result` is. The
 * first is the mean in a box of `weighted`, divided by its alpha. The second is an unsharp mask that keeps
 * alpha and leaves clear pixels out. Both do nothing unless the samples are RGBA bytes. */
void bytes_offer_rgba_box(Graph *graph, Node *result, const Node *weighted, const Footprint *footprint);
void bytes_offer_rgba_unsharp(Graph *graph, Node *result, Node *input, const Footprint *footprint,
                              const double sigma[AXIS_COUNT], double amount);
