#include "nodes/rank/rank.h"

#include <math.h>

#include "nodes/rank/extremes.h"

enum { SAMPLES_A_COST = 16 }; /* Node.cost counts for a vector of floats */

static const RankMethod *preferred;

void rank_prefer(const RankMethod *method) {
    preferred = method;
}

static const RankMethod *choose_method(const RankWindow *window) {
    static const RankMethod *const others[] = {&rank_by_buckets, &rank_by_histograms, &rank_by_bisection,
                                               &rank_by_network, &rank_by_pivots};
    if (preferred && isfinite(preferred->cost(window)))
        return preferred;
    const RankMethod *best = &rank_by_set; /* takes any window */
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i]->cost(window) < best->cost(window))
            best = others[i];
    return best;
}

Node *ranked(Graph *graph, Node *node, const RankWindow *window) {
    if (node_is_finite(node) && (window->rank == 0 || window->rank == window->count - 1))
        return extreme_in_window(graph, node, &window->footprint, window->cells, window->rank == 0);
    const RankMethod *best = choose_method(window);
    Input input = footprint_input(&window->footprint, node, window->type);
    Node *result = graph_node(graph, NULL, footprint_shape(&window->footprint, node, window->type), NULL,
                              NULL, 1, &input);
    result->cost = (float)(best->cost(window) * SAMPLES_A_COST);
    result->ranking = graph_copy(graph, window, sizeof *window);
    node_set_gain(result, 1);
    best->set_up(graph, result, window);
    return result;
}
