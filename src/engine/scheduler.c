/* Hands the plan's tasks to threads. There are no barriers, and a thread with nothing to do sleeps. In a
 * batch, the plan's own thread works through them in order until others are free to help. */
#include <pthread.h>
#include <stdlib.h>

#include "engine/ready.h"
#include "engine/stopwatch.h"
#include "engine/worker.h"
#include "os/clock.h"
#include "os/threads.h"

/* Light tasks are taken several at once, up to this much work, in Node.cost's units for one sample. */
enum { MOST_CLAIMS = 64 };
static const double most_claimed_work = 2e6;

typedef struct {
    int parts_begun, parts_done;
    int uses_done;
    bool ahead; /* counts among its pool's spare buffers */
} TaskState;

typedef struct {
    int task, part;
} Claim;

typedef struct {
    const Plan *plan;
    const RunOptions *options;
    Error *error;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    Buffers buffers;
    Ready ready;
    TaskState *states;
    char **bands;
    Stopwatch *stopwatch; /* or NULL */
    int oldest;           /* the first task not done */
    int sleepers;
    bool failed;
    CrewCall call;
    bool *lanes_taken; /* by the crew's helpers */
    int helpers;
} Scheduler;

static bool is_done(const Scheduler *scheduler, int index) {
    return scheduler->states[index].parts_done == scheduler->plan->tasks[index].group->parts;
}

static bool is_over(const Scheduler *scheduler) {
    return scheduler->failed || scheduler->oldest == scheduler->plan->task_count;
}

static Claim begin_part(Scheduler *scheduler, int index) {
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
    return (Claim){index, state->parts_begun++};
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

/* Returns whether that was the task's last part. */
static bool end_part(Scheduler *scheduler, int index) {
    const Plan *plan = scheduler->plan;
    const Task *task = &plan->tasks[index];
    scheduler->states[index].parts_done++;
    if (!is_done(scheduler, index))
        return false;
    for (int k = task->first_input; k < task->first_input + task->input_count; k++) {
        int input = plan->task_inputs[k];
        if (++scheduler->states[input].uses_done == plan->tasks[input].uses)
            release_band(scheduler, input);
    }
    if (task->uses == 0 && !task->appends)
        release_band(scheduler, index);
    if (index != scheduler->oldest)
        return true;
    while (scheduler->oldest < plan->task_count && is_done(scheduler, scheduler->oldest))
        if (++scheduler->oldest < plan->task_count)
            stop_counting_ahead(scheduler, scheduler->oldest);
    if (scheduler->options->progress)
        scheduler->options->progress(scheduler->options->context,
                                     (double)scheduler->oldest / plan->task_count);
    return true;
}

static bool do_part(const Scheduler *scheduler, const Worker *worker, Claim claim, Error *error) {
    const Task *task = &scheduler->plan->tasks[claim.task];
    char *band = scheduler->bands[task->appends ? task_need(scheduler->plan, task, 0) : claim.task];
    double started = scheduler->stopwatch ? clock_seconds() : 0;
    bool succeeded = true;
    if (task->appends)
        succeeded = append_band(task, band, error);
    else if (task->group->root->writer)
        succeeded = encode_band(worker, task, band, error);
    else if (task->group->root->reader)
        succeeded = read_band(worker, task, band, error);
    else
        compute_part(worker, task, claim.part, band);
    if (scheduler->stopwatch)
        stopwatch_add(scheduler->stopwatch, claim.task, clock_seconds() - started);
    return succeeded && !scheduler->plan->graph->has_fault;
}

static void note_failure(Scheduler *scheduler, const Error *error) {
    scheduler->failed = true;
    if (error->failed)
        fail_like(scheduler->error, error);
}

static Worker worker_of(const Scheduler *scheduler, int lane) {
    return (Worker){lane, buffers_workspace(&scheduler->buffers, scheduler->plan, lane), scheduler->bands,
                    scheduler->stopwatch ? stopwatch_stages(scheduler->stopwatch, lane) : NULL};
}

static int next_ready(const Scheduler *scheduler) {
    return ready_peek(&scheduler->ready, &scheduler->buffers, scheduler->oldest);
}

/* Returns how many. */
static int claim_parts(Scheduler *scheduler, Claim claims[MOST_CLAIMS]) {
    int count = 0;
    double work = 0;
    for (int index;
         count < MOST_CLAIMS && work < most_claimed_work && (index = next_ready(scheduler)) != NONE;) {
        const Group *group = scheduler->plan->tasks[index].group;
        if (count > 0 && work + group->part_work > most_claimed_work)
            break;
        ready_take(&scheduler->ready, index, scheduler->states[index].parts_begun + 1 < group->parts);
        do {
            claims[count++] = begin_part(scheduler, index);
            work += group->part_work;
        } while (count < MOST_CLAIMS && work < most_claimed_work && scheduler->plan->tasks[index].appends &&
                 (index = ready_take_follower(&scheduler->ready, index)) != NONE);
    }
    return count;
}

/* One thread wakes the next, for as long as there are tasks. */
static void call_another(Scheduler *scheduler) {
    Crew *crew = scheduler->options->crew;
    bool has_idle = crew && crew_has_idle(crew) && scheduler->helpers + 1 < scheduler->plan->threads;
    if ((scheduler->sleepers == 0 && !has_idle) || next_ready(scheduler) == NONE)
        return;
    if (scheduler->sleepers > 0)
        pthread_cond_signal(&scheduler->wake);
    else
        crew_call(crew, &scheduler->call);
}

/* Called and returns with the lock held. Unless it `waits`, it returns as soon as no task is ready. */
static void take_tasks(Scheduler *scheduler, int lane, bool waits) {
    Worker worker = worker_of(scheduler, lane);
    Error error = {0};
    while (!is_over(scheduler)) {
        Claim claims[MOST_CLAIMS];
        int count = claim_parts(scheduler, claims), done = 0;
        if (count == 0 && !waits)
            return;
        if (count == 0) {
            scheduler->sleepers++;
            pthread_cond_wait(&scheduler->wake, &scheduler->lock);
            scheduler->sleepers--;
            continue;
        }
        call_another(scheduler);
        pthread_mutex_unlock(&scheduler->lock);
        while (done < count && do_part(scheduler, &worker, claims[done], &error))
            done++;
        threads_lock(&scheduler->lock);
        if (done < count)
            note_failure(scheduler, &error);
        for (int i = 0; i < done; i++)
            if (end_part(scheduler, claims[i].task))
                ready_finish(&scheduler->ready, claims[i].task);
    }
    pthread_cond_broadcast(&scheduler->wake);
}

static void work(void *context, int thread) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    take_tasks(scheduler, thread, true);
    pthread_mutex_unlock(&scheduler->lock);
}

