#include "run/run.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/once.h"
#include "base/paths.h"
#include "base/sizes.h"
#include "base/template.h"
#include "nodes/chunks.h"
#include "os/identity.h"
#include "run/advice.h"
#include "run/losses.h"
#include "run/pyramid.h"
#include "stage/whole.h"

typedef struct {
    const char *template; /* NULL if the name is literal */
    const char *input;
    int first_page;
    char *name;
    const Stage *stage; /* the `save`, or NULL */
    WriteTarget target;
    Writer *writer;
    PieceLayout layout;
    const Node *sink;
    bool awaits_shards; /* a store that others are to finish */
    Damage damage;
} Slot;

typedef struct {
    const Request *request;
    Error *error;
    BuildOptions options;
    OnceOnly warnings;
    LossJudge judge;       /* of what the input and the main output lose */
    LossJudge saves_judge; /* a `save` never replaces the input */
    Losses saves_losses;
    Share share;
    Reader *reader;
    Buffer loaded;  /* readers whose metadata the writers use */
    bool has_ended; /* some section got to the last stage */
    Slot *slots;
    int slot_count;
    Planned current;
    Build build;        /* of the current section */
    double progress[2]; /* the shares of that section that are done before and after the plan at hand */
} Run;

static Slot *main_slot(const Run *run) {
    return &run->slots[run->slot_count - 1];
}

static char *slot_name(void *context, int page, Error *error) {
    const Slot *slot = context;
    char *name = template_expand(slot->template, slot->input, slot->first_page + page);
    if (!name)
        fail_memory(error);
    return name;
}

static bool name_slots(Run *run) {
    const Request *request = run->request;
    run->slots = calloc((size_t)request->pipeline->save_count + 1, sizeof *run->slots);
    if (!run->slots)
        return fail_memory(run->error);
    run->slot_count = request->pipeline->save_count + 1;
    for (Slot *slot = run->slots; slot <= main_slot(run); slot++) {
        slot->input = request->inputs[0];
        slot->first_page = request->first_page;
        const char *output = request->output ? request->output : "";
        if (slot < main_slot(run))
            slot->template = request->pipeline->saves[slot - run->slots];
        else if (request->output_is_template)
            slot->template = request->output;
        if (slot->template && !template_suits(slot->template, slot->input, run->error))
            return false;
        slot->name = slot->template ? slot_name(slot, 0, run->error) : strdup(output);
        if (!slot->name)
            return fail_memory(run->error);
        bool is_paged = slot->template && template_uses_page(slot->template);
        slot->target = (WriteTarget){slot->name, is_paged ? slot_name : NULL, slot};
    }
    return true;
}

static void grow_share(void *share, size_t total) {
    share_grow(share, total);
}

/* Whether the main output lands on one of the inputs, by whatever name. */
static bool find_replacement(const Run *run, bool *replaces) {
    const Request *request = run->request;
    const char *output = main_slot(run)->name;
    *replaces = false;
    if (!request->output || request->names_no_file || request->input_count > 1 ||
        is_standard_stream(output) || is_standard_stream(request->inputs[0]))
        return true;
    char *written = file_identity(output), *read = file_identity(request->inputs[0]);
    bool found = written && read;
    *replaces = found && strcmp(written, read) == 0;
    free(written);
    free(read);
    return found || fail_memory(run->error);
}

static bool starts_with_first_page(const Chain *chain) {
    const Arg *range = chain->count > 0 ? stage_arg(chain->stages, "range") : NULL;
    return range && strcmp(chain->stages->filter->name, "page") == 0 && range->given && range->highs[0] == 0;
}

static bool start_judges(Run *run) {
    LossRules rules = {.strips = run->request->write.strip,
                       .wants_first_frame = starts_with_first_page(&run->request->pipeline->chain)};
    run->saves_losses = loss_judge_start(&run->saves_judge, rules, run->options.read.warnings);
    if (!find_replacement(run, &rules.replaces))
        return false;
    run->options.read.losses = loss_judge_start(&run->judge, rules, run->options.read.warnings);
    return true;
}

static bool losses_are_accepted(Run *run) {
    return loss_judge_accepts(&run->judge, run->error) && loss_judge_accepts(&run->saves_judge, run->error);
}

static bool open_reader(Run *run) {
    const Request *request = run->request;
    BuildOptions *options = &run->options;
    int count = request->input_count;
    if (options->along == ALONG_C) {
        options->channel_files = request->inputs + 1;
        options->channel_file_count = count - 1;
        count = 1;
    }
    /* The files of a stack may differ in their palettes, so only a single one keeps its indices. */
    ReadOptions read = options->read;
    if (count == 1 && read.palettes == PALETTE_APPLIED)
        read.palettes = PALETTE_RETAINED;
    run->reader = reader_open_stack(request->inputs, count, &read, run->error);
    if (run->reader && read.picks_series && read.series >= reader_series_count(run->reader))
        return fail(run->error, "%s: there is no --series %d: it has one image, number 0", run->current.file,
                    read.series);
    return run->reader;
}

