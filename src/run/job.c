#include "run/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/once.h"
#include "base/sizes.h"
#include "cli/batch/names.h"
#include "cli/explain.h"
#include "run/advice.h"

/* A pipe cannot be read ahead of its job, so it claims every four-digit page name. */
enum { PAGES_OF_A_PIPE = 10000 };

typedef struct Run Run;

typedef struct {
    const Run *job;
    char *name;
    const Stage *stage; /* the `save`, or NULL */
    WriteTarget target;
    Writer *writer;
    PieceLayout layout;
    uint64_t samples, clipped, collisions;
    bool lost_signal, kept_signal;
} Slot;

struct Run {
    const Jobs *jobs;
    int task;
    const RunSettings *options;
    Error *error;
    const char *file; /* what messages call the input */
    BuildOptions build_options;
    OnceOnly warnings;
    bool can_keep_palettes;
    Reader *reader;
    Shape stored; /* of the first run, before the decoder is asked to shrink it */
    Slot *slots;
    int run;
    Build build; /* of that run */
};

static bool open_reader(Run *job) {
    const Inputs *inputs = job->jobs->inputs;
    const ReadOptions *options = &job->build_options.read;
    job->reader = job->jobs->options->given[OPTION_STACK]
                      ? reader_open_stack(inputs->names, inputs->count, options, job->error)
                      : reader_open(job_input(job->jobs, job->task), options, job->error);
    return job->reader != NULL;
}

/* Needs job_close() whatever the result. */
static bool job_open(Run *job) {
    const Jobs *jobs = job->jobs;
    const char *input = job_input(jobs, job->task);
    job->file = input_title(input);
    job->build_options.read.lanes = job->options->threads;
    job->slots = calloc((size_t)jobs->slot_count, sizeof *job->slots);
    if (!job->slots)
        return fail_memory(job->error);
    for (int slot = 0; slot < jobs->slot_count; slot++) {
        job->slots[slot] = (Slot){.job = job, .name = job_output(jobs, job->task, slot, 0, job->error)};
        if (!job->slots[slot].name)
            return false;
    }
    if (!open_reader(job))
        return false;
    job->stored = reader_run(job->reader, 0)->info.shape;
    if (!job_format(jobs, job->slots[main_slot(jobs)].name, &job->build_options.format))
        job->build_options.format = reader_format(job->reader);
    return true;
}

/* Writers go first: they use the reader's metadata. */
static void job_close(Run *job) {
    for (int slot = 0; job->slots && slot < job->jobs->slot_count; slot++) {
        writer_close(job->slots[slot].writer);
        free(job->slots[slot].name);
    }
    free(job->slots);
    reader_close(job->reader);
}

static Slot *slot_of(const Run *job, const Result *output) {
    int slot = output->stage ? 0 : main_slot(job->jobs);
    while (slot < main_slot(job->jobs) && strcmp(job->jobs->pipeline->saves[slot], output->path) != 0)
        slot++;
    return &job->slots[slot];
}

/* Builds each run's graph in turn, and hands it to `use`. */
static bool each_run(Run *job, const BuildOptions *options, bool (*use)(Run *job)) {
    bool ok = true;
    for (job->run = 0; ok && job->run < reader_run_count(job->reader); job->run++) {
        ok = build_graph(&job->build, &job->jobs->pipeline->chain, job->reader, job->run, job->file, options,
                         job->error) &&
             use(job);
        build_free(&job->build);
    }
    return ok;
}

static bool add_to_totals(Run *job) {
    for (const Result *output = job->build.results; output; output = output->next) {
        Slot *slot = slot_of(job, output);
        Shape shape = output->info.shape;
        size_t rows = size_mul((size_t)shape.height, (size_t)shape_pages(shape));
        slot->stage = output->stage;
        slot->target.pages += shape_pages(shape);
        slot->target.pixel_bytes += size_mul(rows, shape_row_bytes(shape));
        slot->samples += size_mul(rows, size_mul((size_t)shape.width, (size_t)shape.channels));
    }
    return true;
}

