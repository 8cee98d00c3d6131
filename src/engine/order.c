/* Puts all tasks in one order, in which each comes after those that it needs.
 *
 * The order is that in which a depth-first search finishes them. It starts from each band of a sink in turn,
 * top to bottom and page by page, and a band that is listed already is not visited again. So a band is made
 * just before its first reader, and since windows move on steadily, its last reader soon follows. That keeps
 * the number of live bands independent of the image's height and depth. Bands that nothing reaches get no
 * task.
 *
 * Two things bend this order. A sequential source cannot skip, so asking for a band lists all those before it
 * too. And a second sink's tasks are not left at the end, but merged in among the first's. */
#include <assert.h>
#include <limits.h>
#include <string.h>

#include "engine/plan.h"

typedef struct {
    int *items;
    int count, capacity;
} IntList;

/* A band to be made. While it is on Order.path, the bands that it reads lie in Order.wanted from `first` on,
 * and those before `next` have their tasks. */
typedef struct {
    Group *group;
    int page, band;
    int first, next;
} Visit;

typedef struct {
    Plan *plan;
    IntList inputs;       /* becomes Plan.task_inputs */
    Visit *wanted, *path; /* two stacks, since a pipeline can be deeper than a thread's own */
    int wanted_count, wanted_capacity, path_count, path_capacity;
    IntList bands; /* of one input, in want_input() */
    Region *regions;
    int *latest; /* by root node: the last task of a sequential source or a sink, or NONE */
} Order;

static void push(Graph *graph, IntList *list, int item) {
    list->items = graph_grow(graph, list->items, list->count, &list->capacity, sizeof item);
    list->items[list->count++] = item;
}

/* Its inputs are the last `input_count` that were added. */
static int add_task(Order *order, Group *group, int page, int band, int input_count, int after) {
    Plan *plan = order->plan;
    plan->tasks[plan->task_count] = (Task){.group = group,
                                           .page = page,
                                           .band = band,
                                           .first_input = order->inputs.count - input_count,
                                           .input_count = input_count,
                                           .after = after,
                                           .also_after = NONE};
    return plan->task_count++;
}

static void add_input(Order *order, int task) {
    assert(task != NONE);
    push(order->plan->graph, &order->inputs, task);
    order->plan->tasks[task].uses++;
}

static void record(Group *group, int page, int band, int task) {
    assert(group_task(group, page, band) == NONE);
    *group_task_slot(group, page, band) = task;
    group->task_count++;
}

static bool is_unpacked_apart(const Plan *plan, const Group *group) {
    return group->root->reader && group->root->section->unpacks_apart && plan->threads > 1;
}

static void read_up_to(Order *order, Group *source, int page, int last_band) {
    int *latest = &order->latest[source->root->index];
    int band = 0;
    if (*latest != NONE && order->plan->tasks[*latest].page == page)
        band = order->plan->tasks[*latest].band + 1;
    for (; band <= last_band; band++) {
        /* For now all of a serial source's tasks form one chain. plan_link_reads() parts its streams, or its
         * unpacking from its reads. */
        if (is_unpacked_apart(order->plan, source)) {
            *latest = add_task(order, source, page, band, 0, *latest);
            order->plan->tasks[*latest].unpacks = true;
        }
        *latest = add_task(order, source, page, band, 0, group_is_serial(source) ? *latest : NONE);
        record(source, page, band, *latest);
    }
}

/* Even rows that nothing needs are decoded, so that damage there is noticed. */
static void finish_page(Order *order, Group *source) {
    int latest = order->latest[source->root->index];
    if (latest != NONE)
        read_up_to(order, source, order->plan->tasks[latest].page, source->bands.end - 1);
}

static void read_in_sequence(Order *order, Group *source, int page, int band) {
    int latest = order->latest[source->root->index];
    if (latest != NONE && order->plan->tasks[latest].page != page)
        finish_page(order, source);
    read_up_to(order, source, page, band);
}

