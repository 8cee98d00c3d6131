#include "cli/command.h"

#include <errno.h>
#include <unistd.h>

#include "base/paths.h"
#include "cli/batch/batch.h"
#include "cli/batch/checks.h"
#include "cli/batch/stream.h"
#include "cli/explain.h"
#include "cli/help/help.h"
#include "cli/info.h"
#include "cli/show/chafa.h"

static Status refuse(const Error *error) {
    report("%s", error->message);
    return STATUS_BAD_COMMAND;
}

/* For the usual slips with the first operand. */
static void hint_at_usage(const Options *options) {
    const char *text = options->operands[0];
    if (access(text, F_OK) == 0)
        report("%s is a file: the pipeline comes first ('copy' only converts), or from a script with -f",
               text);
    else if (filter_named(text) && options->operand_count > 2 && access(options->operands[1], F_OK) != 0)
        report("the pipeline is one argument, so quote it: '%s %s'", text, options->operands[1]);
}

static bool read_pipeline(Pipeline *pipeline, const Options *options) {
    const char *script = options->text[OPTION_FILE], *text = options->operands[0];
    const ReadOptions *read = &options->build.read;
    Variables variables = {options->definitions, options->definition_count};
    Error error = {0};
    if (script ? pipeline_load(pipeline, script, variables, read, &error)
               : pipeline_parse(pipeline, text, strlen(text), NULL, variables, read, &error))
        return true;
    report_in_pipeline(&error, pipeline, script);
    if (!script)
        hint_at_usage(options);
    return false;
}

static bool open_device(Options *options, Error *error) {
    return !options->uses_device || (options->build.device = device_open(options->device, error));
}

static Status run_jobs(const Jobs *jobs) {
    if (jobs->options->given[OPTION_FRAMES])
        return stream_run(jobs);
    /* An empty list may leave a folder as it is, but whoever named one file expects to find it made. */
    if (jobs->count == 0 && (jobs->has_table || jobs->naming == NAMING_FILE)) {
        report("%s: the list names no input, so there is nothing to write",
               input_title(jobs->options->text[OPTION_FILES_FROM]));
        return STATUS_FILE_FAILED;
    }
    return batch_run(jobs);
}

static Status filter_inputs(Options *options, const Pipeline *pipeline) {
    Error error = {0};
    Inputs inputs = {0};
    Jobs jobs = {0};
    bool ready = options_agree(options, pipeline_last_filter(pipeline), &error) &&
                 inputs_gather(&inputs, options, !options->given[OPTION_FILE], &error) &&
                 jobs_init(&jobs, options, pipeline, &inputs, &error) && jobs_check(&jobs, &error) &&
                 (!jobs.shows_picture || chafa_load(&error)) && open_device(options, &error);
    Status status = ready ? run_jobs(&jobs) : refuse(&error);
    if (options->build.device && options->given[OPTION_VERBOSE] && !options->given[OPTION_EXPLAIN])
        explain_traffic(device_traffic(options->build.device));
    device_close(options->build.device);
    jobs_free(&jobs);
    inputs_free(&inputs);
    return status;
}

static Status filter(Options *options) {
    if (!options->given[OPTION_FILE] && options->operand_count == 0) {
        report("no pipeline; try imfilt 'gaussian 2' in.jpg -o out.png, or see imfilt --help");
        return STATUS_BAD_COMMAND;
    }
    Pipeline pipeline;
    Status status =
        read_pipeline(&pipeline, options) ? filter_inputs(options, &pipeline) : STATUS_BAD_COMMAND;
    pipeline_free(&pipeline);
    return status;
}

static Status describe_inputs(const Options *options) {
    Error error = {0};
    const bool *given = options->given;
    if (given[OPTION_OUTPUT] || given[OPTION_TEMPLATE] || given[OPTION_IN_PLACE] || given[OPTION_FILE]) {
        fail(&error, "--info takes no pipeline and writes no image");
        return refuse(&error);
    }
    Inputs inputs;
    Status status =
        inputs_gather(&inputs, options, 0, &error) ? info_print(options, &inputs) : refuse(&error);
    inputs_free(&inputs);
    return status;
}

static Status dispatch(Options *options) {
    const bool *given = options->given;
    Error error = {0};
    if (given[OPTION_HELP] || given[OPTION_LIST] || given[OPTION_VERSION] || given[OPTION_GENERATE])
        return help_print(options, &error) ? STATUS_DONE : refuse(&error);
    if (given[OPTION_DEVICES])
        return device_list(explain_device, &error) ? STATUS_DONE : refuse(&error);
    return given[OPTION_INFO] ? describe_inputs(options) : filter(options);
}

Status command_run(int argc, char **argv) {
    Options options;
    Error error = {0};
    Status status = options_parse(&options, argc, argv, &error) ? dispatch(&options) : refuse(&error);
    options_free(&options);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    report("standard output: %s", strerror(errno));
    return status == STATUS_DONE ? STATUS_FILE_FAILED : status;
}
