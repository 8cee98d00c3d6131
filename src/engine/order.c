/* Lists the tasks, each just before the first that needs it, which keeps few bands alive at once. */
#include <limits.h>
#include <string.h>

#include "engine/plan.h"

typedef struct {
    int *items;
    int count, capacity;
} IntList;

/* A task whose inputs are being listed. They lie in Order.wanted from `first` on. */
typedef struct {
    Group *group;
    int page, band;
    int first, next;
} Visit;

typedef struct {
    Plan *plan;
    IntList inputs;
    Visit *wanted, *path; /* two stacks, since a pipeline can be deeper than a thread's own */
    int wanted_count, wanted_capacity, path_count, path_capacity;
    IntList bands;
    Region *regions;
    int *latest; /* by root node: the last task of a sequential source or a sink, or NONE */
} Order;

static void push(Graph *graph, IntList *list, int item) {
    list->items = graph_grow(graph, list->items, list->count, &list->capacity, sizeof item);
    list->items[list->count++] = item;
}

static int add_task(Order *order, Group *group, int page, int band, int input_count, int after) {
    Plan *plan = order->plan;
    plan->tasks[plan->task_count] = (Task){.group = group,
                                           .page = page,
                                           .band = band,
                                           .first_input = order->inputs.count - input_count,
                                           .input_count = input_count,
                                           .after = after};
    return plan->task_count++;
}

static void add_input(Order *order, int task) {
    push(order->plan->graph, &order->inputs, task);
    order->plan->tasks[task].uses++;
}

static void record(Group *group, int page, int band, int task) {
    group->tasks[(size_t)page * group->bands + band] = task;
    group->task_count++;
}

static void read_up_to(Order *order, Group *source, int page, int last_band) {
    int *latest = &order->latest[source->root->index];
    bool continues = *latest != NONE && order->plan->tasks[*latest].page == page;
    for (int band = continues ? order->plan->tasks[*latest].band + 1 : 0; band <= last_band; band++) {
        *latest = add_task(order, source, page, band, 0, group_is_serial(source) ? *latest : NONE);
        record(source, page, band, *latest);
    }
}

/* Even rows that nothing needs are decoded, so that damage there is noticed. */
static void finish_page(Order *order, Group *source) {
    int latest = order->latest[source->root->index];
    if (latest != NONE)
        read_up_to(order, source, order->plan->tasks[latest].page, source->bands - 1);
}

static void read_in_sequence(Order *order, Group *source, int page, int band) {
    int latest = order->latest[source->root->index];
    if (latest != NONE && order->plan->tasks[latest].page != page)
        finish_page(order, source);
    read_up_to(order, source, page, band);
}