/* Adds to `wanted` every stored band that `input` of `node` reads for `region`. */
static void want_input(Order *order, const Node *node, const Input *input, Region region, int page) {
    Graph *graph = order->plan->graph;
    Group *store = order->plan->group_of[input->node->index];
    Range rows = input_need_on_page(input, region, page).y, slices = input_slices(input, node, page);
    /* Rows are followed through the edge one by one, since a wrapped window needs the two ends of the image
     * and nothing between. A band that the edge brings back is listed twice, and counts as two uses. */
    order->bands.count = 0;
    for (int y = rows.start, previous = NONE; y < rows.end; y++) {
        int row = edge_index(input->edge.mode, y, input->node->shape.height);
        if (row == OUTSIDE)
            continue;
        int band = row / store->band_rows;
        if (band != previous)
            push(graph, &order->bands, band);
        previous = band;
        /* Inside the image, the band's other rows come next. */
        if (row == y)
            y += int_min(store->band_rows - row % store->band_rows, input->node->shape.height - row) - 1;
    }
    for (int slice = slices.start; slice < slices.end; slice++) {
        int from = input_page(input, node, page, slice);
        if (from == OUTSIDE)
            continue;
        for (int i = 0; i < order->bands.count; i++) {
            order->wanted =
                graph_grow(graph, order->wanted, order->wanted_count, &order->wanted_capacity, sizeof(Visit));
            order->wanted[order->wanted_count++] = (Visit){store, from, order->bands.items[i]};
        }
    }
}

static void begin_visit(Order *order, Visit visit) {
    const Group *group = visit.group;
    if (group_task(group, visit.page, visit.band) != NONE)
        return;
    if (group_is_sequential(group)) {
        read_in_sequence(order, visit.group, visit.page, visit.band);
        return;
    }
    visit.first = visit.next = order->wanted_count;
    order->path =
        graph_grow(order->plan->graph, order->path, order->path_count, &order->path_capacity, sizeof visit);
    order->path[order->path_count++] = visit;
    group_regions(group, (Region){group_columns(group), group_band(group, visit.band)}, order->regions);
    for (int i = 0; i < group->step_count; i++) {
        const Step *step = &group->steps[i];
        for (int k = 0; k < step->node->input_count && !region_is_empty(order->regions[i]); k++)
            if (step->feeds[k].store)
                want_input(order, step->node, &step->node->inputs[k], order->regions[i], visit.page);
    }
}

/* All that the innermost visit wanted is listed, so it can be too. */
static void end_visit(Order *order) {
    Visit visit = order->path[--order->path_count];
    for (int i = visit.first; i < order->wanted_count; i++) {
        const Visit *input = &order->wanted[i];
        add_input(order, group_task(input->group, input->page, input->band));
    }
    int task = add_task(order, visit.group, visit.page, visit.band, order->wanted_count - visit.first, NONE);
    record(visit.group, visit.page, visit.band, task);
    order->wanted_count = visit.first;
}

/* Lists one band of a sink: all that it still needs, its own task, and its append. */
static void list_piece(Order *order, Group *sink, int page, int band) {
    begin_visit(order, (Visit){sink, page, band});
    while (order->path_count > 0) {
        Visit *visit = &order->path[order->path_count - 1];
        if (visit->next < order->wanted_count)
            begin_visit(order, order->wanted[visit->next++]);
        else
            end_visit(order);
    }
    /* Bands may be encoded at once and in any order, but each append comes after the one before. */
    int *latest = &order->latest[sink->root->index];
    int task = group_task(sink, page, band);
    if (!sink->writes_rows) {
        add_input(order, task);
        task = add_task(order, sink, page, band, 1, NONE);
    }
    order->plan->tasks[task].appends = true;
    order->plan->tasks[task].after = *latest;
    *latest = task;
}

/* Mends every reference to a task, after the tasks have moved. */
static void renumber(Plan *plan, int input_count, const int *new_index) {
    for (Task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (task->after != NONE)
            task->after = new_index[task->after];
        if (task_makes_band(task))
            *group_task_slot(task->group, task->page, task->band) = (int)(task - plan->tasks);
    }
    for (int i = 0; i < input_count; i++)
        plan->task_inputs[i] = new_index[plan->task_inputs[i]];
}

/* The last task before `first` that `task` needs, or NONE. */
static int last_need_before(const Plan *plan, const Task *task, int first) {
    int last = NONE;
    for (int k = 0; k < task_need_count(task); k++) {
        int needed = task_need(plan, task, k);
        if (needed < first)
            last = int_max(last, needed);
    }
    return last;
}

/* Moves the tasks from `first` on, which serve a later sink, up to where their inputs appear. Otherwise what
 * two sinks share would stay in memory until the first had finished. It is a merge of two lists, each of
 * which keeps its own order, so every task still comes after its needs. */
