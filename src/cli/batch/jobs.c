#include "cli/batch/jobs.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/template.h"
#include "os/system.h"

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

/* NULL if the slot's name is not made from one. */
static const char *slot_template(const Jobs *jobs, int slot) {
    return slot == main_slot(jobs) ? jobs->options->text[OPTION_TEMPLATE] : jobs->pipeline->saves[slot];
}

bool slot_is_paged(const Jobs *jobs, int slot) {
    const char *template = slot_template(jobs, slot);
    return template && template_uses_page(template);
}

char *job_output(const Jobs *jobs, int job, int slot, int page, Error *error) {
    const char *input = job_input(jobs, job), *template = slot_template(jobs, slot);
    const char *path = jobs->path;
    char *name;
    if (template)
        name = template_expand(template, input, page);
    else if (jobs->naming == NAMING_DIRECTORY)
        name = path_in_directory(path, input);
    else
        name = strdup(path ? path : input);
    if (!name)
        fail_memory(error);
    return name;
}

const Format *job_format(const Jobs *jobs, const char *output) {
    if (jobs->options->given[OPTION_TYPE])
        return jobs->options->build.format;
    return jobs->naming == NAMING_NONE       ? &tiff_format
           : jobs->naming == NAMING_IN_PLACE ? NULL
                                             : format_of_extension(output);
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
    int inputs = stacked ? jobs->inputs->count : 1, loads = jobs->pipeline->load_count;
    if (index < inputs)
        return job_input(jobs, job + index);
    if ((index -= inputs) < loads)
        return jobs->loads[(size_t)job * loads + index];
    if ((stacked || jobs_share_table(jobs)) && list && !is_standard_stream(list) && index-- == loads)
        return list;
    return shared_source(jobs, index - loads);
}

