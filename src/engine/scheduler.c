/* Hands the plan's tasks to threads.
 *
 * A thread that works on a plan is a worker. It has a number, which picks its workspace and its state in the
 * readers and writers. A worker takes the lock, claims some parts of tasks that are ready, does them without
 * the lock, and takes it again to record them. So there are no barriers, and a worker with nothing to do
 * sleeps. The lock guards all of the Scheduler. Bands need none: each part writes its own samples, and a band
 * is read only after the end of its task was recorded under the lock.
 *
 * A plan starts on its own thread alone, which goes through the tasks in order and so needs no lock, no heaps
 * and no spare buffers. With a single file it moves on to sharing at once. In a batch the other threads have
 * files of their own, so it does that only when one of them has become idle. */
#include <pthread.h>
#include <stdlib.h>

#include "engine/board.h"
#include "engine/ready.h"
#include "engine/stopwatch.h"
#include "engine/worker.h"
#include "os/clock.h"
#include "os/threads.h"

/* Light tasks are taken several at once, up to this much work, in Node.cost's units for one sample. */
enum { MOST_CLAIMS = 64 };
static const double most_claimed_work = 2e6;

typedef struct {
    int task, part;
} Claim;

/* What a worker takes on at one visit to the lock, in the order in which it must be done. */
typedef struct {
    Claim items[MOST_CLAIMS];
    int count;
    double work;
} Claims;

typedef struct {
    const Plan *plan;
    const RunOptions *options;
    Error *error;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    Board board;
    Ready ready;
    Stopwatch *stopwatch; /* or NULL */
    int sleepers;
    bool failed;
    CrewCall call;
    bool *numbers_taken; /* by the crew's helpers */
    int helpers;
} Scheduler;

static bool is_over(const Scheduler *scheduler) {
    return scheduler->failed || scheduler->board.oldest == scheduler->plan->task_count;
}

static Claim begin_part(Scheduler *scheduler, int index) {
    return (Claim){index, board_begin_part(&scheduler->board, index)};
}

/* Returns whether that was the task's last part. */
static bool end_part(Scheduler *scheduler, int index) {
    const RunOptions *options = scheduler->options;
    int oldest = scheduler->board.oldest;
    bool was_last = board_end_part(&scheduler->board, index);
    if (options->progress && scheduler->board.oldest > oldest)
        options->progress(options->context, (double)scheduler->board.oldest / scheduler->plan->task_count);
    return was_last;
}

/* Nothing may go on from a part that was given zeros for what a file has lost. */
static bool check_views(const Plan *plan, const Task *task, Error *error) {
    const Group *checked = NULL;
    for (int k = 0; k < task->input_count; k++) {
        const Group *store = plan->tasks[task_need(plan, task, k)].group;
        if (!store->is_viewed || store == checked)
            continue;
        if (!reader_check_views(store->root->reader, error))
            return false;
        checked = store;
    }
    return true;
}

static bool do_part(const Scheduler *scheduler, const Worker *worker, Claim claim, Error *error) {
    const Task *task = &scheduler->plan->tasks[claim.task];
    char *band = scheduler->board.bands[task->appends ? task_need(scheduler->plan, task, 0) : claim.task];
    double started = scheduler->stopwatch ? clock_seconds() : 0;
    bool succeeded = true;
    if (task->group->writes_rows)
        succeeded = append_rows(worker, task, error);
    else if (task->appends)
        succeeded = append_band(task, band, error);
    else if (task->group->root->writer)
        succeeded = encode_band(worker, task, band, error);
    else if (task->unpacks)
        succeeded = unpack_band(task, error);
    else if (task->group->root->reader)
        succeeded = read_band(worker, task, band, error);
    else
        compute_part(worker, task, claim.part, band);
    if (scheduler->stopwatch)
        stopwatch_add(scheduler->stopwatch, claim.task, clock_seconds() - started);
    return succeeded && check_views(scheduler->plan, task, error) && !scheduler->plan->graph->has_fault;
}

/* A node's fault is not in `error` but in the graph, where plan_run() finds it. */
static void note_failure(Scheduler *scheduler, const Error *error) {
    scheduler->failed = true;
    if (error->failed)
        fail_like(scheduler->error, error);
}

static Worker worker_of(const Scheduler *scheduler, int number) {
    const Board *board = &scheduler->board;
    return (Worker){number, buffers_workspace(&board->buffers, scheduler->plan, number), board->bands,
                    scheduler->stopwatch ? stopwatch_stages(scheduler->stopwatch, number) : NULL};
}

static int next_ready(const Scheduler *scheduler) {
    return ready_peek(&scheduler->ready, &scheduler->board.buffers, scheduler->board.oldest);
}

static bool has_room(const Claims *claims) {
    return claims->count < MOST_CLAIMS && claims->work < most_claimed_work;
}

static void add_claim(Scheduler *scheduler, Claims *claims, int index) {
    claims->items[claims->count++] = begin_part(scheduler, index);
    claims->work += scheduler->plan->tasks[index].group->part_work;
}

/* Only one append to a file is ever ready, so small ones would each cost a visit to the lock. But a worker
 * does its claims in order, and so may also take those that wait only for the one before. */
static void claim_followers(Scheduler *scheduler, Claims *claims, int append) {
    while (has_room(claims)) {
        append = ready_take_follower(&scheduler->ready, append);
        if (append == NONE)
            return;
        add_claim(scheduler, claims, append);
    }
}

