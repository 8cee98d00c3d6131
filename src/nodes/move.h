/* Nodes that only move samples, in their own type. */
#pragma once

#include "engine/graph.h"

/* Output i along `axis` is input offset + i * step, for `length` outputs; `step` may be negative. Crops,
 * pads, flips and strides. Returns `node` itself if nothing moves. */
Node *move_along(Graph *graph, Node *node, Axis axis, int offset, int step, int length, Edge edge);
/* Output i along `axis` is input source[i]; the table never decreases, and must outlive the graph's run. */
Node *move_by_table(Graph *graph, Node *node, Axis axis, const int *source, int length);
Node *move_transposed(Graph *graph, Node *node);
/* `type` if it holds the edge's value, else float. */
SampleType edge_exact_type(Edge edge, SampleType type);
/* Pages `first`, `first + step`, ..., as many as `arranged` has, and with its axes. */
Node *move_pages(Graph *graph, Node *node, int first, int step, Shape arranged);
/* Page p of `shape` is `shape.channels` channels, from first_channels[p] on, of page pages[p]. The tables may
 * be in any order. */
Node *move_planes(Graph *graph, Node *node, Shape shape, const int *pages, const int *first_channels);
/* The same pages, with time or else z for the third axis. */
Node *move_third_axis(Graph *graph, Node *node, bool along_time);

/* `each` pages from every page, as a plain stack. `corners` has the place of each, and must outlive the run.
 */
Node *move_tiles(Graph *graph, Node *node, const int size[2], const Shift *corners, int each);
/* A page for every `each` channels, as the stack channels of a hyperstack. `node` has only one of those. */
Node *move_channels_to_pages(Graph *graph, Node *node, int each);

/* Whether it is a move that treats all of a pixel's channels alike. */
bool move_keeps_pixels_whole(const Node *node);
/* Such a move, done to `node` in place of its input. `node` has the same size, but may have another type. */
Node *move_again(Graph *graph, const Node *move, Node *node);

typedef struct {
    Node *node;
    int channel;
} ChannelSource;

/* Where a channel was picked from, with its type; or `source` itself. */
ChannelSource move_channel_origin(ChannelSource source);

/* Whether `picked` is that channel of `node`, or was picked from it. */
bool move_picks_channel(ChannelSource picked, const Node *node, int channel);

/* The parameters of NODE_CHANNELS: one for each of its own. */
typedef struct {
    int input, channel;
} ChannelPick;

/* A channel from each source, as floats if their types differ. */
Node *move_channels(Graph *graph, const ChannelSource *given, int count);
Node *move_channel_range(Graph *graph, Node *node, int first, int count);
Node *move_join_channels(Graph *graph, Node *first, Node *second);
