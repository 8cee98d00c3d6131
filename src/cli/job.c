#include "cli/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/once.h"
#include "base/sizes.h"
#include "cli/clipping.h"
#include "cli/explain.h"
#include "cli/names.h"

/* A pipe cannot be read ahead of its job, so it claims every four-digit page name. */
enum { PAGES_OF_A_PIPE = 10000 };

typedef struct Job Job;

typedef struct {
    const Job *job;
    char *name;
    const Stage *stage; /* the `save`, or NULL */
    WriteTarget target;
    Writer *writer;
    PieceLayout layout;
    uint64_t samples, clipped, collisions;
    bool lost_signal, kept_signal;
} Slot;

struct Job {
    const Tasks *tasks;
    int task;
    const JobOptions *options;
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

static bool open_reader(Job *job) {
    const Inputs *inputs = job->tasks->inputs;
    const ReadOptions *options = &job->build_options.read;
    job->reader = job->tasks->options->given[OPTION_STACK]
                      ? reader_open_stack(inputs->names, inputs->count, options, job->error)
                      : reader_open(task_input(job->tasks, job->task), options, job->error);
    return job->reader != NULL;
}

/* Needs job_close() whatever the result. */
static bool job_open(Job *job) {
    const Tasks *tasks = job->tasks;
    const char *input = task_input(tasks, job->task);
    job->file = input_title(input);
    job->build_options.read.lanes = job->options->threads;
    job->slots = calloc((size_t)tasks->slot_count, sizeof *job->slots);
    if (!job->slots)
        return fail_memory(job->error);
    for (int slot = 0; slot < tasks->slot_count; slot++) {
        job->slots[slot] = (Slot){.job = job, .name = task_output(tasks, job->task, slot, 0, job->error)};
        if (!job->slots[slot].name)
            return false;
    }
    if (!open_reader(job))
        return false;
    job->stored = reader_run(job->reader, 0)->info.shape;
    if (!task_format(tasks, job->slots[main_slot(tasks)].name, &job->build_options.format))
        job->build_options.format = reader_format(job->reader);
    return true;
}

/* Writers go first: they use the reader's metadata. */
static void job_close(Job *job) {
    for (int slot = 0; job->slots && slot < job->tasks->slot_count; slot++) {
        writer_close(job->slots[slot].writer);
        free(job->slots[slot].name);
    }
    free(job->slots);
    reader_close(job->reader);
}

static Slot *slot_of(const Job *job, const Output *output) {
    int slot = output->stage ? 0 : main_slot(job->tasks);
    while (slot < main_slot(job->tasks) && strcmp(job->tasks->pipeline->saves[slot], output->path) != 0)
        slot++;
    return &job->slots[slot];
}

/* Builds each run's graph in turn, and hands it to `use`. */
static bool each_run(Job *job, const BuildOptions *options, bool (*use)(Job *job)) {
    bool ok = true;
    for (job->run = 0; ok && job->run < reader_run_count(job->reader); job->run++) {
        ok = build_graph(&job->build, &job->tasks->pipeline->chain, job->reader, job->run, job->file, options,
                         job->error) &&
             use(job);
        build_free(&job->build);
    }
    return ok;
}

static bool add_to_totals(Job *job) {
    for (const Output *output = job->build.outputs; output; output = output->next) {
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
static bool rehearse(Job *job, bool (*use)(Job *job)) {
    BuildOptions quiet = job->build_options;
    quiet.read.warnings = (Warnings){0};
    return each_run(job, &quiet, use);
}

static bool judge_palette(Job *job) {
    for (const Output *output = job->build.outputs; output; output = output->next)
        if (!output->stage && reader_run(job->reader, job->run)->info.traits.palette)
            job->can_keep_palettes &= output->could_keep_palette;
    return true;
}

/* A file that is replaced keeps its palette if the stages only move pixels, so it is opened again for that.
 */
static bool retain_palettes(Job *job) {
    for (int run = 0; job->tasks->naming == NAMING_IN_PLACE && run < reader_run_count(job->reader); run++) {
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
    job->reader = reader_open(task_input(job->tasks, job->task), &options, job->error);
    return job->reader;
}

static char *page_path(void *context, int page, Error *error) {
    const Slot *slot = context;
    return task_output(slot->job->tasks, slot->job->task, (int)(slot - slot->job->slots), page, error);
}

static bool open_writer(Job *job, Slot *slot, Format format) {
    WriteOptions options = job->tasks->options->write;
    options.format = format;
    options.warnings = job->build_options.read.warnings;
    options.lanes = job->options->threads;
    if (slot->stage)
        options.compression = COMPRESSION_DEFAULT;
    slot->target.path = slot->name;
    slot->target.page_path = slot_is_paged(job->tasks, (int)(slot - job->slots)) ? page_path : NULL;
    slot->target.context = slot;
    slot->writer = writer_open(&slot->target, &options, job->error);
    return slot->writer != NULL;
}

static void attach_writers(void *context) {
    Job *job = context;
    const Metadata *metadata = reader_run(job->reader, job->run)->metadata;
    for (const Output *output = job->build.outputs; output; output = output->next) {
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
    const Job *job = context;
    const PageRun *run = reader_run(job->reader, job->run);
    double pages = run->first_page + fraction * shape_pages(run->info.shape);
    job->options->run.progress(job->options->run.context, pages / reader_page_count(job->reader));
}

static bool execute(Job *job, const Plan *plan) {
    const JobOptions *options = job->options;
    RunOptions run = {options->run.timings, options->run.progress ? run_advanced : NULL, job};
    budget_take(options->budget, plan_memory(plan));
    bool ok = plan_run(plan, &run, job->error);
    budget_return(options->budget, plan_memory(plan));
    for (const Output *output = job->build.outputs; output; output = output->next) {
        Slot *slot = slot_of(job, output);
        slot->clipped += output->counts.clipped;
        slot->collisions += output->counts.collisions;
        slot->lost_signal |= output->changes_depth && output->counts.saw_signal;
        slot->kept_signal |= output->counts.kept_signal;
    }
    return ok;
}

static void explain(const Job *job, const Plan *plan) {
    explain_input(job->file, job->reader, job->run, job->run == 0 ? &job->stored : NULL);
    explain_stages(job->tasks->pipeline, &job->build, plan);
    for (const Output *output = job->build.outputs; output; output = output->next) {
        bool unnamed = !output->stage && job->tasks->naming == NAMING_NONE;
        explain_output(unnamed ? NULL : slot_of(job, output)->name, output);
    }
    explain_memory(plan, job->options->threads);
}

static bool process_run(Job *job) {
    if (reader_run_count(job->reader) == 1)
        add_to_totals(job);
    if (!job->build.outputs)
        return true;
    if (!graph_try(&job->build.graph, attach_writers, job))
        return false;
    const Plan *plan = plan_make(&job->build.graph, job->options->threads);
    if (!plan)
        return false;
    if (!job->tasks->options->given[OPTION_EXPLAIN])
        return execute(job, plan);
    explain(job, plan);
    return true;
}

/* The main output comes last, so that once it exists, all do. */
static bool commit(Job *job) {
    const Tasks *tasks = job->tasks;
    if (!job->slots[main_slot(tasks)].writer)
        return fail(job->error, "%s: the pipeline keeps none of its pages", job->file);
    if (tasks->options->given[OPTION_EXPLAIN])
        return true;
    for (Slot *slot = job->slots; slot < job->slots + tasks->slot_count; slot++) {
        if (slot->writer && !writer_commit(slot->writer, job->error))
            return false;
        warn_of_clipping(tasks, slot->stage, slot->name, slot->clipped, slot->samples);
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

static void record_pages(const Job *job, int unknown) {
    const Tasks *tasks = job->tasks;
    for (int slot = 0; tasks->pages && slot < tasks->slot_count; slot++)
        tasks->pages[(size_t)job->task * tasks->slot_count + slot] =
            unknown ? unknown : job->slots[slot].target.pages;
}

bool job_run(const Tasks *tasks, int task, const JobOptions *options, Error *error) {
    Job job = {.tasks = tasks,
               .task = task,
               .options = options,
               .error = error,
               .build_options = tasks->options->build};
    job.build_options.read.warnings = warnings_once(&job.warnings, job.build_options.read.warnings);
    bool ok = job_open(&job) && retain_palettes(&job) &&
              (reader_run_count(job.reader) == 1 || rehearse(&job, add_to_totals)) &&
              each_run(&job, &job.build_options, process_run) && commit(&job);
    record_pages(&job, !ok);
    job_close(&job);
    return ok;
}

static bool reads_a_pipe(const Tasks *tasks, int task) {
    const char *source;
    struct stat status;
    for (int i = 0; (source = task_source(tasks, task, i)); i++) {
        bool is_script = source == tasks->options->text[OPTION_FILE];
        if (!is_script &&
            (is_standard_stream(source) ||
             (stat(source, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))))
            return true;
    }
    return false;
}

void job_count_pages(const Tasks *tasks, int task) {
    Error ignored = {0};
    Job job = {.tasks = tasks,
               .task = task,
               .options = &(JobOptions){.threads = 1},
               .error = &ignored,
               .build_options = tasks->options->build};
    job.build_options.read.warnings = (Warnings){0};
    if (reads_a_pipe(tasks, task))
        record_pages(&job, PAGES_OF_A_PIPE);
    else
        record_pages(&job, !(job_open(&job) && rehearse(&job, add_to_totals)));
    job_close(&job);
}
