#include "nodes/bytes/hiding.h"

#include "nodes/costs.h"
#include "nodes/missing.h"
#include "nodes/move.h"
#include "simd/missing.h"

enum { ALPHA = 3 };

/* Channels are picked apart and joined in several ways, so each is followed back on its own. */
Node *hiding_source(Node *last, int *level) {
    if (last->shape.type != SAMPLE_U8 || last->shape.channels != ALPHA + 1)
        return NULL;
    Node *hiding = move_channel_origin((ChannelSource){last, 0}).node;
    if (!missing_fills_uncovered(hiding, level))
        return NULL;
    ChannelSource cover = move_channel_origin((ChannelSource){hiding->inputs[1].node, 0});
    if (cover.channel != ALPHA || cover.node->shape.channels != ALPHA + 1)
        return NULL;
    for (int channel = 0; channel <= ALPHA; channel++) {
        /* Alpha may come straight from the source. To replace it by 0 where it is 0 changes nothing either.
         */
        if (channel == ALPHA && move_picks_channel((ChannelSource){last, ALPHA}, cover.node, ALPHA))
            break;
        if (!move_picks_channel((ChannelSource){last, channel}, hiding, channel) ||
            !move_picks_channel((ChannelSource){hiding->inputs->node, channel}, cover.node, channel) ||
            (channel == ALPHA && *level != 0))
            return NULL;
    }
    return cover.node;
}

static void compute_hiding(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    for (int y = 0; y < out->height; y++)
        missing_loops()->uncover_packed(out->rows[y], in->rows[y], out->width, *(const int *)node->params);
}

Node *hiding_on_packed(Graph *graph, Node *packed, int level) {
    Input input = input_of(packed, SAMPLE_PACKED_4);
    Node *node = graph_node(graph, "hide what is clear", packed->shape, compute_hiding,
                            graph_copy(graph, &level, sizeof level), 1, &input);
    node->cost = COST_OF_A_COPIED_BYTE * (ALPHA + 1);
    node->takes_views = true;
    return node;
}
