/* Hands the plan's tasks to threads. There are no barriers, and a thread with nothing to do sleeps. */
#include <pthread.h>
#include <stdlib.h>

#include "engine/buffers.h"
#include "engine/worker.h"
#include "os/clock.h"
#include "os/threads.h"

typedef struct {
    int inputs_done; /* the first so many are known to be */
    int parts_begun, parts_done;
    int uses_done;
    bool ahead; /* counts among its pool's spare buffers */
} TaskState;

typedef struct {
    const Plan *plan;
    const RunOptions *options;
    Error *error;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    Buffers buffers;
    TaskState *states;
    char **bands;
    double *stage_seconds; /* a row for each thread */
    int stage_count;
    int oldest;    /* the first task not done */
    int lookahead; /* how far past it to look */
    int sleepers;
    bool failed;
} Scheduler;

static bool is_done(const Scheduler *scheduler, int index) {
    return scheduler->states[index].parts_done == scheduler->plan->tasks[index].group->parts;
}

static bool can_begin(Scheduler *scheduler, int index) {
    const Plan *plan = scheduler->plan;
    const Task *task = &plan->tasks[index];
    TaskState *state = &scheduler->states[index];
    if (state->parts_begun > 0)
        return state->parts_begun < task->group->parts;
    for (; state->inputs_done < task->input_count; state->inputs_done++)
        if (!is_done(scheduler, plan->task_inputs[task->first_input + state->inputs_done]))
            return false;
    if (task->after != NONE && !is_done(scheduler, task->after))
        return false;
    int pool = task->group->pool;
    return task->appends || index == scheduler->oldest ||
           scheduler->buffers.pools[pool].ahead < plan->pools[pool].spare;
}

/* The earliest task that can begin, but one of a serial chain first: nothing else can make up its delay. */
static int find_task(Scheduler *scheduler) {
    const Plan *plan = scheduler->plan;
    int found = NONE;
    for (int i = scheduler->oldest; i < plan->task_count && i - scheduler->oldest < scheduler->lookahead;
         i++) {
        bool serial = plan->tasks[i].after != NONE;
        if ((found == NONE || serial) && can_begin(scheduler, i)) {
            if (serial)
                return i;
            found = i;
        }
    }
    return found;
}

/* Returns the part to do. */
static int begin_task(Scheduler *scheduler, int index) {
    const Task *task = &scheduler->plan->tasks[index];
    TaskState *state = &scheduler->states[index];
    if (state->parts_begun == 0 && !task->appends) {
        scheduler->bands[index] = buffers_take(&scheduler->buffers, scheduler->plan, task->group->pool);
        Buffer *held = band_held(task->group, scheduler->bands[index]);
        if (held)
            *held = (Buffer){0};
        state->ahead = index != scheduler->oldest;
        scheduler->buffers.pools[task->group->pool].ahead += state->ahead;
    }
    return state->parts_begun++;
}

static void stop_counting_ahead(Scheduler *scheduler, int index) {
    scheduler->buffers.pools[scheduler->plan->tasks[index].group->pool].ahead -=
        scheduler->states[index].ahead;
    scheduler->states[index].ahead = false;
}

static void free_held(Scheduler *scheduler, int index) {
    Buffer *held = band_held(scheduler->plan->tasks[index].group, scheduler->bands[index]);
    if (held)
        free(held->data);
}

static void release_band(Scheduler *scheduler, int index) {
    stop_counting_ahead(scheduler, index);
    free_held(scheduler, index);
    buffers_give(&scheduler->buffers, scheduler->plan, scheduler->plan->tasks[index].group->pool,
                 scheduler->bands[index]);
    scheduler->bands[index] = NULL;
}

static void end_part(Scheduler *scheduler, int index) {
    const Plan *plan = scheduler->plan;
    const Task *task = &plan->tasks[index];
    scheduler->states[index].parts_done++;
    if (!is_done(scheduler, index))
        return;
    for (int k = task->first_input; k < task->first_input + task->input_count; k++) {
        int input = plan->task_inputs[k];
        if (++scheduler->states[input].uses_done == plan->tasks[input].uses)
            release_band(scheduler, input);
    }
    if (task->uses == 0 && !task->appends)
        release_band(scheduler, index);
    if (index != scheduler->oldest)
        return;
    while (scheduler->oldest < plan->task_count && is_done(scheduler, scheduler->oldest))
        if (++scheduler->oldest < plan->task_count)
            stop_counting_ahead(scheduler, scheduler->oldest);
    if (scheduler->options->progress)
        scheduler->options->progress(scheduler->options->context,
                                     (double)scheduler->oldest / plan->task_count);
}

