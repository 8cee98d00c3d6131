/* Fixes how much memory a plan will hold, and how many threads it can use, before any pixel is read.
 *
 * Bands are kept in buffers, and buffers of one size form a pool. Playing the tasks through in order shows
 * how many of each pool are alive at once: those are `needed`, and with them one thread can always finish.
 * Further threads are useful only if they can begin tasks out of order, and each such task holds one of its
 * pool's `spare` buffers until the order catches up with it. The scheduler never exceeds either count (see
 * ready.h), so the sum here is a bound and not a guess. The number of spares affects only speed.
 *
 * If the sum passes the limit, the threads are halved until it fits or one is left. */
#include <assert.h>

#include "engine/plan.h"

enum {
    /* How far one thread may run ahead in one group, when a band of its consumer takes several of its own. */
    MOST_AHEAD_BYTES = 2 << 20,
    /* How far it may in any case, so that it can take many light tasks at once: this many bytes, or this
     * many bands if that is less. */
    LEAST_AHEAD_BYTES = 256 << 10,
    LEAST_AHEAD_BANDS = 64,
    /* Threads are in only a few of a long pipeline's groups at once. */
    MOST_GROUPS_AHEAD = 3,
    /* The most that is set aside for each further page of a sequential source that is read at once. */
    MOST_STREAM_BYTES = 24 << 20,
};

static int pool_for(Plan *plan, const Group *group) {
    Pool wanted = {group->band_bytes, group->held_bytes};
    for (int i = 0; i < plan->pool_count; i++)
        if (plan->pools[i].bytes == wanted.bytes && plan->pools[i].held_bytes == wanted.held_bytes)
            return i;
    plan->pools[plan->pool_count] = wanted;
    return plan->pool_count++;
}

static void count_needed_buffers(Plan *plan) {
    int *uses = graph_alloc(plan->graph, (size_t)plan->task_count, sizeof *uses);
    int *live = graph_alloc(plan->graph, (size_t)plan->pool_count, sizeof *live);
    for (int i = 0; i < plan->task_count; i++) {
        const Task *task = &plan->tasks[i];
        int pool = task->group->pool;
        /* A task takes its buffer while those of its inputs are still alive. A band that is decoded only to
         * get past it is given back at once. */
        if (task_makes_band(task)) {
            plan->pools[pool].needed = int_max(plan->pools[pool].needed, live[pool] + 1);
            if (task->uses > 0)
                live[pool]++;
        }
        for (int k = 0; k < task->input_count; k++) {
            int input = task_need(plan, task, k);
            if (++uses[input] == plan->tasks[input].uses)
                live[plan->tasks[input].group->pool]--;
        }
    }
    for (int i = 0; i < plan->pool_count; i++)
        assert(live[i] == 0);
}

/* The task count of the group with the largest bands. A group with a single task says nothing about pace. */
static int fewest_tasks(const Plan *plan) {
    int fewest = plan->task_count;
    for (int i = 0; i < plan->group_count; i++)
        if (plan->groups[i]->task_count > 1)
            fewest = int_min(fewest, plan->groups[i]->task_count);
    return fewest;
}

/* How many of a group's bands may be begun out of order. */
static int bands_ahead(const Group *group, int threads, int fewest) {
    if (threads == 1)
        return 0;
    /* All groups cross the image together. So to keep a thread busy with one band of the coarsest group, this
     * one must be ahead by as many bands as it has for each of those. */
    size_t bytes = size_add(group->band_bytes, group->held_bytes);
    int least = int_clamp((int)(LEAST_AHEAD_BYTES / bytes), 1, LEAST_AHEAD_BANDS);
    int most = (int)size_max(MOST_AHEAD_BYTES / bytes, 1);
    int bands_a_turn = int_clamp(ceil_div(group->task_count, fewest), least, most);

    /* Threads that share a band by its parts need only one buffer. The turn beyond theirs lets a thread go on
     * while the band that it has finished waits to be read. */
    int turns = ceil_div(threads, group->parts) + 1;
    int ahead = int_min(turns * bands_a_turn, int_max(group->task_count - 1, 0));

    /* A ledger can be larger than its page, so no thread gets more than one. */
    if (group->held_bytes > MOST_AHEAD_BYTES)
        ahead = int_min(ahead, threads - 1);
    return ahead;
}