static void claim_parts(Scheduler *scheduler, Claims *claims) {
    claims->count = 0;
    claims->work = 0;
    while (has_room(claims)) {
        int index = next_ready(scheduler);
        if (index == NONE)
            return;
        /* Claims are recorded together, so a heavy one would hold up all that wait for the light ones. */
        const Task *task = &scheduler->plan->tasks[index];
        if (claims->count > 0 && claims->work + task->group->part_work > most_claimed_work)
            return;
        bool has_more_parts = scheduler->board.states[index].parts_begun + 1 < task->group->parts;
        ready_take(&scheduler->ready, index, has_more_parts);
        add_claim(scheduler, claims, index);
        if (task->appends)
            claim_followers(scheduler, claims, index);
    }
}

/* A worker that leaves a task behind wakes one other, which does the same in its turn. So no more wake than
 * there is work for. */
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

/* Called and returns with the lock held, but works without it. */
static void do_claims(Scheduler *scheduler, const Worker *worker, const Claims *claims, Error *error) {
    pthread_mutex_unlock(&scheduler->lock);
    threads_return_home();
    int done = 0;
    while (done < claims->count && do_part(scheduler, worker, claims->items[done], error))
        done++;
    threads_lock(&scheduler->lock);
    if (done < claims->count)
        note_failure(scheduler, error);
    for (int i = 0; i < done; i++)
        if (end_part(scheduler, claims->items[i].task))
            ready_finish(&scheduler->ready, claims->items[i].task);
}

/* Called and returns with the lock held. Unless it `waits`, it returns as soon as no task is ready. */
static void take_tasks(Scheduler *scheduler, int number, bool waits) {
    Worker worker = worker_of(scheduler, number);
    Error error = {0};
    while (!is_over(scheduler)) {
        Claims claims;
        claim_parts(scheduler, &claims);
        if (claims.count > 0) {
            call_another(scheduler);
            do_claims(scheduler, &worker, &claims, &error);
        } else if (waits) {
            /* Another worker has the oldest task, and will look for more when that is done. */
            scheduler->sleepers++;
            pthread_cond_wait(&scheduler->wake, &scheduler->lock);
            scheduler->sleepers--;
        } else {
            return;
        }
    }
    pthread_cond_broadcast(&scheduler->wake);
}

static void work(void *context, int thread) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    take_tasks(scheduler, thread, true);
    pthread_mutex_unlock(&scheduler->lock);
}

/* A thread of the crew borrows a free number; 0 is the plan's own thread's. It does not sleep here, since
 * another file may have work for it. */
static void help(void *context) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    int number = 1;
    while (number < scheduler->plan->threads && scheduler->numbers_taken[number])
        number++;
    if (number < scheduler->plan->threads) {
        scheduler->numbers_taken[number] = true;
        scheduler->helpers++;
        take_tasks(scheduler, number, false);
        scheduler->helpers--;
        scheduler->numbers_taken[number] = false;
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static bool can_share(const Scheduler *scheduler) {
    const RunOptions *options = scheduler->options;
    if (scheduler->plan->threads == 1)
        return false;
    if (!options->crew)
        return true;
    if (!crew_has_idle(options->crew))
        return false;
    return !options->may_grow || options->may_grow(options->context, plan_memory(scheduler->plan));
}

static void work_alone(Scheduler *scheduler) {
    const Board *board = &scheduler->board;
    Worker worker = worker_of(scheduler, 0);
    Error error = {0};
    while (!is_over(scheduler)) {
        /* ready_open() cannot take over a task that is half done. */
        bool is_between_tasks = board->states[board->oldest].parts_begun == 0;
        if (is_between_tasks && can_share(scheduler))
            return;
        Claim claim = begin_part(scheduler, board->oldest);
        if (do_part(scheduler, &worker, claim, &error))
            end_part(scheduler, claim.task);
        else
            note_failure(scheduler, &error);
    }
}

static void note_lack_of_memory(Scheduler *scheduler) {
    fail_memory(scheduler->error);
    scheduler->failed = true;
}

/* Returns how many threads it started. */
static int work_shared(Scheduler *scheduler) {
    const Plan *plan = scheduler->plan;
    Crew *crew = scheduler->options->crew;
    scheduler->numbers_taken = calloc((size_t)plan->threads, sizeof(bool));
    if (!scheduler->numbers_taken || !buffers_share(&scheduler->board.buffers, plan) ||
        !ready_open(&scheduler->ready, plan, scheduler->board.oldest)) {
        note_lack_of_memory(scheduler);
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
                           .stopwatch = options->timings ? stopwatch_start(plan) : NULL};
    int threads = 0;
    if (board_open(&scheduler.board, plan, options->crew) && (scheduler.stopwatch || !options->timings)) {
        work_alone(&scheduler);
        threads = is_over(&scheduler) ? 1 : work_shared(&scheduler);
    } else {
        note_lack_of_memory(&scheduler);
    }
    if (scheduler.stopwatch)
        stopwatch_stop(scheduler.stopwatch, threads, options->timings);
    if (plan->graph->has_fault)
        fail_like(error, &plan->graph->fault);
    ready_close(&scheduler.ready);
    board_close(&scheduler.board);
    free(scheduler.numbers_taken);
    return !scheduler.failed;
}
