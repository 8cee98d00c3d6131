#include "cli/batch/batch.h"

#include <stdatomic.h>

#include "base/sizes.h"
#include "cli/batch/collisions.h"
#include "cli/batch/request.h"
#include "cli/batch/table_file.h"
#include "cli/batch/update.h"
#include "cli/explain.h"
#include "cli/make/depfile.h"
#include "cli/make/jobserver.h"
#include "cli/progress.h"
#include "cli/show/show.h"
#include "os/clock.h"
#include "os/threads.h"

typedef struct {
    const Jobs *jobs;
    int *queue; /* of jobs */
    int count;
    atomic_int next, failures;
    int wanted_threads, threads, most_threads;
    atomic_bool regroup; /* make has tokens to spare, so the workers stop and start again with more */
    Update update;
    Budget budget;
    Crew crew;
    Progress progress;
    TableFile *table; /* that all jobs share, or NULL */
    Timings *timings; /* one for each worker, or NULL */
} Batch;

static void report_failure(const Jobs *jobs, int job, const Error *error) {
    if (error->kind != ERROR_OUT_OF_MEMORY)
        report_in_pipeline(error, jobs->pipeline, jobs->options->text[OPTION_FILE]);
    else
        report("%s: %s", job_input(jobs, job), error->message);
}

static bool run_and_show(const Jobs *jobs, int job, Request request, Error *error) {
    const char *name = jobs->count > 1 ? job_input(jobs, job) : NULL;
    Preview preview = jobs->shows_picture ? show_room() : (Preview){0};
    request.preview = jobs->shows_picture ? &preview : NULL;
    if (jobs->shows_bars)
        request.table->drain = NULL;
    bool succeeded = job_run(jobs, job, request, error);
    if (jobs->shows_picture || jobs->shows_bars)
        report_transient("");
    if (succeeded && jobs->shows_bars)
        show_histogram(request.table, name);
    succeeded = succeeded && (!jobs->shows_picture || show_picture(&preview, name, error));
    preview_free(&preview);
    return succeeded;
}

static bool run_job(const Batch *batch, int position, Request request, Error *error) {
    const Jobs *jobs = batch->jobs;
    int job = batch->queue[position];
    bool has_own_table = jobs->has_table && !batch->table && jobs->naming != NAMING_NONE &&
                         !jobs->options->given[OPTION_EXPLAIN];
    update_stamp(&batch->update, job, &request.write.stamp, error);
    char *path = has_own_table ? job_output(jobs, job, main_slot(jobs), 0, error) : NULL;
    TableFile *own_table = path ? table_file_open(path, jobs->options, 1, error) : NULL;

    /* The rows end whatever has failed, since those of later jobs wait for their turn. */
    JobRows rows;
    job_rows_start(&rows, own_table ? own_table : batch->table, job_input(jobs, job));
    request.table = &rows.table;
    bool succeeded = !error->failed && run_and_show(jobs, job, request, error);
    succeeded = job_rows_end(&rows, own_table ? 0 : position, succeeded, error);
    const Error *verdict = &rows.table.verdict;
    if (own_table)
        succeeded &= table_file_close(own_table, request.write.stamp, verdict->failed, error);
    free(path);
    return succeeded && (!verdict->failed || fail_like(error, verdict));
}

/* Files do not wait for each other, so a batch's chain is that of its slowest. */
static void end_timing(Timings *timings, Activities earlier_chain, double seconds) {
    timings->chain.seconds[PREPARING] = seconds - timings->running;
    timings->sum.seconds[PREPARING] += seconds - timings->running;
    timings->chain = activities_longer(earlier_chain, timings->chain);
    timings->running = 0;
}

/* False when no job is left. */
static bool run_next(Batch *batch, int worker, Crew *crew) {
    int position = atomic_fetch_add(&batch->next, 1);
    if (position >= batch->count)
        return false;
    int job = batch->queue[position];
    Timings unused = {0}, *timings = batch->timings ? &batch->timings[worker] : &unused;
    Request request = {.threads = batch->threads,
                       .likely_threads = int_max(batch->threads / batch->count, 1),
                       .budget = &batch->budget,
                       .engine = {batch->timings ? timings : NULL,
                                  !crew && batch->progress.enabled ? progress_within_file : NULL,
                                  &batch->progress, crew}};
    Error error = {0};
    Activities earlier_chain = timings->chain;
    timings->chain = (Activities){0};
    double started = clock_seconds();
    if (!run_job(batch, position, request, &error)) {
        report_failure(batch->jobs, job, &error);
        batch->failures++;
    } else if (batch->timings && batch->count > 1) {
        report("%s: %.1f ms", job_input(batch->jobs, job), 1000 * (clock_seconds() - started));
    }
    end_timing(timings, earlier_chain, clock_seconds() - started);
    progress_file_done(&batch->progress);
    return true;
}

/* A team of threads cannot grow. So when make has tokens to spare, each worker stops after its file, and
 * run_queue() starts a larger team. */
static void work_on_files(void *context, int worker) {
    Batch *batch = context;
    crew_enter(&batch->crew);
    while (!batch->regroup && run_next(batch, worker, &batch->crew))
        if (batch->threads < batch->wanted_threads && jobserver_has_spare())
            batch->regroup = true;
    crew_leave(&batch->crew, !batch->regroup);
}

static int threads_available(const Batch *batch) {
    bool shared = jobserver_state() == JOBSERVER_JOINED && !batch->jobs->options->given[OPTION_EXPLAIN];
    return shared ? 1 + jobserver_take(batch->wanted_threads - 1) : batch->wanted_threads;
}