/* A serial source gains from threads only by reading several pages at once, each as a stream of its own. */
static int stream_count(const Group *source, int threads) {
    if (source->root->section->sharing != SHARED_BY_PAGES)
        return 1;
    return int_min(threads, shape_pages(source->root->shape));
}

/* Nothing reads a further page until the first is done, so it is worth beginning only with room for most of
 * it. */
static int bands_for_streams(const Group *source) {
    size_t fitting = size_max(MOST_STREAM_BYTES / source->band_bytes, 1);
    return (source->streams - 1) * (int)size_min(fitting, (size_t)range_length(source->bands));
}

static void count_spare_buffers(Plan *plan) {
    for (int i = 0; i < plan->pool_count; i++)
        plan->pools[i].spare = 0;
    int fewest = fewest_tasks(plan);
    for (int i = 0; i < plan->group_count; i++) {
        Group *group = plan->groups[i];
        Pool *pool = &plan->pools[group->pool];
        /* Groups that share a pool add to it, until it holds enough for a few like this one. */
        int ahead = bands_ahead(group, plan->threads, fewest), enough = MOST_GROUPS_AHEAD * ahead;
        if (pool->spare < enough)
            pool->spare = int_min(pool->spare + ahead, enough);
        if (group_is_serial(group)) {
            group->streams = stream_count(group, plan->threads);
            pool->spare += bands_for_streams(group);
        }
    }
}

/* What a source's decoder or a sink's encoder will allocate for itself. */
static size_t codec_memory(const Group *group, size_t threads) {
    const Node *root = group->root;
    if (root->reader) {
        size_t workers = group_is_serial(group) ? (size_t)group->streams : threads;
        size_t shared = size_add(root->section->shared_memory,
                                 group_takes_views(group) ? reader_view_memory(threads) : 0);
        return size_add(shared, size_mul(root->section->worker_memory, workers));
    }
    return size_add(root->layout.shared_memory, size_mul(root->layout.worker_memory, threads));
}

static size_t total_memory(const Plan *plan) {
    size_t total = size_mul(plan->workspace_bytes, (size_t)plan->threads), on_device = 0;
    for (int i = 0; i < plan->group_count; i++) {
        total = size_add(total, codec_memory(plan->groups[i], (size_t)plan->threads));
        /* Nodes take turns in the device's memory, so only the largest counts. */
        on_device = size_max(on_device, plan->groups[i]->root->device_bytes);
    }
    for (const Pool *pool = plan->pools; pool < plan->pools + plan->pool_count; pool++) {
        size_t each = size_add(pool->bytes, pool->held_bytes);
        total = size_add(total, size_mul(each, (size_t)pool->needed + pool->spare));
    }
    return size_add(total, on_device);
}

static void budget_for(Plan *plan, int threads) {
    plan->threads = threads;
    count_spare_buffers(plan);
    plan->memory = total_memory(plan);
}

/* Threads beyond the bands and parts of the busiest group would only wait. */
static int useful_threads(const Plan *plan) {
    size_t most = 1;
    for (int i = 0; i < plan->group_count; i++)
        most = size_max(most, (size_t)plan->groups[i]->task_count * plan->groups[i]->parts);
    return (int)size_min(most, (size_t)plan->threads);
}

void plan_budget(Plan *plan) {
    Graph *graph = plan->graph;
    plan->pools = graph_alloc(graph, (size_t)plan->group_count, sizeof(Pool));
    for (int i = 0; i < plan->group_count; i++)
        plan->groups[i]->pool = pool_for(plan, plan->groups[i]);
    count_needed_buffers(plan);

    int threads = useful_threads(plan);
    budget_for(plan, 1);
    plan->memory_alone = plan->memory;
    budget_for(plan, threads);
    while (plan->threads > 1 && size_add(plan->memory, graph->arena.bytes) > graph->limits.memory)
        budget_for(plan, plan->threads / 2);
}
