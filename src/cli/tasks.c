#include "cli/tasks.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/names.h"

static Naming naming_of(const Options *options) {
    const char *path = options->text[OPTION_OUTPUT];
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
static const char *slot_template(const Tasks *tasks, int slot) {
    return slot == main_slot(tasks) ? tasks->options->text[OPTION_TEMPLATE] : tasks->pipeline->saves[slot];
}

bool slot_is_paged(const Tasks *tasks, int slot) {
    const char *template = slot_template(tasks, slot);
    return template && template_uses_page(template);
}

char *task_output(const Tasks *tasks, int task, int slot, int page, Error *error) {
    const char *input = task_input(tasks, task), *template = slot_template(tasks, slot);
    const char *path = tasks->options->text[OPTION_OUTPUT];
    char *name;
    if (template)
        name = template_expand(template, input, page);
    else if (tasks->naming == NAMING_DIRECTORY)
        name = name_in_directory(path, input);
    else
        name = strdup(path ? path : input);
    if (!name)
        fail_memory(error);
    return name;
}

bool task_format(const Tasks *tasks, const char *output, Format *format) {
    const Options *options = tasks->options;
    *format = options->given[OPTION_TYPE] ? options->build.format : FORMAT_TIFF;
    if (options->given[OPTION_TYPE] || tasks->naming == NAMING_NONE)
        return true;
    return tasks->naming != NAMING_IN_PLACE && format_from_extension(output, format);
}

static int slot_files(const Tasks *tasks, int task, int slot) {
    if (slot == main_slot(tasks) && tasks->naming == NAMING_NONE)
        return 0;
    return slot_is_paged(tasks, slot) ? tasks->pages[(size_t)task * tasks->slot_count + slot] : 1;
}

bool task_next_output(const Tasks *tasks, OutputCursor *cursor, Error *error) {
    cursor->page += cursor->name != NULL;
    free(cursor->name);
    cursor->name = NULL;
    for (; cursor->slot < tasks->slot_count; cursor->slot++, cursor->page = 0)
        if (cursor->page < slot_files(tasks, cursor->task, cursor->slot)) {
            cursor->name = task_output(tasks, cursor->task, cursor->slot, cursor->page, error);
            break;
        }
    return cursor->name != NULL;
}

const char *shared_source(const Tasks *tasks, int index) {
    const char *script = tasks->options->text[OPTION_FILE];
    if (script && index-- == 0)
        return script;
    return index < tasks->pipeline->read_count ? tasks->pipeline->reads[index] : NULL;
}

/* A stack is made from its list too, which says what pages it has. */
const char *task_source(const Tasks *tasks, int task, int index) {
    bool stacked = tasks->options->given[OPTION_STACK];
    const char *list = tasks->options->text[OPTION_FILES_FROM];
    int inputs = stacked ? tasks->inputs->count : 1;
    if (index < inputs)
        return task_input(tasks, task + index);
    if (stacked && list && !is_standard_stream(list) && index-- == inputs)
        return list;
    return shared_source(tasks, index - inputs);
}

static bool modified_at(const char *path, bool may_be_empty, struct timespec *time) {
    struct stat status;
    if (is_standard_stream(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_size == 0 && !may_be_empty))
        return false;
    *time = status.st_mtim;
    return true;
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

bool task_is_fresh(const Tasks *tasks, int task) {
    struct timespec newest = {0}, time;
    const char *source;
    for (int i = 0; (source = task_source(tasks, task, i)); i++) {
        if (!modified_at(source, true, &time))
            return false;
        if (i == 0 || is_later(time, newest))
            newest = time;
    }
    Error error = {0};
    OutputCursor output = {.task = task};
    bool fresh = false;
    while (task_next_output(tasks, &output, &error))
        if (!(fresh = modified_at(output.name, false, &time) && is_later(time, newest)))
            break;
    free(output.name);
    return fresh && !error.failed;
}

static bool needs_input_name(const Tasks *tasks) {
    for (int slot = 0; slot < tasks->slot_count; slot++)
        if (slot_template(tasks, slot) && template_uses_input(slot_template(tasks, slot)))
            return true;
    return tasks->naming == NAMING_DIRECTORY || tasks->naming == NAMING_IN_PLACE;
}

static bool check_input(const Tasks *tasks, const char *input, Error *error) {
    struct stat status;
    if (is_standard_stream(input))
        return !needs_input_name(tasks) ||
               fail(error, "standard input has no name to give an output; use -o FILE");
    if (tasks->naming != NAMING_IN_PLACE)
        return true;
    if (stat(input, &status) != 0)
        return fail_errno(error, input);
    return S_ISREG(status.st_mode) || fail(error, "%s: --in-place replaces only regular files", input);
}

/* An extension that comes from the input is no mistake in the command: such a file keeps its format. */
static bool inherits_extension(const Tasks *tasks) {
    const char *template = tasks->options->text[OPTION_TEMPLATE];
    return template ? template_keeps_extension(template) : tasks->naming != NAMING_FILE;
}

static bool check_output(const Tasks *tasks, const char *output, Error *error) {
    Format format;
    bool known = task_format(tasks, output, &format), piped = is_standard_stream(output);
    if (piped && format != FORMAT_CSV && !tasks->options->given[OPTION_EXPLAIN] && isatty(STDOUT_FILENO))
        return fail(error, "standard output is a terminal; redirect it, or name a file");
    if (known)
        return options_suit_format(tasks->options, format, output_title(output), error);
    if (piped || inherits_extension(tasks))
        return true;
    if (format_unwritable(output))
        return fail(error, "%s: imfilt does not write %s; use .png, .jpg, .tif, .pgm, .ppm or .csv", output,
                    format_unwritable(output));
    return fail(error,
                "%s: the extension names no format; use .png, .jpg, .tif, .pgm, .ppm or .csv, give -t, or "
                "end a directory with /",
                output);
}

/* Every file has -t's format, though its name says another. */
static bool is_misnamed(const Tasks *tasks, const char *output) {
    Format named;
    return tasks->options->given[OPTION_TYPE] && tasks->naming != NAMING_NONE && inherits_extension(tasks) &&
           format_from_extension(output, &named) && named != tasks->options->build.format;
}

static void warn_of_stray_braces(const Tasks *tasks) {
    for (int slot = 0, length; slot < tasks->slot_count; slot++) {
        const char *template = slot_template(tasks, slot),
                   *stray = template ? template_stray_braces(template, &length) : NULL;
        if (stray)
            warning(
                &tasks->options->write.warnings,
                "%s: %.*s is no placeholder, and stays as it is; they are {} {.} {/} {//} {/.} and {page}",
                template, length, stray);
    }
}

static bool check_tasks(const Tasks *tasks, Error *error) {
    warn_of_stray_braces(tasks);
    bool warned = false;
    for (int task = 0; task < tasks->count && !error->failed; task++) {
        if (!check_input(tasks, task_input(tasks, task), error))
            break;
        char *output = task_output(tasks, task, main_slot(tasks), 0, error);
        if (output && check_output(tasks, output, error) && !warned && (warned = is_misnamed(tasks, output)))
            warning(&tasks->options->write.warnings,
                    "%s: -t changes the format but not the name; use -O 'DIR/{/.}.%s'", output,
                    tasks->options->text[OPTION_TYPE]);
        free(output);
    }
    return !error->failed;
}

bool tasks_init(Tasks *tasks, const Options *options, const Pipeline *pipeline, const Inputs *inputs,
                Error *error) {
    *tasks = (Tasks){.options = options,
                     .pipeline = pipeline,
                     .inputs = inputs,
                     .count = options->given[OPTION_STACK] ? inputs->count > 0 : inputs->count,
                     .slot_count = pipeline->save_count + 1,
                     .naming = naming_of(options)};
    for (int slot = 0; slot < tasks->slot_count && !tasks->pages; slot++)
        if (slot_is_paged(tasks, slot) &&
            !(tasks->pages = calloc((size_t)tasks->count + 1, tasks->slot_count * sizeof(int))))
            return fail_memory(error);
    return check_tasks(tasks, error);
}

void tasks_free(Tasks *tasks) {
    free(tasks->pages);
}
