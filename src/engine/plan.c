/* Runs the passes of planning, and budgets the memory. */
#include "engine/plan.h"

/* How far one thread may run ahead in one group, when a band of its consumer takes several of its own. */
enum { MOST_AHEAD_BYTES = 2 << 20 };
/* Threads are in only a few of a long pipeline's groups at once. */
enum { MOST_GROUPS_AHEAD = 3 };
enum { MOST_STREAM_BYTES = 24 << 20 };
/* So that a thread can take many light tasks at once. */
enum { LEAST_AHEAD_BYTES = 256 << 10, LEAST_AHEAD_BANDS = 64 };

static bool skips_rows(const Input *input) {
    const Reach *reach = &input->reach[AXIS_Y];
    return reach->first || reach->step > reach->extent;
}

static void mark_rows(const Node *consumer, const Input *input, bool *used) {
    int outputs = input->transposed ? consumer->shape.width : consumer->shape.height;
    for (int y = 0, next = INT32_MIN; y < outputs; y++) {
        Range rows = reach_range(&input->reach[AXIS_Y], (Range){y, y + 1});
        for (next = int_max(next, rows.start); next < rows.end; next++) {
            int row = edge_index(input->edge.mode, next, input->node->shape.height);
            if (row != OUTSIDE)
                used[row] = true;
        }
    }
}

/* Lets a source that can read single rows leave out those that nothing needs. */
static void find_used_rows(Plan *plan, Group *source) {
    const Node *root = source->root;
    if (!root->reader || root->page_run->sequential || root->page_run->piece_rows > 1)
        return;
    bool *used = NULL;
    for (int i = root->index; i < plan->graph->node_count; i++) {
        const Node *node = plan->graph->nodes[i];
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            if (input->node != root || !plan->group_of[i])
                continue;
            if (!skips_rows(input))
                return;
            used = used ? used : graph_alloc(plan->graph, (size_t)root->shape.height, sizeof *used);
            mark_rows(node, input, used);
        }
    }
    source->rows_used = used;
}

static void assign_pools(Plan *plan) {
    plan->pools = graph_alloc(plan->graph, (size_t)plan->group_count, sizeof(Pool));
    for (int i = 0; i < plan->group_count; i++) {
        Group *group = plan->groups[i];
        Pool wanted = {group->band_bytes, group->root->held_bytes};
        while (group->pool < plan->pool_count && (plan->pools[group->pool].bytes != wanted.bytes ||
                                                  plan->pools[group->pool].held_bytes != wanted.held_bytes))
            group->pool++;
        plan->pools[group->pool] = wanted;
        plan->pool_count = int_max(plan->pool_count, group->pool + 1);
    }
}

/* Plays the tasks through in order. */
static void count_needed_buffers(Plan *plan) {
    int *uses = graph_alloc(plan->graph, (size_t)plan->task_count, sizeof *uses);
    int *live = graph_alloc(plan->graph, (size_t)plan->pool_count, sizeof *live);
    for (int i = 0; i < plan->task_count; i++) {
        const Task *task = &plan->tasks[i];
        int pool = task->group->pool;
        if (!task->appends) {
            plan->pools[pool].needed = int_max(plan->pools[pool].needed, live[pool] + 1);
            live[pool] += task->uses > 0;
        }
        for (int k = task->first_input; k < task->first_input + task->input_count; k++) {
            int input = plan->task_inputs[k];
            if (++uses[input] == plan->tasks[input].uses)
                live[plan->tasks[input].group->pool]--;
        }
    }
}

static size_t codec_memory(const Group *group, size_t threads) {
    const Node *root = group->root;
    if (root->reader) {
        size_t lanes = group_is_serial(group) ? (size_t)group->streams : threads;
        return size_add(root->page_run->shared_memory, size_mul(root->page_run->lane_memory, lanes));
    }
    return size_add(root->layout.shared_memory, size_mul(root->layout.lane_memory, threads));
}