static bool do_part(const Scheduler *scheduler, const Worker *worker, int index, int part, Error *error) {
    const Task *task = &scheduler->plan->tasks[index];
    if (task->appends)
        return append_band(task, scheduler->bands[scheduler->plan->task_inputs[task->first_input]], error);
    if (task->group->root->writer)
        return encode_band(worker, task, scheduler->bands[index], error);
    if (task->group->root->reader)
        return read_band(worker, task, scheduler->bands[index], error);
    compute_part(worker, task, part, scheduler->bands[index]);
    return true;
}

/* Called and returns with the lock held. */
static void work_on(Scheduler *scheduler, const Worker *worker, int index, Error *error) {
    int part = begin_task(scheduler, index);
    bool wake_another = scheduler->sleepers > 0 && find_task(scheduler) != NONE;
    pthread_mutex_unlock(&scheduler->lock);
    if (wake_another)
        pthread_cond_signal(&scheduler->wake);
    Timings *timings = scheduler->options->timings;
    double started = timings ? clock_seconds() : 0;
    bool succeeded = do_part(scheduler, worker, index, part, error);
    double seconds = timings ? clock_seconds() - started : 0;

    pthread_mutex_lock(&scheduler->lock);
    const Node *root = scheduler->plan->tasks[index].group->root;
    if (timings && !root->run)
        *(root->reader ? &timings->decoding : &timings->encoding) += seconds;
    if (!succeeded)
        scheduler->failed = !fail_like(scheduler->error, error);
    else if (scheduler->plan->graph->has_fault)
        scheduler->failed = true;
    else
        end_part(scheduler, index);
}

static void work(void *context, int thread) {
    Scheduler *scheduler = context;
    Worker worker = {.lane = thread,
                     .workspace = buffers_workspace(&scheduler->buffers, scheduler->plan, thread),
                     .bands = scheduler->bands};
    if (scheduler->options->timings)
        worker.stage_seconds = scheduler->stage_seconds + (size_t)thread * scheduler->stage_count;
    Error error = {0};
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->failed && scheduler->oldest < scheduler->plan->task_count) {
        int index = find_task(scheduler);
        if (index != NONE) {
            work_on(scheduler, &worker, index, &error);
        } else {
            scheduler->sleepers++;
            pthread_cond_wait(&scheduler->wake, &scheduler->lock);
            scheduler->sleepers--;
        }
    }
    for (int stage = 0; worker.stage_seconds && stage < scheduler->stage_count; stage++)
        scheduler->options->timings->stages[stage] += worker.stage_seconds[stage];
    pthread_cond_broadcast(&scheduler->wake);
    pthread_mutex_unlock(&scheduler->lock);
}

bool plan_run(const Plan *plan, const RunOptions *options, Error *error) {
    Scheduler scheduler = {.plan = plan,
                           .options = options,
                           .error = error,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .wake = PTHREAD_COND_INITIALIZER,
                           .stage_count = 1,
                           .lookahead = 1};
    for (int i = 0; i < plan->graph->node_count; i++)
        scheduler.stage_count = int_max(scheduler.stage_count, plan->graph->nodes[i]->stage + 1);
    for (int i = 0; i < plan->pool_count; i++)
        scheduler.lookahead += 4 * plan->pools[i].spare;
    scheduler.states = calloc((size_t)plan->task_count + 1, sizeof(TaskState));
    scheduler.bands = calloc((size_t)plan->task_count + 1, sizeof(char *));
    scheduler.stage_seconds = calloc((size_t)plan->threads * scheduler.stage_count, sizeof(double));
    int threads = 0;
    if (buffers_open(&scheduler.buffers, plan) && scheduler.states && scheduler.bands &&
        scheduler.stage_seconds)
        threads = threads_run(plan->threads, work, &scheduler);
    else
        scheduler.failed = !fail_memory(error);
    if (options->timings)
        options->timings->threads = int_max(options->timings->threads, threads);
    if (plan->graph->has_fault)
        fail_like(error, &plan->graph->fault);
    for (int i = 0; scheduler.failed && threads > 0 && i < plan->task_count; i++)
        free_held(&scheduler, i);
    buffers_close(&scheduler.buffers);
    free(scheduler.stage_seconds);
    free(scheduler.bands);
    free(scheduler.states);
    return !scheduler.failed;
}
