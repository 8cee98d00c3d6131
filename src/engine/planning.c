/* Takes a graph through the passes of planning. Only the order and the budget see the number of threads,
 * and neither changes what a band holds. */
#include "engine/plan.h"

#include <assert.h>

#include "engine/checks.h"

enum { MEMORY_PAGE = 4096 };

static void make(void *context) {
    Plan *plan = context;
    Graph *graph = plan->graph;
    plan_fuse(plan);
    plan_extents(plan);
    assert(nodes_keep_contract(plan));
    for (int i = 0; i < plan->group_count; i++) {
        Group *group = plan->groups[i];
        plan_bands(plan, group);
        /* A group that cannot fit even alone is refused before any time goes into listing its tasks. */
        graph_check_memory(graph, size_add(group->workspace_bytes, group->band_bytes));
        /* A worker is in one group at a time, so one workspace of the largest size serves them all. */
        plan->workspace_bytes =
            size_max(plan->workspace_bytes, size_round_up(group->workspace_bytes, MEMORY_PAGE));
    }
    plan_order(plan);
    plan_budget(plan);
    plan_link_reads(plan);
    assert(tasks_are_in_order(plan));
    graph_check_memory(graph, plan->memory);
}

Plan *plan_make_box(Graph *graph, int threads, const ImageBox *box) {
    Plan *plan = arena_alloc(&graph->arena, 1, sizeof *plan);
    if (!plan) {
        fail_memory(graph->error);
        return NULL;
    }
    *plan = (Plan){.graph = graph, .box = box, .threads = threads};
    return graph_try(graph, make, plan) ? plan : NULL;
}

Plan *plan_make(Graph *graph, int threads) {
    return graph_hand_over(graph) ? plan_make_box(graph, threads, NULL) : NULL;
}

BoxSurvey box_survey(Graph *graph, const ImageBox *box, const Node *source) {
    Arena before = graph->arena;
    Plan plan = {graph, box};
    plan_fuse(&plan);
    plan_extents(&plan);
    BoxSurvey survey = plan_survey(&plan, source);
    arena_rewind(&graph->arena, before);
    return survey;
}

size_t plan_memory(const Plan *plan) {
    return size_add(plan->memory, plan->graph->arena.bytes);
}

size_t plan_memory_alone(const Plan *plan) {
    return size_add(plan->memory_alone, plan->graph->arena.bytes);
}

bool plan_computes(const Plan *plan, const Node *node) {
    return plan->group_of[node->index] != NULL;
}

int plan_threads(const Plan *plan) {
    return plan->threads;
}