/* Needs close_run() whatever the result. */
static bool open_run(Run *run, const Request *request, Warnings warnings, Error *error) {
    *run = (Run){request, error, request->build, .share = {request->budget},
                 .current.file = input_title(request->inputs[0])};
    run->options.read.workers = request->threads;
    run->options.read.likely_workers = request->engine.crew ? request->likely_threads : request->threads;
    run->options.read.warnings = warnings_once(&run->warnings, warnings);
    /* A pyramid's levels share one type, and averages are floats. */
    run->options.read.keeps_wide_samples =
        !request->write.makes_pyramid || run->options.read.palettes == PALETTE_INDEXED;
    run->options.read.along_time = run->options.along == ALONG_T;
    run->options.first_page = request->first_page;
    run->options.table = request->table;
    run->options.input = request->inputs[0];
    run->options.has_no_image = !request->output;
    run->options.crew = request->engine.crew;
    run->options.meter = (MemoryMeter){grow_share, &run->share};
    if (!name_slots(run) || !start_judges(run))
        return false;
    run->options.strips = request->write.strip;
    run->options.replaces = run->judge.rules.replaces;
    if (!open_reader(run))
        return false;
    if (run->options.format)
        return true;
    run->options.format = reader_format(run->reader);
    return run->options.format->encoder || !request->output ||
           fail(error, "%s: imfilt does not write %s; name the output's format with -t or its extension",
                run->current.file, run->options.format->title);
}

/* Writers go first: they use the reader's metadata. */
static void close_run(Run *run) {
    for (int slot = 0; slot < run->slot_count; slot++) {
        writer_close(run->slots[slot].writer);
        free(run->slots[slot].name);
    }
    free(run->slots);
    reader_close(run->reader);
    for (size_t i = 0; i < run->loaded.size / sizeof(Reader *); i++)
        reader_close(((Reader **)run->loaded.data)[i]);
    free(run->loaded.data);
}

static Slot *slot_of(const Run *run, const Result *result) {
    Slot *slot = result->stage ? run->slots : main_slot(run);
    while (slot < main_slot(run) && strcmp(slot->template, result->path) != 0)
        slot++;
    return slot;
}

/* Builds the graph of each section in turn, and hands it to `use`. */
static bool each_graph(Run *run, const BuildOptions *options, bool (*use)(Run *run)) {
    Planned *current = &run->current;
    bool ok = true;
    for (current->section = 0; ok && current->section < reader_section_count(run->reader);
         current->section++) {
        current->stored = reader_section(run->reader, current->section)->info.shape;
        ok = build_graph(&run->build, &run->request->pipeline->chain, run->reader, current->section,
                         current->file, options, run->error) &&
             use(run);
        build_free(&run->build);
        share_return(&run->share);
    }
    return ok;
}

/* As after `trim | tile`. */
static bool samples_decide_page_count(const Chain *chain) {
    bool size_is_unknown = false;
    for (const Stage *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        if (size_is_unknown && stage->filter->counts_by_size)
            return true;
        size_is_unknown |= stage->filter->sizes_by_samples;
    }
    return false;
}

/* In silence, since the real builds will give the same warnings. */
static bool rehearse(Run *run, bool (*use)(Run *run)) {
    BuildOptions quiet = run->options;
    quiet.notes = (Warnings){0};
    quiet.reads_no_samples = !samples_decide_page_count(&run->request->pipeline->chain);
    quiet.read.warnings = (Warnings){0};
    quiet.read.losses = (Losses){0};
    return each_graph(run, &quiet, use);
}

static bool add_to_totals(Run *run) {
    for (const Result *result = run->build.results; result; result = result->next) {
        Slot *slot = slot_of(run, result);
        Shape shape = result->info.shape;
        slot->stage = result->stage;
        slot->target.pages += shape_pages(shape);
        slot->target.pixel_bytes +=
            size_mul(size_mul((size_t)shape.height, (size_t)shape_pages(shape)), shape_row_bytes(shape));
    }
    return true;
}