static void interleave(Plan *plan, int first, int input_count) {
    Task *merged = graph_alloc(plan->graph, (size_t)plan->task_count, sizeof(Task));
    int *new_index = graph_alloc(plan->graph, (size_t)plan->task_count, sizeof(int));
    int earlier = 0, count = 0;
    for (int later = first; later < plan->task_count; later++) {
        int needed = last_need_before(plan, &plan->tasks[later], first);
        while (earlier <= needed)
            new_index[earlier++] = count++;
        new_index[later] = count++;
    }
    while (earlier < first)
        new_index[earlier++] = count++;
    assert(count == plan->task_count);
    for (int i = 0; i < count; i++)
        merged[new_index[i]] = plan->tasks[i];
    memcpy(plan->tasks, merged, count * sizeof(Task));
    renumber(plan, input_count, new_index);
}

static void list_sink(Order *order, Group *sink) {
    Plan *plan = order->plan;
    int first = plan->task_count;
    ImageBox pieces = group_page_box(sink);
    pieces.along[AXIS_Y] = sink->bands;
    BoxIndex at = box_first(pieces);
    do
        list_piece(order, sink, shape_page_at(sink->root->shape, at), at.along[AXIS_Y]);
    while (box_advance(pieces, &at));
    plan->task_inputs = order->inputs.items;
    if (first == 0)
        return;
    interleave(plan, first, order->inputs.count);
    /* The next sink may read on in these sources, whose last tasks have moved. */
    for (int i = 0; i < plan->task_count; i++)
        if (group_is_sequential(plan->tasks[i].group))
            order->latest[plan->tasks[i].group->root->index] = i;
}

static size_t band_count(const Group *group) {
    return (size_t)range_length(group->pages) * range_length(group->bands);
}

static int *list_of_none(Graph *graph, size_t count) {
    int *list = graph_alloc(graph, count, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = NONE;
    return list;
}

void plan_order(Plan *plan) {
    Graph *graph = plan->graph;
    Order order = {.plan = plan,
                   .regions = graph_alloc(graph, (size_t)graph->node_count, sizeof(Region)),
                   .latest = list_of_none(graph, (size_t)graph->node_count)};
    size_t most_tasks = 0;
    for (int i = 0; i < plan->group_count; i++) {
        const Group *group = plan->groups[i];
        bool has_two_a_band = node_is_sink(group->root) || is_unpacked_apart(plan, group);
        most_tasks = size_add(most_tasks, band_count(group) * (has_two_a_band ? 2 : 1));
    }
    plan->tasks = graph_alloc(graph, most_tasks, sizeof(Task));
    if (most_tasks > INT_MAX)
        graph_fail(graph, "the plan is too large");
    for (int i = 0; i < plan->group_count; i++)
        plan->groups[i]->tasks = list_of_none(graph, band_count(plan->groups[i]));
    for (int i = 0; i < plan->group_count; i++)
        if (node_is_sink(plan->groups[i]->root))
            list_sink(&order, plan->groups[i]);
    for (int i = 0; i < plan->group_count; i++)
        if (plan->groups[i]->root->reader)
            finish_page(&order, plan->groups[i]);
}

/* The one chain becomes two: unpacking, and reading. A read follows its own unpacking, which follows the read
 * that frees its room in the reader. */
static void link_unpacking(Plan *plan, int read) {
    Task *task = &plan->tasks[read], *unpacking = &plan->tasks[task->after];
    const Group *source = task->group;
    task->also_after = task->after;
    if (task->band == 0) {
        task->after = NONE;
        return;
    }
    task->after = group_task(source, task->page, task->band - 1);
    unpacking->after = plan->tasks[task->after].also_after;
    if (task->band >= UNPACKED_PIECES)
        unpacking->also_after = group_task(source, task->page, task->band - UNPACKED_PIECES);
}

/* Pages are dealt to a serial source's streams in turn, and each read waits only for the one before it in its
 * own stream. */
void plan_link_reads(Plan *plan) {
    int **latest = graph_alloc(plan->graph, (size_t)plan->graph->node_count, sizeof *latest);
    for (int i = 0; i < plan->task_count; i++) {
        Task *task = &plan->tasks[i];
        if (!group_is_serial(task->group) || task->unpacks)
            continue;
        if (task->after != NONE && plan->tasks[task->after].unpacks) {
            link_unpacking(plan, i);
            continue;
        }
        int source = task->group->root->index, stream = task->page % task->group->streams;
        if (!latest[source])
            latest[source] = list_of_none(plan->graph, (size_t)task->group->streams);
        task->after = latest[source][stream];
        latest[source][stream] = i;
    }
}