static void help(void *context) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    int lane = 1;
    while (lane < scheduler->plan->threads && scheduler->lanes_taken[lane])
        lane++;
    if (lane < scheduler->plan->threads) {
        scheduler->lanes_taken[lane] = true;
        scheduler->helpers++;
        take_tasks(scheduler, lane, false);
        scheduler->helpers--;
        scheduler->lanes_taken[lane] = false;
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static bool can_share(const Scheduler *scheduler) {
    const RunOptions *options = scheduler->options;
    return scheduler->plan->threads > 1 &&
           (!options->crew ||
            (crew_has_idle(options->crew) &&
             (!options->may_grow || options->may_grow(options->context, plan_memory(scheduler->plan)))));
}

static void run_alone(Scheduler *scheduler) {
    Worker worker = worker_of(scheduler, 0);
    Error error = {0};
    while (!is_over(scheduler) &&
           (scheduler->states[scheduler->oldest].parts_begun > 0 || !can_share(scheduler))) {
        Claim claim = begin_part(scheduler, scheduler->oldest);
        if (do_part(scheduler, &worker, claim, &error))
            end_part(scheduler, claim.task);
        else
            note_failure(scheduler, &error);
    }
}

/* Returns how many threads it started. */
static int run_shared(Scheduler *scheduler) {
    const Plan *plan = scheduler->plan;
    Crew *crew = scheduler->options->crew;
    scheduler->lanes_taken = calloc((size_t)plan->threads, sizeof(bool));
    if (!scheduler->lanes_taken || !buffers_share(&scheduler->buffers, plan) ||
        !ready_open(&scheduler->ready, plan, scheduler->oldest)) {
        scheduler->failed = !fail_memory(scheduler->error);
        return 1;
    }
    if (!crew)
        return threads_run(plan->threads, work, scheduler);
    scheduler->call = (CrewCall){help, scheduler};
    work(scheduler, 0);
    crew_withdraw(crew, &scheduler->call);
    return 1;
}

bool plan_run(const Plan *plan, const RunOptions *options, Error *error) {
    Scheduler scheduler = {.plan = plan,
                           .options = options,
                           .error = error,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .wake = PTHREAD_COND_INITIALIZER,
                           .states = calloc((size_t)plan->task_count + 1, sizeof(TaskState)),
                           .bands = calloc((size_t)plan->task_count + 1, sizeof(char *)),
                           .stopwatch = options->timings ? stopwatch_start(plan) : NULL};
    int threads = 0;
    if (buffers_open(&scheduler.buffers, plan, options->crew) && scheduler.states && scheduler.bands &&
        (scheduler.stopwatch || !options->timings)) {
        run_alone(&scheduler);
        threads = is_over(&scheduler) ? 1 : run_shared(&scheduler);
    } else {
        scheduler.failed = !fail_memory(error);
    }
    if (scheduler.stopwatch)
        stopwatch_stop(scheduler.stopwatch, threads, options->timings);
    if (plan->graph->has_fault)
        fail_like(error, &plan->graph->fault);
    for (int i = 0; scheduler.failed && threads > 0 && i < plan->task_count; i++)
        free_held(&scheduler, i);
    ready_close(&scheduler.ready);
    buffers_close(&scheduler.buffers);
    free(scheduler.lanes_taken);
    free(scheduler.bands);
    free(scheduler.states);
    return !scheduler.failed;
}