static bool can_be_read_twice(const char *path) {
    struct stat status;
    return !is_standard_stream(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Writers must know how many pages will come, which with several runs of them takes a rehearsal. */
static bool count_pages_ahead(Run *run) {
    const Request *request = run->request;
    if (reader_section_count(run->reader) == 1)
        return true;
    if (!samples_decide_page_count(&request->pipeline->chain))
        return rehearse(run, add_to_totals);
    for (int i = 0; i < request->input_count; i++)
        if (!can_be_read_twice(request->inputs[i]))
            return fail(run->error,
                        "%s: `trim` before `tile` must read pages that differ twice, which a pipe does not "
                        "allow; save it as a file first",
                        input_title(request->inputs[i]));
    if (!rehearse(run, add_to_totals))
        return false;
    reader_close(run->reader);
    return open_reader(run);
}

static bool only_copies(const Chain *chain) {
    return chain->count == 1 && strcmp(chain->stages->filter->name, "copy") == 0;
}

static bool open_writer(Run *run, Slot *slot, const Result *result) {
    WriteOptions options = run->request->write;
    options.format = result->format;
    options.workers = run->request->threads;
    options.warnings = run->options.read.warnings;
    options.losses = result->stage ? run->saves_losses : run->options.read.losses;
    options.replaces = !result->stage && run->judge.rules.replaces;
    options.sets_depth = run->options.depth != DEPTH_DEFAULT;
    options.keeps_private |= options.replaces || only_copies(&run->request->pipeline->chain);
    options.strip |= result->info.traits.source.is_collage;
    if (result->stage) {
        options.compression = COMPRESSION_DEFAULT;
        options.shard_count = 0;
    }
    if (result->quality) {
        options.quality = result->quality;
        options.keeps_quality = false;
    }
    slot->writer = writer_open(&slot->target, &options, run->error);
    return slot->writer;
}

/* A loaded file's reader passes to the run, since its metadata must outlive the graph. */
static const Metadata *metadata_of(Run *run, const Result *result) {
    const Metadata *loaded = result->info.traits.source.metadata;
    for (OpenFile *file = run->build.files; file; file = file->next) {
        if (!file->reader || file->image.traits.source.metadata != loaded)
            continue;
        if (!buffer_append(&run->loaded, &file->reader, sizeof(Reader *), run->error))
            graph_abort(&run->build.graph);
        file->reader = NULL;
    }
    return loaded;
}

static void attach_writers(void *context) {
    Run *run = context;
    for (const Result *result = run->build.results; result; result = result->next) {
        Slot *slot = slot_of(run, result);
        if ((!slot->writer && !open_writer(run, slot, result)) ||
            !writer_begin_section(slot->writer, &result->info, metadata_of(run, result), &slot->layout,
                                  run->error))
            graph_abort(&run->build.graph);
        if (result->format->is_store)
            slot->sink =
                chunk_sink(&run->build.graph, result->node, &result->info, slot->writer, &slot->layout);
        else
            slot->sink = graph_sink(&run->build.graph, result->node, slot->writer, &slot->layout);
    }
}

static void attach_preview(void *context) {
    Run *run = context;
    if (run->request->preview && !run->build.dropped)
        preview_attach(run->request->preview, &run->build);
}

static void report_progress(void *context, double fraction) {
    const Run *run = context;
    const Section *pages = reader_section(run->reader, run->current.section);
    fraction = run->progress[0] + fraction * (run->progress[1] - run->progress[0]);
    double done = pages->first_page + fraction * shape_pages(pages->info.shape);
    run->request->engine.progress(run->request->engine.context, done / reader_page_count(run->reader));
}

static bool may_grow(void *context, size_t total) {
    return share_try(&((Run *)context)->share, total);
}

static bool execute(void *context, const Plan *plan, double from, double to) {
    Run *run = context;
    const RunOptions *asked = &run->request->engine;
    run->progress[0] = from;
    run->progress[1] = to;
    share_settle(&run->share, asked->crew ? plan_memory_alone(plan) : plan_memory(plan));
    return plan_run(
        plan,
        &(RunOptions){asked->timings, asked->progress ? report_progress : NULL, run, asked->crew, may_grow},
        run->error);
}

/* Levels take a third as long as the first one did, and show as its end. */
static bool execute_level(void *context, const Plan *plan, double from, double to) {
    (void)from, (void)to;
    return execute(context, plan, 1, 1);
}

static BoxJob box_job_of(Run *run, const Slot *slot) {
    const Request *request = run->request;
    const WriteOptions *write = &request->write;
    int shard_count = slot == main_slot(run) ? write->shard_count : 0;
    return (BoxJob){&run->build,
                    slot->sink,
                    slot->writer,
                    &slot->layout,
                    request->threads,
                    shard_count ? write->shard : 0,
                    shard_count,
                    write->resumes || shard_count > 0,
                    request->others_changed_at,
                    execute,
                    run};
}

static void inspect(Run *run, const Plan *plan, const BoxCut *cut) {
    run->current.reader = run->reader;
    run->current.build = &run->build;
    run->current.plan = plan;
    run->current.cut = cut;
    if (run->request->inspect)
        run->request->inspect(run->request->context, &run->current);
}

/* Boxes follow one sink. Beside another output, a table or a preview, a store is made in one piece. */
static Slot *lone_store(const Run *run) {
    const Result *result = run->build.results;
    bool has_other_sink =
        filter_makes_table(pipeline_last_filter(run->request->pipeline)) || run->request->preview;
    return result && !result->next && result->format->is_store && !has_other_sink ? slot_of(run, result)
                                                                                  : NULL;
}

static bool process_in_boxes(Run *run, Slot *slot) {
    BoxJob job = box_job_of(run, slot);
    if (run->request->only_plans) {
        BoxCut cut;
        const Plan *plan = boxes_explain(&job, &cut);
        if (plan)
            inspect(run, plan, &cut);
        return plan != NULL;
    }
    bool is_whole = false, is_done = boxes_run(&job, &is_whole);
    slot->awaits_shards = !is_whole;
    return is_done;
}

static bool has_paged_pages(const Run *run) {
    for (const Slot *slot = run->slots; slot <= main_slot(run); slot++)
        if (slot->target.page_path && slot->target.pages > 1)
            return true;
    return false;
}

static bool process_in_one_piece(Run *run) {
    const Request *request = run->request;
    const Plan *plan = plan_make(&run->build.graph, request->threads);
    if (!plan)
        return false;
    inspect(run, plan, NULL);
    if (request->is_frame && has_paged_pages(run))
        return fail(run->error, "%s: with --frames, {page} counts frames, so each must give one page",
                    run->current.file);
    if (request->only_plans)
        return true;
    for (const Result *result = run->build.results; result; result = result->next)
        if (result->format->is_store && !store_start(slot_of(run, result)->writer, run->error))
            return false;
    return execute(run, plan, 0, 1);
}

static bool add_pyramid(Run *run, const Result *result) {
    BoxJob job = box_job_of(run, slot_of(run, result));
    BuildOptions options = run->options;
    job.run = execute_level;
    options.format = result->format;
    return pyramid_add_levels(job, &result->info, &options, run->current.file, run->error);
}

static bool process(Run *run) {
    if (reader_section_count(run->reader) == 1)
        add_to_totals(run);
    run->has_ended |= !run->build.dropped;
    if (!run->build.results && run->build.dropped)
        return true;
    if (!graph_try(&run->build.graph, attach_writers, run) ||
        !graph_try(&run->build.graph, attach_preview, run) || !losses_are_accepted(run))
        return false;
    Slot *store = lone_store(run);
    if (!(store ? process_in_boxes(run, store) : process_in_one_piece(run)))
        return false;
    for (const Result *result = run->build.results; result && !run->request->only_plans;
         result = result->next) {
        damage_add(&slot_of(run, result)->damage, result);
        if (result->format->is_store && run->request->write.makes_pyramid && !add_pyramid(run, result))
            return false;
    }
    return true;
}

/* The main output comes last, so that once it exists, all do. */
static bool commit(Run *run) {
    if (!run->has_ended)
        return fail(run->error, "%s: the pipeline keeps none of its pages", run->current.file);
    /* Finishing a file may report a loss too, so no file gets its name until all are finished. */
    for (Slot *slot = run->slots; slot <= main_slot(run) && !run->request->only_plans; slot++)
        if (slot->writer && !slot->awaits_shards && !writer_finish(slot->writer, run->error))
            return false;
    if (!losses_are_accepted(run))
        return false;
    for (Slot *slot = run->slots; slot <= main_slot(run) && !run->request->only_plans; slot++) {
        if (slot->writer && !slot->awaits_shards && !writer_commit(slot->writer, run->error))
            return false;
        damage_warn(&slot->damage, &run->request->pipeline->chain, slot->stage, slot->name,
                    &run->options.read.warnings);
    }
    return true;
}

static bool finish(Run *run, bool succeeded, int *pages) {
    for (int slot = 0; succeeded && pages && slot < run->slot_count; slot++)
        pages[slot] = run->slots[slot].target.pages;
    close_run(run);
    return succeeded;
}

bool run_request(const Request *request, int *pages, Error *error) {
    Run run;
    bool ok = open_run(&run, request, request->build.read.warnings, error) && count_pages_ahead(&run) &&
              each_graph(&run, &run.options, process) && commit(&run);
    return finish(&run, ok, pages);
}

bool run_count_pages(const Request *request, int *pages, Error *error) {
    Run run;
    Error failure = {0};
    finish(&run, open_run(&run, request, (Warnings){0}, &failure) && rehearse(&run, add_to_totals), pages);
    return failure.kind != ERROR_OUT_OF_MEMORY || fail_like(error, &failure);
}
