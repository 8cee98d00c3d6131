#include "cli/batch/jobs.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/template.h"
#include "os/folder.h"
#include "os/identity.h"

static Naming naming_of(const Options *options, const char *path) {
    struct stat status;
    if (options->given[OPTION_IN_PLACE])
        return NAMING_IN_PLACE;
    if (!path)
        return options->given[OPTION_TEMPLATE] ? NAMING_TEMPLATE : NAMING_NONE;
    if (is_standard_stream(path))
        return NAMING_FILE;
    bool is_directory =
        path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
    return is_directory ? NAMING_DIRECTORY : NAMING_FILE;
}

const char *slot_template(const Jobs *jobs, int slot) {
    return slot == main_slot(jobs) ? jobs->options->text[OPTION_TEMPLATE] : jobs->pipeline->saves[slot];
}

bool slot_is_paged(const Jobs *jobs, int slot) {
    const char *template = slot_template(jobs, slot);
    return template && template_uses_page(template);
}

/* With -t, a name that does not say that format yet gets its extension: the one typed, as in -t pgm, or the
 * usual one where the format's own name was typed. */
static char *name_in_directory(const Jobs *jobs, const char *input) {
    const Format *format = jobs->options->build.format;
    char *name = path_in_directory(jobs->path, input);
    if (!name || !format || format_of_extension(name) == format)
        return name;
    const char *typed = jobs->options->text[OPTION_TYPE];
    Span stem = path_stem(name),
         extension = strcasecmp(typed, format->name) == 0 ? usual_extension(format) : span_of(typed);
    char *renamed = text_printed("%.*s.%.*s", (int)span_length(stem), stem.at, SHOWN(extension));
    free(name);
    return renamed;
}

char *job_output(const Jobs *jobs, int job, int slot, int page, Error *error) {
    const char *input = job_input(jobs, job), *template = slot_template(jobs, slot);
    const char *path = jobs->path;
    char *name;
    if (template)
        name = template_expand(template, input, page);
    else if (jobs->naming == NAMING_DIRECTORY)
        name = name_in_directory(jobs, input);
    else
        name = strdup(path ? path : input);
    if (!name)
        fail_memory(error);
    return name;
}

const Format *job_format(const Jobs *jobs, const char *output) {
    if (jobs->replaces_inputs)
        return NULL;
    if (jobs->options->given[OPTION_TYPE])
        return jobs->options->build.format;
    return jobs->naming == NAMING_NONE ? &tiff_format : format_of_extension(output);
}

static int slot_files(const Jobs *jobs, int job, int slot) {
    if (slot == main_slot(jobs) && jobs->naming == NAMING_NONE)
        return 0;
    return slot_is_paged(jobs, slot) ? jobs->pages[(size_t)job * jobs->slot_count + slot] : 1;
}

bool job_next_output(const Jobs *jobs, OutputCursor *cursor, Error *error) {
    cursor->page += cursor->name != NULL;
    free(cursor->name);
    cursor->name = NULL;
    for (; cursor->slot < jobs->slot_count; cursor->slot++, cursor->page = 0)
        if (cursor->page < slot_files(jobs, cursor->job, cursor->slot)) {
            cursor->name = job_output(jobs, cursor->job, cursor->slot, cursor->page, error);
            break;
        }
    return cursor->name != NULL;
}

const char *shared_source(const Jobs *jobs, int index) {
    const char *script = jobs->options->text[OPTION_FILE];
    if (script && index-- == 0)
        return script;
    return index < jobs->pipeline->read_count ? jobs->pipeline->reads[index] : NULL;
}

/* A stack or a shared table is made from its list too, which says what it holds. */
const char *job_source(const Jobs *jobs, int job, int index) {
    bool stacked = jobs->options->given[OPTION_STACK];
    const char *list = jobs->options->text[OPTION_FILES_FROM];
    int inputs = job_input_count(jobs), loads = jobs->pipeline->load_count;
    if (index < inputs)
        return job_input(jobs, job + index);
    if ((index -= inputs) < loads)
        return jobs->loads[(size_t)job * loads + index];
    if ((stacked || jobs_share_table(jobs)) && list && !is_standard_stream(list) && index-- == loads)
        return list;
    return shared_source(jobs, index - loads);
}

