#include "nodes/bytes/ranking.h"

#include "nodes/move.h"
#include "nodes/narrow.h"
#include "nodes/rank/rank.h"

/* Then no sample is clipped, so the counts for warnings do not depend on which are rounded. */
static bool is_mean_of_bytes(const Node *node) {
    if (node->kind != NODE_CHANNEL_SUM || node->inputs->type != SAMPLE_U8)
        return false;
    const float *weights = node->params;
    for (int channel = 0; channel < node->inputs->node->shape.channels; channel++)
        if (!(weights[channel] >= 0))
            return false;
    /* Weights in floats may sum to a hair over 1. */
    return node->bounds.magnitude < UINT8_MAX + 0.25;
}

Node *ranking_of_bytes(Graph *graph, const Node *rounded) {
    const Node *rank = rounded->inputs->node;
    if (!rank->ranking || !is_mean_of_bytes(rank->inputs->node))
        return NULL;
    RankWindow window = *rank->ranking;
    window.type = edge_exact_type(window.footprint.edge, SAMPLE_U8);
    if (window.type != SAMPLE_U8)
        return NULL;
    Node *bytes = narrow_counting(graph, rank->inputs->node, rounded->params);
    Node *result = ranked(graph, bytes, &window);
    result->stage = rank->stage;
    result->stage_name = rank->stage_name;
    return result;
}