/* In silence, since the real builds will give the same warnings. */
static bool rehearse(Run *job, bool (*use)(Run *job)) {
    BuildOptions quiet = job->build_options;
    quiet.read.warnings = (Warnings){0};
    return each_run(job, &quiet, use);
}

static bool judge_palette(Run *job) {
    for (const Result *output = job->build.results; output; output = output->next)
        if (!output->stage && reader_run(job->reader, job->run)->info.traits.palette)
            job->can_keep_palettes &= output->could_keep_palette;
    return true;
}

/* A file that is replaced keeps its palette if the stages only move pixels, so it is opened again for that.
 */
static bool retain_palettes(Run *job) {
    for (int run = 0; job->jobs->naming == NAMING_IN_PLACE && run < reader_run_count(job->reader); run++) {
        const Traits *traits = &reader_run(job->reader, run)->info.traits;
        job->can_keep_palettes |= traits->palette && traits->palette_use == PALETTE_APPLIED;
    }
    if (job->can_keep_palettes && !rehearse(job, judge_palette))
        return false;
    if (!job->can_keep_palettes || job->build_options.no_data.exists)
        return true;
    ReadOptions options = job->build_options.read;
    options.palettes = PALETTE_RETAINED;
    reader_close(job->reader);
    job->reader = reader_open(job_input(job->jobs, job->task), &options, job->error);
    return job->reader;
}

static char *page_path(void *context, int page, Error *error) {
    const Slot *slot = context;
    return job_output(slot->job->jobs, slot->job->task, (int)(slot - slot->job->slots), page, error);
}

static bool open_writer(Run *job, Slot *slot, Format format) {
    WriteOptions options = job->jobs->options->write;
    options.format = format;
    options.warnings = job->build_options.read.warnings;
    options.lanes = job->options->threads;
    if (slot->stage)
        options.compression = COMPRESSION_DEFAULT;
    slot->target.path = slot->name;
    slot->target.page_path = slot_is_paged(job->jobs, (int)(slot - job->slots)) ? page_path : NULL;
    slot->target.context = slot;
    slot->writer = writer_open(&slot->target, &options, job->error);
    return slot->writer != NULL;
}

static void attach_writers(void *context) {
    Run *job = context;
    const Metadata *metadata = reader_run(job->reader, job->run)->metadata;
    for (const Result *output = job->build.results; output; output = output->next) {
        Slot *slot = slot_of(job, output);
        if ((!slot->writer && !open_writer(job, slot, output->format)) ||
            !writer_begin_run(slot->writer, &output->info, metadata, &slot->layout, job->error))
            graph_abort(&job->build.graph);
        if (output->could_keep_palette)
            build_warn(&job->build, "its palette's indices become colours; give --indexed to keep them");
        graph_sink(&job->build.graph, output->node, slot->writer, &slot->layout);
    }
}

static void run_advanced(void *context, double fraction) {
    const Run *job = context;
    const PageRun *run = reader_run(job->reader, job->run);
    double pages = run->first_page + fraction * shape_pages(run->info.shape);
    job->options->run.progress(job->options->run.context, pages / reader_page_count(job->reader));
}

static bool execute(Run *job, const Plan *plan) {
    const RunSettings *options = job->options;
    RunOptions run = {options->run.timings, options->run.progress ? run_advanced : NULL, job};
    budget_take(options->budget, plan_memory(plan));
    bool ok = plan_run(plan, &run, job->error);
    budget_return(options->budget, plan_memory(plan));
    for (const Result *output = job->build.results; output; output = output->next) {
        Slot *slot = slot_of(job, output);
        slot->clipped += output->counts.clipped;
        slot->collisions += output->counts.collisions;
        slot->lost_signal |= output->changes_depth && output->counts.saw_signal;
        slot->kept_signal |= output->counts.kept_signal;
    }
    return ok;
}