static bool name_loads(Jobs *jobs, Error *error) {
    size_t each = (size_t)jobs->pipeline->load_count;
    if (!(jobs->loads = calloc(jobs->count * each + 1, sizeof *jobs->loads)))
        return fail_memory(error);
    for (size_t i = 0; i < jobs->count * each; i++)
        if (!(jobs->loads[i] =
                  template_expand(jobs->pipeline->loads[i % each], job_input(jobs, (int)(i / each)), 0)))
            return fail_memory(error);
    return true;
}

const char *input_path(const char *input) {
    struct stat status;
    bool is_redirected =
        is_standard_stream(input) && fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    return is_redirected ? "/dev/stdin" : input;
}

static bool output_is_the_input(const Jobs *jobs, Error *error) {
    if (jobs->naming != NAMING_FILE || jobs->has_table || jobs->inputs->count != 1)
        return false;
    if (is_standard_stream(jobs->path) || jobs->options->given[OPTION_FRAMES])
        return false;
    const char *input = input_path(job_input(jobs, 0));
    struct stat status;
    if (is_standard_stream(input) || stat(input, &status) != 0 ||
        !(S_ISREG(status.st_mode) || folder_is_zarr(input)))
        return false;
    return is_same_file(input, jobs->path, error);
}

/* A store is a folder, but -o takes it as the output itself: if its name says so, even with a slash at its
 * end, or under -t if it is no other folder. */
static bool find_store(Jobs *jobs, Error *error) {
    const Format *asked = jobs->options->build.format;
    if (!jobs->path || jobs->has_table)
        return true;
    size_t length = strlen(jobs->path);
    while (length > 1 && jobs->path[length - 1] == '/')
        length--;
    char *path = strndup(jobs->path, length);
    if (!path)
        return fail_memory(error);
    const Format *named = format_of_extension(path);
    bool is_named = named && named->is_store && (!asked || asked == named);
    bool is_asked = asked && asked->is_store && folder_is_zarr(path);
    if (is_named || is_asked)
        jobs->path = jobs->store_path = path;
    else
        free(path);
    return true;
}

static bool find_sharded_store(Jobs *jobs, Error *error) {
    if (!jobs->options->given[OPTION_SHARD] || jobs->count != 1 || jobs->has_table ||
        jobs->naming == NAMING_NONE)
        return true;
    char *output = job_output(jobs, 0, main_slot(jobs), 0, error);
    const Format *format = output ? job_format(jobs, output) : NULL;
    jobs->shards_one_store =
        format ? format->is_store : jobs->replaces_inputs && folder_is_zarr(job_input(jobs, 0));
    free(output);
    return !error->failed;
}

bool jobs_init(Jobs *jobs, const Options *options, const Pipeline *pipeline, Inputs *inputs, Error *error) {
    *jobs = (Jobs){.options = options,
                   .pipeline = pipeline,
                   .inputs = inputs,
                   .count = options->given[OPTION_STACK] ? inputs->count > 0 : inputs->count,
                   .slot_count = pipeline->save_count + 1,
                   .path = options->text[OPTION_OUTPUT],
                   .has_table = filter_makes_table(pipeline_last_filter(pipeline))};
    jobs->shows_picture = options->given[OPTION_SHOW] && !jobs->has_table;
    jobs->shows_bars =
        options->given[OPTION_SHOW] && pipeline_last_filter(pipeline) == filter_named("histogram");
    if (jobs->has_table && naming_of(options, jobs->path) == NAMING_NONE && !options->given[OPTION_EXPLAIN] &&
        !jobs->shows_bars)
        jobs->path = "-";
    if (!find_store(jobs, error))
        return false;
    jobs->naming = jobs->store_path ? NAMING_FILE : naming_of(options, jobs->path);
    jobs->replaces_inputs = jobs->naming == NAMING_IN_PLACE || output_is_the_input(jobs, error);
    /* In `- -o FILE <FILE`, the run must know the input's name to see that it replaces it. */
    if (jobs->replaces_inputs && jobs->path && is_standard_stream(job_input(jobs, 0)))
        inputs->names[0] = jobs->path;
    for (int slot = 0; slot < jobs->slot_count && !jobs->pages; slot++)
        if (slot_is_paged(jobs, slot) &&
            !(jobs->pages = calloc((size_t)jobs->count + 1, jobs->slot_count * sizeof(int))))
            return fail_memory(error);
    return !error->failed && name_loads(jobs, error) && find_sharded_store(jobs, error);
}

void jobs_free(Jobs *jobs) {
    for (char **name = jobs->loads; name && *name; name++)
        free(*name);
    free(jobs->loads);
    free(jobs->pages);
    free(jobs->store_path);
}
