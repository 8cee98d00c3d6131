#include "nodes/bytes/bytes.h"

#include <assert.h>

#include "nodes/bytes/first.h"
#include "nodes/bytes/hiding.h"
#include "nodes/bytes/ranking.h"
#include "nodes/bytes/sums.h"
#include "nodes/bytes/table.h"
#include "nodes/move.h"
#include "nodes/narrow.h"
#include "simd/bytes.h"

typedef enum { LINK_MOVES, LINK_SELECTS, LINK_HIDES, LINK_SUMS } LinkKind;

typedef struct {
    LinkKind kind;
    const Node *last; /* of the nodes that it stands for */
    int level;        /* that it hides colour with */
} Link;

/* A graph's one chain, from its sink back to its source. */
typedef struct {
    Link *links;
    int count;
    const ByteSum *sum; /* or NULL */
    bool hides;
    const Node *source;
} Chain;

/* NULL if there are several, as with `save`, or if samples have been computed already. */
static Node *only_sink(const Graph *graph) {
    Node *sink = NULL;
    for (int i = 0; i < graph->node_count; i++) {
        Node *node = graph->nodes[i];
        if (!node->writer && !node->merge)
            continue;
        if (sink || !node->writer)
            return NULL;
        sink = node;
    }
    return graph->first_sink == 0 ? sink : NULL;
}

/* Rounding may come before such a move as well as after it. */
static bool moves_bytes(const Node *node) {
    return move_keeps_pixels_whole(node) && edge_exact_type(node->inputs->edge, SAMPLE_U8) == SAMPLE_U8;
}

static const ByteSum *mean_by_alpha(Graph *graph, const Node *quotient) {
    NodeKind kind = quotient->inputs->node->kind;
    if (kind == NODE_RESAMPLE)
        return rgba_resize_of(graph, quotient);
    return kind == NODE_WARP ? rgba_warp_of(graph, quotient) : rgba_blur_of(graph, quotient);
}

static const ByteSum *sum_ending_in(Graph *graph, const Node *last) {
    if (!byte_loops()->blur_down)
        return NULL;
    if (last->in_bytes)
        return last->in_bytes;
    if (last->kind == NODE_BY_ALPHA)
        return mean_by_alpha(graph, last);
    if (last->kind == NODE_RESAMPLE)
        return byte_resize_of(graph, last);
    if (last->kind == NODE_WARP)
        return byte_warp_of(graph, last);
    const ByteSum *blur = byte_blur_of(graph, last);
    return blur || last->kind != NODE_DIRECT_SUM ? blur : byte_kernel_of(graph, last);
}

static bool only_rounds(const Node *node) {
    const Narrowing *narrowing = node->params;
    return node->kind == NODE_NARROWING && narrowing->type == SAMPLE_U8 && narrowing->scale == 1 &&
           narrowing->level == 0;
}

/* Returns the node before the link that ends in `last`, or NULL if there is none. `narrowing` is the rounding
 * that follows, if any. */
static Node *find_link(Graph *graph, Node *last, const Narrowing *narrowing, Chain *chain) {
    Link *link = &chain->links[chain->count++];
    *link = (Link){LINK_MOVES, last};
    if (moves_bytes(last))
        return last->inputs->node;
    link->kind = LINK_SELECTS;
    /* The manual allows a sum its wider error only if no more than moves come before it. */
    if (last->takes_packed && last->shape.type == SAMPLE_U8)
        return chain->sum ? NULL : last->inputs->node;
    link->kind = LINK_HIDES;
    Node *unhidden = hiding_source(last, &link->level);
    if (unhidden) {
        chain->hides = true;
        return unhidden;
    }
    link->kind = LINK_SUMS;
    if (!narrowing || chain->sum || !(chain->sum = sum_ending_in(graph, last)))
        return NULL;
    /* Nothing here counts clipped samples, so there must be none to warn of. */
    return chain->sum->overshoots && !narrowing->excuses ? NULL : chain->sum->input;
}