static void want_input(Order *order, const Node *node, const Input *input, Region region, int page) {
    Graph *graph = order->plan->graph;
    Group *store = order->plan->group_of[input->node->index];
    Range rows = input_need_on_page(input, region, page).y, slices = input_slices(input, node, page);
    order->bands.count = 0;
    for (int y = rows.start, previous = NONE; y < rows.end; y++) {
        int row = edge_index(input->edge.mode, y, input->node->shape.height);
        if (row != OUTSIDE && row / store->band_rows != previous)
            push(graph, &order->bands, previous = row / store->band_rows);
    }
    for (int slice = slices.start; slice < slices.end; slice++) {
        int from = input_page(input, node, page, slice);
        for (int i = 0; from != OUTSIDE && i < order->bands.count; i++) {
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
    group_regions(group, (Region){{0, group->root->shape.width}, group_band(group, visit.band)},
                  order->regions);
    for (int i = 0; i < group->step_count; i++) {
        const Step *step = &group->steps[i];
        for (int k = 0; k < step->node->input_count && !region_is_empty(order->regions[i]); k++)
            if (step->feeds[k].store)
                want_input(order, step->node, &step->node->inputs[k], order->regions[i], visit.page);
    }
}

static void end_visit(Order *order) {
    Visit visit = order->path[--order->path_count];
    for (const Visit *input = order->wanted + visit.first; input < order->wanted + order->wanted_count;
         input++)
        add_input(order, group_task(input->group, input->page, input->band));
    int task = add_task(order, visit.group, visit.page, visit.band, order->wanted_count - visit.first, NONE);
    record(visit.group, visit.page, visit.band, task);
    order->wanted_count = visit.first;
}

static void list_piece(Order *order, Group *sink, int page, int band) {
    begin_visit(order, (Visit){sink, page, band});
    while (order->path_count > 0) {
        Visit *visit = &order->path[order->path_count - 1];
        if (visit->next < order->wanted_count)
            begin_visit(order, order->wanted[visit->next++]);
        else
            end_visit(order);
    }
    int *latest = &order->latest[sink->root->index];
    add_input(order, group_task(sink, page, band));
    *latest = add_task(order, sink, page, band, 1, *latest);
    order->plan->tasks[*latest].appends = true;
}

static void renumber(Plan *plan, int input_count, const int *new_index) {
    for (Task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (task->after != NONE)
            task->after = new_index[task->after];
        if (!task->appends)
            task->group->tasks[(size_t)task->page * task->group->bands + task->band] =
                (int)(task - plan->tasks);
    }
    for (int i = 0; i < input_count; i++)
        plan->task_inputs[i] = new_index[plan->task_inputs[i]];
}

/* Moves the tasks from `first` on, which serve a later sink, up to where their inputs appear. Otherwise what
 * two sinks share would stay in memory until the first had finished. */
static void interleave(Plan *plan, int first, int input_count) {
    Task *merged = graph_alloc(plan->graph, (size_t)plan->task_count, sizeof(Task));
    int *new_index = graph_alloc(plan->graph, (size_t)plan->task_count, sizeof(int));
    int earlier = 0, count = 0;
    for (int later = first; later < plan->task_count; later++) {
        const Task *task = &plan->tasks[later];
        int needed = task->after < first ? task->after : NONE;
        for (int i = task->first_input; i < task->first_input + task->input_count; i++)
            if (plan->task_inputs[i] < first)
                needed = int_max(needed, plan->task_inputs[i]);
        for (; earlier <= needed; earlier++)
            merged[new_index[earlier] = count++] = plan->tasks[earlier];
        merged[new_index[later] = count++] = *task;
    }
    for (; earlier < first; earlier++)
        merged[new_index[earlier] = count++] = plan->tasks[earlier];
    memcpy(plan->tasks, merged, plan->task_count * sizeof(Task));
    renumber(plan, input_count, new_index);
}

static void list_sink(Order *order, Group *sink) {
    Plan *plan = order->plan;
    int first = plan->task_count;
    for (int page = 0; page < shape_pages(sink->root->shape); page++)
        for (int band = 0; band < sink->bands; band++)
            list_piece(order, sink, page, band);
    plan->task_inputs = order->inputs.items;
    if (first == 0)
        return;
    interleave(plan, first, order->inputs.count);
    for (int i = 0; i < plan->task_count; i++)
        if (group_is_sequential(plan->tasks[i].group))
            order->latest[plan->tasks[i].group->root->index] = i;
}

static size_t band_count(const Group *group) {
    return (size_t)shape_pages(group->root->shape) * group->bands;
}

void plan_order(Plan *plan) {
    Graph *graph = plan->graph;
    Order order = {.plan = plan,
                   .regions = graph_alloc(graph, (size_t)graph->node_count, sizeof(Region)),
                   .latest = graph_alloc(graph, (size_t)graph->node_count, sizeof(int))};
    memset(order.latest, NONE, graph->node_count * sizeof(int));
    size_t most_tasks = 0;
    for (int i = 0; i < plan->group_count; i++)
        most_tasks =
            size_add(most_tasks, band_count(plan->groups[i]) * (node_is_sink(plan->groups[i]->root) ? 2 : 1));
    plan->tasks = graph_alloc(graph, most_tasks, sizeof(Task));
    if (most_tasks > INT_MAX)
        graph_fail(graph, "the plan is too large");
    for (int i = 0; i < plan->group_count; i++) {
        size_t bands = band_count(plan->groups[i]);
        plan->groups[i]->tasks = memset(graph_alloc(graph, bands, sizeof(int)), NONE, bands * sizeof(int));
    }
    for (int i = 0; i < plan->group_count; i++)
        if (node_is_sink(plan->groups[i]->root))
            list_sink(&order, plan->groups[i]);
    for (int i = 0; i < plan->group_count; i++)
        if (plan->groups[i]->root->reader)
            finish_page(&order, plan->groups[i]);
}

void plan_link_reads(Plan *plan) {
    int **latest = graph_alloc(plan->graph, (size_t)plan->graph->node_count, sizeof *latest);
    for (int i = 0; i < plan->task_count; i++) {
        Task *task = &plan->tasks[i];
        if (!group_is_serial(task->group))
            continue;
        int **own = &latest[task->group->root->index], streams = task->group->streams;
        if (!*own)
            *own =
                memset(graph_alloc(plan->graph, (size_t)streams, sizeof **own), NONE, streams * sizeof **own);
        task->after = (*own)[task->page % streams];
        (*own)[task->page % streams] = i;
    }
}