static bool modified_at(const char *path, bool may_be_empty, struct timespec *time) {
    struct stat status;
    if (is_standard_stream(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_size == 0 && !may_be_empty))
        return false;
    *time = system_modified_at(&status);
    return true;
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

bool job_is_fresh(const Jobs *jobs, int job) {
    struct timespec newest = {0}, time;
    const char *source;
    for (int i = 0; (source = job_source(jobs, job, i)); i++) {
        if (!modified_at(source, true, &time))
            return false;
        if (i == 0 || is_later(time, newest))
            newest = time;
    }
    Error error = {0};
    OutputCursor output = {.job = job};
    bool fresh = false;
    while (job_next_output(jobs, &output, &error))
        if (!(fresh = modified_at(output.name, false, &time) && is_later(time, newest)))
            break;
    free(output.name);
    return fresh && !error.failed;
}

static bool needs_input_name(const Jobs *jobs) {
    for (int slot = 0; slot < jobs->slot_count; slot++)
        if (slot_template(jobs, slot) && template_uses_input(slot_template(jobs, slot)))
            return true;
    for (int i = 0; i < jobs->pipeline->load_count; i++)
        if (template_uses_input(jobs->pipeline->loads[i]))
            return true;
    return jobs->naming == NAMING_DIRECTORY || jobs->naming == NAMING_IN_PLACE;
}

static bool check_input(const Jobs *jobs, const char *input, Error *error) {
    struct stat status;
    if (is_standard_stream(input))
        return !needs_input_name(jobs) ||
               fail(error, "standard input has no name to give an output; use -o FILE");
    if (jobs->naming != NAMING_IN_PLACE)
        return true;
    if (stat(input, &status) != 0)
        return fail_errno(error, input);
    return S_ISREG(status.st_mode) || fail(error, "%s: --in-place replaces only regular files", input);
}

/* An extension that comes from the input is no mistake in the command: such a file keeps its format. */
static bool inherits_extension(const Jobs *jobs) {
    const char *template = jobs->options->text[OPTION_TEMPLATE];
    return template ? template_keeps_extension(template) : jobs->naming != NAMING_FILE;
}

static bool check_table_output(const Jobs *jobs, const char *output, Error *error) {
    const Options *options = jobs->options;
    const char *filter = pipeline_last_filter(jobs->pipeline)->name;
    const Format *format = options->given[OPTION_TYPE] ? options->build.format : format_of_extension(output);
    if (jobs->naming == NAMING_DIRECTORY || jobs->naming == NAMING_IN_PLACE ||
        slot_is_paged(jobs, main_slot(jobs)))
        return fail(error,
                    "%s gives a table: write one for all inputs with -o FILE.csv, or one for each with -O "
                    "'DIR/{/.}.csv'",
                    filter);
    return jobs->naming == NAMING_NONE || ((!format || format->is_text) && !format_unwritable(output)) ||
           fail(error,
                "%s: %s gives a table, not a picture; name a .csv file, and keep an image with `save PATH`",
                output_title(output), filter);
}

static bool check_output(const Jobs *jobs, const char *output, Error *error) {
    if (jobs->has_table)
        return check_table_output(jobs, output, error);
    const Format *format = job_format(jobs, output);
    bool piped = is_standard_stream(output);
    if (piped && !(format && format->is_text) && !jobs->options->given[OPTION_EXPLAIN] &&
        isatty(STDOUT_FILENO))
        return fail(error, "standard output is a terminal; redirect it, or name a file");
    if (format)
        return options_suit_format(jobs->options, format, output_title(output), error);
    if (piped || inherits_extension(jobs))
        return true;
    if (format_unwritable(output))
        return fail(error, "%s: imfilt does not write %s; use .png, .jpg, .tif, .pgm, .ppm, .npy or .csv",
                    output, format_unwritable(output));
    return fail(error,
                "%s: the extension names no format; use .png, .jpg, .tif, .pgm, .ppm or .csv, give -t, or "
                "end a directory with /",
                output);
}

/* Every file has -t's format, though its name says another. */
static bool is_misnamed(const Jobs *jobs, const char *output) {
    const Format *named = format_of_extension(output);
    return jobs->options->given[OPTION_TYPE] && jobs->naming != NAMING_NONE && inherits_extension(jobs) &&
           named && named != jobs->options->build.format;
}

static void warn_of_stray_braces(const Jobs *jobs) {
    for (int slot = 0, length; slot < jobs->slot_count; slot++) {
        const char *template = slot_template(jobs, slot),
                   *stray = template ? template_stray_braces(template, &length) : NULL;
        if (stray)
            warning(
                &jobs->options->write.warnings,
                "%s: %.*s is no placeholder, and stays as it is; they are {} {.} {/} {//} {/.} and {page}",
                template, length, stray);
    }
}

static bool check_jobs(const Jobs *jobs, Error *error) {
    warn_of_stray_braces(jobs);
    bool warned = false;
    for (int job = 0; job < jobs->count && !error->failed; job++) {
        if (!check_input(jobs, job_input(jobs, job), error))
            break;
        char *output = job_output(jobs, job, main_slot(jobs), 0, error);
        if (output && check_output(jobs, output, error) && !warned && (warned = is_misnamed(jobs, output)))
            warning(&jobs->options->write.warnings,
                    "%s: -t changes the format but not the name; use -O 'DIR/{/.}.%s'", output,
                    jobs->options->text[OPTION_TYPE]);
        free(output);
    }
    return !error->failed;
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

bool jobs_init(Jobs *jobs, const Options *options, const Pipeline *pipeline, const Inputs *inputs,
               Error *error) {
    *jobs = (Jobs){.options = options,
                   .pipeline = pipeline,
                   .inputs = inputs,
                   .count = options->given[OPTION_STACK] ? inputs->count > 0 : inputs->count,
                   .slot_count = pipeline->save_count + 1,
                   .path = options->text[OPTION_OUTPUT],
                   .has_table = pipeline_last_filter(pipeline)->makes_table};
    if (jobs->has_table && naming_of(options, jobs->path) == NAMING_NONE && !options->given[OPTION_EXPLAIN])
        jobs->path = "-";
    jobs->naming = naming_of(options, jobs->path);
    for (int slot = 0; slot < jobs->slot_count && !jobs->pages; slot++)
        if (slot_is_paged(jobs, slot) &&
            !(jobs->pages = calloc((size_t)jobs->count + 1, jobs->slot_count * sizeof(int))))
            return fail_memory(error);
    return name_loads(jobs, error) && check_jobs(jobs, error);
}

void jobs_free(Jobs *jobs) {
    for (char **name = jobs->loads; name && *name; name++)
        free(*name);
    free(jobs->loads);
    free(jobs->pages);
}