static bool find_chain(Graph *graph, Node *node, Chain *chain) {
    const Narrowing *narrowing = NULL;
    if (node->shape.type != SAMPLE_U8)
        return false;
    chain->links = graph_alloc(graph, (size_t)graph->node_count, sizeof(Link));
    while (node && !node->reader) {
        if (!narrowing && only_rounds(node)) {
            narrowing = node->params;
            node = node->inputs->node;
        } else {
            node = find_link(graph, node, narrowing, chain);
        }
    }
    chain->source = node;
    return node && node->shape.type == SAMPLE_U8;
}

/* A decoder that makes planes anyway is left to do so, unless a chain with a sum cannot take them. */
static bool gains_by_packing(const Chain *chain) {
    int channels = chain->source->shape.channels;
    if (channels != 3 && channels != 4)
        return false;
    return !chain->source->section->gives_planes ||
           (chain->sum && (chain->sum->needs_packing || chain->hides));
}

static Node *link_again(Graph *graph, const Chain *chain, Link link, Node *bytes) {
    if (link.kind == LINK_MOVES)
        return move_again(graph, link.last, bytes);
    if (link.kind == LINK_HIDES)
        return hiding_on_packed(graph, bytes, link.level);
    if (link.kind == LINK_SUMS) {
        assert(chain->sum);
        return chain->sum->build(graph, chain->sum, bytes);
    }
    Node *node = graph_node_again(graph, link.last);
    node->inputs->node = bytes;
    node->inputs->type = bytes->shape.type;
    node->shape = shape_in_bytes(node->shape, bytes);
    node->cost *= (float)sample_size(bytes->shape.type);
    return node;
}

static Node *packed_source(Graph *graph, const Node *source) {
    Node *packed = graph_source(graph, source->reader, source->section);
    packed->shape = source->shape;
    packed->shape.type = source->shape.channels == 3 ? SAMPLE_PACKED_3 : SAMPLE_PACKED_4;
    packed->shape.channels = 1;
    packed->stage = source->stage;
    return packed;
}

/* NULL if it would gain nothing. */
static Node *chain_rebuilt(Graph *graph, Node *last) {
    Chain chain = {0};
    if (!find_chain(graph, last, &chain))
        return NULL;
    bool packs = gains_by_packing(&chain);
    if (!packs && !chain.sum)
        return NULL;
    Node *node = packs ? packed_source(graph, chain.source) : graph->nodes[chain.source->index];
    for (int i = chain.count - 1; i >= 0; i--) {
        node = link_again(graph, &chain, chain.links[i], node);
        node->stage = chain.links[i].last->stage;
        node->stage_name = chain.links[i].last->stage_name;
    }
    return node;
}

/* NULL if `node` has none, or several. */
static Node *only_reader_of(const Graph *graph, const Node *node) {
    Node *found = NULL;
    for (int i = node->index; i < graph->node_count; i++) {
        for (int k = 0; k < graph->nodes[i]->input_count; k++) {
            if (graph->nodes[i]->inputs[k].node != node)
                continue;
            if (found)
                return NULL;
            found = graph->nodes[i];
        }
    }
    return found;
}

/* The file gets a source of packed pixels, so no other node may read its planes. */
static void pack_first_steps(Graph *graph) {
    for (int i = 0; i < graph->node_count; i++) {
        const Node *source = graph->nodes[i];
        Node *step = source->reader && !source->section->gives_planes ? only_reader_of(graph, source) : NULL;
        if (!step || !first_step_suits_packing(step))
            continue;
        int first = graph->node_count;
        first_step_on_packed(graph, step, packed_source(graph, source));
        graph_substitute(graph, step, first);
    }
}

/* It may end a chain of its own. */
static Node *table_for(Graph *graph, const Node *rounded) {
    Node *table = byte_table_for(graph, rounded), *packed = table ? chain_rebuilt(graph, table) : NULL;
    return packed ? packed : table;
}

void bytes_take_over(Graph *graph) {
    Node *sink = only_sink(graph);
    if (!sink)
        return;
    int first = graph->node_count;
    Node *last = sink->inputs->node, *node = chain_rebuilt(graph, last);
    if (!node && only_rounds(last))
        node = table_for(graph, last);
    if (!node && only_rounds(last))
        node = ranking_of_bytes(graph, last);
    if (node) {
        graph_sink(graph, node, sink->writer, &sink->layout)->stage = sink->stage;
        graph_substitute(graph, sink, first);
    }
    pack_first_steps(graph);
}
