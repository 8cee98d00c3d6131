#include "cli/batch/request.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "cli/explain.h"

/* A pipe cannot be read ahead of its job, so it claims every four-digit page name. */
enum { PAGES_OF_A_PIPE = 10000 };

/* Returns the main output's name, to free() afterwards; NULL on failure. */
static char *complete(Request *request, const Jobs *jobs, int job, Error *error) {
    const Options *options = jobs->options;
    char *output = job_output(jobs, job, main_slot(jobs), 0, error);
    request->pipeline = jobs->pipeline;
    request->inputs = jobs->inputs->names + job;
    request->input_count = job_input_count(jobs);
    request->output_is_template = jobs->naming == NAMING_TEMPLATE;
    request->output = request->output_is_template ? options->text[OPTION_TEMPLATE] : output;
    if (jobs->has_table || (jobs->naming == NAMING_NONE &&
                            (jobs->shows_picture || pipeline_last_filter(jobs->pipeline)->only_saves)))
        request->output = NULL;
    request->names_no_file = jobs->naming == NAMING_NONE;
    request->build = options->build;
    request->build.format = output ? job_format(jobs, output) : NULL;
    Stamp stamp = request->write.stamp;
    request->write = options->write;
    request->write.stamp = stamp;
    request->write.shard = options->shard;
    request->write.shard_count = jobs->shards_one_store ? options->shard_count : 0;
    return output;
}

/* NULL if no slot needs them. */
static int *pages_of(const Jobs *jobs, int job, int unless_known) {
    int *pages = jobs->pages ? jobs->pages + (size_t)job * jobs->slot_count : NULL;
    for (int slot = 0; pages && slot < jobs->slot_count; slot++)
        pages[slot] = unless_known;
    return pages;
}

typedef struct {
    const Jobs *jobs;
    int job;
    Error *error;
} Explaining;

static void explain(void *context, const Planned *planned) {
    const Explaining *explaining = context;
    const Jobs *jobs = explaining->jobs;
    explain_input(planned);
    explain_stages(jobs->pipeline, planned, jobs->options->given[OPTION_VERBOSE]);
    for (const Result *result = planned->build->results; result; result = result->next) {
        int slot = result->stage ? 0 : main_slot(jobs);
        while (slot < main_slot(jobs) && strcmp(jobs->pipeline->saves[slot], result->path) != 0)
            slot++;
        bool is_named = result->stage || jobs->naming != NAMING_NONE;
        char *name = is_named ? job_output(jobs, explaining->job, slot, 0, explaining->error) : NULL;
        explain_output(name, result);
        free(name);
    }
    if (jobs->has_table)
        explain_table(planned->build->options->table);
    if (planned->cut)
        explain_boxes(planned->cut);
    explain_memory(planned->plan);
}

/* A pipe is always new. What is read of an input that is a store is judged chunk by chunk. */
static Moment others_changed_at(const Jobs *jobs, int job) {
    Moment newest = LONG_AGO, own;
    const char *source;
    bool skips_input = job_input_count(jobs) == 1 && folder_is_zarr(job_input(jobs, job));
    for (int i = skips_input; (source = job_source(jobs, job, i)); i++)
        if (source != jobs->options->text[OPTION_FILE] && source != jobs->options->text[OPTION_FILES_FROM])
            newest =
                moment_later(newest, newest_moment(input_path(source), WHEN_CHANGED, &own) ? own : INT64_MAX);
    return newest;
}

bool job_run(const Jobs *jobs, int job, Request request, Error *error) {
    char *output = complete(&request, jobs, job, error);
    if (request.write.resumes || jobs->shards_one_store)
        request.others_changed_at = others_changed_at(jobs, job);
    request.only_plans = jobs->options->given[OPTION_EXPLAIN];
    request.inspect = request.only_plans ? explain : NULL;
    request.context = &(Explaining){jobs, job, error};
    bool ok = output && run_request(&request, pages_of(jobs, job, 1), error);
    free(output);
    return ok && !error->failed;
}

static bool reads_a_pipe(const Jobs *jobs, int job) {
    const char *source;
    struct stat status;
    for (int i = 0; (source = job_source(jobs, job, i)); i++) {
        bool is_script = source == jobs->options->text[OPTION_FILE];
        if (!is_script &&
            (is_standard_stream(source) ||
             (stat(source, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))))
            return true;
    }
    return false;
}

/* A job whose header cannot be read fails later and writes nothing, so any count will do for it. */
static bool count_pages(const Jobs *jobs, int job, Error *error) {
    Request request = {.table = &(Table){0}, .threads = 1};
    bool is_piped = reads_a_pipe(jobs, job);
    int *pages = pages_of(jobs, job, is_piped ? PAGES_OF_A_PIPE : 1);
    char *output = is_piped ? NULL : complete(&request, jobs, job, error);
    if (output)
        run_count_pages(&request, pages, error);
    free(output);
    return !error->failed;
}

bool jobs_count_pages(const Jobs *jobs, Error *error) {
    for (int job = 0; jobs->pages && job < jobs->count; job++)
        if (!count_pages(jobs, job, error))
            return false;
    return true;
}