static void explain(const Run *job, const Plan *plan) {
    explain_input(job->file, job->reader, job->run, job->run == 0 ? &job->stored : NULL);
    explain_stages(job->jobs->pipeline, &job->build, plan);
    for (const Result *output = job->build.results; output; output = output->next) {
        bool unnamed = !output->stage && job->jobs->naming == NAMING_NONE;
        explain_output(unnamed ? NULL : slot_of(job, output)->name, output);
    }
    explain_memory(plan, job->options->threads);
}

static bool process_run(Run *job) {
    if (reader_run_count(job->reader) == 1)
        add_to_totals(job);
    if (!job->build.results)
        return true;
    if (!graph_try(&job->build.graph, attach_writers, job))
        return false;
    const Plan *plan = plan_make(&job->build.graph, job->options->threads);
    if (!plan)
        return false;
    if (!job->jobs->options->given[OPTION_EXPLAIN])
        return execute(job, plan);
    explain(job, plan);
    return true;
}

/* The main output comes last, so that once it exists, all do. */
static bool commit(Run *job) {
    const Jobs *jobs = job->jobs;
    if (!job->slots[main_slot(jobs)].writer)
        return fail(job->error, "%s: the pipeline keeps none of its pages", job->file);
    if (jobs->options->given[OPTION_EXPLAIN])
        return true;
    for (Slot *slot = job->slots; slot < job->slots + jobs->slot_count; slot++) {
        if (slot->writer && !writer_commit(slot->writer, job->error))
            return false;
        warn_of_clipping(jobs, slot->stage, slot->name, slot->clipped, slot->samples);
        const Warnings *warnings = &job->build_options.read.warnings;
        if (slot->lost_signal && !slot->kept_signal)
            warning(warnings,
                    "%s: every sample became 0 at this depth; give the input's true white with --white, or "
                    "add 'normalize'",
                    output_title(slot->name));
        if (slot->collisions)
            warning(warnings,
                    "%s: %" PRIu64
                    " samples with data now equal the no-data value; keep them apart with -d float",
                    output_title(slot->name), slot->collisions);
    }
    return true;
}

static void record_pages(const Run *job, int unknown) {
    const Jobs *jobs = job->jobs;
    for (int slot = 0; jobs->pages && slot < jobs->slot_count; slot++)
        jobs->pages[(size_t)job->task * jobs->slot_count + slot] =
            unknown ? unknown : job->slots[slot].target.pages;
}

bool job_run(const Jobs *jobs, int task, const RunSettings *options, Error *error) {
    Run job = {.jobs = jobs,
               .task = task,
               .options = options,
               .error = error,
               .build_options = jobs->options->build};
    job.build_options.read.warnings = warnings_once(&job.warnings, job.build_options.read.warnings);
    bool ok = job_open(&job) && retain_palettes(&job) &&
              (reader_run_count(job.reader) == 1 || rehearse(&job, add_to_totals)) &&
              each_run(&job, &job.build_options, process_run) && commit(&job);
    record_pages(&job, !ok);
    job_close(&job);
    return ok;
}

static bool reads_a_pipe(const Jobs *jobs, int task) {
    const char *source;
    struct stat status;
    for (int i = 0; (source = job_source(jobs, task, i)); i++) {
        bool is_script = source == jobs->options->text[OPTION_FILE];
        if (!is_script &&
            (is_standard_stream(source) ||
             (stat(source, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))))
            return true;
    }
    return false;
}

void job_count_pages(const Jobs *jobs, int task) {
    Error ignored = {0};
    Run job = {.jobs = jobs,
               .task = task,
               .options = &(RunSettings){.threads = 1},
               .error = &ignored,
               .build_options = jobs->options->build};
    job.build_options.read.warnings = (Warnings){0};
    if (reads_a_pipe(jobs, task))
        record_pages(&job, PAGES_OF_A_PIPE);
    else
        record_pages(&job, !(job_open(&job) && rehearse(&job, add_to_totals)));
    job_close(&job);
}