/* Whole files need no coordination and their decoders run side by side, so threads take those first. */
static void run_queue(Batch *batch) {
    bool in_order =
        batch->jobs->options->given[OPTION_EXPLAIN] || batch->jobs->shows_picture || batch->jobs->shows_bars;
    while (batch->next < batch->count) {
        batch->threads = threads_available(batch);
        batch->regroup = false;
        if (!in_order && batch->threads > 1 && batch->count - batch->next > 1)
            batch->most_threads =
                int_max(batch->most_threads, threads_run(batch->threads, work_on_files, batch));
        else
            run_next(batch, 0, NULL);
    }
    jobserver_return_all();
}

static bool allocate(Batch *batch, Arena *arena) {
    const Jobs *jobs = batch->jobs;
    batch->queue = arena_alloc(arena, (size_t)jobs->count, sizeof *batch->queue);
    if (!batch->queue || !jobs->options->given[OPTION_VERBOSE] || jobs->options->given[OPTION_EXPLAIN])
        return batch->queue != NULL;
    batch->timings = arena_alloc(arena, (size_t)batch->wanted_threads, sizeof *batch->timings);
    for (int i = 0; batch->timings && i < batch->wanted_threads; i++)
        if (!(batch->timings[i].stages =
                  arena_alloc(arena, (size_t)jobs->pipeline->stage_count + 1, sizeof(double))))
            return false;
    return batch->timings != NULL;
}

static bool any_is_stale(Batch *batch, Error *error) {
    for (int job = 0; job < batch->jobs->count; job++)
        if (job_is_in_shard(batch->jobs, job) && !update_is_fresh(&batch->update, job, error))
            return true;
    return false;
}

/* A shared table is made whole or not at all. Returns whether any job was left out as fresh. */
static bool fill_queue(Batch *batch, Error *error) {
    const Jobs *jobs = batch->jobs;
    const Options *options = jobs->options;
    bool may_skip = options->given[OPTION_UPDATE] && !(jobs_share_table(jobs) && any_is_stale(batch, error)),
         skips = false;
    for (int job = 0; job < jobs->count; job++) {
        if (!job_is_in_shard(jobs, job))
            continue;
        bool is_fresh = may_skip && (jobs_share_table(jobs) || update_is_fresh(&batch->update, job, error));
        if (!is_fresh)
            batch->queue[batch->count++] = job;
        else if (options->given[OPTION_VERBOSE] || options->given[OPTION_EXPLAIN])
            report("%s: up to date", job_input(jobs, job));
        skips |= is_fresh;
    }
    return skips;
}

static void report_timings(const Batch *batch) {
    const Pipeline *pipeline = batch->jobs->pipeline;
    Timings *sum = batch->timings;
    for (const Timings *part = sum + 1; part < sum + batch->wanted_threads; part++) {
        activities_add(&sum->sum, part->sum);
        sum->chain = activities_longer(sum->chain, part->chain);
        for (int stage = 0; stage <= pipeline->stage_count; stage++)
            sum->stages[stage] += part->stages[stage];
    }
    explain_timings(pipeline, sum, clock_seconds() - batch->progress.started,
                    int_max(batch->most_threads, sum->threads));
}

/* Where make withholds its jobserver it counts this process as one job, so one thread is its due. */
static int wanted_threads(const Options *options) {
    if (jobserver_state() != JOBSERVER_WITHHELD || options->given[OPTION_THREADS])
        return options->threads;
    if (options->given[OPTION_VERBOSE])
        report("make keeps its jobserver from this recipe; start the line with + to use idle job slots");
    return 1;
}

static bool prepare(Batch *batch, Arena *arena, Error *error) {
    const Jobs *jobs = batch->jobs;
    if (!jobs_count_pages(jobs, error) || !refuse_collisions(jobs, error))
        return false;
    if (jobs->options->given[OPTION_DEPFILE] && !depfile_check(jobs, error))
        return false;
    if (!allocate(batch, arena))
        return fail_memory(error);
    if (!update_init(&batch->update, jobs, error))
        return false;
    bool skips = fill_queue(batch, error);
    if (!error->failed && !skips && jobs_share_table(jobs) && !jobs->options->given[OPTION_EXPLAIN])
        batch->table = table_file_open(jobs->path, jobs->options, batch->count, error);
    return !error->failed;
}

static bool run_and_sum_up(Batch *batch, Error *error) {
    const Options *options = batch->jobs->options;
    bool explaining = options->given[OPTION_EXPLAIN];
    progress_start(&batch->progress, explaining ? PROGRESS_NEVER : options->progress, batch->count);
    run_queue(batch);
    progress_end(&batch->progress);
    if (batch->table &&
        !table_file_close(batch->table, batch->update.table_stamp, batch->failures > 0, error))
        return false;
    if (batch->timings && batch->failures < batch->count)
        report_timings(batch);
    if (batch->failures && batch->jobs->count > 1)
        report("%d of %d file%s failed", batch->failures, batch->count, batch->count == 1 ? "" : "s");
    if (options->given[OPTION_DEPFILE] && !explaining && !depfile_write(batch->jobs, error))
        return false;
    return batch->failures == 0;
}

Status batch_run(const Jobs *jobs) {
    Batch batch = {.jobs = jobs,
                   .wanted_threads = wanted_threads(jobs->options),
                   .budget = BUDGET_OF(jobs->options->build.limits.memory),
                   .crew = CREW_INITIALIZER};
    Arena arena = {0};
    Error error = {0};
    Status status = STATUS_BAD_COMMAND;
    if (prepare(&batch, &arena, &error))
        status = run_and_sum_up(&batch, &error) ? STATUS_DONE : STATUS_FILE_FAILED;
    if (error.failed)
        report("%s", error.message);
    arena_free(&arena);
    return status;
}
