#include "engine/ready.h"

enum { TAKEN = -1, TASKS_A_SPARE_BUFFER = 4 };

static void push(Queue *queue, int task) {
    int at = queue->count++;
    for (; at > 0 && queue->tasks[(at - 1) / 2] > task; at = (at - 1) / 2)
        queue->tasks[at] = queue->tasks[(at - 1) / 2];
    queue->tasks[at] = task;
}

static void pop(Queue *queue) {
    int last = queue->tasks[--queue->count], at = 0;
    for (int child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && queue->tasks[child + 1] < queue->tasks[child];
        if (last < queue->tasks[child])
            break;
        queue->tasks[at] = queue->tasks[child];
    }
    queue->tasks[at] = last;
}

static Queue *queue_of(const Ready *ready, int index, bool has_begun) {
    const Task *task = &ready->plan->tasks[index];
    bool is_serial = task->appends || group_is_serial(task->group);
    return &ready->queues[2 * (task->appends || has_begun ? ready->plan->pool_count : task->group->pool) +
                          is_serial];
}

/* Counts into first_dependent[] each task's end in the list, or with `lists` fills it back to its start. */
static void link_dependents(Ready *ready, int oldest, bool lists) {
    const Plan *plan = ready->plan;
    for (int i = oldest; i < plan->task_count; i++) {
        for (int k = 0; k <= plan->tasks[i].input_count; k++) {
            int needed = task_need(plan, &plan->tasks[i], k);
            if (needed < oldest)
                continue;
            if (lists) {
                ready->dependents[--ready->first_dependent[needed]] = i;
            } else {
                ready->first_dependent[needed]++;
                ready->waiting[i]++;
            }
        }
    }
}

static void lay_out_queues(Ready *ready, int oldest) {
    const Plan *plan = ready->plan;
    for (int i = oldest; i < plan->task_count; i++) {
        queue_of(ready, i, false)->count++;
        queue_of(ready, i, true)->count += plan->tasks[i].group->parts > 1;
    }
    int *unused = ready->room;
    for (Queue *queue = ready->queues; queue < ready->queues + 2 * (plan->pool_count + 1); queue++) {
        int capacity = queue->count;
        *queue = (Queue){unused};
        unused += capacity;
    }
}

bool ready_open(Ready *ready, const Plan *plan, int oldest) {
    size_t count = (size_t)plan->task_count;
    *ready = (Ready){plan,
                     calloc(count, sizeof(int)),
                     calloc(count + 1, sizeof(int)),
                     .queues = calloc(2 * ((size_t)plan->pool_count + 1), sizeof(Queue)),
                     .room = calloc(2 * count, sizeof(int)),
                     .lookahead = 1};
    if (!ready->waiting || !ready->first_dependent || !ready->queues || !ready->room)
        return false;
    link_dependents(ready, oldest, false);
    for (size_t i = 0; i < count; i++)
        ready->first_dependent[i + 1] += ready->first_dependent[i];
    if (!(ready->dependents = calloc((size_t)ready->first_dependent[count] + 1, sizeof(int))))
        return false;
    link_dependents(ready, oldest, true);
    lay_out_queues(ready, oldest);
    for (int i = oldest; i < plan->task_count; i++)
        if (ready->waiting[i] == 0)
            push(queue_of(ready, i, false), i);
    for (int i = 0; i < plan->pool_count; i++)
        ready->lookahead += TASKS_A_SPARE_BUFFER * plan->pools[i].spare;
    return true;
}

void ready_close(Ready *ready) {
    free(ready->waiting);
    free(ready->first_dependent);
    free(ready->dependents);
    free(ready->queues);
    free(ready->room);
}

int ready_peek(const Ready *ready, const Buffers *buffers, int oldest) {
    const Plan *plan = ready->plan;
    int found[2] = {NONE, NONE};
    for (int i = 0; i < 2 * (plan->pool_count + 1); i++) {
        if (ready->queues[i].count == 0)
            continue;
        int task = *ready->queues[i].tasks, pool = i / 2;
        bool has_room =
            pool == plan->pool_count || task == oldest ||
            (buffers->pools[pool].ahead < plan->pools[pool].spare && task - oldest < ready->lookahead);
        if (has_room && (found[i % 2] == NONE || task < found[i % 2]))
            found[i % 2] = task;
    }
    return found[found[1] != NONE];
}

void ready_take(Ready *ready, int task, bool has_more_parts) {
    pop(queue_of(ready, task, ready->waiting[task] == TAKEN));
    ready->waiting[task] = TAKEN;
    if (has_more_parts)
        push(queue_of(ready, task, true), task);
}

int ready_take_follower(Ready *ready, int task) {
    for (int i = ready->first_dependent[task]; i < ready->first_dependent[task + 1]; i++) {
        int next = ready->dependents[i];
        if (ready->waiting[next] == 1 && ready->plan->tasks[next].appends) {
            ready->waiting[next] = TAKEN;
            return next;
        }
    }
    return NONE;
}

void ready_finish(Ready *ready, int task) {
    for (int i = ready->first_dependent[task]; i < ready->first_dependent[task + 1]; i++) {
        int next = ready->dependents[i];
        if (ready->waiting[next] != TAKEN && --ready->waiting[next] == 0)
            push(queue_of(ready, next, false), next);
    }
}