/* A further page is worth reading at once only with room for most of it. */
static int bands_for_streams(Group *group, int threads) {
    if (!group_is_serial(group))
        return 0;
    int most = (int)size_min(size_max(MOST_STREAM_BYTES / group->band_bytes, 1), (size_t)group->bands);
    group->streams = group->root->page_run->sharing == SHARED_BY_PAGES
                         ? int_min(threads, shape_pages(group->root->shape))
                         : 1;
    return (group->streams - 1) * most;
}

static void budget(Plan *plan, int threads) {
    int fewest_tasks = plan->task_count;
    plan->memory = 0;
    for (int i = 0; i < plan->group_count; i++) {
        if (plan->groups[i]->task_count > 1)
            fewest_tasks = int_min(fewest_tasks, plan->groups[i]->task_count);
        plan->memory = size_max(plan->memory, plan->groups[i]->root->device_bytes);
    }
    for (int i = 0; i < plan->pool_count; i++)
        plan->pools[i].spare = 0;

    plan->threads = threads;
    for (int i = 0; i < plan->group_count; i++) {
        Group *group = plan->groups[i];
        size_t bytes = size_add(group->band_bytes, group->root->held_bytes);
        int least = int_clamp((int)(LEAST_AHEAD_BYTES / bytes), 1, LEAST_AHEAD_BANDS);
        int each = int_clamp(ceil_div(group->task_count, fewest_tasks), least,
                             (int)size_max(MOST_AHEAD_BYTES / bytes, 1));
        int sharing = ceil_div(threads, group->parts);
        Pool *pool = &plan->pools[group->pool];
        int own = threads > 1 ? int_min((sharing + 1) * each, int_max(group->task_count - 1, 0)) : 0;
        if (pool->held_bytes > MOST_AHEAD_BYTES)
            own = int_min(own, threads - 1);
        pool->spare = int_max(pool->spare, int_min(pool->spare + own, MOST_GROUPS_AHEAD * own)) +
                      bands_for_streams(group, threads);
        plan->memory = size_add(plan->memory, codec_memory(group, (size_t)threads));
    }
    plan->memory = size_add(plan->memory, size_mul(plan->workspace_bytes, (size_t)threads));
    for (const Pool *pool = plan->pools; pool < plan->pools + plan->pool_count; pool++)
        plan->memory = size_add(plan->memory, size_mul(size_add(pool->bytes, pool->held_bytes),
                                                       (size_t)pool->needed + pool->spare));
}

/* Threads beyond the bands and parts of the busiest group would only wait. */
static int useful_threads(const Plan *plan, int threads) {
    size_t most = 1;
    for (int i = 0; i < plan->group_count; i++)
        most = size_max(most, (size_t)plan->groups[i]->task_count * plan->groups[i]->parts);
    return (int)size_min(most, (size_t)threads);
}

static void make(void *context) {
    Plan *plan = context;
    Graph *graph = plan->graph;
    if (graph->back_end.take_over)
        graph->back_end.take_over(graph, graph->back_end.context);
    plan_fuse(plan);
    for (int i = 0; i < plan->group_count; i++) {
        Group *group = plan->groups[i];
        plan_tiles(plan, group);
        find_used_rows(plan, group);
        graph_check_memory(graph, size_add(group->workspace_bytes, group->band_bytes));
        plan->workspace_bytes = size_max(plan->workspace_bytes, size_round_up(group->workspace_bytes, 4096));
    }
    plan_order(plan);
    assign_pools(plan);
    count_needed_buffers(plan);
    int threads = useful_threads(plan, plan->threads);
    budget(plan, 1);
    plan->memory_alone = plan->memory;
    budget(plan, threads);
    while (plan->threads > 1 && plan_memory(plan) > graph->limits.memory)
        budget(plan, plan->threads / 2);
    plan_link_reads(plan);
    graph_check_memory(graph, plan->memory);
}

Plan *plan_make(Graph *graph, int threads) {
    Plan *plan = arena_alloc(&graph->arena, 1, sizeof *plan);
    if (!plan) {
        fail_memory(graph->error);
        return NULL;
    }
    *plan = (Plan){.graph = graph, .threads = threads};
    return graph_try(graph, make, plan) ? plan : NULL;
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
