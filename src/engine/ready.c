#include "engine/ready.h"

#include <assert.h>

enum { TAKEN = -1, TASKS_A_SPARE_BUFFER = 4 };

static void push(TaskHeap *heap, int task) {
    int at = heap->count++;
    for (; at > 0 && heap->tasks[(at - 1) / 2] > task; at = (at - 1) / 2)
        heap->tasks[at] = heap->tasks[(at - 1) / 2];
    heap->tasks[at] = task;
}

static void pop(TaskHeap *heap) {
    int last = heap->tasks[--heap->count], at = 0;
    for (int child = 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->tasks[child + 1] < heap->tasks[child])
            child++;
        if (last < heap->tasks[child])
            break;
        heap->tasks[at] = heap->tasks[child];
        at = child;
    }
    heap->tasks[at] = last;
}

/* An append works on its input's band, and the later parts of a task on the band that its first part took. */
static TaskHeap *heap_of(const Ready *ready, int index, bool has_begun) {
    const Task *task = &ready->plan->tasks[index];
    if (task->unpacks)
        return &ready->heaps[ready->plan->pool_count].unpacking;
    bool needs_buffer = !task->appends && !has_begun;
    PoolHeaps *heaps = &ready->heaps[needs_buffer ? task->group->pool : ready->plan->pool_count];
    return task->appends || group_is_serial(task->group) ? &heaps->serial : &heaps->parallel;
}

/* Inverts the tasks' lists of needs, by a counting sort. A need before `oldest` is done, or is NONE. */
static bool list_dependents(Ready *ready, int oldest) {
    const Plan *plan = ready->plan;
    int *first = ready->first_dependent;
    for (int i = oldest; i < plan->task_count; i++) {
        for (int k = 0; k < task_need_count(&plan->tasks[i]); k++) {
            int needed = task_need(plan, &plan->tasks[i], k);
            if (needed >= oldest) {
                first[needed]++;
                ready->waiting[i]++;
            }
        }
    }
    /* Running totals give where each list ends. Filling it backwards then leaves where it starts. */
    for (int i = 0; i < plan->task_count; i++)
        first[i + 1] += first[i];
    ready->dependents = calloc((size_t)first[plan->task_count] + 1, sizeof(int));
    if (!ready->dependents)
        return false;
    for (int i = oldest; i < plan->task_count; i++) {
        for (int k = 0; k < task_need_count(&plan->tasks[i]); k++) {
            int needed = task_need(plan, &plan->tasks[i], k);
            if (needed >= oldest)
                ready->dependents[--first[needed]] = i;
        }
    }
    return true;
}

/* Empties a heap whose count stands for its capacity, and gives it that much of `room`. Returns the rest. */
static int *give_room(TaskHeap *heap, int *room) {
    int capacity = heap->count;
    *heap = (TaskHeap){room};
    return room + capacity;
}

/* Each heap gets room for every task that can ever be in it, so that nothing is allocated under the lock. */
static void lay_out_heaps(Ready *ready, int oldest) {
    const Plan *plan = ready->plan;
    for (int i = oldest; i < plan->task_count; i++) {
        heap_of(ready, i, false)->count++;
        if (plan->tasks[i].group->parts > 1)
            heap_of(ready, i, true)->count++;
    }
    int *unused = ready->room;
    for (int pool = 0; pool <= plan->pool_count; pool++) {
        unused = give_room(&ready->heaps[pool].unpacking, unused);
        unused = give_room(&ready->heaps[pool].serial, unused);
        unused = give_room(&ready->heaps[pool].parallel, unused);
    }
}

bool ready_open(Ready *ready, const Plan *plan, int oldest) {
    size_t count = (size_t)plan->task_count;
    *ready = (Ready){.plan = plan,
                     .waiting = calloc(count, sizeof(int)),
                     .first_dependent = calloc(count + 1, sizeof(int)),
                     .heaps = calloc((size_t)plan->pool_count + 1, sizeof(PoolHeaps)),
                     .room = calloc(2 * count, sizeof(int)),
                     .lookahead = 1};
    if (!ready->waiting || !ready->first_dependent || !ready->heaps || !ready->room)
        return false;
    if (!list_dependents(ready, oldest))
        return false;
    lay_out_heaps(ready, oldest);
    for (int i = oldest; i < plan->task_count; i++)
        if (ready->waiting[i] == 0)
            push(heap_of(ready, i, false), i);
    for (int i = 0; i < plan->pool_count; i++)
        ready->lookahead += TASKS_A_SPARE_BUFFER * plan->pools[i].spare;
    return true;
}

void ready_close(Ready *ready) {
    free(ready->waiting);
    free(ready->first_dependent);
    free(ready->dependents);
    free(ready->heaps);
    free(ready->room);
}

static bool may_begin(const Ready *ready, const Buffers *buffers, int pool, int task, int oldest) {
    const Plan *plan = ready->plan;
    if (pool == plan->pool_count || task == oldest)
        return true;
    /* Some tasks, such as reads, are ready long before their turn. Without the lookahead they would take the
     * spare buffers and keep them all that time, and the tasks near the oldest would have to go one by one.
     */
    return buffers->pools[pool].ahead < plan->pools[pool].spare && task - oldest < ready->lookahead;
}

/* The earlier of `best`, which may be NONE, and the heap's top if that may begin. If it may not, no other in
 * the heap may either: they want the same pool, and are further from the oldest. */
static int earlier_task(const Ready *ready, const Buffers *buffers, int pool, const TaskHeap *heap,
                        int oldest, int best) {
    if (heap->count == 0)
        return best;
    int top = heap->tasks[0];
    bool is_earlier = best == NONE || top < best;
    return is_earlier && may_begin(ready, buffers, pool, top, oldest) ? top : best;
}

int ready_peek(const Ready *ready, const Buffers *buffers, int oldest) {
    const TaskHeap *unpacking = &ready->heaps[ready->plan->pool_count].unpacking;
    if (unpacking->count > 0)
        return unpacking->tasks[0];
    int serial = NONE, parallel = NONE;
    for (int pool = 0; pool <= ready->plan->pool_count; pool++) {
        const PoolHeaps *heaps = &ready->heaps[pool];
        serial = earlier_task(ready, buffers, pool, &heaps->serial, oldest, serial);
        parallel = earlier_task(ready, buffers, pool, &heaps->parallel, oldest, parallel);
    }
    return serial != NONE ? serial : parallel;
}

void ready_take(Ready *ready, int task, bool has_more_parts) {
    TaskHeap *heap = heap_of(ready, task, ready->waiting[task] == TAKEN);
    assert(heap->count > 0 && heap->tasks[0] == task);
    pop(heap);
    ready->waiting[task] = TAKEN;
    if (has_more_parts)
        push(heap_of(ready, task, true), task);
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
        /* A follower was taken while it still waited for this task. */
        if (ready->waiting[next] == TAKEN)
            continue;
        assert(ready->waiting[next] > 0);
        if (--ready->waiting[next] == 0)
            push(heap_of(ready, next, false), next);
    }
}
