#include "cli/batch/checks.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/template.h"
#include "cli/help/wording.h"
#include "os/identity.h"
#include "os/partial.h"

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
    return S_ISREG(status.st_mode) || folder_is_zarr(input) ||
           fail(error, "%s: --in-place replaces only regular files and stores", input);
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

static Phrase written_extensions(void) {
#define ADDRESS_OF_FORMAT(name) &name##_format,
    static const Format *const formats[] = {EACH_FORMAT(ADDRESS_OF_FORMAT)};
    Phrase list = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->encoder)
            phrase_add(&list, "%s.%.*s", list.length ? " " : "one of ", SHOWN(usual_extension(formats[i])));
    return list;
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
    if (piped || jobs->replaces_inputs || inherits_extension(jobs))
        return true;
    if (format_unwritable(output))
        return fail(error, "%s: imfilt does not write %s; use %s", output, format_unwritable(output),
                    written_extensions().text);
    return fail(error, "%s: the extension names no format; use %s, give -t, or end a directory with /",
                output, written_extensions().text);
}

static bool check_replaced_type(const Jobs *jobs, Error *error) {
    const Format *asked = jobs->options->build.format;
    if (!asked)
        return true;
    /* Whatever is wrong with the file itself fails its job later. */
    InputFile input;
    Error unread = {0};
    const Format *own =
        input_open(&input, job_input(jobs, 0), &unread) ? format_of_content(&input, &unread) : NULL;
    input_close(&input);
    if (unread.kind == ERROR_OUT_OF_MEMORY)
        return fail_memory(error);
    if (own && own != asked)
        return fail(
            error,
            "%s: a replaced file keeps its format, which is %s, not %s; leave out -t, or write another file",
            jobs->path, own->title, asked->title);
    return true;
}

/* The last `load` before `position` in the text that the image there has come through; NULL if there is none.
 */
static const Arg *last_load(const Chain *chain, size_t position, const Arg *load) {
    for (const Stage *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        for (const Arg *arg = stage->args; arg < stage->args + stage->arg_count; arg++)
            if (arg->branch && position > arg->excerpt.start &&
                position < arg->excerpt.start + arg->excerpt.length)
                return last_load(arg->branch, position, load);
        if (stage->excerpt.start < position && strcmp(stage->filter->name, "load") == 0)
            load = stage_arg(stage, "path");
    }
    return load;
}

/* A `load` outside any branch goes on with the other file alone, so nothing of the input would be left. */
static bool check_input_survives(const Jobs *jobs, const char *input, Error *error) {
    const Chain *chain = &jobs->pipeline->chain;
    const Arg *load = last_load(chain, jobs->pipeline->length, NULL);
    while (load && load->named)
        load = last_load(chain, load->named->position, NULL);
    if (!load)
        return true;
    char *loaded = template_expand(load->path, input, 0);
    if (!loaded)
        return fail_memory(error);
    if (!is_same_file(loaded, input, error))
        fail(error,
             "%s: replacing it with %s would lose its own metadata and quality; write another file with -o "
             "or -O",
             input, loaded);
    free(loaded);
    return !error->failed;
}

/* A template such as out/{/} spells the whole name, so -t cannot change it. */
static bool is_misnamed(const Jobs *jobs, const char *output) {
    const Format *named = format_of_extension(output);
    return jobs->options->given[OPTION_TYPE] && jobs->naming == NAMING_TEMPLATE && inherits_extension(jobs) &&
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

/* Replacing a store removes all that is in it, and starting one anew all that is in its partial folder. */
static bool check_outside_store(const Jobs *jobs, int job, const char *output, Error *error) {
    char *store = file_resolved(output), *partial = store ? text_printed("%s" PARTIAL_SUFFIX, store) : NULL;
    const char *source;
    for (int i = 0; (source = job_source(jobs, job, i)) && !error->failed; i++) {
        char *read = file_resolved(source);
        if (!read || !partial)
            fail_memory(error);
        else if (path_is_below(read, store) || path_is_below(read, partial) || strcmp(read, partial) == 0)
            fail(error, "%s: this output would remove %s, which the run reads; write elsewhere", output,
                 source);
        free(read);
    }
    free(store);
    free(partial);
    return !error->failed;
}

static bool check_stores(const Jobs *jobs, int job, Error *error) {
    const bool *given = jobs->options->given;
    bool has_store = jobs->replaces_inputs || jobs->naming == NAMING_NONE;
    for (int slot = 0; slot < jobs->slot_count && !error->failed; slot++) {
        char *output = job_output(jobs, job, slot, 0, error);
        const Format *format = NULL;
        if (output)
            format = slot == main_slot(jobs) ? job_format(jobs, output) : format_of_extension(output);
        if (format && format->is_store)
            has_store = check_outside_store(jobs, job, output, error);
        free(output);
    }
    if (!has_store && (given[OPTION_PYRAMID] || given[OPTION_CHUNK]))
        fail(error, "--%s goes with a Zarr output, such as -o out.zarr",
             given[OPTION_PYRAMID] ? "pyramid" : "chunk");
    return !error->failed;
}

static bool check_shards(const Jobs *jobs, Error *error) {
    const bool *given = jobs->options->given;
    if (given[OPTION_STACK] && given[OPTION_SHARD] && !jobs->shards_one_store)
        return fail(error, "--stack and --shard cannot be used together, unless the output is a Zarr store");
    return !jobs->shards_one_store || jobs->slot_count == 1 ||
           fail(error, "--shard makes only a share of the store, so `save` cannot go with it; write that "
                       "image in a run of its own");
}

bool jobs_check(const Jobs *jobs, Error *error) {
    if (jobs->replaces_inputs && !check_replaced_type(jobs, error))
        return false;
    if (!check_shards(jobs, error))
        return false;
    warn_of_stray_braces(jobs);
    bool warned = false;
    for (int job = 0; job < jobs->count && !error->failed; job++) {
        if (!check_input(jobs, job_input(jobs, job), error) || !check_stores(jobs, job, error))
            break;
        if (jobs->replaces_inputs && !check_input_survives(jobs, job_input(jobs, job), error))
            break;
        char *output = job_output(jobs, job, main_slot(jobs), 0, error);
        if (output && check_output(jobs, output, error) && !warned && is_misnamed(jobs, output)) {
            warned = true;
            warning(&jobs->options->write.warnings,
                    "%s: -t changes the format but not the name; use -O 'DIR/{/.}.%s'", output,
                    jobs->options->text[OPTION_TYPE]);
        }
        free(output);
    }
    return !error->failed;
}
